import { TypeboundError } from '../../errors/typebound-error.js';
import { type RunError, StoreError } from '../../messages/run-errors.js';

/** What a run has come to. */
export type RunSoFar = Pick<RunError, 'messages' | 'usage'>;

/** A store's failure as a typed error, which carries the run so far so that nothing is lost with it. */
export async function guardStore<T>(work: Promise<T>, soFar?: RunSoFar): Promise<T> {
  try {
    return await work;
  } catch (cause) {
    if (cause instanceof TypeboundError) throw cause;
    throw Object.assign(new StoreError(cause), soFar && { messages: soFar.messages, usage: soFar.usage });
  }
}
