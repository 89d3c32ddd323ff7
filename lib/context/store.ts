import type { PendingCall } from '../messages/run-errors.js';

/** What can be listed of a paused run. */
export interface PausedRun {
  readonly id: string;
  readonly agent: string;
  readonly owner?: string;
  readonly pending: readonly PendingCall[];
  /** When it paused, in ISO 8601. */
  readonly pausedAt: string;
}

/** A paused run as it is stored. */
export interface PausedRecord extends PausedRun {
  /** The run's state, as JSON text with a format version. */
  readonly data: string;
}

/** A conversation as it is stored. */
export interface ConversationRecord {
  readonly owner?: string;
  /** What each run added, in the format of `serializeMessages` with the `runId` added. */
  readonly turns: readonly string[];
}

/**
 * Keeps paused runs and conversations. Each method is atomic, and any string must come back as it went in. Every
 * write to a paused run raises its revision by one, and is refused unless it names the current revision.
 */
export interface Store {
  /** Stores a new paused run, with no lease. */
  createPaused(record: PausedRecord): Promise<void>;
  loadPaused(id: string): Promise<(PausedRecord & { readonly revision: number }) | undefined>;
  /** Takes the lease, by the store's clock. It is refused while an earlier lease lasts. */
  claimPaused(id: string, revision: number, leaseMs: number): Promise<boolean>;
  /** Replaces the record and renews the lease; a `leaseMs` of 0 releases it. */
  updatePaused(record: PausedRecord, revision: number, leaseMs: number): Promise<boolean>;
  deletePaused(id: string, revision: number): Promise<boolean>;
  /** The oldest first. With an owner, only that owner's. */
  listPaused(filter?: { readonly owner?: string }): Promise<PausedRun[]>;
  /** Deletes the runs that paused before a time and are not leased, and counts them. */
  expirePaused(before: Date): Promise<number>;

  loadConversation(id: string): Promise<ConversationRecord | undefined>;
  /** Adds a turn, and creates the conversation if need be. It is refused if the conversation has another owner. */
  appendConversation(id: string, owner: string | undefined, turn: string): Promise<boolean>;
  /** Whoever its owner is. It tells whether there was one. */
  deleteConversation(id: string): Promise<boolean>;
}
