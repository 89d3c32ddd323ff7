import type { ToolDefinition } from '../models/model.js';
import type { Shape } from '../schema/shape.js';
import type { RunContext } from './run-context.js';

/** How calls to a tool are run. */
export interface ToolPolicy {
  /** How many steps in a row its calls may fail. The default is the agent's `retries`. */
  readonly retries?: number;
  /** After this long, `ctx.signal` aborts and the model is told; that costs a retry. */
  readonly timeoutMs?: number;
  /** Runs alone: earlier calls of the response finish first, and later ones wait. */
  readonly sequential?: boolean;
}

/** A tool that is ready to be offered and called. */
export interface FunctionTool extends ToolPolicy {
  readonly definition: ToolDefinition;
  /** Where it was declared, for errors. */
  readonly source: string;
  /** What its arguments are validated against. */
  readonly shape: Shape;
  execute(args: unknown, ctx: RunContext): unknown;
}
