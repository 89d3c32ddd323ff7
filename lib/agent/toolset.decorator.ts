import { refuseStandardDecorators } from '../schema/describe.decorator.js';
import type { Class } from '../schema/shape.js';
import { makeInjectable } from './injection-metadata.js';

/**
 * Makes a class of `@Tool` methods injectable, so that several agents can list it in `toolsets`.
 *
 * @example
 * \@Toolset()
 * class Calendar {
 *   \@Tool("Today's date.") today() {
 *     return new Date();
 *   }
 * }
 */
export function Toolset(): (target: Class) => void {
  return (target, context?: unknown) => {
    refuseStandardDecorators('@Toolset', context);
    makeInjectable(target);
  };
}
