import { randomUUID } from 'node:crypto';
import { definitionOf } from '../agent/agent-definition.js';
import type { AnyAgent } from '../context/agent-type.js';
import { checkRunOptions } from '../context/check-run-options.js';
import type { RunContext } from '../context/run-context.js';
import type { DelegateOptions } from '../context/run-options.js';
import type { RunResult } from '../context/run-result.js';
import { UserError } from '../errors/typebound-error.js';
import { type Emit, LiveRun } from '../loop/live-run.js';
import { initialState } from '../loop/run-state.js';
import type { Prompt } from '../messages/prompt.js';
import { RunPaused, UsageLimitExceeded } from '../messages/run-errors.js';
import type { AgentSession } from './agent-session.js';
import type { CallDelegates } from './call-delegates.js';
import { identityOf } from './delegate-identity.js';
import { runStart } from './run-start.js';
import type { SessionPlan } from './session-plan.js';

/** Where in a run a context is used, as far as that bears on its delegates. */
export interface DelegateScope {
  /** Set inside a tool, which is the one place where a delegate can pause. */
  readonly delegates?: CallDelegates;
  /** Set inside `selectModel`, whose delegates cannot wait for the choice. */
  readonly choosesModel?: boolean;
}

/** Who delegates. */
export interface Delegator extends DelegateScope {
  readonly session: AgentSession;
  readonly ctx: RunContext;
}

/** Runs another agent for `ctx.delegate`, or continues or replays the run that an earlier attempt of the call began. */
export function delegateFrom(
  from: Delegator,
  agent: AnyAgent,
  prompt: Prompt,
  given: DelegateOptions,
): Promise<RunResult<unknown>> {
  const running = delegate(from, agent, prompt, given);
  from.delegates?.follow(running);
  return running;
}

async function delegate(
  from: Delegator,
  agent: AnyAgent,
  prompt: Prompt,
  given: DelegateOptions,
): Promise<RunResult<unknown>> {
  const { session, ctx } = from;
  const { plan: outer, run: parentRun } = session;
  const definition = definitionOf(agent);
  checkRunOptions(given, 'delegate');
  const depthLeft =
    Math.min(outer.parent?.depthLeft ?? Infinity, parentRun.state.rules.limits.delegationDepth ?? Infinity) - 1;
  if (depthLeft < 0) {
    const problem = `Delegating to ${definition.name} would nest too deeply.`;
    throw new UsageLimitExceeded('delegationDepth', `${problem} Raise limits.delegationDepth.`);
  }

  const { key: _key, ...own } = given;
  const { perRun, onApproval } = outer.options;
  const options = { onApproval, ...own, perRun: { ...perRun, ...own.perRun }, signal: ctx.signal };
  const identity = identityOf(definition.name, prompt, given);
  const start = () => runStart({ runId: randomUUID(), definition, prompt, options, defaults: outer.defaults });
  // Only a delegate that may have to be replayed is kept.
  const record = outer.canPause ? from.delegates?.claim(identity, start) : undefined;
  const state = record?.state ?? initialState(start());
  const { toolCallId } = ctx;
  const emit: Emit | undefined =
    parentRun.emit &&
    ((event) => parentRun.emit!({ kind: 'delegate', agent: definition.name, runId: state.runId, toolCallId, event }));

  session.hasDelegated = true;
  const plan: SessionPlan = {
    defaults: { ...outer.defaults, model: await session.modelChoice.forDelegate(from) },
    agent,
    options,
    run: new LiveRun(state, { parent: parentRun, journal: record && parentRun.journal, emit }),
    tree: outer.tree,
    canPause: record !== undefined,
    parent: {
      runId: parentRun.state.runId,
      toolCallId,
      capabilities: session.capabilities.all.filter((capability) => capability.inherited),
      outranked: session.modelChoice.outranked(),
      usageReports: session.usageReports,
      depthLeft,
      scope: identity.scope ?? outer.parent?.scope,
    },
  };
  if (record) return (await import('./kept-delegate.js')).runKept(from, record, plan);
  return outer.tree.runDelegate(plan).catch((error: unknown) => {
    if (!(error instanceof RunPaused)) throw error;
    const problem = `${definition.name} must wait for "${error.pending[0]?.name}", but cannot pause.`;
    throw new UserError('invalid-option', `${problem} Delegate to it from a tool, on a Runner that has a store.`);
  });
}
