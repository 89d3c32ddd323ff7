import { refuseStandardDecorators } from '../schema/describe.decorator.js';
import { Slot } from './records.js';

/** The names that `@PerRun` recorded on a prototype. */
export const perRunFields = new Slot<string>('per-run');

/**
 * Marks a field of a deps class that the caller supplies, with `perRun`, on an instance made for that run alone.
 *
 * @example
 * \@injectable()
 * class Deps {
 *   \@PerRun() customerId!: number;
 * }
 */
export function PerRun(): (target: object, key: string) => void {
  return (target, key) => {
    refuseStandardDecorators('@PerRun', key);
    perRunFields.add(target, key);
  };
}
