import { createHash } from 'node:crypto';
import type { DelegateOptions } from '../context/run-options.js';
import type { DelegateIdentity } from '../loop/call-record.js';
import { isPlainObject } from '../messages/json.js';
import { type Prompt, promptParts } from '../messages/prompt.js';

/** Marks a key that the tool chose, which no hash begins with. */
const GIVEN = 'key:';

const hash = (value: unknown) => createHash('sha256').update(JSON.stringify(value)).digest('base64');

/** How a delegate is known. It holds hashes alone, since deps and `perRun` values are never stored. */
export function identityOf(agent: string, prompt: Prompt, options: DelegateOptions): DelegateIdentity {
  const { key, perRun, deps, instructions, history } = options;
  const given = perRun !== undefined || deps !== undefined;
  const scope = given ? hash([perRun, deps].map((root) => dataOf(root, key === undefined))) : undefined;
  if (key !== undefined) return { agent, key: GIVEN + hash([agent, key]), scope };
  // Delegates that 0.1.0 stored are known by this very hash.
  const about = [agent, promptParts(prompt), instructions, history, outline(perRun, 3), outline(deps, 1)];
  return { agent, key: hash(about), scope };
}

/** Whether the tool named the delegate with a `key`. */
export function hasGivenKey({ key }: DelegateIdentity): boolean {
  return key.startsWith(GIVEN);
}

/** The top levels of a value, with each scalar as text. Stored hashes depend on this form. */
function outline(value: unknown, depth: number): unknown {
  if (typeof value !== 'object' || value === null) return typeof value === 'function' ? null : String(value);
  if (value instanceof Date) return value.getTime();
  return depth === 0 ? null : Object.entries(value).map(([key, inner]) => [key, outline(inner, depth - 1)]);
}

/**
 * What deps say of whom or what a delegate is about: plain data at any depth. An instance inside them may be a record or
 * a service, whose inner workings change. So it always gives its id, and only `withInstances` its JSON form or its
 * simple fields.
 */
function dataOf(root: unknown, withInstances: boolean): unknown {
  const seen = new Set<object>();
  const read = (value: unknown): unknown => {
    if (typeof value !== 'object' || value === null) return typeof value === 'function' ? null : String(value);
    if (value instanceof Date) return value.getTime();
    if (seen.has(value)) return null;
    seen.add(value);
    if (Array.isArray(value) || value instanceof Set || value instanceof Map)
      return Array.from(value as unknown[], read);
    return isPlainObject(value) ? contentOf(value, true) : [idOf(value), contentOf(value, value === root)];
  };
  const contentOf = (value: object, isData: boolean): unknown => {
    if (!isData && !withInstances) return null;
    if (!isData && 'toJSON' in value && typeof value.toJSON === 'function')
      return read((value.toJSON as () => unknown)());
    const fields = Object.entries(value).filter(([, item]) => isData || !hasMethods(value) || typeof item !== 'object');
    return fields.sort(([a], [b]) => (a < b ? -1 : 1)).map(([key, item]) => [key, read(item)]);
  };
  return read(root);
}

/** The id of a record, which may be a getter, or an object such as MongoDB's. */
function idOf(instance: { readonly id?: unknown; readonly _id?: unknown }): unknown {
  const id = instance.id ?? instance._id;
  if (id === undefined || id === null) return null;
  const { toString } = Object(id) as { toString?: () => string };
  const hasOwnText = typeof id === 'object' && toString !== undefined && toString !== Object.prototype.toString;
  return hasOwnText ? toString.call(id) : outline(id, 2);
}

function hasMethods(instance: object): boolean {
  return Object.getOwnPropertyNames(Object.getPrototypeOf(instance)).length > 1;
}
