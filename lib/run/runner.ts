import { Container } from 'inversify';
import { definitionOf } from '../agent/agent-definition.js';
import type { AgentSource, AnyAgent } from '../context/agent-type.js';
import { checkNestedOptions, type Limits, type RunOptions } from '../context/run-options.js';
import type { RunResult } from '../context/run-result.js';
import { checkOptions, type Expectations, must } from '../errors/check-options.js';
import type { Prompt } from '../messages/prompt.js';
import type { ModelSource } from '../models/model.js';
import { mustBeModel, resolveModel } from '../models/resolve-model.js';
import { AgentRun } from './agent-run.js';
import { type ContainerLike, ContainerResolver } from './container-resolver.js';
import { executeRun } from './execute-run.js';
import type { RunHost } from './run-setup.js';
import { RunStream } from './run-stream.js';

/** The options of a {@link Runner}. */
export interface RunnerOptions {
  /** An inversify 7 or 8 container, which builds agents and their deps. Default: an empty one. */
  readonly container?: ContainerLike;
  /** The model of agents that name none. A test model also replaces the real models that they name. */
  readonly model?: ModelSource;
  /** Defaults for every run, under the agent's and the run's own. */
  readonly limits?: Limits;
}

const RUNNER_OPTIONS: Expectations<RunnerOptions> = {
  container: ['an inversify container', (value) => typeof (value as ContainerLike | null)?.getAsync === 'function'],
  model: mustBeModel,
  limits: must.object,
};

/** Runs agents. It holds no run state, so one serves a whole process. */
export class Runner {
  readonly #host: RunHost;

  constructor(options: RunnerOptions = {}) {
    checkOptions('new Runner()', options, RUNNER_OPTIONS);
    checkNestedOptions("The runner's", options);
    const { container = new Container(), model, limits } = options;
    this.#host = { resolver: new ContainerResolver(container), model: model && resolveModel(model), limits };
  }

  /** Runs an agent to its end. The promise gives the declared type, or rejects with a `TypeboundError`. */
  run<Deps, Output>(
    agent: AgentSource<Deps, Output>,
    prompt: Prompt | undefined,
    options: RunOptions<NoInfer<Deps>> = {},
  ): Promise<RunResult<Output>> {
    return executeRun({ host: this.#host, agent, prompt, options }) as Promise<RunResult<Output>>;
  }

  /** The same run, with its events, text and partial outputs as they come. */
  stream<Deps, Output>(
    agent: AgentSource<Deps, Output>,
    prompt: Prompt | undefined,
    options: RunOptions<NoInfer<Deps>> = {},
  ): RunStream<Output> {
    return new RunStream({ host: this.#host, agent, prompt, options });
  }

  /** The same run, one node at a time. */
  iter<Deps, Output>(
    agent: AgentSource<Deps, Output>,
    prompt: Prompt | undefined,
    options: RunOptions<NoInfer<Deps>> = {},
  ): AgentRun<Output> {
    return new AgentRun({ host: this.#host, agent, prompt, options });
  }

  /** Reads the agents' declarations now, so that a mistake in them throws at start-up. */
  check(...agents: readonly AnyAgent[]): void {
    for (const agent of agents) {
      const { model } = definitionOf(agent).options;
      if (model !== undefined) resolveModel(model);
    }
  }
}
