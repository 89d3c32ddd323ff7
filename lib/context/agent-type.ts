import type { Class } from '../schema/shape.js';

/** An agent, to the compiler. The member exists in no object; it makes both types invariant. */
export interface AgentType<in out Deps, in out Output> {
  readonly '~types': (deps: Deps, output: Output) => [Deps, Output];
}

/** An agent class, which the container builds, or an instance. */
export type AgentSource<Deps, Output> = Class<AgentType<Deps, Output>> | AgentType<Deps, Output>;

/** An agent class or instance of any types. */
export type AnyAgent = Class<{ readonly '~types': unknown }> | { readonly '~types': unknown };

/** The deps of an agent. It is `never` for other classes, whose tools may then ask for any deps. */
export type DepsOf<T> = T extends AgentType<infer Deps, infer _Output> ? Deps : never;

/** The output of an agent. */
export type OutputOfAgent<T> = T extends AgentType<infer _Deps, infer Output> ? Output : never;
