import type { AgentType } from '../context/agent-type.js';

/**
 * The base of every agent. Its two type arguments must agree with the `deps` and `output` of `@Agent`.
 *
 * @example
 * \@Agent({ deps: Deps, output: Sentiment })
 * class SentimentAgent extends BaseAgent<Deps, Sentiment> {}
 */
export abstract class BaseAgent<in out Deps = undefined, in out Output = string> implements AgentType<Deps, Output> {
  declare readonly '~types': (deps: Deps, output: Output) => [Deps, Output];
}
