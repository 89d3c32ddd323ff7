import { mergeOptions } from '../../errors/check-options.js';
import { messageOf, TypeboundError } from '../../errors/typebound-error.js';
import { RunCancelled } from '../../messages/run-errors.js';
import type { RequestUsage } from '../../messages/usage.js';
import { Connector, DEFAULT_SETTINGS } from '../connector.js';
import { estimateTexts } from '../estimate-input.js';
import { wellFormed } from '../formats/well-formed.js';
import { timedOut, WireError } from '../formats/wire-format.js';
import type { ModelOptions } from '../provider-model.js';
import type { Provider } from '../providers/provider.js';
import { untilAborted } from '../transport/abort.js';
import { sendWithRetries } from '../transport/attempts.js';
import { isContextOverflow, type ProviderError, readProviderError } from '../transport/provider-error.js';
import type { Link } from '../transport/link.js';
import { readJson } from '../transport/read-body.js';
import { ResponseSize } from '../transport/response-size.js';
import type { EmbeddingFormat, Post, Sending } from './embedding-format.js';
import type { EmbeddingModel, EmbeddingRequest, EmbeddingResponse } from './embedding-model.js';

interface Connection extends Link {
  readonly format: EmbeddingFormat;
}

/** How hosts say that a batch or a text is too large, beside the words for a full context window. */
const TOO_LARGE =
  /too (large|long|many (inputs|tokens))|max(imum)?[_ ](allowed )?(input|tokens|batch|request size)|batch size|at most \d+|exceed\w* .{0,30}(tokens|length)/i;

/** Sends an embedding model's batches to its provider, over the transport that other models use. */
export class ProviderEmbeddings {
  readonly #connector: Connector<Connection>;
  readonly #settings: Sending['settings'];

  constructor(
    private readonly model: EmbeddingModel,
    isGoogle: boolean,
    row: Provider,
    options: ModelOptions,
  ) {
    this.#settings = { ...DEFAULT_SETTINGS, ...wellFormed(mergeOptions(options.settings)) };
    this.#connector = new Connector(model, row, options, async (_endpoint, link) => {
      const format: EmbeddingFormat = isGoogle
        ? (await import('./google-embeddings.js')).googleEmbeddings
        : (await import('./openai-embeddings.js')).openAIEmbeddings;
      return { format, ...(await link(format)) };
    });
  }

  async knowsPrice(): Promise<boolean> {
    return (await this.#connector.connect()).price !== undefined;
  }

  costOf(usage: RequestUsage): number | undefined {
    return this.#connector.price?.(usage);
  }

  async embedBatch(given: EmbeddingRequest): Promise<EmbeddingResponse> {
    const { model } = this;
    const request = { ...given, texts: wellFormed(given.texts) };
    const connection = await this.#connector.connect();
    const { format, client } = connection;
    const estimate = estimateTexts(request.texts);
    try {
      await format.checkLengths?.(client, model, request, this.#poster(connection, { signal: request.signal }, 0));
      const post = this.#poster(connection, request, estimate);
      const { vectors, inputTokens } = format.read(
        await post((sending) => format.send(client, model, request, sending)),
      );
      const isReported = typeof inputTokens === 'number' && inputTokens > 0;
      const tokens = { inputTokens: isReported ? inputTokens : estimate, outputTokens: 0 };
      const costUsd = connection.price?.(tokens);
      const usage = { ...tokens, ...(costUsd !== undefined && { costUsd }), ...(!isReported && { estimated: true }) };
      return { vectors, usage: usage as RequestUsage };
    } catch (error) {
      if (error instanceof TypeboundError) throw error;
      throw connection.apiError(error, this.#settings);
    }
  }

  #poster(
    { account, client }: Connection,
    { signal, onHeld, onBrokenOff }: Pick<EmbeddingRequest, 'signal' | 'onHeld' | 'onBrokenOff'>,
    tokens: number,
  ): Post {
    const settings = this.#settings;
    return (send) => {
      let hasBegun = false;
      const attempt = async (sending: Sending) => {
        const response = await send(sending).catch(markTooLarge);
        hasBegun = true;
        onBrokenOff?.();
        return readJson(response, { headers: undefined, size: new ResponseSize(settings.maxResponseBytes) });
      };
      return sendWithRetries({
        account,
        client,
        model: this.model.name,
        settings,
        signal,
        onHeld,
        estimateTokens: () => tokens,
        tokensOf: () => undefined,
        attempt: (waitMs) => within(waitMs, settings, signal, attempt),
        hasBegun: () => hasBegun,
      });
    };
  }
}

/** Work that ends on the timeout or the signal, even when a fetch ignores the abort. */
async function within<T>(
  waitMs: number,
  settings: Sending['settings'],
  signal: AbortSignal | undefined,
  work: (sending: Sending) => Promise<T>,
): Promise<T> {
  if (signal?.aborted) throw new RunCancelled(signal.reason);
  const controller = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const timeout = new Promise<never>((_resolve, reject) => {
    timer = setTimeout(() => reject(timedOut(settings.timeoutMs)), waitMs);
  });
  try {
    return await untilAborted(signal, Promise.race([work({ settings, signal: controller.signal }), timeout]));
  } catch (error) {
    controller.abort();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

/** Marks the refusal of a batch or a text for its size, so that it is halved and not sent again as it is. */
function markTooLarge(thrown: unknown): never {
  const { status, error } = (thrown ?? {}) as { status?: number; error?: unknown };
  const said = error ? readProviderError(error) : { message: messageOf(thrown) };
  if (!isTooLarge(status, said)) throw thrown;
  throw new WireError('context-overflow', `status ${status}`, error ?? said.message);
}

function isTooLarge(status: number | undefined, said: ProviderError): boolean {
  switch (status) {
    case 413:
      return true;
    case 400:
    case 422:
      return (
        isContextOverflow(said) || (TOO_LARGE.test(`${said.code} ${said.message}`) && !/dimension/i.test(said.message))
      );
    // OpenAI says it so if the key's limit on tokens is smaller than the model's.
    case 429:
      return /^request too large/i.test(said.message);
    // llama.cpp says it so. Other servers say "too long" here of the time that they took.
    case 500:
      return isContextOverflow(said) || /too large to process/i.test(said.message);
    default:
      return false;
  }
}
