import { createHash, randomUUID } from 'node:crypto';
import { definitionOf } from '../agent/agent-definition.js';
import type { AnyAgent } from '../context/agent-type.js';
import type { ToolOutcome } from '../context/approval.js';
import type { RunContext } from '../context/run-context.js';
import type { DelegateOptions } from '../context/run-options.js';
import type { RunResult } from '../context/run-result.js';
import { UserError } from '../errors/typebound-error.js';
import type { ToolCallPart } from '../messages/message.js';
import { type Prompt, promptParts } from '../messages/prompt.js';
import { RunCancelled, RunPaused, UsageLimitExceeded } from '../messages/run-errors.js';
import { reviveError, storeError } from '../messages/stored-error.js';
import { reviveOutput, storeOutput } from '../output/stored-output.js';
import { type Delegation, resultOf } from './loop/run-state.js';
import { nestedId } from './loop/settlements.js';
import type { RunPlan, RunSession } from './run-session.js';
import { checkRunOptions, newState } from './run-setup.js';

/** Runs a delegate from its state to its end. */
export type DriveDelegate = (plan: RunPlan) => Promise<RunResult<unknown>>;

/** Runs another agent for `ctx.delegate`, or continues or replays the run that an earlier attempt of the call began. */
export async function delegate(
  { session, ctx }: { readonly session: RunSession; readonly ctx: RunContext },
  agent: AnyAgent,
  prompt: Prompt,
  given: DelegateOptions,
  drive: DriveDelegate,
): Promise<RunResult<unknown>> {
  const { plan } = session;
  const definition = definitionOf(agent);
  checkRunOptions(given, 'delegate');
  const depthLeft =
    Math.min(plan.parent?.depthLeft ?? Infinity, plan.state.rules.limits.delegationDepth ?? Infinity) - 1;
  if (depthLeft < 0) {
    throw new UsageLimitExceeded(
      'delegationDepth',
      `Delegating to ${definition.name} would nest too deeply. Raise limits.delegationDepth.`,
    );
  }

  // A delegate with no model uses its parent's, and a test model keeps the whole tree off the network.
  const model = session.model?.testDouble
    ? session.model
    : (plan.host.model ?? session.model ?? plan.options.model ?? plan.definition.options.model);
  const host = { ...plan.host, model };
  const { perRun, onApproval } = plan.options;
  const options = { onApproval, ...given, perRun: { ...perRun, ...given.perRun }, signal: ctx.signal };
  const key = keyOf(definition.name, prompt, given);
  const started = (session.delegates ??= new Map<object, Promise<unknown>>());
  const callId = ctx.toolCallId ?? '';
  const { delegations } = plan.state;
  let record = delegations.find((one) => one.callId === callId && one.key === key && !started.has(one));
  if (!record)
    delegations.push((record = { callId, key, state: newState(randomUUID(), host, definition, options, prompt) }));

  const canPause = plan.canPause && plan.state.offered.some(({ name }) => name === ctx.toolName);
  const { runId } = plan.state;
  const run = async (record: Delegation): Promise<RunResult<unknown>> => {
    const { state, done, failure } = record;
    if (failure) throw reviveError(failure);
    if (done) return resultOf(done, await reviveOutput(definition.output, done.output));
    record.pending = [];
    try {
      const capabilities = session.capabilities.all.filter((capability) => capability.inherited);
      const parent = { runId, toolCallId: ctx.toolCallId, budget: session.budget, capabilities, depthLeft };
      const { emit: outer, save } = plan;
      const emit: RunPlan['emit'] =
        outer &&
        ((event) =>
          outer({ kind: 'delegate', agent: definition.name, runId: state!.runId, toolCallId: ctx.toolCallId, event }));
      const result = await drive({ host, agent, definition, options, state: state!, canPause, parent, emit, save });
      const { runId: id, messages, firstNew, usage, answers, accepted } = state!;
      if (canPause)
        record.done = { runId: id, messages, firstNew, usage, answers, output: storeOutput(accepted!, result.output) };
      delete record.state;
      await save?.();
      return result;
    } catch (error) {
      if (error instanceof RunPaused && !canPause) {
        const problem = `${definition.name} must wait for "${error.pending[0]?.name}", but cannot pause.`;
        throw new UserError('invalid-option', `${problem} Delegate to it from a tool, on a Runner that has a store.`);
      }
      if (error instanceof RunPaused) Object.assign(record, { hasPaused: true, pending: error.pending });
      else if (!(error instanceof RunCancelled)) record.failure = storeError(error);
      throw error;
    }
  };
  const running = run(record);
  started.set(record, running);
  return running;
}

/** One user's approval or result must never be replayed for another, so the plain values of `deps` count too. */
function keyOf(name: string, prompt: Prompt, { perRun, deps, instructions, history }: DelegateOptions): string {
  const outline = (value: unknown, depth: number): unknown => {
    if (typeof value !== 'object' || value === null) return typeof value === 'function' ? null : String(value);
    if (value instanceof Date) return value.getTime();
    return depth === 0 ? null : Object.entries(value).map(([key, inner]) => [key, outline(inner, depth - 1)]);
  };
  const about = [name, promptParts(prompt), instructions, history, outline(perRun, 3), outline(deps, 1)];
  return createHash('sha256').update(JSON.stringify(about)).digest('base64');
}

/**
 * The outcome of a call, unless one of its delegates has paused. Then the call waits, whatever the tool made of that
 * pause, and only once its other delegates have come to rest.
 */
export function waitingDelegates(
  session: RunSession,
  call: ToolCallPart,
  outcome: ToolOutcome | undefined,
  error?: unknown,
): ToolOutcome | Promise<ToolOutcome> {
  const records = session.delegates ? session.plan.state.delegations.filter(({ callId }) => callId === call.id) : [];
  const pending = () =>
    records.flatMap((record, position) =>
      session.delegates?.has(record)
        ? (record.pending ?? []).map((inner) => ({ ...inner, id: nestedId(call.id, position, inner.id) }))
        : [],
    );
  if (pending().length > 0) {
    return Promise.allSettled(records.flatMap((record) => session.delegates?.get(record) ?? [])).then(() => ({
      kind: 'waiting',
      pending: pending(),
    }));
  }
  // The call is over. If that ends a resume, the next one continues the delegate instead of replaying its failure.
  for (const record of records) record.failure = undefined;
  if (!outcome) throw error;
  return outcome;
}
