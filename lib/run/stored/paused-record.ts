import type { PausedRecord } from '../../context/store.js';
import { UserError } from '../../errors/typebound-error.js';
import { checkMessages } from '../../messages/check-messages.js';
import { isRecord, tryParseJson } from '../../messages/json.js';
import type { PendingCall } from '../../messages/run-errors.js';
import type { RunState } from '../loop/run-state.js';
import type { Settlements } from '../loop/settlements.js';

const VERSION = 1;

/** What a paused run's `data` holds. It never holds deps, settings or keys. */
export interface StoredRun {
  readonly state: RunState;
  readonly conversationId?: string;
  /** What an earlier resume, which did not finish, gave for the pending calls. */
  readonly settled?: Settlements;
}

/** The `data` of a paused run. */
export function encodeRun(run: StoredRun): string {
  return JSON.stringify({ version: VERSION, ...run });
}

/** The record of a run that has just paused. */
export function pausedRecord(
  agent: string,
  owner: string | undefined,
  pending: readonly PendingCall[],
  run: StoredRun,
): PausedRecord {
  return { id: run.state.runId, agent, owner, pending, pausedAt: new Date().toISOString(), data: encodeRun(run) };
}

/** Reads a paused run's `data`. */
export function decodeRun({ id, data }: PausedRecord): StoredRun {
  const parsed = tryParseJson(data);
  const { version, ...run } = isRecord(parsed) ? parsed : ({} as Record<string, unknown>);
  if (typeof version === 'number' && version > VERSION) {
    throw new UserError(
      'invalid-history',
      `The paused run ${id} has format version ${version}, and this release reads up to ${VERSION}. Upgrade typebound.`,
    );
  }
  if (version !== VERSION || !isRecord(run.state) || !isRecord(run.state.rules)) {
    throw new UserError(
      'invalid-history',
      `The data of the paused run ${id} is corrupt. Restore it, or let it expire.`,
    );
  }
  checkMessages(run.state.messages, `The paused run ${id}: state.messages`);
  return run as object as StoredRun;
}
