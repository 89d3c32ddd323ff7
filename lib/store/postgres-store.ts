import { isDate } from 'node:util/types';
import type { ConversationRecord, PausedRecord, PausedRun, Store } from '../context/store.js';
import { checkOptions, must } from '../errors/check-options.js';
import { UserError } from '../errors/typebound-error.js';
import { preview } from '../errors/wording.js';
import { type Database, execute, fromColumn, keyOf, toColumn } from './database.js';
import { prepareTables } from './tables.js';

const NOT_LEASED = '(leased_until IS NULL OR leased_until <= clock_timestamp())';
// A released lease is NULL and not the present time, so that it stays released if the clock steps back.
const TAKE_LEASE = `revision = revision + 1,
  leased_until = clock_timestamp() + nullif($3::float8, 0) * interval '1 millisecond'`;

/**
 * Keeps paused runs and conversations in Postgres. It creates its tables on first use, and never closes the database.
 *
 * @example
 * new Runner({ store: new PostgresStore(new Pool({ connectionString })) });
 */
export class PostgresStore implements Store {
  readonly #database: Database;
  #prepared: Promise<void> | undefined;

  constructor(database: Database) {
    if (typeof database?.query !== 'function') {
      // The value is not shown, since it is often a connection string with its password.
      throw new UserError(
        'invalid-option',
        'new PostgresStore() takes a pg pool or a PGlite instance: new Pool({ connectionString }), or await PGlite.create(folder).',
      );
    }
    this.#database = database;
  }

  async createPaused(record: PausedRecord): Promise<void> {
    await this.#query(
      'INSERT INTO typebound_paused_runs (key, owner_key, paused_at, summary, data) VALUES ($1, $2, $3, $4, $5)',
      [keyOf(record.id), ...columnsOf(record)],
    );
  }

  async loadPaused(id: string): Promise<(PausedRecord & { readonly revision: number }) | undefined> {
    const [row] = await this.#query<{ summary: string; data: string; revision: number }>(
      'SELECT summary, data, revision FROM typebound_paused_runs WHERE key = $1',
      [keyOf(id)],
    );
    return row && { ...fromColumn<PausedRun>(row.summary), data: fromColumn(row.data), revision: Number(row.revision) };
  }

  claimPaused(id: string, revision: number, leaseMs: number): Promise<boolean> {
    return this.#changes(
      `UPDATE typebound_paused_runs SET ${TAKE_LEASE} WHERE key = $1 AND revision = $2 AND ${NOT_LEASED}`,
      [keyOf(id), revision, leaseMs],
    );
  }

  updatePaused(record: PausedRecord, revision: number, leaseMs: number): Promise<boolean> {
    return this.#changes(
      `UPDATE typebound_paused_runs SET ${TAKE_LEASE}, owner_key = $4, paused_at = $5, summary = $6, data = $7
       WHERE key = $1 AND revision = $2`,
      [keyOf(record.id), revision, leaseMs, ...columnsOf(record)],
    );
  }

  deletePaused(id: string, revision: number): Promise<boolean> {
    return this.#changes('DELETE FROM typebound_paused_runs WHERE key = $1 AND revision = $2', [keyOf(id), revision]);
  }

  async listPaused(filter: { readonly owner?: string } = {}): Promise<PausedRun[]> {
    checkOptions('listPaused()', filter, { owner: must.string });
    const rows = await this.#query<{ summary: string }>(
      'SELECT summary FROM typebound_paused_runs WHERE $1::text IS NULL OR owner_key = $1 ORDER BY paused_at, position',
      [keyOf(filter.owner)],
    );
    return rows.map((row) => fromColumn(row.summary));
  }

  async expirePaused(before: Date): Promise<number> {
    if (!isDate(before) || Number.isNaN(before.getTime())) {
      throw new UserError('invalid-option', `expirePaused() takes a valid Date, got ${preview(before)}.`);
    }
    const rows = await this.#query(
      `DELETE FROM typebound_paused_runs WHERE extract(epoch FROM paused_at) * 1000 < $1::numeric AND ${NOT_LEASED}
       RETURNING 1`,
      [before.getTime()],
    );
    return rows.length;
  }

  async loadConversation(id: string): Promise<ConversationRecord | undefined> {
    const rows = await this.#query<{ owner: string | null; messages: string | null }>(
      `SELECT owner, messages FROM typebound_conversations LEFT JOIN typebound_turns ON conversation_key = key
       WHERE key = $1 ORDER BY position`,
      [keyOf(id)],
    );
    const turns = rows.flatMap(({ messages }) => fromColumn<string | undefined>(messages) ?? []);
    return rows[0] && { owner: fromColumn(rows[0].owner), turns };
  }

  appendConversation(id: string, owner: string | undefined, turn: string): Promise<boolean> {
    // The upsert locks the conversation's row, so turns are numbered in the order in which they commit.
    return this.#changes(
      `WITH counted AS (
         INSERT INTO typebound_conversations AS known (key, id, owner, turns) VALUES ($1, $2, $3, 1)
         ON CONFLICT (key) DO UPDATE SET turns = known.turns + 1 WHERE known.owner IS NOT DISTINCT FROM excluded.owner
         RETURNING key, turns
       )
       INSERT INTO typebound_turns (conversation_key, position, messages) SELECT key, turns, $4 FROM counted`,
      [keyOf(id), toColumn(id), toColumn(owner), toColumn(turn)],
    );
  }

  deleteConversation(id: string): Promise<boolean> {
    return this.#changes('DELETE FROM typebound_conversations WHERE key = $1', [keyOf(id)]);
  }

  async #changes(sql: string, parameters: unknown[]): Promise<boolean> {
    return (await this.#query(`${sql} RETURNING 1`, parameters)).length > 0;
  }

  async #query<Row>(sql: string, parameters: unknown[]): Promise<Row[]> {
    await (this.#prepared ??= prepareTables(this.#database).catch((error: unknown) => {
      // A database that was down at first use may be up at the next.
      this.#prepared = undefined;
      throw error;
    }));
    return execute(this.#database, sql, parameters);
  }
}

function columnsOf({ id, agent, owner, pending, pausedAt, data }: PausedRecord): unknown[] {
  return [keyOf(owner), pausedAt, toColumn({ id, agent, owner, pending, pausedAt }), toColumn(data)];
}
