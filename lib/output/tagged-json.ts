import { isPlainObject, type Json } from '../messages/json.js';
import { MAX_DEPTH } from '../schema/validation/parse-json.js';

/**
 * A value as JSON that keeps its dates, maps, sets and big integers. Each list and each value that JSON lacks is a pair of
 * a tag and its content. An instance of any other class keeps only its fields, and `onInstance` is told of it.
 */
export function toTaggedJson(root: unknown, onInstance?: () => void): Json {
  const encode = (value: unknown, depth: number): Json => {
    if (typeof value === 'bigint') return ['BigInt', String(value)];
    if (typeof value === 'number' && !Number.isFinite(value)) return ['Number', String(value)];
    if (value === undefined || typeof value === 'function' || typeof value === 'symbol') return ['undefined'];
    if (typeof value !== 'object' || value === null) return value as Json;
    if (depth > MAX_DEPTH + 2) throw new TypeError('the value is circular or too deep to be stored.');
    const inner = (item: unknown) => encode(item, depth + 1);
    if (value instanceof Date) return ['Date', value.getTime()];
    if (value instanceof Map) return ['Map', Array.from(value as Map<unknown, unknown>, (pair) => pair.map(inner))];
    if (value instanceof Set) return ['Set', Array.from(value as Set<unknown>, inner)];
    if (Array.isArray(value)) return ['Array', Array.from(value as unknown[], inner)];
    if (!isPlainObject(value)) onInstance?.();
    const fields = Object.entries(value).filter(([, item]) => item !== undefined && typeof item !== 'function');
    return Object.fromEntries(fields.map(([key, item]) => [key, inner(item)]));
  };
  return encode(root, 0);
}

/** The value that {@link toTaggedJson} was given, with plain objects in place of instances. */
export function fromTaggedJson(json: Json): unknown {
  if (typeof json !== 'object' || json === null) return json;
  if (!Array.isArray(json)) {
    return Object.fromEntries(Object.entries(json).map(([key, item]) => [key, fromTaggedJson(item)]));
  }
  const [tag, content] = json;
  if (tag === 'Date') return new Date(content as number);
  if (tag === 'Number') return Number(content);
  if (tag === 'BigInt') return BigInt(content as string);
  if (tag === 'Map')
    return new Map((content as Json[][]).map((pair) => pair.map(fromTaggedJson) as [unknown, unknown]));
  const items = (content as Json[] | undefined)?.map(fromTaggedJson);
  return tag === 'Set' ? new Set(items) : items;
}

/** Whether a value has these very data. */
export function equalsTaggedJson(value: unknown, json: Json): boolean {
  return JSON.stringify(toTaggedJson(value)) === JSON.stringify(json);
}

/**
 * `fresh`, which was read from the same text as the stored data, changed to hold that data. So the classes are those of
 * `fresh`, and the values are those that were stored.
 */
export function withStoredData(fresh: unknown, json: Json): unknown {
  if (equalsTaggedJson(fresh, json)) return fresh;
  if (typeof json !== 'object' || json === null || typeof fresh !== 'object' || fresh === null)
    return fromTaggedJson(json);
  if (Array.isArray(json)) {
    const [tag, items] = json;
    if (tag !== 'Array' || !Array.isArray(fresh)) return fromTaggedJson(json);
    return (items as Json[]).map((item, at) => withStoredData(fresh[at], item));
  }
  if (Symbol.iterator in fresh || fresh instanceof Date) return fromTaggedJson(json);
  const fields = fresh as Record<string, unknown>;
  const copy = Object.create(Object.getPrototypeOf(fresh) as object | null) as object;
  for (const [key, item] of Object.entries(json)) {
    const value = withStoredData(fields[key], item);
    Object.defineProperty(copy, key, { value, enumerable: true, writable: true, configurable: true });
  }
  return copy;
}
