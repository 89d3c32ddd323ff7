import { ModelRetry } from '../../errors/signals.js';
import { preview } from '../../errors/wording.js';
import type { FieldTransform, Shape } from '../shape.js';
import type { Issues, Path } from './issues.js';

/** The part of the structure reader that a transform needs. */
interface Reader<Attempt> {
  attempt(shape: Shape, value: unknown, path: Path, depth: number, change?: { from: 'value' }): Attempt;
  adopt(attempt: Attempt): unknown;
  fail(path: Path, value: unknown, describe: () => string): unknown;
}

/**
 * Reads a field that has `@Transform`. As in class-transformer, the function sees the JSON value, or what `@Type`
 * made of it. It may also turn a value of another shape into the right one.
 */
export function readTransformed<Attempt extends { value: unknown; reader: { issues: Issues } }>(
  reader: Reader<Attempt>,
  shape: Shape,
  transform: FieldTransform,
  given: unknown,
  source: object,
  path: Path,
  depth: number,
): unknown {
  const read = reader.attempt(shape, given, path, depth);
  const fits = read.reader.issues.count === 0;
  // `new Date()` accepts almost anything, so a transform gets no say on a date that is not one.
  if (!fits && given !== undefined && shape.kind === 'date') return reader.adopt(read);
  const usesRead = fits && (transform.afterType || typeof read.value !== 'object');
  const survives = (value: unknown) => survivesAsText(value, (text) => transform.apply(text, source));

  let result: unknown;
  try {
    result = transform.apply(usesRead ? read.value : given, source);
  } catch (error) {
    if (error instanceof ModelRetry) return reader.fail(path, given, () => error.message);
    if (given === undefined) return undefined;
    if (!fits || survives(given)) return reader.adopt(read);
    return reader.fail(path, given, () => `could not be converted, got ${preview(given)}`);
  }
  if (usesRead) {
    reader.adopt(read);
    // `value === 'true'` is written for query strings, and would turn a real true into false.
    return typeof read.value === 'boolean' && result !== read.value && survives(true) && survives(false)
      ? read.value
      : result;
  }
  if (result === undefined) return fits || given === undefined ? undefined : reader.adopt(read);
  const converted = reader.attempt(shape, result, path, depth, { from: 'value' });
  if (converted.reader.issues.count === 0) return reader.adopt(converted);
  return fits ? result : given === undefined ? undefined : reader.adopt(read);
}

/** Whether the transform only parses text, and would give this very value back from its text. */
function survivesAsText(value: unknown, apply: (text: string) => unknown): boolean {
  const json = JSON.stringify(value);
  return [json, Array.isArray(value) ? json.slice(1, -1).replaceAll('"', '') : json].some((text) => {
    try {
      return JSON.stringify(apply(text)) === json;
    } catch {
      return false;
    }
  });
}
