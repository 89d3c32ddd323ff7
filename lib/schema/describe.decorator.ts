import 'reflect-metadata';
import { UserError } from '../errors/typebound-error.js';
import type { Class } from './shape.js';

const DESCRIPTION = Symbol.for('typebound.description');
const DESCRIBED = Symbol.for('typebound.described-properties');
const PARAMETER_DESCRIPTIONS = Symbol.for('typebound.parameter-descriptions');

/**
 * Tells the model what a DTO class, a property or an `@Arg` parameter means.
 *
 * @example
 * class ReviewQuery {
 *   \@IsString() \@Describe('The product name') product!: string;
 * }
 */
export function Describe(text: string): (target: object, key?: string | symbol, position?: unknown) => void {
  return (target, key, position) => {
    refuseStandardDecorators('@Describe', key);
    if (key === undefined) Reflect.defineMetadata(DESCRIPTION, text, target);
    else if (typeof position !== 'number') {
      Reflect.defineMetadata(DESCRIPTION, text, target, key);
      Reflect.defineMetadata(DESCRIBED, [...describedProperties(target), key], target);
    } else {
      const texts = { ...parameterDescriptions(target, key), [position]: text };
      Reflect.defineMetadata(PARAMETER_DESCRIPTIONS, texts, target, key);
    }
  };
}

/** What `@Describe` says of a class itself, or of its property. */
export function descriptionOf(type: Class, property?: string): string | undefined {
  if (property === undefined) return Reflect.getOwnMetadata(DESCRIPTION, type) as string | undefined;
  return Reflect.getMetadata(DESCRIPTION, type.prototype as object, property) as string | undefined;
}

/** The properties that have `@Describe`. Before ES2022, an instance does not show a field that has no value. */
export function describedProperties(prototype: object): string[] {
  return (Reflect.getMetadata(DESCRIBED, prototype) ?? []) as string[];
}

/** What `@Describe` says of a method's parameters, by position. */
export function parameterDescriptions(prototype: object, method: string | symbol): Record<number, string> {
  return (Reflect.getOwnMetadata(PARAMETER_DESCRIPTIONS, prototype, method) ?? {}) as Record<number, string>;
}

/** A standard decorator gets a context object where a legacy one gets a key, and no metadata is emitted for it. */
export function refuseStandardDecorators(decorator: string, second: unknown): void {
  if (typeof second !== 'object' || second === null || !('kind' in second)) return;
  throw new UserError(
    'missing-metadata',
    `${decorator} on ${String((second as { name?: unknown }).name)} was compiled as a standard decorator. Set ` +
      '"experimentalDecorators" and "emitDecoratorMetadata" to true in tsconfig.json, and check that its "include" ' +
      'covers this file.',
  );
}
