import { randomUUID } from 'node:crypto';
import { definitionOf } from '../agent/agent-definition.js';
import type { AnyAgent } from '../context/agent-type.js';
import type { RunOptions } from '../context/run-options.js';
import type { RunResult } from '../context/run-result.js';
import { checkMessages } from '../messages/check-messages.js';
import { type Prompt, promptParts } from '../messages/prompt.js';
import { repairHistory } from '../messages/repair-history.js';
import { RunCancelled, RunError } from '../messages/run-errors.js';
import { onAbort, untilAborted } from '../models/abort.js';
import { LocalDriver, type RunSession } from './local-driver.js';
import { Budget } from './loop/budget.js';
import { agentGraph, type RunNode, UserPromptNode } from './loop/nodes.js';
import { closedHistory, initialState, type RunState } from './loop/run-state.js';
import { resolveDeps } from './resolve-deps.js';
import { checkRunOptions, type RunHost, rulesOf } from './run-setup.js';

/** A request to run an agent. */
export interface RunInput {
  readonly host: RunHost;
  readonly agent: AnyAgent;
  readonly prompt: Prompt | undefined;
  readonly options: RunOptions;
}

/** How `iter` and `stream` follow a run. */
export interface RunWatcher {
  /** Cancels the run, as the caller's own signal does. */
  readonly signal?: AbortSignal;
  /** Awaited before each node runs. */
  readonly onNode?: (node: RunNode<unknown>, state: RunState) => unknown;
  readonly onEvent?: RunSession['emit'];
}

/** Runs an agent in this process, from its options to its result or its typed error. */
export async function executeRun(input: RunInput, watcher: RunWatcher = {}): Promise<RunResult<unknown>> {
  const { host, agent, prompt, options } = input;
  const definition = definitionOf(agent);
  checkRunOptions(options);
  const history = options.history ? repairHistory(checkMessages(options.history, 'history')) : [];
  const parts = prompt === undefined && history.at(-1)?.kind === 'request' ? [] : promptParts(prompt);
  const state = initialState(randomUUID(), rulesOf(host, definition, options), history);
  const budget = new Budget(state);

  const controller = new AbortController();
  const { signal } = controller;
  const unwatch = [options.signal, watcher.signal].map((outer) =>
    onAbort(outer, () => controller.abort(outer?.reason)),
  );

  const drive = async (): Promise<unknown> => {
    if (signal.aborted) throw new RunCancelled(signal.reason);
    for (const schema of definition.rawSchemas) await schema.compile();
    const instance = typeof agent === 'function' ? await host.resolver.resolve(agent) : agent;
    const deps = await resolveDeps(definition, options, host.resolver);
    const { onNode, onEvent: emit } = watcher;
    const driver = new LocalDriver({ host, definition, options, agent: instance, deps, signal, budget, emit }, state);
    const visit = onNode && ((node: unknown) => onNode(node as RunNode<unknown>, state));
    return agentGraph.run(new UserPromptNode(parts), { state, driver, budget, emit }, visit);
  };

  try {
    // Work that ignores the signal cannot hold the run. It stops at its next effect, and sees only the old state.
    const output = await untilAborted(signal, drive());
    const { usage, messages, runId, firstNew } = state;
    return { output, usage, messages, newMessages: messages.slice(firstNew), runId };
  } catch (error) {
    budget.abandon();
    if (error instanceof RunError) Object.assign(error, { messages: closedHistory(state), usage: { ...state.usage } });
    controller.abort();
    throw error;
  } finally {
    for (const stop of unwatch) stop();
  }
}
