import { UserError } from '../errors/typebound-error.js';
import { type Database, execute } from './database.js';

const VERSION = 1;

// One statement, so that it is atomic on a pool. IF NOT EXISTS alone fails when two processes create at once.
const CREATE_TABLES = `DO $$ BEGIN
  PERFORM pg_advisory_xact_lock(hashtext('typebound_schema'));

  CREATE TABLE IF NOT EXISTS typebound_schema (version integer PRIMARY KEY);
  INSERT INTO typebound_schema VALUES (${VERSION}) ON CONFLICT DO NOTHING;

  CREATE TABLE IF NOT EXISTS typebound_paused_runs (
    key text PRIMARY KEY,
    position bigint GENERATED ALWAYS AS IDENTITY,
    owner_key text,
    paused_at timestamptz NOT NULL,
    summary text NOT NULL,
    data text NOT NULL,
    revision integer NOT NULL DEFAULT 0,
    leased_until timestamptz
  );
  CREATE INDEX IF NOT EXISTS typebound_paused_runs_owner ON typebound_paused_runs (owner_key, paused_at);

  CREATE TABLE IF NOT EXISTS typebound_conversations (
    key text PRIMARY KEY,
    id text NOT NULL,
    owner text,
    turns integer NOT NULL
  );
  CREATE TABLE IF NOT EXISTS typebound_turns (
    conversation_key text REFERENCES typebound_conversations ON DELETE CASCADE,
    position integer,
    messages text NOT NULL,
    PRIMARY KEY (conversation_key, position)
  );
END $$`;

/** Creates the tables if they are missing, and refuses those of a version that this release cannot use. */
export async function prepareTables(database: Database): Promise<void> {
  // Looking first lets a role that may not create tables use those that exist.
  const missing = await execute(database, `SELECT 1 WHERE to_regclass('typebound_schema') IS NULL`);
  if (missing.length > 0) await execute(database, CREATE_TABLES);

  const [row] = await execute<{ version: number | null }>(
    database,
    'SELECT max(version) AS version FROM typebound_schema',
  );
  const version = Number(row?.version);
  if (version === VERSION) return;
  throw new UserError(
    'invalid-history',
    version > VERSION
      ? `The store's tables have schema version ${version}, and this release reads up to ${VERSION}. Upgrade typebound.`
      : 'The table typebound_schema holds no known version. Restore it with the other typebound tables.',
  );
}
