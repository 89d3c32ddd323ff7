import { checkOptions, either, type Expectations, must } from '../errors/check-options.js';
import type { ModelSource } from '../models/model.js';
import { mustBeModel } from '../models/resolve-model.js';
import { checkSettings, type ModelSettings } from '../models/settings.js';

/** Bounds on what a run may use. `Infinity` lifts one. */
export interface Limits {
  /** Default 50. */
  readonly requests?: number;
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
  readonly signal?: AbortSignal;
}

const mustBeLimit = either(must.count, ['Infinity', (value) => value === Infinity]);
const LIMITS: Expectations<Limits> = { requests: mustBeLimit };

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
