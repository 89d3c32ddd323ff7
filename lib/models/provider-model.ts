import type { ResponseMessage } from '../messages/message.js';
import type { RequestUsage } from '../messages/usage.js';
import { Connector } from './connector.js';
import type { Model, ModelRequest } from './model.js';
import type { ModelProfile } from './profile.js';
import type { ProviderConnection } from './provider-connection.js';
import type { Provider } from './providers/provider.js';
import type { ModelSettings } from './settings.js';
import { applyToolChoice } from './tool-choice.js';
import type { RateLimit } from './transport/allowance.js';
import type { Prices } from './transport/prices.js';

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
  /** Holds requests back before they are sent. Models with the same endpoint, key and figures share it. */
  readonly rateLimit?: RateLimit;
}

/** A model behind a provider's API. The code that sends its requests loads on first use. */
export class ProviderModel implements Model {
  // Private, so that logging a model does not log its key.
  readonly #connector: Connector<ProviderConnection>;

  constructor(
    readonly provider: string,
    readonly name: string,
    row: Provider,
    options: ModelOptions,
  ) {
    const { settings, profile } = options;
    this.#connector = new Connector(this, row, options, async (endpoint, link) => {
      const { ProviderConnection } = await import('./provider-connection.js');
      return ProviderConnection.open({ provider, model: name, row, settings, profile }, endpoint, link);
    });
  }

  async knowsPrice(): Promise<boolean> {
    return (await this.#connector.connect()).knowsPrice;
  }

  costOf(usage: RequestUsage): number | undefined {
    return this.#connector.price?.(usage);
  }

  async checkProviderTools(request: ModelRequest): Promise<void> {
    (await this.#connector.connect()).withOwnTools(request);
  }

  async request(asked: ModelRequest): Promise<ResponseMessage> {
    const request = applyToolChoice(asked);
    return (await this.#connector.connect()).request(request);
  }
}
