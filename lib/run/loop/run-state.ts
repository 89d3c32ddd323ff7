import type { EndStrategy } from '../../agent/agent.decorator.js';
import type { Limits } from '../../context/run-options.js';
import { type Message, toolCallsOf } from '../../messages/message.js';
import { type ToolAnswer, toolReturn } from '../../messages/tool-answers.js';
import { emptyUsage, type Usage } from '../../messages/usage.js';

/** What the loop must know of the agent and the run's options. */
export interface RunRules {
  readonly endStrategy: EndStrategy;
  readonly limits: Limits;
  readonly retries: { readonly tools: number; readonly output: number };
  /** The names of the output tools. */
  readonly outputTools: readonly string[];
  /** Whether text is read as a structured output. */
  readonly jsonText: boolean;
  /** The sentence that tells the model how it may answer. */
  readonly howToAnswer: string;
}

/** What the loop must know of a function tool. */
export interface OfferedTool {
  readonly name: string;
  readonly sequential: boolean;
  readonly maxRetries: number;
}

/** All that a run knows. It is plain JSON, so a run can be stored, or go on in another process. */
export interface RunState {
  readonly runId: string;
  readonly rules: RunRules;
  readonly messages: Message[];
  /** Where this run's own messages begin. */
  readonly firstNew: number;
  readonly usage: Usage;
  step: number;
  /** The tools of the latest request. */
  offered: readonly OfferedTool[];
  /** The answers so far to the latest response's calls, by position. */
  answers: (ToolAnswer | null)[];
  /** The retries that have been used. */
  readonly retries: { tools: Record<string, number>; unknownTool: number; output: number };
}

/** The state of a run that has not begun. */
export function initialState(runId: string, rules: RunRules, history: Message[]): RunState {
  return {
    runId,
    rules,
    messages: history,
    firstNew: history.length,
    usage: emptyUsage(),
    step: 0,
    offered: [],
    answers: [],
    retries: { tools: {}, unknownTool: 0, output: 0 },
  };
}

/** The retries that a tool has used. */
export function retriesOf({ retries }: RunState, tool: string): number {
  return Object.hasOwn(retries.tools, tool) ? retries.tools[tool]! : 0;
}

/** A copy of the history in which every call has an answer, so that it can be continued however the run ended. */
export function closedHistory({ messages, answers }: RunState): Message[] {
  const last = messages.at(-1);
  const open = last?.kind === 'response' ? toolCallsOf(last) : [];
  if (open.length === 0) return [...messages];
  const parts = open.map(
    (call, at) => answers[at] ?? toolReturn(call, 'skipped', 'The call was not run: the run had ended.'),
  );
  return [...messages, { kind: 'request', parts }];
}
