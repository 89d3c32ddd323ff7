import { UserError } from '../errors/typebound-error.js';
import type { SchemaSources } from '../schema/schema-source.js';
import { Slot } from './records.js';

/** The options of {@link Arg}. */
export interface ArgOptions {
  /** Needed where the parameter's own type does not say it: for lists and unions, and with no metadata. */
  readonly type?: SchemaSources;
  /** When the model leaves it out, the parameter is undefined and takes its default. */
  readonly optional?: boolean;
  /** class-validator decorators, such as `[IsInt(), Min(1)]`. */
  readonly constraints?: readonly PropertyDecorator[];
}

/** An `@Arg` parameter. */
export interface ArgRecord {
  readonly method: string | symbol;
  readonly position: number;
  readonly name: string;
  readonly options: ArgOptions;
}

/** What `@Arg` recorded on a prototype. */
export const argRecords = new Slot<ArgRecord>('args');

/**
 * Makes a parameter of a tool one named argument.
 *
 * @example
 * \@Tool('Search the catalogue.')
 * search(\@Arg('query') query: string, \@Arg('limit', { optional: true, constraints: [Max(20)] }) limit: number = 5) {}
 */
export function Arg(name: string, options: ArgOptions = {}): ParameterDecorator {
  return (target, method, position) => {
    if (method === undefined) {
      throw new UserError('invalid-declaration', `@Arg('${name}') is on a constructor parameter. Use @inject() there.`);
    }
    argRecords.add(target, { method, position, name, options });
  };
}
