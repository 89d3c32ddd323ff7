import type { Json } from '../messages/json.js';
import type { PendingCall } from '../messages/run-errors.js';
import type { ToolAnswer } from '../messages/tool-answers.js';
import type { RunContext } from './run-context.js';

/** What a person decides about a call. Edited `args` are validated again; the model sees a `reason`. */
export type Decision =
  | boolean
  | { readonly approved: true; readonly args?: Readonly<Record<string, Json>> }
  | { readonly approved: false; readonly reason?: string };

/** Settles a call inline, so that the run need not pause. */
export type ApprovalHandler<Deps = unknown> = (
  call: PendingCall,
  ctx: RunContext<Deps>,
) => Decision | Promise<Decision>;

/** What a paused run needs to go on. Both maps are keyed by the `id` of a pending call. */
export interface Resumption {
  readonly approvals?: Readonly<Record<string, Decision>>;
  /** The results of deferred calls: any value that a tool could return, or a `ToolFailed` or `ModelRetry`. */
  readonly results?: Readonly<Record<string, unknown>>;
}

/** A call that has no answer yet. It waits itself, or for calls inside its delegates. */
export interface Waiting {
  readonly kind: 'waiting';
  readonly pending: readonly PendingCall[];
}

/** What comes of a call. */
export type ToolOutcome = ToolAnswer | Waiting;

/** The arguments that a decision puts in place of the model's. */
export function editedArgs(decision: Decision | undefined): Readonly<Record<string, Json>> | undefined {
  return typeof decision === 'object' && decision.approved ? decision.args : undefined;
}

/** The history still shows the model's own arguments, so a result says what really ran. */
export function noteEdit(answer: ToolAnswer, decision: Decision | undefined): ToolAnswer {
  const args = editedArgs(decision);
  if (!args || answer.kind !== 'tool-return') return answer;
  return { ...answer, content: { approvedWithEditedArgs: args, result: answer.content } };
}
