import type { OutputCandidate } from '../../context/capability.js';
import { End, Graph, type GraphNode } from '../../graph/graph.js';
import {
  type RequestMessage,
  type RequestPart,
  type ResponseMessage,
  textOf,
  toolCallsOf,
} from '../../messages/message.js';
import type { PromptPart } from '../../messages/prompt.js';
import { RetriesExhausted, RunPaused } from '../../messages/run-errors.js';
import { toolFeedback } from '../../messages/tool-answers.js';
import { Dispatch, superseded } from './dispatch.js';
import type { Loop } from './driver.js';
import { judgeResponse, type Unusable } from './judge-response.js';
import type { RunState } from './run-state.js';

/** Adds the system prompts and the user's prompt to the history. */
export class UserPromptNode implements GraphNode<Loop, unknown> {
  readonly kind = 'user-prompt';

  constructor(readonly parts: readonly PromptPart[]) {}

  async run({ state, driver }: Loop): Promise<ModelRequestNode> {
    const introduced = state.messages.some(({ parts }) => parts.some((part) => part.kind === 'system-prompt'));
    const system = introduced ? [] : await driver.systemPrompts();
    const parts = [...system.map((content) => ({ kind: 'system-prompt', content }) as const), ...this.parts];
    state.prompt = undefined;
    return new ModelRequestNode(
      parts.length > 0 ? appendRequest(state, parts) : (state.messages.at(-1) as RequestMessage),
    );
  }
}

/** Sends the history, which ends in `request`, and adds the response to it. */
export class ModelRequestNode implements GraphNode<Loop, unknown> {
  readonly kind = 'model-request';

  constructor(readonly request: RequestMessage) {}

  async run({ state, driver, budget, emit, save }: Loop): Promise<CallToolsNode> {
    if (save) await save();
    budget.beforeRequest();
    state.step++;
    emit?.({ kind: 'request-start', step: state.step });
    const { response, offered } = await driver.requestModel();
    state.messages.push(response);
    state.offered = offered;
    state.answers = toolCallsOf(response).map(() => null);
    state.settlements = state.answers.map(() => null);
    budget.afterResponse(response);
    if (save) await save();
    return new CallToolsNode(response);
  }
}

/** Acts on a response: runs its calls and validates its output, then ends the run or asks again. */
export class CallToolsNode implements GraphNode<Loop, unknown> {
  readonly kind = 'call-tools';

  constructor(readonly response: ResponseMessage) {}

  async run(loop: Loop): Promise<ModelRequestNode | End<unknown>> {
    const { state, driver } = loop;
    const { rules } = state;
    const calls = toolCallsOf(this.response);
    const text = textOf(this.response);
    const unusable = judgeResponse(this.response, rules);
    if (unusable)
      return retryOutput(
        loop,
        unusable,
        calls.map((call) => toolFeedback(call, unusable.feedback)),
      );

    // Calls beat text, except that under `early` a valid structured text beats function calls.
    const early =
      rules.endStrategy === 'early' && rules.jsonText && !calls.some((call) => rules.outputTools.includes(call.name));
    if (calls.length === 0 || (early && text)) {
      const result = await driver.validateOutput({ kind: 'text', text });
      if (result.ok) state.answers = calls.map(superseded);
      if (result.ok) return accept(state, { kind: 'text', text }, result.value);
      if (calls.length === 0) return retryOutput(loop, result, []);
    }

    const { winner, rejected, pending } = await new Dispatch(loop, calls).run();
    if (pending) throw new RunPaused(state.runId, pending);
    const answers = state.answers as RequestPart[];
    if (rejected !== undefined) return retryOutput(loop, { feedback: rejected }, answers);
    return winner ? accept(state, winner.call, winner.value) : new ModelRequestNode(appendRequest(state, answers));
  }
}

/** The one loop. Every way to run an agent drives this graph. */
export const agentGraph = new Graph<Loop, unknown>([
  [UserPromptNode, [ModelRequestNode]],
  [ModelRequestNode, [CallToolsNode]],
  [CallToolsNode, [ModelRequestNode, End]],
]);

/** A step of a run, as `runner.iter` yields it. */
export type RunNode<Output> = UserPromptNode | ModelRequestNode | CallToolsNode | End<Output>;

/** The node that a state stands before, so that a stored run goes on where it stopped. */
export function nextNode({ prompt, messages }: RunState): Exclude<RunNode<never>, End<never>> {
  if (prompt) return new UserPromptNode(prompt);
  const last = messages.at(-1)!;
  return last.kind === 'request' ? new ModelRequestNode(last) : new CallToolsNode(last);
}

/** The closing answers stay out of the history until it is handed out, so a stored run can still reach this end. */
function accept(state: RunState, candidate: OutputCandidate, value: unknown): End<unknown> {
  state.accepted = candidate;
  return new End(value);
}

function appendRequest(state: RunState, parts: RequestPart[]): RequestMessage {
  const request = { kind: 'request', parts } as const;
  state.messages.push(request);
  Object.assign(state, { answers: [], settlements: [], delegations: [] });
  return request;
}

/** Spends one output retry. The feedback goes in the answers to the calls, or on its own if there are none. */
function retryOutput(
  { state, emit }: Loop,
  { feedback, finalError }: Unusable,
  answers: RequestPart[],
): ModelRequestNode {
  const request = appendRequest(state, answers.length > 0 ? answers : [{ kind: 'retry-feedback', content: feedback }]);
  emit?.({ kind: 'output-rejected', feedback });
  const allowed = state.rules.retries.output;
  if (state.retries.output >= allowed) {
    throw (
      finalError ??
      new RetriesExhausted(`The output was rejected with no retry left (retries: ${allowed}). ${feedback}`)
    );
  }
  state.retries.output++;
  return new ModelRequestNode(request);
}
