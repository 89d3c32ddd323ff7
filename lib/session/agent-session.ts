import { type AgentDefinition, definitionOf } from '../agent/agent-definition.js';
import { constraintInstances } from '../container/constraint-instances.js';
import { instanceForRun } from '../container/instance-for-run.js';
import { resolveDeps } from '../container/resolve-deps.js';
import type { ToolOutcome } from '../context/approval.js';
import type { OutputCandidate } from '../context/capability.js';
import type { FunctionTool } from '../context/function-tool.js';
import type { Resolver } from '../context/resolver.js';
import { RunContext, type RunContextFields } from '../context/run-context.js';
import type { DelegateOptions } from '../context/run-options.js';
import type { RunResult } from '../context/run-result.js';
import { UserError } from '../errors/typebound-error.js';
import type { CallRecord } from '../loop/call-record.js';
import type { Driver, FunctionOutput, ModelTurn } from '../loop/driver.js';
import type { LiveRun } from '../loop/live-run.js';
import { retriesOf, type RunState } from '../loop/run-state.js';
import { isPromptPart } from '../messages/message.js';
import type { Prompt } from '../messages/prompt.js';
import { RunCancelled } from '../messages/run-errors.js';
import { untilAborted } from '../models/transport/abort.js';
import type { ValidationScope } from '../schema/validation/check-constraints.js';
import type { ParsedAhead } from '../schema/validation/parse-json.js';
import type { Validated } from '../schema/validation/validate.js';
import { assertUniqueNames } from '../tools/tool-definition.js';
import { canChangeOutput, CapabilityChain, resolveCapabilities } from './capability-chain.js';
import { dataEvent } from './data-event.js';
import { type DelegateScope, delegateFrom } from './delegation.js';
import { admit } from './gates.js';
import { ModelChoice } from './model-choice.js';
import { ModelStep } from './model-step.js';
import { OpenToolsets } from './open-toolsets.js';
import { validateCandidate, withCheckedOutput } from './output-step.js';
import { instructionsOf, systemPromptsOf } from './prompts.js';
import { outputRetriesOf } from './run-start.js';
import type { SessionPlan } from './session-plan.js';
import type { SpokenSteps } from './spoken-steps.js';
import { callTool } from './tool-step.js';
import { UsageReports } from './usage-reports.js';

/**
 * An agent made ready: its instance, deps, capabilities and toolsets, opened once and closed once. It gives the
 * instructions and the tools, requests the model, calls a tool and validates an output.
 */
export class AgentSession implements Driver {
  readonly run: LiveRun;
  /** @internal */
  readonly definition: AgentDefinition;
  /** @internal */
  readonly modelChoice = new ModelChoice(this);
  /** @internal */
  readonly validator: ValidationScope['validator'];
  /** @internal The instance of the agent. This and the capabilities are there once the session is open. */
  agent!: object;
  /** @internal */
  capabilities!: CapabilityChain;
  /** @internal */
  usageReports: UsageReports | undefined;
  /** @internal Whether anything has delegated, so that work may still be under way when the run ends. */
  hasDelegated = false;
  /** @internal */
  readonly toolsets: OpenToolsets;
  /** @internal The JSON of the latest response, which was parsed to see whether it needs repair. */
  readonly parsed: ParsedAhead = new Map();

  readonly #resolver: Resolver;
  readonly #modelStep = new ModelStep(this);
  readonly #prompt: Prompt | undefined;
  readonly #emit: RunContext['emit'] = (...given) => this.run.emitData(dataEvent(...given));
  #deps: unknown;
  #stepTools: Promise<readonly FunctionTool[]> | undefined;

  constructor(
    readonly plan: SessionPlan,
    /** Cancels all that the session does. */
    readonly signal: AbortSignal,
  ) {
    const { resolver } = plan.defaults;
    this.run = plan.run;
    if (plan.options.budget) this.run.budget.share(plan.options.budget);
    this.definition = definitionOf(plan.agent);
    this.#resolver = resolver.forAgent?.(this.definition.type) ?? resolver;
    this.#prompt = promptOf(plan.run.state);
    this.validator = constraintInstances(this.#resolver);
    this.toolsets = new OpenToolsets(this.definition, this.#resolver, (tool) =>
      this.context(tool && this.fieldsOf(tool)),
    );
  }

  /** Opens a session for one piece of work, and closes it afterwards. It ends as soon as the signal aborts. */
  static async use<T>(plan: SessionPlan, signal: AbortSignal, work: (session: AgentSession) => T | Promise<T>) {
    const session = new AgentSession(plan, signal);
    try {
      await untilAborted(signal, session.open());
      return await untilAborted(signal, Promise.resolve(work(session)));
    } finally {
      await session.close();
    }
  }

  /** Builds everything, so that whatever is wrong shows before the first request. */
  async open(): Promise<void> {
    const { defaults, agent, options, parent, capabilityTools = true } = this.plan;
    const { definition, run } = this;
    const resolver = this.#resolver;
    this.#assertNotCancelled();
    for (const schema of definition.rawSchemas) await schema.compile();
    if (!this.plan.admitted) await admit(defaults.resolver, definition.type);
    this.agent = await instanceForRun(resolver, agent);
    this.#deps = await resolveDeps(definition, options, resolver);

    const sources = [defaults, parent, definition.options, options].flatMap((layer) => layer?.capabilities ?? []);
    const resolved = sources.length > 0 ? await resolveCapabilities(sources, resolver) : new Map<never, never>();
    this.capabilities = new CapabilityChain(resolved, this);
    this.usageReports = UsageReports.of(this);
    const capabilities = this.capabilities.all;
    this.#assertNotCancelled();
    const { rules, step } = run.state;
    if (step === 0) {
      const retries = { ...rules.retries, output: outputRetriesOf(definition, options, capabilities) };
      run.record({ kind: 'rules', rules: { ...rules, retries } });
    }

    const layers = [definition.options, ...(capabilityTools ? capabilities : []), options];
    const toolsets = layers.flatMap((layer) => layer.toolsets ?? []);
    if (toolsets.length > 0) await this.toolsets.open(toolsets);
  }

  /** Closes the toolsets, and lets the last reports of usage finish. Undefined if there is nothing to wait for. */
  close(): Promise<unknown> | undefined {
    const closing = this.toolsets.close();
    const reporting = this.usageReports?.settled();
    return reporting ? Promise.allSettled([closing, reporting]) : closing;
  }

  get checksOutput(): boolean {
    return this.definition.validators.length > 0 || this.capabilities.all.some(canChangeOutput);
  }

  systemPrompts(): Promise<string[]> {
    return systemPromptsOf(this);
  }

  /** The instructions of the next request, from every layer. Ask for the tools first. */
  instructions(): Promise<string | undefined> {
    return instructionsOf(this);
  }

  /** Lists the function tools anew, as they are for the next request. */
  tools(): Promise<readonly FunctionTool[]> {
    this.#stepTools = this.#listTools();
    return this.#stepTools;
  }

  requestModel(): Promise<ModelTurn> {
    return this.#modelStep.request();
  }

  /** Makes the session ready for a voice call, where the provider holds the history and decides when the model speaks. */
  async openSpoken(): Promise<SpokenSteps> {
    const { openSpoken } = await import('./spoken-steps.js');
    return openSpoken(this, this.#modelStep);
  }

  /**
   * Validates a call, gets any approval that it needs and runs its tool, inside the capabilities' wrappers. `signal`
   * cancels this call alone, and must abort when the session's does.
   */
  async callTool(record: CallRecord, signal = this.signal): Promise<ToolOutcome> {
    // A run that was resumed has made no request in this session. The call itself asks its tool's gate.
    this.#stepTools ??= this.toolsets.list({ withDenied: true });
    const tools = await this.#stepTools;
    return callTool(
      this,
      record,
      tools.find(({ definition }) => definition.name === record.call.name),
      signal,
    );
  }

  /** Runs an output function as a tool is run, and validates its result as an output. */
  async callOutputFunction(record: CallRecord): Promise<ToolOutcome | FunctionOutput> {
    const { callOutputFunction } = await import('./output-function-step.js');
    return callOutputFunction(this, record);
  }

  validateOutput(candidate: OutputCandidate): Promise<Validated> {
    return validateCandidate(this, candidate);
  }

  /** Runs `loop` inside each capability's `wrapRun`. */
  wrapRun(loop: () => Promise<RunResult<unknown>>): Promise<RunResult<unknown>> {
    const wrapped = this.capabilities.wrap('wrapRun', loop, {
      context: () => this.context(),
      check: (result, given) => withCheckedOutput(this, result, given),
    });
    return wrapped === loop ? loop() : untilAborted(this.signal, wrapped(undefined));
  }

  /** A context for the user's code. None is given out once the run has been cancelled. */
  context(fields?: Partial<RunContextFields<unknown>>): RunContext;
  /** @internal */
  context(fields: Partial<RunContextFields<unknown>> | undefined, scope: DelegateScope | undefined): RunContext;
  context(fields?: Partial<RunContextFields<unknown>>, scope?: DelegateScope): RunContext {
    this.#assertNotCancelled();
    return this.contextEvenIfCancelled(fields, scope);
  }

  /** @internal */
  contextEvenIfCancelled(fields?: Partial<RunContextFields<unknown>>, scope?: DelegateScope): RunContext {
    const { usage, messages, runId, step, retries, rules } = this.run.state;
    const { owner, conversationId } = this.plan.tree;
    const own: RunContextFields<unknown> = {
      deps: this.#deps,
      signal: this.signal,
      usage,
      messages,
      runId,
      step,
      retry: retries.output,
      maxRetries: rules.retries.output,
      owner,
      conversationId,
      prompt: this.#prompt,
      emit: this.#emit,
      embed: async (...given) => (await import('./embedding-step.js')).embedInRun(this, ctx, ...given),
      delegate: (agent, prompt, options = {}) =>
        delegateFrom({ session: this, ctx, ...scope }, agent, prompt, options as DelegateOptions) as Promise<
          RunResult<never>
        >,
    };
    const ctx: RunContext = new RunContext(Object.assign(own, fields));
    return ctx;
  }

  /** @internal Opens a finished delegate again, only to lend out its context. */
  withDelegateContext(plan: SessionPlan, signal: AbortSignal, use: (ctx: RunContext) => unknown): Promise<unknown> {
    return AgentSession.use(plan, signal, (session) => use(session.context()));
  }

  /** @internal What a context says when it is about one tool. */
  fieldsOf({ definition: { name }, retries: own }: FunctionTool) {
    const { retries, rules } = this.run.state;
    if (rules.outputFunctions?.includes(name))
      return { toolName: name, retry: retries.output, maxRetries: rules.retries.output };
    return { toolName: name, retry: retriesOf(retries, name), maxRetries: own ?? rules.retries.tools };
  }

  async #listTools(): Promise<readonly FunctionTool[]> {
    const { options, canPause } = this.plan;
    const tools = await this.toolsets.list();
    // The agent's own tools were checked with its definition.
    if (tools !== this.definition.tools) assertUniqueNames([...this.definition.outputTools, ...tools]);
    const guarded = canPause || options.onApproval ? undefined : tools.find((tool) => tool.requiresApproval);
    if (!guarded) return tools;
    const fix = 'Pass onApproval to the run, or give the Runner a store so that the run can pause.';
    throw new UserError('invalid-option', `${guarded.source} requires approval, and nothing could give it. ${fix}`);
  }

  #assertNotCancelled(): void {
    if (this.signal.aborted) throw new RunCancelled(this.signal.reason);
  }
}

/** The prompt that a run began with, which is in its first message once it has begun. */
function promptOf({ prompt, messages, runId }: RunState): Prompt | undefined {
  const first = prompt?.length ? undefined : messages.find((message) => message.runId === runId);
  const parts = first?.kind === 'request' ? first.parts.filter(isPromptPart) : (prompt ?? []);
  const items = parts.map((part) => (part.kind === 'file' ? part : part.content));
  if (items.length === 1 && typeof items[0] === 'string') return items[0];
  return items.length > 0 ? items : undefined;
}
