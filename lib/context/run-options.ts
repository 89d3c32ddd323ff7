import { checkOptions, either, type Expectations, must } from '../errors/check-options.js';
import type { Message } from '../messages/message.js';
import type { ModelSource } from '../models/model.js';
import { mustBeModel } from '../models/resolve-model.js';
import { checkSettings, type ModelSettings } from '../models/settings.js';

/** Bounds on what a run may use. `Infinity` lifts one. */
export interface Limits {
  /** Default 50. */
  readonly requests?: number;
  /** If a response asks for more calls than are left, none of them runs. */
  readonly toolCalls?: number;
  readonly inputTokens?: number;
  readonly outputTokens?: number;
  readonly totalTokens?: number;
  /** Refused for a model whose price is unknown. */
  readonly costUsd?: number;
}

/** How many failures are forgiven: one number for both, or each. The default is 1. */
export type Retries = number | { readonly tools?: number; readonly output?: number };

/** The options that an agent and a run both have. The run's win, key by key. */
export interface SharedOptions {
  readonly model?: ModelSource;
  /** Sent with every request, and not kept in the history. A run's are added to the agent's. */
  readonly instructions?: string;
  readonly settings?: ModelSettings;
  readonly limits?: Limits;
  readonly retries?: Retries;
}

/** The options of one run. */
export interface RunOptions<Deps = unknown> extends SharedOptions {
  /** Ready-made deps, which bypass the container. */
  readonly deps?: Deps;
  /** The values of the `@PerRun()` fields of the deps class. */
  readonly perRun?: (Deps extends object ? Partial<Deps> : unknown) & Readonly<Record<string, unknown>>;
  /** Earlier messages to continue from. They are copied and repaired; the array is never changed. */
  readonly history?: readonly Message[];
  /** Cancels the run: its request, and each tool through `ctx.signal`. */
  readonly signal?: AbortSignal;
}

const mustBeLimit = either(must.count, ['Infinity', (value) => value === Infinity]);
const LIMITS: Expectations<Limits> = {
  requests: mustBeLimit,
  toolCalls: mustBeLimit,
  inputTokens: mustBeLimit,
  outputTokens: mustBeLimit,
  totalTokens: mustBeLimit,
  costUsd: ['a number, 0 or more', (value) => typeof value === 'number' && value >= 0],
};

/** What each shared option must be. */
export const SHARED_OPTIONS: Expectations<SharedOptions> = {
  model: mustBeModel,
  instructions: must.string,
  settings: must.object,
  limits: must.object,
  retries: either(must.count, must.object),
};

/** Checks the options that are objects themselves. */
export function checkNestedOptions(where: string, { settings, limits, retries }: SharedOptions): void {
  checkSettings(where, settings);
  if (limits) checkOptions(`${where} limits`, limits, LIMITS);
  if (typeof retries === 'object') checkOptions(`${where} retries`, retries, { tools: must.count, output: must.count });
}

/** Retries in their long form. */
export function expandRetries(retries: Retries | undefined): Exclude<Retries, number> | undefined {
  return typeof retries === 'number' ? { tools: retries, output: retries } : retries;
}
