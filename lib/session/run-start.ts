import type { AgentDefinition } from '../agent/agent-definition.js';
import type { Capability } from '../context/capability.js';
import { type CoreRunOptions, expandRetries, type Limits } from '../context/run-options.js';
import { mergeOptions } from '../errors/check-options.js';
import { UserError } from '../errors/typebound-error.js';
import { DEFAULT_LIMITS } from '../loop/default-limits.js';
import type { RunRules, RunStart } from '../loop/run-state.js';
import { checkMessages } from '../messages/check-messages.js';
import type { Message } from '../messages/message.js';
import { type Prompt, promptParts } from '../messages/prompt.js';
import { repairHistory } from '../messages/repair-history.js';
import { nameOf, typedError } from './capability-chain.js';
import type { RunnerDefaults } from './session-plan.js';

/** What a new run is asked for with. */
export interface NewRun {
  readonly runId: string;
  readonly definition: AgentDefinition;
  readonly prompt: Prompt | undefined;
  /** A voice call, which has no prompt. */
  readonly spoken?: boolean;
  readonly options: CoreRunOptions;
  readonly defaults: Pick<RunnerDefaults, 'limits'>;
}

const NOT_STORED = ['model', 'deps', 'toolsets', 'capabilities', 'budget'] as const;

/** What a run begins with, by the runner's options, under the agent's, under the run's. */
export function runStart(
  { runId, definition, prompt, spoken, options, defaults }: NewRun,
  stored?: Message[],
): RunStart {
  const { options: agent, output } = definition;
  const history = stored ?? (options.history ? repairHistory(checkMessages(options.history, 'history')) : []);
  const { tools = 1 } = mergeOptions(expandRetries(agent.retries), expandRetries(options.retries));
  const given = NOT_STORED.filter((key) => isGiven(options[key]));
  const outputFunctions = [...output.tools].flatMap(([name, form]) => (form.function ? name : []));
  const rules: RunRules = {
    endStrategy: agent.endStrategy ?? 'graceful',
    limits: finiteLimits(DEFAULT_LIMITS, defaults.limits, agent.limits, options.limits),
    // The capabilities have a say on the output budget, once the container has built them.
    retries: { tools, output: 0 },
    outputTools: [...output.tools.keys()],
    ...(outputFunctions.length > 0 && { outputFunctions }),
    jsonText: output.json !== undefined,
    howToAnswer: output.howToAnswer,
    ...(spoken && { spoken }),
    instructions: options.instructions,
    ...(given.length > 0 && { given }),
  };
  const last = history.at(-1);
  const finished = last?.parts.some(
    (part) => part.kind === 'tool-return' && part.outcome === 'success' && output.tools.has(part.toolName),
  );
  const continues = prompt === undefined && last?.kind === 'request' && !finished;
  return { runId, rules, history, prompt: continues || spoken ? [] : promptParts(prompt) };
}

/** The rules of a run, as the options of a resume change them. */
export function resumedRules(rules: RunRules, options: CoreRunOptions): RunRules {
  const { limits, retries, instructions } = options;
  const missing = rules.given?.filter((key) => options[key] === undefined) ?? [];
  if (missing.length > 0) {
    const names = missing.map((key) => `"${key}"`).join(' and ');
    const problem = `The run was started with ${names}, which cannot be stored. It is still paused.`;
    throw new UserError('invalid-resume', `${problem} Pass ${names} to the resume too.`);
  }
  return {
    ...rules,
    limits: finiteLimits(rules.limits, limits),
    retries: { ...rules.retries, ...mergeOptions(expandRetries(retries)) },
    instructions: instructions ?? rules.instructions,
  };
}

/** The output budget: what was declared, as the capabilities leave it, or else 1. */
export function outputRetriesOf(
  { options: agent }: AgentDefinition,
  run: CoreRunOptions,
  capabilities: readonly Capability[],
): number {
  let budget = expandRetries(run.retries)?.output ?? expandRetries(agent.retries)?.output;
  for (const capability of capabilities) {
    try {
      budget = capability.outputRetries?.(budget) ?? budget;
    } catch (error) {
      throw typedError(`${nameOf(capability)}.outputRetries`, error);
    }
  }
  return budget ?? 1;
}

function isGiven(option: unknown): boolean {
  return Array.isArray(option) ? option.length > 0 : option !== undefined;
}

/** JSON has no Infinity, and a missing limit means the same. */
function finiteLimits(...layers: readonly (Limits | undefined)[]): Limits {
  const limits = mergeOptions(...layers) as Record<string, number>;
  for (const name in limits) if (limits[name] === Infinity) delete limits[name];
  return limits;
}
