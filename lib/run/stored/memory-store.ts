import type { ConversationRecord, PausedRecord, PausedRun, Store } from '../../context/store.js';
import { checkOptions, must } from '../../errors/check-options.js';

interface Entry {
  record: PausedRecord;
  revision: number;
  leasedUntil: number;
}

/** A store for tests. What it holds ends with the process. */
export class MemoryStore implements Store {
  readonly #paused = new Map<string, Entry>();
  readonly #conversations = new Map<string, ConversationRecord & { turns: string[] }>();

  createPaused(record: PausedRecord): Promise<void> {
    this.#paused.set(record.id, { record: structuredClone(record), revision: 0, leasedUntil: 0 });
    return Promise.resolve();
  }

  loadPaused(id: string): Promise<(PausedRecord & { revision: number }) | undefined> {
    const entry = this.#paused.get(id);
    return Promise.resolve(entry && { ...structuredClone(entry.record), revision: entry.revision });
  }

  claimPaused(id: string, revision: number, leaseMs: number): Promise<boolean> {
    const entry = this.#paused.get(id);
    return entry && entry.leasedUntil <= Date.now()
      ? this.updatePaused(entry.record, revision, leaseMs)
      : Promise.resolve(false);
  }

  updatePaused(record: PausedRecord, revision: number, leaseMs: number): Promise<boolean> {
    const current = this.#paused.get(record.id)?.revision === revision;
    if (current)
      this.#paused.set(record.id, {
        record: structuredClone(record),
        revision: revision + 1,
        leasedUntil: Date.now() + leaseMs,
      });
    return Promise.resolve(current);
  }

  deletePaused(id: string, revision: number): Promise<boolean> {
    return Promise.resolve(this.#paused.get(id)?.revision === revision && this.#paused.delete(id));
  }

  listPaused(filter: { readonly owner?: string } = {}): Promise<PausedRun[]> {
    checkOptions('listPaused()', filter, { owner: must.string });
    const { owner } = filter;
    const runs = Array.from(this.#paused.values(), ({ record: { data, ...run } }) => structuredClone(run));
    const owned = runs.filter((run) => owner === undefined || run.owner === owner);
    return Promise.resolve(owned.sort((a, b) => Date.parse(a.pausedAt) - Date.parse(b.pausedAt)));
  }

  expirePaused(before: Date): Promise<number> {
    const expired = [...this.#paused].filter(
      ([, { record, leasedUntil }]) => new Date(record.pausedAt) < before && leasedUntil <= Date.now(),
    );
    for (const [id] of expired) this.#paused.delete(id);
    return Promise.resolve(expired.length);
  }

  loadConversation(id: string): Promise<ConversationRecord | undefined> {
    const conversation = this.#conversations.get(id);
    return Promise.resolve(conversation && { ...conversation, turns: [...conversation.turns] });
  }

  deleteConversation(id: string): Promise<boolean> {
    return Promise.resolve(this.#conversations.delete(id));
  }

  appendConversation(id: string, owner: string | undefined, turn: string): Promise<boolean> {
    const conversation = this.#conversations.get(id) ?? { owner, turns: [] };
    if (conversation.owner === owner) this.#conversations.set(id, conversation).get(id)!.turns.push(turn);
    return Promise.resolve(conversation.owner === owner);
  }
}
