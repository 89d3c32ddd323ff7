import type { ModelCall } from '../context/capability.js';
import type { FunctionTool } from '../context/function-tool.js';
import { mergeOptions } from '../errors/check-options.js';
import { UserError } from '../errors/typebound-error.js';
import type { ModelTurn } from '../loop/driver.js';
import { withoutSurplusCalls } from '../loop/judge-response.js';
import type { RequestMeter, Sending } from '../loop/request-meter.js';
import { type Message, type ResponseMessage, toolCallsOf } from '../messages/message.js';
import { RunCancelled } from '../messages/run-errors.js';
import { sinceSummary } from '../messages/summary.js';
import { CallIds } from '../models/call-ids.js';
import { checkProviderTools } from '../models/choose-provider-tools.js';
import { estimateInput } from '../models/estimate-input.js';
import type { Model, ResponseDelta } from '../models/model.js';
import { checkSettings } from '../models/settings.js';
import { onAbort } from '../models/transport/abort.js';
import type { AgentSession } from './agent-session.js';
import { typedError, type WrapRules } from './capability-chain.js';
import { providerToolsOf } from './provider-tools.js';
import { repairResponse } from './repair-response.js';
import { missedCallIn, withToolChoice } from './required-call.js';
import { repeatsIn } from './waiting-calls.js';

/** A request that has left the capabilities' wrappers. */
interface Sent {
  readonly model: Model;
  readonly tools: ModelCall['tools'];
  readonly isStreamed: boolean;
  response?: ResponseMessage;
}

/** Makes a session's requests to the model. */
export class ModelStep {
  #callIds: CallIds | undefined;

  constructor(private readonly session: AgentSession) {}

  /** One step's response. Capabilities may take any number of requests to get it, and each one is counted. */
  async request(): Promise<ModelTurn> {
    const { session } = this;
    const tools = await session.tools();
    const model = await session.modelChoice.choose();
    if (!model) {
      const fix =
        "Name one in @Agent({ model: 'openai:gpt-5.6-sol' }), in new Runner({ model }) or in the run's options.";
      throw new UserError('invalid-option', `${session.definition.name} has no model. ${fix}`);
    }
    return this.answer(withToolChoice(await this.prepare(tools, model), session.run.state), tools);
  }

  /** The response to a request that is ready. `only` chooses the capabilities that wrap it. */
  async answer(call: ModelCall, tools: readonly FunctionTool[], only?: WrapRules<never>['only']): Promise<ModelTurn> {
    const { session } = this;
    const sent: Sent[] = [];
    const send = session.capabilities.wrap('wrapModelRequest', (changed: ModelCall) => this.send(changed, sent), {
      only,
      context: () => session.context(),
      check: checkResponse,
    });
    const whole = await send(call);
    // A wrapper that answers by itself has used the step, and may have asked a model of its own.
    const answered = sent.findLast((one) => one.response);
    if (!answered) this.#startRequest().finish(whole);
    else if (answered.model !== call.model) session.modelChoice.noteReplaced(answered.model);
    const reporting = session.usageReports?.settled();
    if (reporting) await reporting;

    const response = withoutSurplusCalls(whole, session.run.state.rules);
    const offered = toolsBehind(whole, sent, tools).map((tool) => ({
      name: tool.definition.name,
      sequential: tool.sequential ?? false,
      maxRetries: session.fieldsOf(tool).maxRetries,
    }));
    this.#callIds ??= new CallIds(session.run.state.messages);
    const repaired = await repairResponse(session, this.#callIds.assign(response), tools);
    return {
      response: repaired,
      offered,
      repeats: repeatsIn(repaired, session.plan),
      missedCall: missedCallIn(response, call),
    };
  }

  /** The request as the agent and its capabilities' hooks make it, before any wrapper. */
  async prepare(tools: readonly FunctionTool[], model: Model): Promise<ModelCall> {
    const { session } = this;
    const { definition, capabilities, run, signal } = session;
    const settings = capabilities.all.length > 0 ? await capabilities.gather('settings') : [];
    for (const layer of settings) checkSettings("A capability's", layer);
    const { emit } = run;
    return {
      model,
      messages: sinceSummary(run.state.messages),
      instructions: await session.instructions(),
      tools: tools.map((tool) => tool.definition),
      providerTools: providerToolsOf(capabilities.all, tools, definition.output.request),
      output: definition.output.request,
      settings: mergeOptions(definition.options.settings, ...settings, session.plan.options.settings),
      signal,
      onDelta: emit && ((delta) => (delta.kind === 'usage' ? undefined : emit(delta))),
    };
  }

  /** Sends one request past the wrappers, and counts it. */
  async send({ model, ...request }: ModelCall, sent: Sent[] = []): Promise<ResponseMessage> {
    const { run, signal, plan } = this.session;
    const { onDelta } = request;
    const attempt: Sent = { model, tools: request.tools, isStreamed: onDelta !== undefined };
    const isRepeat = sent.some(({ isStreamed }) => isStreamed);
    sent.push(attempt);
    let meter: RequestMeter | undefined;
    // Counted at the very moment, so that it is in the usage of every run above, whichever of them ends first.
    const unwatch = onAbort(signal, () => meter?.abandon());
    try {
      if (run.budget.limitsCost && !(await model.knowsPrice?.())) throw unknownPrice(model);
      if (request.providerTools) await checkProviderTools(model, request);
      const messages = plan.tree.files ? await this.#withFiles(request.messages) : request.messages;
      if (isRepeat) await onDelta?.({ kind: 'response-reset' });
      if (signal.aborted) throw new RunCancelled(signal.reason);

      const sending = { model, inputTokens: () => estimateInput({ ...request, messages }) };
      meter = this.#startRequest(sending);
      const metered = (delta: ResponseDelta) => {
        meter!.take(delta);
        return onDelta!(delta);
      };
      const onDiscarded = (discarded: ResponseMessage) => {
        meter!.finish(discarded);
        meter = this.#startRequest(sending);
      };
      let answering = model;
      // Once the last piece is counted, the meter is closed and does not count the whole response again.
      const onPiece = (piece: ResponseMessage, isLast: boolean) => {
        meter!.finish(piece);
        if (!isLast) meter = this.#startRequest({ ...sending, model: answering });
      };
      const onHandOver = (to: Model) => {
        answering = to;
        meter!.handOver(to);
      };
      const hooks = {
        onDelta: onDelta && metered,
        onDiscarded,
        onHeld: (held: boolean) => meter!.setHeld(held),
        onBrokenOff: () => meter!.markBegun(),
        onPiece,
        onHandOver,
      };
      const response = checkResponse(await model.request({ ...request, messages, ...hooks }));
      attempt.response =
        response.model === undefined ? { ...response, provider: model.provider, model: model.name } : response;
      meter.finish(attempt.response);
      return attempt.response;
    } catch (error) {
      // A wrapper may have given the request a signal of its own.
      if (request.signal?.aborted) meter?.abandon();
      else meter?.fail();
      throw typedError(`The model ${model.provider}:${model.name}`, error);
    } finally {
      unwatch();
    }
  }

  #startRequest(sending?: Sending): RequestMeter {
    return this.session.run.budget.startRequest(sending, this.session.usageReports?.report);
  }

  /** Only now is it known which stored files are sent. The run's own history keeps the bytes for later steps. */
  async #withFiles(messages: readonly Message[]): Promise<readonly Message[]> {
    const files = this.session.plan.tree.files!;
    const own = this.session.run.state.messages;
    await files.load(messages);
    for (const [at, message] of own.entries()) own[at] = files.fill(message);
    return messages === own ? own : messages.map((message) => files.fill(message));
  }
}

/** A model or a wrapper of the user's may return anything. */
function checkResponse(returned: ResponseMessage): ResponseMessage {
  if (returned?.kind === 'response' && Array.isArray(returned.parts)) return returned;
  throw new TypeError("it must return a response, as { kind: 'response', parts }.");
}

/** The tools that the calls of a response may use. A tool that a wrapper took out of the request is not among them. */
function toolsBehind(response: ResponseMessage, sent: readonly Sent[], tools: readonly FunctionTool[]) {
  const source = sent.find((one) => one.response === response) ?? sent.findLast((one) => one.response);
  if (!source) return tools;
  const allowed = new Set(source.tools.map((tool) => tool.name));
  // A call that the model did not write is the wrapper's own, as when it gives the tools other names and back.
  const written = new Set(toolCallsOf(source.response!).map(({ name }) => name));
  for (const { name } of toolCallsOf(response)) if (!written.has(name)) allowed.add(name);
  return tools.filter((tool) => allowed.has(tool.definition.name));
}

/** The error for a limit on cost that a model has no price for. */
export function unknownPrice({ provider, name }: Pick<Model, 'provider' | 'name'>): UserError {
  return new UserError(
    'unenforceable-limit',
    `limits.costUsd cannot be enforced, because the price of ${provider}:${name} is unknown. Give the model ` +
      '{ prices: { input, output } } in dollars for a million tokens, or limit tokens instead.',
  );
}
