import { brand } from '../errors/brand.js';
import { clip } from '../errors/wording.js';
import { End, Graph, type GraphNode } from '../graph/graph.js';
import { type RequestMessage, type RequestPart, type ResponseMessage, textOf } from '../messages/message.js';
import type { PromptPart } from '../messages/prompt.js';
import { RetriesExhausted, RunPaused } from '../messages/run-errors.js';
import { systemParts } from '../messages/summary.js';
import { resultText, toolFeedback } from '../messages/tool-results.js';
import { Dispatch } from './dispatch.js';
import type { Loop } from './driver.js';
import { judgeResponse, type Unusable } from './judge-response.js';
import type { LiveRun } from './live-run.js';
import { now } from './now.js';
import { superseded } from './output-results.js';
import { responseEvents } from './response-events.js';
import { latestPosition, nextStamp, type OfferedTool, type RetryCounts, type RunState } from './run-state.js';

/** Adds the system prompts and the user's prompt to the history. */
export class UserPromptNode implements GraphNode<Loop, unknown> {
  static {
    brand(this, 'UserPromptNode');
  }

  readonly kind = 'user-prompt';

  constructor(readonly parts: readonly PromptPart[]) {}

  async run({ run, driver }: Loop): Promise<ModelRequestNode> {
    const introduced = run.state.messages.some(({ parts }) => parts.some((part) => part.kind === 'system-prompt'));
    const texts = introduced ? [] : await driver.systemPrompts();
    return nextRequest(run, systemParts(texts));
  }
}

/** Sends the history, which ends in `request`, and adds the response to it. */
export class ModelRequestNode implements GraphNode<Loop, unknown> {
  static {
    brand(this, 'ModelRequestNode');
  }

  readonly kind = 'model-request';

  constructor(readonly request: RequestMessage) {}

  async run({ run, driver }: Loop): Promise<CallToolsNode> {
    const { state, budget } = run;
    budget.assertRoomForRequest();
    if (latestPosition(state) < state.messages.length - 1) {
      run.record({ kind: 'catch-up', createdAt: now(), parts: this.request.parts.flatMap(restated) });
    }
    const checked = driver.checksOutput ? { provisional: true } : undefined;
    run.record({ kind: 'step', ...checked });
    const saving = run.journal?.save();
    if (saving) await saving;

    void run.emit?.({ kind: 'request-start', step: state.step, ...checked });
    const { response, offered, repeats, missedCall } = await driver.requestModel();
    const message = { ...response, ...nextStamp(state, now()) };
    const newTools = sameTools(offered, state.offered) ? undefined : offered;
    run.record({ kind: 'response', message, offered: newTools, repeats, missedCall });
    if (run.emit) for (const event of responseEvents(message)) void run.emit(event);
    budget.afterResponse(message);
    return new CallToolsNode(message);
  }
}

/** Acts on a response: runs its calls and validates its output, then ends the run or asks again. */
export class CallToolsNode implements GraphNode<Loop, unknown> {
  static {
    brand(this, 'CallToolsNode');
  }

  readonly kind = 'call-tools';

  constructor(readonly response: ResponseMessage) {}

  async run(loop: Loop): Promise<ModelRequestNode | End<unknown>> {
    const { run, driver } = loop;
    const { rules, calls, retries, runId } = run.state;
    const unusable = judgeResponse(this.response, run.state);
    if (unusable) {
      for (const { at, call } of calls) {
        run.record({ kind: 'call', at, state: { status: 'done', result: toolFeedback(call, unusable.feedback) } });
      }
      return retryOutput(run, unusable, retries);
    }

    // Calls beat text, except that under `early` a valid structured text beats function calls that have not begun.
    const text = textOf(this.response);
    const textMayWin =
      rules.endStrategy === 'early' &&
      rules.jsonText &&
      calls.every(({ call, state }) => state.status === 'new' && !rules.outputTools.includes(call.name));
    if (calls.length === 0 || (textMayWin && text) || run.state.accepted === 'text') {
      const validated = await driver.validateOutput({ kind: 'text', text });
      if (validated.ok) {
        for (const { at, call } of calls) {
          const result = superseded(call);
          run.record({ kind: 'call', at, state: { status: 'done', result } });
          void run.emit?.(call);
          void run.emit?.({ kind: 'tool-result', id: call.id, name: call.name, result });
        }
        return accept(run, 'text', validated.value);
      }
      if (calls.length === 0) return retryOutput(run, validated, retries);
    }

    const step = await new Dispatch(loop).run();
    switch (step.kind) {
      case 'accepted':
        return accept(run, step.at, step.output);
      case 'paused':
        throw new RunPaused(runId, run.pending());
      case 'output-rejected':
        return retryOutput(run, step, step.retries);
      case 'answered':
        return nextRequest(run, [], step.retries);
    }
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
export function nextNode(state: RunState): Exclude<RunNode<never>, End<never>> {
  if (state.prompt) return new UserPromptNode(state.prompt);
  const latest = state.messages[latestPosition(state)]!;
  return latest.kind === 'request' ? new ModelRequestNode(latest) : new CallToolsNode(latest);
}

const LONGEST_LATE_RESULT = 2000;

/** The last results stay out of the history until it is handed out, so a stored run can still reach this end. */
function accept(run: LiveRun, answer: number | 'text', output: unknown): End<unknown> {
  run.record({ kind: 'accept', answer });
  return new End(output);
}

function nextRequest(run: LiveRun, parts: readonly RequestPart[], retries?: RetryCounts): ModelRequestNode {
  const { state } = run;
  run.record({ kind: 'request', createdAt: now(), parts, retries: retries === state.retries ? undefined : retries });
  return new ModelRequestNode(state.messages[latestPosition(state)] as RequestMessage);
}

/** Spends one output retry. The feedback is in the results of the calls, or goes on its own if there are none. */
function retryOutput(run: LiveRun, { feedback, finalError }: Unusable, retries: RetryCounts): ModelRequestNode {
  const allowed = run.state.rules.retries.output;
  const hasRetry = retries.output < allowed;
  const parts: RequestPart[] = run.state.calls.length > 0 ? [] : [{ kind: 'retry-feedback', content: feedback }];
  const node = nextRequest(run, parts, hasRetry ? { ...retries, output: retries.output + 1 } : retries);
  run.rejectOutput(feedback);
  if (hasRetry) return node;
  throw (
    finalError ?? new RetriesExhausted(`The output was rejected with no retry left (retries: ${allowed}). ${feedback}`)
  );
}

/** A part of a request that later turns have overtaken, in a form that can stand at the end of the conversation. */
function restated(part: RequestPart): RequestPart[] {
  if (part.kind === 'system-prompt') return [];
  if ((part.kind !== 'tool-return' && part.kind !== 'retry-feedback') || part.toolCallId === undefined) return [part];
  const content = clip(resultText(part), LONGEST_LATE_RESULT);
  return [{ kind: 'late-result', callId: part.toolCallId, toolName: part.toolName ?? '', content }];
}

function sameTools(these: readonly OfferedTool[], those: readonly OfferedTool[]): boolean {
  const same = (a: OfferedTool, b: OfferedTool) =>
    a.name === b.name && a.sequential === b.sequential && a.maxRetries === b.maxRetries;
  return these.length === those.length && these.every((tool, at) => same(tool, those[at]!));
}
