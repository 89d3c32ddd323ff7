import type { AgentDefinition } from '../agent/agent-definition.js';
import type { Resolver } from '../context/resolver.js';
import {
  checkNestedOptions,
  expandRetries,
  type Limits,
  type RunOptions,
  SHARED_OPTIONS,
} from '../context/run-options.js';
import { checkOptions, type Expectations, mergeOptions, must } from '../errors/check-options.js';
import { UserError } from '../errors/typebound-error.js';
import type { Model, ModelSource } from '../models/model.js';
import { resolveModel } from '../models/resolve-model.js';
import { howToAnswer } from '../output/validate-output.js';
import type { RunRules } from './loop/run-state.js';

/** What a runner gives each of its runs. */
export interface RunHost {
  readonly resolver: Resolver;
  readonly model?: ModelSource;
  readonly limits?: Limits;
}

const RUN_OPTIONS: Expectations<RunOptions> = {
  ...SHARED_OPTIONS,
  deps: must.anything,
  perRun: must.object,
  history: must.list,
  signal: ['an AbortSignal', (value) => typeof (value as AbortSignal | null)?.addEventListener === 'function'],
};

/** Refuses unknown options and wrong values. */
export function checkRunOptions(options: RunOptions): void {
  checkOptions('The run', options, RUN_OPTIONS);
  checkNestedOptions("The run's", options);
}

/** The rules of a run: the runner's options, under the agent's, under the run's. */
export function rulesOf(host: RunHost, { options: agent, output }: AgentDefinition, run: RunOptions): RunRules {
  const limits = mergeOptions<Limits>({ requests: 50 }, host.limits, agent.limits, run.limits);
  const { tools = 1, output: outputRetries = 1 } = mergeOptions(
    expandRetries(agent.retries),
    expandRetries(run.retries),
  );
  return {
    endStrategy: agent.endStrategy ?? 'graceful',
    // JSON has no Infinity, and a missing limit means the same.
    limits: Object.fromEntries(Object.entries(limits).filter(([, limit]) => limit !== Infinity)),
    retries: { tools, output: outputRetries },
    outputTools: [...output.tools.keys()],
    jsonText: output.json !== undefined,
    howToAnswer: howToAnswer(output),
  };
}

/** The run's model, else the agent's, else the runner's. A runner's test model also replaces an agent's real one. */
export function chooseModel(host: RunHost, definition: AgentDefinition, run: RunOptions): Model {
  const isDouble = (source?: ModelSource) => typeof source === 'object' && source.testDouble;
  const declared = definition.options.model;
  const source = run.model ?? (isDouble(host.model) && !isDouble(declared) ? host.model : (declared ?? host.model));
  if (source !== undefined) return resolveModel(source);
  const fix = "Name one in @Agent({ model: 'openai:gpt-5' }), in new Runner({ model }) or in the run's options.";
  throw new UserError('invalid-option', `${definition.name} has no model. ${fix}`);
}
