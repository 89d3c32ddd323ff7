import type { Store } from '../../context/store.js';
import { UserError } from '../../errors/typebound-error.js';
import { preview } from '../../errors/wording.js';
import { tryParseJson } from '../../messages/json.js';
import type { Message } from '../../messages/message.js';
import { historyDocument, parseMessages } from '../../messages/serialize.js';
import { guardStore, type RunSoFar } from './guard-store.js';

const notYours = (id: string) =>
  new UserError('not-found', `There is no conversation ${preview(id)} for this owner. Pass the owner that began it.`);

/** The store that a feature needs. */
export function requireStore(store: Store | undefined, feature: string): Store {
  if (store) return store;
  throw new UserError(
    'invalid-option',
    `${feature} needs a store. Use new Runner({ store }), with a PostgresStore or a MemoryStore.`,
  );
}

/** The history of a conversation. A new one is claimed at once, so that no other owner can take it in mid-run. */
export async function openConversation(
  given: Store | undefined,
  id: string,
  owner: string | undefined,
): Promise<Message[]> {
  const store = requireStore(given, 'conversationId');
  const record = await guardStore(store.loadConversation(id));
  if (!record) await saveTurn(store, id, owner, { messages: [] });
  else if (record.owner !== owner) throw notYours(id);
  // A run that stops and is resumed saves its turn again. The last form counts, in the place of the first.
  const turns = (record?.turns ?? []).map((text) => (tryParseJson(text) ?? text) as { runId?: string });
  return [...new Map(turns.map((turn, at) => [turn.runId ?? at, turn])).values()].flatMap(parseMessages);
}

/** Adds what one run said to its conversation. */
export async function saveTurn(
  store: Store,
  id: string,
  owner: string | undefined,
  { runId, messages }: { runId?: string; messages: readonly Message[] },
  soFar?: RunSoFar,
): Promise<void> {
  const turn = JSON.stringify({ ...historyDocument(messages), runId });
  if (!(await guardStore(store.appendConversation(id, owner, turn), soFar))) throw notYours(id);
}
