import { isRecord } from '../../messages/json.js';
import { choicesOf, type Shape } from '../shape.js';

/** Whether a value has the keys that the shape requires, and none that it refuses. Validation judges the rest. */
export function mayFit(shape: Shape, value: unknown): boolean {
  if (!isRecord(value)) return false;
  return choicesOf(shape).some((choice) => {
    if (choice.kind !== 'object') return ['record', 'map', 'any'].includes(choice.kind);
    const { fields, rest } = choice;
    const isComplete = [...fields.values()].every(({ key, optional }) => optional || Object.hasOwn(value, key));
    return isComplete && (rest !== undefined || Object.keys(value).every((key) => fields.has(key)));
  });
}
