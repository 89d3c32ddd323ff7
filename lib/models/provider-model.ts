import { mergeOptions } from '../errors/check-options.js';
import { TypeboundError, UserError } from '../errors/typebound-error.js';
import type { ResponseMessage } from '../messages/message.js';
import { RunCancelled } from '../messages/run-errors.js';
import { onAbort } from './abort.js';
import { toApiError } from './api-error.js';
import type { Model, ModelRequest } from './model.js';
import { prepareOutput } from './prepare-request.js';
import { listPricer, type Pricer, pricerOf, type Prices } from './prices.js';
import { DEFAULT_PROFILE, type ModelProfile } from './profile.js';
import type { Provider } from './provider.js';
import { assertRequestsAllowed } from './request-guard.js';
import { ResponseBuilder } from './response-builder.js';
import type { ModelSettings } from './settings.js';
import { type Endpoint, WireError } from './wire-format.js';

/** How to reach a model, where the provider's defaults and the environment do not say. */
export interface ModelOptions {
  readonly baseURL?: string;
  readonly apiKey?: string;
  readonly fetch?: typeof fetch;
  /** Your own client from the provider's SDK, which then decides the URL and the credentials. */
  readonly client?: object;
  readonly profile?: Partial<ModelProfile>;
  /** This model's defaults, under the agent's and the run's. */
  readonly settings?: ModelSettings;
  /** What the model costs you, in place of the bundled list prices. */
  readonly prices?: Prices;
}

const DEFAULT_TIMEOUT_MS = 600_000;

/** A model behind a provider's API. It holds what all wire formats share: the key, the timeout and the errors. */
export class ProviderModel implements Model {
  // Private, so that logging a model does not log its key.
  readonly #row: Provider;
  readonly #options: ModelOptions;
  readonly #profile: ModelProfile;
  #pricer: Promise<Pricer | undefined> | undefined;
  #connection: { endpoint: Endpoint; client: Promise<unknown> } | undefined;

  constructor(
    readonly provider: string,
    readonly name: string,
    row: Provider,
    options: ModelOptions,
  ) {
    this.#row = row;
    this.#options = options;
    this.#profile = mergeOptions(DEFAULT_PROFILE, row.profile?.(name), options.profile) as ModelProfile;
  }

  async knowsPrice(): Promise<boolean> {
    return this.#profile.reportsCost || (await this.#price()) !== undefined;
  }

  async request(request: ModelRequest): Promise<ResponseMessage> {
    const { provider, name: model } = this;
    const profile = this.#profile;
    assertRequestsAllowed(`${provider}:${model}`);
    const settings = { timeoutMs: DEFAULT_TIMEOUT_MS, ...mergeOptions(this.#options.settings, request.settings) };
    for (const unsupported of profile.unsupportedSettings) delete settings[unsupported];
    const prepared = prepareOutput(request, profile, `${provider}:${model}`);
    const { endpoint, client: connecting } = this.#connect();
    const client = await connecting;
    const price = await this.#price();

    const controller = new AbortController();
    let fail!: (reason: Error) => void;
    let consumerIsSlow = false;
    const timer = setTimeout(() => {
      if (consumerIsSlow) timer.refresh();
      else fail(new WireError('model-timeout', `nothing came for ${settings.timeoutMs} ms (settings.timeoutMs).`));
    }, settings.timeoutMs);
    const onProgress = (wait: Promise<void> | undefined) => {
      if (controller.signal.aborted) throw new RunCancelled();
      timer.refresh();
      consumerIsSlow = wait !== undefined;
      void wait?.then(() => {
        consumerIsSlow = false;
        timer.refresh();
      }, fail);
    };
    const reply = new ResponseBuilder({ onDelta: request.onDelta, onProgress, price });
    let unwatch: (() => void) | undefined;
    try {
      // The wait ends here even when a fetch or an SDK's retry delay ignores the signal.
      await new Promise<void>((resolve, reject) => {
        fail = (reason) => {
          reject(reason);
          controller.abort();
        };
        unwatch = onAbort(request.signal, () => fail(new RunCancelled(request.signal?.reason)));
        const { messages } = request;
        const stream = request.onDelta !== undefined;
        const wire = { ...prepared, provider, model, profile, messages, settings, stream, signal: controller.signal };
        this.#row.format.send(client, wire, reply).then(resolve, fail);
      });
      return reply.build(provider, model);
    } catch (error) {
      if (error instanceof TypeboundError) throw error;
      const secrets = [endpoint.apiKey, (client as Endpoint).apiKey, ...Object.values(settings.extraHeaders ?? {})];
      throw toApiError(error, { provider, model }, secrets);
    } finally {
      clearTimeout(timer);
      unwatch?.();
    }
  }

  #price(): Promise<Pricer | undefined> {
    const { prices } = this.#options;
    const listedAs = this.#row.pricedAs;
    return (this.#pricer ??=
      prices || !listedAs ? Promise.resolve(prices && pricerOf(prices)) : listPricer(listedAs, this.name));
  }

  /** The environment is read for each request, so it may be loaded or changed after the model was made. */
  #connect(): { endpoint: Endpoint; client: Promise<unknown> } {
    const { provider } = this;
    const { client, fetch, ...given } = this.#options;
    if (client) return { endpoint: { provider }, client: Promise.resolve(client) };
    const row = this.#row;
    const baseURL = given.baseURL || (row.baseURLVariable && process.env[row.baseURLVariable]?.trim()) || row.baseURL;
    const apiKey = (given.apiKey ?? process.env[row.apiKeyVariable])?.trim();
    const known = this.#connection;
    if (known && known.endpoint.apiKey === apiKey && known.endpoint.baseURL === baseURL) return known;
    if (!apiKey) {
      throw new UserError(
        'missing-api-key',
        `${provider}:${this.name} has no API key. Set ${row.apiKeyVariable}, or use resolveModel('${provider}:` +
          `${this.name}', { apiKey }). For a server that needs none, any value will do.`,
      );
    }
    if (baseURL !== undefined && !(URL.canParse(baseURL) && /^https?:/i.test(baseURL))) {
      const source = given.baseURL ? 'baseURL' : row.baseURLVariable;
      throw new UserError('invalid-option', `${source} must be a URL that starts with http:// or https://.`);
    }
    const endpoint = { provider, baseURL, apiKey, fetch };
    return (this.#connection = { endpoint, client: row.format.connect(endpoint) });
  }
}
