import type { Endpoint, WireFormat } from './formats/wire-format.js';
import type { Model } from './model.js';
import type { ModelOptions } from './provider-model.js';
import { completeEndpoint, endpointOf, fromEnvironment, type Provider } from './providers/provider.js';
import type { Link } from './transport/link.js';
import { listPricer, type Pricer, pricerOf } from './transport/prices.js';
import { assertRequestsAllowed } from './transport/request-guard.js';

/** The settings of the transport where nothing else sets them. */
export const DEFAULT_SETTINGS = { timeoutMs: 600_000, maxResponseBytes: 64 * 1024 * 1024 };

/** Gives the part of a connection that every model has. */
export type MakeLink = (format: Pick<WireFormat, 'connect'>) => Promise<Link>;

type Open<Connection> = (endpoint: Endpoint, link: MakeLink) => Promise<Connection>;

/** A connection, with what the environment said when it was made. */
interface Current<Connection> {
  readonly urlInEnvironment: string | undefined;
  readonly keyInEnvironment: string | undefined;
  readonly connection: Promise<Connection>;
}

/** Keeps a model's connection to its provider. */
export class Connector<Connection> {
  /** Known once a connection has been made. */
  price: Pricer | undefined;
  // Private, so that logging a model does not log its key.
  readonly #options: ModelOptions;
  #current: Current<Connection> | undefined;

  constructor(
    private readonly model: Pick<Model, 'provider' | 'name'>,
    private readonly row: Provider,
    options: ModelOptions,
    private readonly open: Open<Connection>,
  ) {
    this.#options = options;
  }

  /** The environment is read for each request, so it may be loaded or changed after the model was made. */
  connect(): Promise<Connection> {
    const { provider, name } = this.model;
    assertRequestsAllowed(`${provider}:${name}`);
    const urlInEnvironment = fromEnvironment(this.row.baseURLVariable);
    const keyInEnvironment = fromEnvironment(this.row.apiKeyVariable);
    const current = this.#current;
    if (current && current.urlInEnvironment === urlInEnvironment && current.keyInEnvironment === keyInEnvironment) {
      return current.connection;
    }
    const connection = this.#open(endpointOf(provider, this.row, this.#options));
    this.#current = { urlInEnvironment, keyInEnvironment, connection };
    // What was missing, such as a cloud's project, may be there for the next request.
    connection.catch(() => {
      if (this.#current?.connection === connection) this.#current = undefined;
    });
    return connection;
  }

  async #open(given: Endpoint): Promise<Connection> {
    const { row, model } = this;
    const { client } = this.#options;
    const endpoint = client
      ? { ...given, baseURL: (client as Endpoint).baseURL ?? row.baseURL }
      : completeEndpoint(given, row, model.name);
    return this.open(endpoint, async (format) => {
      const connect = () => (row.connect ? row.connect(endpoint, model.name) : format.connect(endpoint));
      this.price = await this.#pricer();
      const { createLink } = await import('./transport/link.js');
      const connected = { client: client ?? (await connect()), price: this.price };
      return createLink(model.name, endpoint, connected, this.#options);
    });
  }

  async #pricer(): Promise<Pricer | undefined> {
    const { prices } = this.#options;
    const { pricedAs } = this.row;
    if (prices) return pricerOf(prices);
    return pricedAs === undefined ? undefined : listPricer(pricedAs, this.model.name);
  }
}
