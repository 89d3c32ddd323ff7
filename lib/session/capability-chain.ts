import type { Capability, CapabilityContext, CapabilitySource, UsageReport } from '../context/capability.js';
import type { Resolver } from '../context/resolver.js';
import type { RunContext } from '../context/run-context.js';
import type { Notice } from '../context/run-event.js';
import { ModelRetry, ToolFailed } from '../errors/signals.js';
import { messageOf, TypeboundError } from '../errors/typebound-error.js';
import type { Message } from '../messages/message.js';
import { CallbackError } from '../messages/run-errors.js';
import { untilAborted } from '../models/transport/abort.js';
import type { AgentSession } from './agent-session.js';
import { summaryEntry } from './summary-entry.js';

type Wrapper = 'wrapRun' | 'wrapModelRequest' | 'wrapEmbeddingRequest' | 'wrapToolCall' | 'wrapOutputValidation';

/** How the wrappers of one stage are called. */
export interface WrapRules<Out> {
  readonly context: () => RunContext;
  /** Leaves out the wrappers of the capabilities that it does not pass. */
  readonly only?: (capability: Capability) => boolean;
  /** What a wrapper's `ModelRetry` or `ToolFailed` means. Without it, they are errors like any other. */
  readonly onSignal?: (signal: ModelRetry | ToolFailed) => Out;
  /** Takes what a wrapper returned, and what `next` last gave it. It throws if the wrapper broke the contract. */
  readonly check?: (returned: Out, given: Out | undefined) => Out | Promise<Out>;
}

/** The instances of the sources, each once, with the source of each. */
export async function resolveCapabilities(
  sources: readonly CapabilitySource[],
  resolver: Resolver,
): Promise<Map<Capability, CapabilitySource>> {
  const capabilities = new Map<Capability, CapabilitySource>();
  for (const source of new Set(sources)) {
    capabilities.set(typeof source === 'function' ? await resolver.resolve(source) : source, source);
  }
  return capabilities;
}

/** An exception from the user's code as a typed error. One that is typed already stays as it is. */
export function typedError(where: string, error: unknown): TypeboundError {
  return error instanceof TypeboundError ? error : new CallbackError(where, error);
}

/** Whether a capability has a hook through which the model's answer passes, and has not promised to leave it alone. */
export function canChangeOutput(capability: Capability): boolean {
  const hooks = ['wrapRun', 'wrapModelRequest', 'wrapOutputValidation'] as const;
  return capability.keepsOutput !== true && hooks.some((hook) => capability[hook] !== undefined);
}

/** How a capability is named in its state and in errors. */
export const nameOf = (capability: Capability): string => capability.id ?? capability.constructor?.name ?? 'Object';

/** Calls the hooks of a session's capabilities. */
export class CapabilityChain {
  readonly all: readonly Capability[];
  readonly #outermostFirst: readonly Capability[];

  constructor(
    /** Each capability, with the class or the instance that it was given as. */
    readonly sources: ReadonlyMap<Capability, CapabilitySource>,
    private readonly session: AgentSession,
  ) {
    this.all = [...sources.keys()];
    this.#outermostFirst = this.all.toSorted((a, b) => Number(a.innermost ?? false) - Number(b.innermost ?? false));
  }

  /** What each capability says, in order. */
  async gather<Hook extends 'instructions' | 'settings' | 'selectModel'>(
    hook: Hook,
    context = () => this.session.context(),
    asked = this.all,
  ) {
    const said = [];
    for (const capability of asked) {
      if (!capability[hook]) continue;
      try {
        said.push(await capability[hook](this.#contextOf(capability, context())));
      } catch (error) {
        throw typedError(`${nameOf(capability)}.${hook}`, error);
      }
    }
    return said as Awaited<ReturnType<NonNullable<Capability[Hook]>>>[];
  }

  /** Calls one capability's `onUsage`, which alone of all hooks is also called once the run has been cancelled. */
  async tellUsage(capability: Capability, report: UsageReport): Promise<void> {
    try {
      await capability.onUsage?.(this.#contextOf(capability, this.session.contextEvenIfCancelled()), report);
    } catch (error) {
      throw typedError(`${nameOf(capability)}.onUsage`, error);
    }
  }

  /** `inner`, inside every capability's wrapper. */
  wrap<In, Out>(hook: Wrapper, inner: (input: In) => Promise<Out>, rules: WrapRules<Out>): (input: In) => Promise<Out> {
    return this.#outermostFirst.reduceRight(
      (next, capability) =>
        capability[hook] && (rules.only?.(capability) ?? true)
          ? (input) => this.#callWrapper(capability, hook, input, next, rules)
          : next,
      inner,
    );
  }

  async #callWrapper<In, Out>(
    capability: Capability,
    hook: Wrapper,
    input: In,
    next: (input: In) => Promise<Out>,
    { context, onSignal, check }: WrapRules<Out>,
  ): Promise<Out> {
    let given: Out | undefined;
    const proceed = async (changed = input) => {
      // A wrapper learns of a cancellation even when what it wraps ignores the signal, so that it can clean up.
      given = await untilAborted(this.session.signal, next(changed));
      return given;
    };
    try {
      const args = [this.#contextOf(capability, context()), ...(hook === 'wrapRun' ? [] : [input]), proceed];
      const returned = await (capability[hook] as (...args: unknown[]) => Promise<Out>)(...args);
      if (typeof returned !== 'object' || returned === null) {
        throw new TypeError('it must return what next() gave, or a value of that type.');
      }
      return check ? await check(returned, given) : returned;
    } catch (error) {
      if (onSignal && (error instanceof ModelRetry || error instanceof ToolFailed)) return onSignal(error);
      throw typedError(`${nameOf(capability)}.${hook}`, error);
    }
  }

  #contextOf(capability: Capability, context: RunContext): CapabilityContext {
    const { definition, plan, run } = this.session;
    const name = nameOf(capability);
    const key = `${name}#${this.all.filter((other) => nameOf(other) === name).indexOf(capability)}`;
    const { capabilities: states } = run.state;
    states[key] ??= {};
    return Object.assign(context, {
      agent: { name: definition.name, description: definition.options.description },
      parent: plan.parent && { runId: plan.parent.runId, toolCallId: plan.parent.toolCallId },
      state: states[key],
      notify: (name: string, attributes: Notice['attributes'] = {}) =>
        this.notify({ kind: 'notice', name, attributes }),
      saveSummary: (text: string, first: Message) => run.record(summaryEntry(run.state.messages, text, first)),
    });
  }

  /** Tells the stream and every capability. */
  notify(notice: Notice): void {
    void this.session.run.emit?.(notice);
    for (const listener of this.all) {
      try {
        const returned: unknown = listener.onNotice?.(this.#contextOf(listener, this.session.context()), notice);
        // Nothing waits for the hook, and a rejection that nothing handles would end the process.
        if (returned) Promise.resolve(returned).catch((error: unknown) => warnOfFailedNotice(listener, error));
      } catch (error) {
        throw typedError(`${nameOf(listener)}.onNotice`, error);
      }
    }
  }
}

function warnOfFailedNotice(listener: Capability, error: unknown): void {
  process.emitWarning(`${nameOf(listener)}.onNotice failed: ${messageOf(error)}`, { code: 'TYPEBOUND_NOTICE' });
}
