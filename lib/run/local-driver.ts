import type { AgentDefinition } from '../agent/agent-definition.js';
import { invoke } from '../agent/records.js';
import type { FunctionTool } from '../context/function-tool.js';
import { RunContext, type RunContextFields } from '../context/run-context.js';
import type { ProgressEvent } from '../context/run-event.js';
import type { RunOptions } from '../context/run-options.js';
import { mergeOptions } from '../errors/check-options.js';
import { TypeboundError, UserError } from '../errors/typebound-error.js';
import { preview } from '../errors/wording.js';
import type { ToolCallPart } from '../messages/message.js';
import { CallbackError, RunCancelled } from '../messages/run-errors.js';
import type { ToolAnswer } from '../messages/tool-answers.js';
import { CallIds } from '../models/call-ids.js';
import type { ModelRequest } from '../models/model.js';
import { type OutputCandidate, validateOutput } from '../output/validate-output.js';
import type { ValidationScope } from '../schema/validation/check-constraints.js';
import type { Validated } from '../schema/validation/validate.js';
import { callTool } from '../tools/call-tool.js';
import { constraintInstances } from './constraint-instances.js';
import type { Budget } from './loop/budget.js';
import type { Driver, ModelTurn } from './loop/driver.js';
import { retriesOf, type RunState } from './loop/run-state.js';
import { chooseModel, type RunHost } from './run-setup.js';

/** The live objects of a run, which its JSON state cannot hold. */
export interface RunSession {
  readonly host: RunHost;
  readonly definition: AgentDefinition;
  readonly options: RunOptions;
  readonly agent: object;
  readonly deps: unknown;
  readonly signal: AbortSignal;
  readonly budget: Budget;
  /** Set when the run is streamed. While a promise that it returns is pending, the response is not read further. */
  readonly emit?: (event: ProgressEvent) => void | Promise<void>;
}

/** Carries out a run's effects in this process. */
export class LocalDriver implements Driver {
  readonly #tools: readonly FunctionTool[];
  readonly #callIds: CallIds;
  readonly #validator: ValidationScope['validator'];

  constructor(
    private readonly session: RunSession,
    private readonly state: RunState,
  ) {
    this.#tools = session.definition.tools.map((method) => method.bind(session.agent));
    this.#callIds = new CallIds(state.messages);
    this.#validator = constraintInstances(session.host.resolver);
  }

  systemPrompts(): Promise<string[]> {
    const { options, systemPrompts } = this.session.definition;
    return this.#texts([options.systemPrompt], systemPrompts);
  }

  async requestModel(): Promise<ModelTurn> {
    const { host, definition, options, signal, budget } = this.session;
    const model = chooseModel(host, definition, options);
    const texts = await this.#texts([definition.options.instructions, options.instructions], definition.instructions);
    if (budget.limitsCost && !(await model.knowsPrice?.())) {
      throw new UserError(
        'unenforceable-limit',
        `limits.costUsd cannot be enforced, because the price of ${model.provider}:${model.name} is unknown. Give the ` +
          'model { prices: { input, output } } in dollars for a million tokens, or limit tokens instead.',
      );
    }
    if (signal.aborted) throw new RunCancelled(signal.reason);
    try {
      const response = await model.request({
        messages: this.state.messages,
        instructions: texts.join('\n\n') || undefined,
        tools: this.#tools.map((tool) => tool.definition),
        output: definition.output.request,
        settings: mergeOptions(definition.options.settings, options.settings),
        signal,
        onDelta: this.#deltaListener(),
      });
      const offered = this.#tools.map((tool) => ({
        name: tool.definition.name,
        sequential: tool.sequential ?? false,
        maxRetries: this.#maxRetries(tool),
      }));
      return { response: this.#callIds.assign(response), offered };
    } catch (error) {
      if (error instanceof TypeboundError) throw error;
      throw new CallbackError(`The model ${model.provider}:${model.name}`, error);
    }
  }

  callTool(call: ToolCallPart): Promise<ToolAnswer> {
    const tool = this.#tools.find(({ definition }) => definition.name === call.name)!;
    const retry = retriesOf(this.state, call.name);
    const fields = { toolName: call.name, toolCallId: call.id, retry, maxRetries: this.#maxRetries(tool) };
    return callTool(tool, call, {
      validator: this.#validator,
      runContext: this.#context(fields),
      withSignal: (signal) => this.#context({ ...fields, signal }),
    });
  }

  validateOutput(candidate: OutputCandidate): Promise<Validated> {
    const { definition, agent } = this.session;
    const validators = definition.validators.map((key) => ({
      source: `${definition.type.name}.${key}`,
      run: (output: unknown, ctx: RunContext) => invoke(agent, key, [output, ctx]),
    }));
    const runContext = this.#context(
      candidate.kind === 'text' ? {} : { toolName: candidate.name, toolCallId: candidate.id },
    );
    return validateOutput(definition.output, candidate, validators, { validator: this.#validator, runContext });
  }

  #deltaListener(): ModelRequest['onDelta'] {
    const { emit, budget } = this.session;
    if (!emit) return undefined;
    return (delta) => {
      budget.duringResponse(delta);
      return delta.kind === 'usage' ? undefined : emit(delta);
    };
  }

  #maxRetries(tool: FunctionTool): number {
    return tool.retries ?? this.state.rules.retries.tools;
  }

  #context(fields?: Partial<RunContextFields<unknown>>): RunContext {
    const { deps, signal } = this.session;
    if (signal.aborted) throw new RunCancelled(signal.reason);
    const { usage, messages, runId, step, retries, rules } = this.state;
    return new RunContext({
      deps,
      signal,
      usage,
      messages,
      runId,
      step,
      retry: retries.output,
      maxRetries: rules.retries.output,
      ...fields,
    });
  }

  /** Fixed text comes first, which keeps the start of the prompt cacheable. */
  async #texts(fixed: readonly (string | undefined)[], methods: readonly string[]): Promise<string[]> {
    const { agent, definition } = this.session;
    const texts = [...fixed];
    for (const key of methods) {
      const ctx = this.#context();
      try {
        const text = (await invoke(agent, key, [ctx])) ?? '';
        if (typeof text !== 'string') throw new TypeError(`it must return a string, but returned ${preview(text)}.`);
        texts.push(text);
      } catch (error) {
        throw new CallbackError(`${definition.type.name}.${key}`, error);
      }
    }
    return texts.filter((text): text is string => Boolean(text));
  }
}
