import { type Decision, noteEdit } from '../../context/approval.js';
import { UserError } from '../../errors/typebound-error.js';
import { didYouMean, preview } from '../../errors/wording.js';
import { isRecord } from '../../messages/json.js';
import type { PendingCall } from '../../messages/run-errors.js';
import type { RunState, Settlement } from './run-state.js';

/** Settlements by the id of their pending call. */
export type Settlements = Readonly<Record<string, Settlement>>;

/** The id under which a call inside a delegate is pending. */
export function nestedId(callId: string, position: number, innerId: string): string {
  return `${callId}/${position}/${innerId}`;
}

/** Refuses anything but a clear yes or no: a truthy string must never approve a call. */
export function checkDecision(where: string, decision: unknown): Decision {
  if (typeof decision === 'boolean') return decision;
  const { approved, args, reason, ...others } = isRecord(decision) ? decision : ({} as Record<string, unknown>);
  const approves = approved === true && reason === undefined && (args === undefined || isRecord(args));
  const denies = approved === false && args === undefined && (reason === undefined || typeof reason === 'string');
  if ((approves || denies) && Object.keys(others).length === 0) return decision as Decision;
  const forms = 'true, false, { approved: true, args } or { approved: false, reason }';
  throw new UserError('invalid-resume', `${where} must be ${forms}, got ${preview(decision)}.`);
}

/** Refuses settlements that are not for the pending calls, or not of the kind that each needs. */
export function checkSettlements(pending: readonly PendingCall[], given: Settlements, complete: boolean): void {
  const mapOf = (needs: PendingCall['needs']) => (needs === 'approval' ? 'approvals' : 'results');
  for (const [id, settlement] of Object.entries(given)) {
    const call = pending.find((one) => one.id === id);
    const ids = pending.map((one) => one.id);
    if (!call)
      throw new UserError(
        'invalid-resume',
        `No call ${preview(id)} is pending.${didYouMean(id, ids) || ` These are: ${ids.join(', ')}.`}`,
      );
    if ('decision' in settlement !== (call.needs === 'approval')) {
      throw new UserError('invalid-resume', `The call "${id}" to ${call.name} belongs in ${mapOf(call.needs)}.`);
    }
  }
  const missing = complete && pending.find(({ id }) => !Object.hasOwn(given, id));
  if (missing)
    throw new UserError(
      'invalid-resume',
      `The call "${missing.id}" to ${missing.name} is missing from ${mapOf(missing.needs)}.`,
    );
}

/** Hands each settlement to the run that holds its call, which may be a delegate's, and readies them to go on. */
export function applySettlements(state: RunState, given: Settlements, idOf = (id: string) => id): void {
  const last = state.messages.at(-1);
  const calls = last?.kind === 'response' ? last.parts.filter((part) => part.kind === 'tool-call') : [];
  calls.forEach((call, at) => {
    const id = idOf(call.id);
    const delegations = state.delegations.filter(({ callId }) => callId === call.id);
    delegations.forEach(
      ({ state: inner }, position) =>
        inner && applySettlements(inner, given, (innerId) => idOf(nestedId(call.id, position, innerId))),
    );
    // A crash inside a delegate that had paused: the tool restarts, as it does after any pause, and loses nothing.
    const answer = state.answers[at];
    const inFlight = answer?.kind === 'tool-return' && answer.outcome === 'interrupted';
    if (inFlight && delegations.some(({ state: inner, hasPaused }) => inner && hasPaused)) state.answers[at] = null;
    if (!Object.hasOwn(given, id) || state.answers[at]) return;
    const [earlier, now] = [state.settlements[at], given[id]!];
    state.settlements[at] =
      earlier && 'decision' in earlier && 'answer' in now ? { answer: noteEdit(now.answer, earlier.decision) } : now;
  });
}
