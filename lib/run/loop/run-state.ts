import type { EndStrategy } from '../../agent/agent.decorator.js';
import type { Decision } from '../../context/approval.js';
import type { OutputCandidate } from '../../context/capability.js';
import type { Limits } from '../../context/run-options.js';
import type { RunResult } from '../../context/run-result.js';
import type { Json } from '../../messages/json.js';
import { type Message, toolCallsOf } from '../../messages/message.js';
import type { PromptPart } from '../../messages/prompt.js';
import type { PendingCall } from '../../messages/run-errors.js';
import type { StoredError } from '../../messages/stored-error.js';
import { type ToolAnswer, toolReturn } from '../../messages/tool-answers.js';
import { emptyUsage, type Usage } from '../../messages/usage.js';
import type { StoredOutput } from '../../output/stored-output.js';

/** What the loop must know of the agent and the run's options. */
export interface RunRules {
  readonly endStrategy: EndStrategy;
  limits: Limits;
  readonly retries: { tools: number; output: number };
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

/** What a resume brought for a pending call. */
export type Settlement = { readonly decision: Decision } | { readonly answer: ToolAnswer };

/** A run that a call of the current step has delegated to, kept so that the call can restart without repeating it. */
export interface Delegation {
  readonly callId: string;
  /** Stands for the agent, the prompt and the options that say what it is about. */
  readonly key: string;
  /** While it is unfinished. */
  state?: RunState;
  pending?: readonly PendingCall[];
  hasPaused?: boolean;
  /** How it failed, if the tool went on to pause. */
  failure?: StoredError;
  done?: Pick<RunState, 'runId' | 'messages' | 'firstNew' | 'usage' | 'answers'> & { readonly output: StoredOutput };
}

/** All that a run knows. It is plain JSON, so a run can be stored, or go on in another process. */
export interface RunState {
  readonly runId: string;
  readonly rules: RunRules;
  readonly messages: Message[];
  /** Where this run's own messages begin. */
  readonly firstNew: number;
  readonly usage: Usage;
  /** What the cost limit counts. Unlike `usage.costUsd`, it outlives a response that broke off unpriced. */
  knownCostUsd?: number;
  /** The run's own, apart from the agent's. */
  instructions?: string;
  /** Until it is in the history. */
  prompt?: readonly PromptPart[];
  step: number;
  /** The tools of the latest request. */
  offered: readonly OfferedTool[];
  /** The answers so far to the latest response's calls, by position. */
  answers: (ToolAnswer | null)[];
  /** By position too. */
  settlements: (Settlement | null)[];
  delegations: Delegation[];
  /** The answer that became the output. */
  accepted?: OutputCandidate;
  /** What each capability remembers. */
  readonly capabilities: Record<string, Record<string, Json>>;
  /** The retries that have been used. */
  readonly retries: { tools: Record<string, number>; unknownTool: number; output: number };
}

/** The state of a run that has not begun. */
export function initialState(
  runId: string,
  rules: RunRules,
  history: Message[],
  prompt: readonly PromptPart[],
  instructions?: string,
): RunState {
  return {
    runId,
    rules,
    messages: history,
    firstNew: history.length,
    usage: emptyUsage(),
    instructions,
    prompt,
    step: 0,
    offered: [],
    answers: [],
    settlements: [],
    delegations: [],
    capabilities: {},
    retries: { tools: {}, unknownTool: 0, output: 0 },
  };
}

/** The retries that a tool has used. */
export function retriesOf({ retries }: RunState, tool: string): number {
  return Object.hasOwn(retries.tools, tool) ? retries.tools[tool]! : 0;
}

/** A copy of the history in which every call has an answer, so that it can be continued however the run ended. */
export function closedHistory({ messages, answers }: Pick<RunState, 'messages' | 'answers'>): Message[] {
  const last = messages.at(-1);
  const open = last?.kind === 'response' ? toolCallsOf(last) : [];
  if (open.length === 0) return [...messages];
  const parts = open.map(
    (call, at) => answers[at] ?? toolReturn(call, 'skipped', 'The call was not run: the run had stopped.'),
  );
  return [...messages, { kind: 'request', parts }];
}

/** The result of a run that has ended with this output. */
export function resultOf<Output>(
  ended: Pick<RunState, 'runId' | 'usage' | 'messages' | 'firstNew' | 'answers'>,
  output: Output,
): RunResult<Output> {
  const messages = closedHistory(ended);
  return { output, usage: ended.usage, messages, newMessages: messages.slice(ended.firstNew), runId: ended.runId };
}
