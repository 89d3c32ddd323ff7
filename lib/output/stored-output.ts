import type { OutputCandidate } from '../context/capability.js';
import { UserError } from '../errors/typebound-error.js';
import type { Json } from '../messages/json.js';
import { BUILT_INS_ONLY } from '../schema/validation/check-constraints.js';
import { MAX_DEPTH } from '../schema/validation/parse-json.js';
import { validate } from '../schema/validation/validate.js';
import type { OutputPlan } from './output-plan.js';
import { readCandidate } from './validate-output.js';

/** An accepted output as JSON, from which another process can make the instance again. */
export interface StoredOutput {
  readonly candidate: OutputCandidate;
  /** What the validators left. Each list and each value that JSON lacks is a pair of a tag and its content. */
  readonly value: Json;
}

/** Stores an output, with the answer that it was read from. */
export function storeOutput(candidate: OutputCandidate, value: unknown): StoredOutput {
  return { candidate, value: encode(value, 0) };
}

/** The output again, as its declared type. Validators and custom constraints do not run a second time. */
export async function reviveOutput(plan: OutputPlan, { candidate, value }: StoredOutput): Promise<unknown> {
  if (!plan.shape) return decode(value);
  // Reading the answer again also restores what transforms made, as long as no validator changed it.
  const read = await readCandidate(plan, candidate, BUILT_INS_ONLY);
  if (read.ok && JSON.stringify(encode(read.value, 0)) === JSON.stringify(value)) return read.value;
  const revived = await validate(plan.shape, decode(value), 'value', BUILT_INS_ONLY);
  if (revived.ok) return revived.value;
  throw new UserError(
    'invalid-declaration',
    `A stored output no longer fits the agent's output type. ${revived.feedback}`,
  );
}

function encode(value: unknown, depth: number): Json {
  if (typeof value === 'bigint') return ['BigInt', String(value)];
  if (value === undefined || typeof value === 'function' || typeof value === 'symbol') return ['undefined'];
  if (typeof value !== 'object' || value === null) return value as Json;
  if (depth > MAX_DEPTH + 2) throw new TypeError('the output is circular or too deep to be stored.');
  const inner = (item: unknown) => encode(item, depth + 1);
  if (value instanceof Date) return ['Date', value.getTime()];
  if (value instanceof Map) return ['Map', Array.from(value as Map<unknown, unknown>, (pair) => pair.map(inner))];
  if (value instanceof Set || Array.isArray(value))
    return [value instanceof Set ? 'Set' : 'Array', Array.from(value as unknown[], inner)];
  const fields = Object.entries(value).filter(([, item]) => item !== undefined && typeof item !== 'function');
  return Object.fromEntries(fields.map(([key, item]) => [key, inner(item)]));
}

function decode(json: Json): unknown {
  if (typeof json !== 'object' || json === null) return json;
  if (!Array.isArray(json)) return Object.fromEntries(Object.entries(json).map(([key, item]) => [key, decode(item)]));
  const [tag, content] = json;
  if (tag === 'Date') return new Date(content as number);
  if (tag === 'BigInt') return BigInt(content as string);
  if (tag === 'Map') return new Map((content as Json[][]).map((pair) => pair.map(decode) as [unknown, unknown]));
  const items = (content as Json[] | undefined)?.map(decode);
  return tag === 'Set' ? new Set(items) : items;
}
