import type { RunResult } from '../../context/run-result.js';
import type { Store } from '../../context/store.js';
import { RunPaused } from '../../messages/run-errors.js';
import { closedHistory } from '../loop/run-state.js';
import type { RunPlan } from '../run-session.js';
import { saveTurn } from './conversation.js';
import { guardStore, type RunSoFar } from './guard-store.js';
import type { Lease } from './lease.js';
import { pausedRecord } from './paused-record.js';

/**
 * Writes a run's outcome to the store. Once the model has answered, its tools may have had effects, so the turn goes
 * into the conversation however the run stops. A resume then replaces it.
 */
export async function keepOutcome(
  running: Promise<RunResult<unknown>>,
  { state, definition, options: { owner } }: RunPlan,
  store: Store,
  conversationId: string | undefined,
  lease: Lease | undefined,
): Promise<RunResult<unknown>> {
  const append = async (soFar: RunSoFar) => {
    if (conversationId === undefined || state.usage.requests === 0) return;
    // Proves that the lease still holds, so that a process which has lost the run cannot write over its turn.
    await lease?.save();
    await saveTurn(
      store,
      conversationId,
      owner,
      { runId: state.runId, messages: soFar.messages.slice(state.firstNew) },
      soFar,
    );
  };
  // A lease that cannot be released ends by itself, and the run's own error says more.
  const release = () => lease?.release().catch(() => {});

  const result = await running.catch(async (error: unknown) => {
    try {
      await append({ messages: closedHistory(state), usage: state.usage });
    } finally {
      if (error instanceof RunPaused) {
        const record = pausedRecord(definition.name, owner, error.pending, { state, conversationId });
        await guardStore(lease ? lease.release(record) : store.createPaused(record), error);
      } else await release();
    }
    throw error;
  });
  try {
    await append(result);
  } catch (error) {
    await release();
    throw error;
  }
  if (lease) await guardStore(lease.finish(), result);
  return result;
}
