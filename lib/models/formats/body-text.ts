import type { Message } from '../../messages/message.js';

/** The key of an item's JSON text. It is not enumerable, so a copy of the item does not have it. */
const TEXT = Symbol('text');

const BLOCK_LENGTH = 16;

/** Items that follow each other in a list. */
interface Block {
  readonly items: readonly unknown[];
  readonly text: string;
}

/** By their first item. */
type Blocks = Map<unknown, Block>;

const blocksByHistory = new WeakMap<readonly Message[], Blocks>();

/** Writes an item's JSON once, for every body that will hold it. The item must not change afterwards. */
export function keepText(item: object): void {
  Object.defineProperty(item, TEXT, { value: JSON.stringify(item) });
}

/** A conversion that is made and written once for each source, such as a tool. */
export function writtenOnce<Source extends object, Item extends object>(
  convert: (source: Source) => Item,
): (source: Source) => Item {
  const items = new WeakMap<Source, Item>();
  return (source) => {
    const known = items.get(source);
    if (known) return known;
    const item = convert(source);
    keepText(item);
    items.set(source, item);
    return item;
  };
}

/** What `JSON.stringify` gives for the body of a request that sends `history`, made from the text that was kept. */
export function bodyText(body: Readonly<Record<string, unknown>>, history: readonly Message[]): string {
  // Adding strings copies nothing until the body is sent, where each `join` would copy a long history once more.
  let fields = '';
  for (const key of Object.keys(body)) {
    const value = body[key];
    if (value === undefined) continue;
    const text = Array.isArray(value) ? listText(value, history) : textOf(value);
    if (text !== undefined) fields = withNext(fields, `${JSON.stringify(key)}:${text}`);
  }
  return `{${fields}}`;
}

const withNext = (soFar: string, next: string) => (soFar === '' ? next : `${soFar},${next}`);

function listText(list: readonly unknown[], history: readonly Message[]): string {
  let items = '';
  for (let start = 0; start < list.length; start += BLOCK_LENGTH) {
    items = withNext(items, blockText(list.slice(start, start + BLOCK_LENGTH), history));
  }
  return `[${items}]`;
}

/** Full blocks keep their text too, so that a long history is put together from few pieces. */
function blockText(items: readonly unknown[], history: readonly Message[]): string {
  if (items.length < BLOCK_LENGTH) return itemsText(items);
  const blocks = blocksByHistory.get(history) ?? new Map<unknown, Block>();
  const known = blocks.get(items[0]);
  if (known?.items.every((item, at) => item === items[at])) return known.text;
  const text = itemsText(items);
  if (items.every(keptText)) blocksByHistory.set(history, blocks.set(items[0], { items, text }));
  return text;
}

function itemsText(items: readonly unknown[]): string {
  return items.map((item) => textOf(item) ?? 'null').join(',');
}

function keptText(value: unknown): string | undefined {
  return (value as { readonly [TEXT]?: string } | null | undefined)?.[TEXT];
}

/** Undefined for what JSON leaves out, such as a function. */
function textOf(value: unknown): string | undefined {
  return keptText(value) ?? JSON.stringify(value);
}
