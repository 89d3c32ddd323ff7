import { holdsPrompt, type Message, type ResponseMessage } from '../../messages/message.js';
import { isLocalCallId } from '../call-ids.js';
import { keepText } from './body-text.js';
import { type Fingerprint, fingerprintOf, isUnchanged } from './fingerprint.js';
import { type Conversion, incremental } from './incremental.js';
import { type UserTurn, userTurn } from './user-turn.js';
import { wellFormed } from './well-formed.js';
import type { Target, WireRequest } from './wire-format.js';

/** Gives the id under which a call goes back. */
export type ReplayedId = (id: string) => string;

/** How one protocol writes the messages of a history. */
export interface HistoryFormat<Item> {
  /** The id, or one made from it if the host would refuse it. */
  fitId(id: string, target: Target): string;
  request(turn: UserTurn, idOf: ReplayedId, target: Target): Item[];
  response(message: ResponseMessage, idOf: ReplayedId, target: Target): Item[];
}

/** A message as it was last converted. */
interface Converted<Item> {
  readonly keepsIds: boolean;
  readonly parts: Fingerprint;
  readonly items: readonly Item[];
}

/** Converts histories to a protocol's items. Each message is converted and written once for each model. */
export function historyConverter<Item extends object>(
  format: HistoryFormat<Item>,
): (history: readonly Message[], target: Target) => Item[] {
  const conversions = new WeakMap<Target, Conversion<Item>>();
  return (history, target) => {
    if (!conversions.has(target)) conversions.set(target, conversionFor(format, target));
    return conversions.get(target)!(history);
  };
}

function conversionFor<Item extends object>(format: HistoryFormat<Item>, target: Target): Conversion<Item> {
  const cache = new WeakMap<Message, Converted<Item>>();

  function convert(original: Message, keepsIds: boolean, isLatestPrompt: boolean): Item[] {
    const message = wellFormed(original);
    const idOf = (id: string) => (keepsIds && !isLocalCallId(id) ? id : format.fitId(id, target));
    return message.kind === 'request'
      ? format.request(userTurn(message, target, isLatestPrompt), idOf, target)
      : format.response(message, idOf, target);
  }

  return incremental((message, { history, latestResponse }) => {
    // A host may tie its reasoning to the ids that it issued, so those go back unchanged.
    const keepsIds = latestResponse !== undefined && isSameHost(latestResponse, target);
    const known = cache.get(message);
    // A capability may have changed a message in place, for example to redact it.
    if (known?.keepsIds === keepsIds && isUnchanged(message.parts, known.parts)) return known.items;
    const hasFile = message.parts.some((part) => part.kind === 'file');
    const items = convert(message, keepsIds, hasFile && message === history.findLast(holdsPrompt));
    if (message.parts.some(isConvertedAnew)) return items;
    for (const item of items) keepText(item);
    cache.set(message, { keepsIds, parts: fingerprintOf(message.parts), items });
    return items;
  });
}

/**
 * What is kept lives as long as its message, and a file is too large for that. What a provider's tool did may expire, and
 * then goes back as text.
 */
function isConvertedAnew(part: Message['parts'][number]): boolean {
  if (part.kind === 'tool-return') return part.files !== undefined;
  return part.kind === 'file' || part.kind === 'provider-tool-call';
}

/** A router is many hosts under one name, and the part of a model's name before the slash tells them apart. */
function isSameHost({ provider, model }: ResponseMessage, target: Target): boolean {
  if (provider !== target.provider) return false;
  return model === undefined || model === target.model || vendorOf(model) === vendorOf(target.model);
}

const vendorOf = (name: string) => name.slice(0, name.indexOf('/') + 1);

const systemPrompts = incremental(({ parts }) =>
  parts.filter((part) => part.kind === 'system-prompt').map(({ content }) => content),
);

/** The system prompts of the history and then the instructions, which every protocol wants at the top. */
export function systemText({ messages, instructions = '' }: WireRequest): string {
  // Two runs that began a conversation at once have each added the same prompt.
  const texts = new Set([...systemPrompts(messages), instructions]);
  return [...texts].filter(Boolean).join('\n\n').toWellFormed();
}
