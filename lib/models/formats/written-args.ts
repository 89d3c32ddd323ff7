import type { Path } from '../../schema/validation/issues.js';
import { membersOf } from '../../schema/validation/json-members.js';
import { findLoss } from '../../schema/validation/parse-json.js';

/** The keys under which protocols send a call's arguments as an object, and how deep in a body those can be. */
const ARGS_KEYS: readonly unknown[] = ['input', 'args', 'arguments'];
const HOLDS_ARGS = /"(?:input|args|arguments)"\s*:\s*\{\s*"/;
/** Rules out most events of a stream in half the time that `HOLDS_ARGS` takes. */
const MAY_HOLD_ARGS = /"input"|"arg/;
const DEEPEST = 8;

const written = new WeakMap<object, string>();

/** Where parsing a body has dropped a repeated key or rounded an integer, keeps the text of the arguments in it. */
export function keepWrittenArgs(text: string, body: object): void {
  if (!MAY_HOLD_ARGS.test(text) || !HOLDS_ARGS.test(text) || findLoss(text, body) === undefined) return;
  for (const { path, depth, start, end } of membersOf(text)) {
    const args = depth <= DEEPEST && ARGS_KEYS.includes(path.key) ? valueAt(body, path) : undefined;
    if (typeof args === 'object' && args !== null) written.set(args, text.slice(start, end).trim());
  }
}

/** The JSON text of arguments that came as an object, with whatever in it validation must refuse. */
export function argsText(args: unknown): string {
  return written.get(args as object) ?? JSON.stringify(args);
}

function valueAt(body: unknown, path: Path): unknown {
  return path ? (valueAt(body, path.parent) as Record<string, unknown> | null | undefined)?.[path.key] : body;
}
