import { invoke } from '../agent/records.js';
import type { Decision, ToolOutcome } from '../context/approval.js';
import type { ModelCall, OutputCandidate } from '../context/capability.js';
import type { FunctionTool } from '../context/function-tool.js';
import type { RunContext } from '../context/run-context.js';
import { UserError } from '../errors/typebound-error.js';
import type { ResponseMessage, ToolCallPart } from '../messages/message.js';
import { type PendingCall, RunCancelled } from '../messages/run-errors.js';
import { CallIds } from '../models/call-ids.js';
import { validateOutput } from '../output/validate-output.js';
import type { Validated } from '../schema/validation/validate.js';
import { callTool, denialOf, outcomeOfError, stillWaiting } from '../tools/call-tool.js';
import { assertUniqueNames } from '../tools/tool-definition.js';
import { typedError } from './capability-chain.js';
import { waitingDelegates } from './delegation.js';
import type { Driver, ModelTurn } from './loop/driver.js';
import { retriesOf } from './loop/run-state.js';
import { checkDecision } from './loop/settlements.js';
import { prepareCall, promptTexts, unknownPrice } from './prepare-call.js';
import type { RunSession } from './run-session.js';

/** Carries out a run's effects in this process. */
export class LocalDriver implements Driver {
  readonly #callIds: CallIds;
  /** The tools of the current step. A run that was resumed lists them again. */
  #tools: Promise<readonly FunctionTool[]> | undefined;

  constructor(private readonly session: RunSession) {
    this.#callIds = new CallIds(session.plan.state.messages);
  }

  systemPrompts(): Promise<string[]> {
    const { options, systemPrompts } = this.session.plan.definition;
    return promptTexts(this.session, [options.systemPrompt], systemPrompts);
  }

  async requestModel(): Promise<ModelTurn> {
    const { session } = this;
    const tools = await (this.#tools = session.toolsets.list());
    this.#check(tools);
    const send = session.capabilities.wrap(
      'wrapModelRequest',
      (call: ModelCall) => this.#send(call),
      () => session.context(),
    );
    const response = this.#callIds.assign(await send(await prepareCall(session, tools)));
    const offered = tools.map((tool) => ({
      name: tool.definition.name,
      sequential: tool.sequential ?? false,
      maxRetries: this.#maxRetries(tool),
    }));
    return { response, offered };
  }

  async callTool(call: ToolCallPart, decision?: Decision): Promise<ToolOutcome> {
    const { session } = this;
    const { state, options } = session.plan;
    const tools = await (this.#tools ??= session.toolsets.list());
    const tool = tools.find(({ definition }) => definition.name === call.name);
    if (!tool) {
      const problem = `The tool "${call.name}" is not offered now. Pass the run's toolsets again, or deny the call.`;
      return denialOf(call, decision) ?? stillWaiting(call, problem);
    }
    const fields = {
      toolName: call.name,
      toolCallId: call.id,
      retry: retriesOf(state, call.name),
      maxRetries: this.#maxRetries(tool),
    };
    const context = (signal = session.signal) => session.context({ signal, ...fields });
    const { onApproval } = options;
    const ask =
      onApproval &&
      (async (pending: PendingCall) => checkDecision('The result of onApproval', await onApproval(pending, context())));
    const run = (changed: ToolCallPart) => {
      const scope = {
        agent: session.agent,
        validator: session.validator,
        runContext: context(),
        withSignal: context,
        decision,
        ask,
      };
      const outcome = callTool(tool, { ...call, args: changed.args }, scope);
      return outcome.then(
        (value) => waitingDelegates(session, call, value),
        (error: unknown) => waitingDelegates(session, call, undefined, error),
      );
    };
    return session.capabilities.wrap('wrapToolCall', run, context, (signal) => outcomeOfError(call, signal))(call);
  }

  validateOutput(candidate: OutputCandidate): Promise<Validated> {
    const { session } = this;
    const { definition } = session.plan;
    const validators = definition.validators.map((key) => ({
      source: `${definition.type.name}.${key}`,
      run: (output: unknown, ctx: RunContext) => invoke(session.agent, key, [output, ctx]),
    }));
    const context = () =>
      session.context(candidate.kind === 'text' ? {} : { toolName: candidate.name, toolCallId: candidate.id });
    const run = (changed: OutputCandidate) =>
      validateOutput(definition.output, changed, validators, { validator: session.validator, runContext: context() });
    return session.capabilities.wrap('wrapOutputValidation', run, context, ({ message }): Validated => ({
      ok: false,
      feedback: message,
    }))(candidate);
  }

  async #send({ model, ...request }: ModelCall): Promise<ResponseMessage> {
    const { budget, signal } = this.session;
    try {
      if (budget.limitsCost && !(await model.knowsPrice?.())) throw unknownPrice(model);
      if (signal.aborted) throw new RunCancelled(signal.reason);
      const response = await model.request(request);
      return response.model === undefined ? { ...response, provider: model.provider, model: model.name } : response;
    } catch (error) {
      throw typedError(`The model ${model.provider}:${model.name}`, error);
    }
  }

  #check(tools: readonly FunctionTool[]): void {
    const { definition, options, canPause } = this.session.plan;
    // The agent's own tools were checked with its definition.
    if (tools !== this.session.toolsets.own) assertUniqueNames([...definition.outputTools, ...tools]);
    const guarded = canPause || options.onApproval ? undefined : tools.find((tool) => tool.requiresApproval);
    if (!guarded) return;
    const fix = 'Pass onApproval to the run, or give the Runner a store so that the run can pause.';
    throw new UserError('invalid-option', `${guarded.source} requires approval, and nothing could give it. ${fix}`);
  }

  #maxRetries(tool: FunctionTool): number {
    return tool.retries ?? this.session.plan.state.rules.retries.tools;
  }
}
