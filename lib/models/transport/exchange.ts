import type { ResponseMessage } from '../../messages/message.js';
import { RunCancelled } from '../../messages/run-errors.js';
import { onAbort } from './abort.js';
import { sendWithRetries } from './attempts.js';
import { estimateInput } from '../estimate-input.js';
import type { ModelRequest } from '../model.js';
import type { Link } from './link.js';
import { ResponseTooLarge } from './response-size.js';
import { ResponseBuilder } from '../formats/response-builder.js';
import { timedOut, WireError, type WireFormat, type WireRequest } from '../formats/wire-format.js';

/** A wire format, ready to send. */
export interface ConnectedFormat extends Link {
  readonly format: WireFormat;
}

/** One request and its response, with its retries and under its rate limits. */
export function exchange(
  connected: ConnectedFormat,
  wire: Omit<WireRequest, 'signal'>,
  request: ModelRequest,
): Promise<ResponseMessage> {
  const { settings, messages, target } = wire;
  const { signal, onDelta, onHeld } = request;
  let hasBegun = false;
  const onBrokenOff = () => {
    hasBegun = true;
    request.onBrokenOff?.();
  };
  return sendWithRetries<ResponseMessage>({
    account: connected.account,
    client: connected.client,
    model: target.model,
    settings,
    signal,
    onHeld,
    estimateTokens: () => estimateInput({ ...request, messages }) + (settings.maxTokens ?? 0),
    tokensOf: ({ usage }) => usage?.inputTokens && usage.inputTokens + (usage.outputTokens ?? 0),
    attempt: (waitMs) => attempt(connected, wire, { signal, onDelta, onBrokenOff }, waitMs),
    hasBegun: () => hasBegun,
  });
}

/** One attempt, under the timeout and the caller's signal. It ends on either even when a fetch ignores the abort. */
function attempt(
  { format, client, price }: ConnectedFormat,
  request: Omit<WireRequest, 'signal'>,
  { signal, onDelta, onBrokenOff }: Pick<ModelRequest, 'signal' | 'onDelta' | 'onBrokenOff'>,
  waitMs: number,
): Promise<ResponseMessage> {
  if (signal?.aborted) return Promise.reject(new RunCancelled(signal.reason));
  return new Promise((resolve, reject) => {
    const { timeoutMs, maxResponseBytes } = request.settings;
    const controller = new AbortController();
    let over = false;
    let consumerIsSlow = false;
    const end = () => {
      over = true;
      clearTimeout(timer);
      unwatch();
    };
    const fail = (error: Error) => {
      end();
      if (error instanceof WireError) error.headers = reply.headers;
      if (brokeOff(error, reply)) onBrokenOff?.();
      reject(error);
      controller.abort();
    };
    const unwatch = onAbort(signal, () => fail(new RunCancelled(signal?.reason)));
    const onSilence = () => {
      if (consumerIsSlow) restartTimer();
      else fail(timedOut(timeoutMs));
    };
    // Earlier attempts have used up some of the first wait. Each later one is whole.
    let timer = setTimeout(onSilence, waitMs);
    let isWhole = waitMs === timeoutMs;
    const restartTimer = () => {
      if (isWhole) timer.refresh();
      else {
        clearTimeout(timer);
        timer = setTimeout(onSilence, timeoutMs);
        isWhole = true;
      }
    };

    const onProgress = (advanced: boolean, wait?: Promise<void>) => {
      if (over) throw new RunCancelled();
      if (advanced) restartTimer();
      consumerIsSlow = wait !== undefined;
      wait?.then(() => over || onProgress(true), fail);
    };
    const reply = new ResponseBuilder({
      onDelta: onDelta && ((delta) => (over ? undefined : onDelta(delta))),
      onProgress,
      price,
      maxBytes: maxResponseBytes,
    });
    format
      .send(client, Object.assign(request, { signal: controller.signal }), reply)
      .then(() => {
        resolve(reply.build(request.target.provider, request.target.model));
        end();
      })
      .catch(fail);
  });
}

/** Whether the provider was at work on the request, and so bills it. A 200 that holds an error or no answer is not billed. */
function brokeOff(error: Error, reply: ResponseBuilder): boolean {
  if (!(error instanceof WireError)) return reply.headers !== undefined;
  return error.code !== 'model-bad-response' || error instanceof ResponseTooLarge;
}
