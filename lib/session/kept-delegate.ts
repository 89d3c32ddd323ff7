import { definitionOf } from '../agent/agent-definition.js';
import type { RunContext } from '../context/run-context.js';
import type { DelegateRecord } from '../loop/call-record.js';
import { acceptedAnswer } from '../loop/run-state.js';
import { RunCancelled, RunPaused, StoreError } from '../messages/run-errors.js';
import { reviveError, storeError } from '../messages/stored-error.js';
import { reviveOutput, storeOutput } from '../output/stored-output.js';
import type { Delegator } from './delegation.js';
import type { SessionPlan } from './session-plan.js';

/** Takes a kept delegate to its end and records that end, or replays the end that it had reached. */
export async function runKept({ session, ctx, delegates }: Delegator, record: DelegateRecord, plan: SessionPlan) {
  const { run, tree } = plan;
  if (record.failure) throw reviveError(record.failure);
  if (record.output) {
    const withContext = (use: (ctx: RunContext) => unknown) => session.withDelegateContext(plan, ctx.signal, use);
    return run.result(await reviveOutput(definitionOf(plan.agent).output, record.output, withContext));
  }
  try {
    const result = await tree.runDelegate(plan);
    delegates!.note(record, { output: storeOutput(acceptedAnswer(run.state), result.output) });
    // The tool goes on from here, so a crash must no longer restart it.
    await run.journal?.save();
    return result;
  } catch (error) {
    if (error instanceof RunPaused) delegates!.note(record, { hasPaused: true });
    else if (!(error instanceof RunCancelled || error instanceof StoreError)) {
      delegates!.note(record, { failure: storeError(error) });
      await run.journal?.save();
    }
    throw error;
  }
}
