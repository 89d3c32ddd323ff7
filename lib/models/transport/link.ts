import type { ModelApiError } from '../../messages/run-errors.js';
import type { Endpoint } from '../formats/wire-format.js';
import type { ModelSettings } from '../settings.js';
import { Account } from './account.js';
import type { RateLimit } from './allowance.js';
import { toApiError } from './api-error.js';
import type { Pricer } from './prices.js';

/** What a model of any kind needs to send to one endpoint. */
export interface Link {
  readonly client: unknown;
  readonly price: Pricer | undefined;
  readonly account: Account;
  /** What an SDK threw, as a typed error that holds no key and no value of a header. */
  readonly apiError: (thrown: unknown, settings: ModelSettings) => ModelApiError;
}

/** The link of a model to an endpoint. `given` are the options that the user gave the model. */
export function createLink(
  model: string,
  endpoint: Endpoint,
  { client, price }: Pick<Link, 'client' | 'price'>,
  given: { readonly client?: object; readonly rateLimit?: RateLimit },
): Link {
  const apiError: Link['apiError'] = (thrown, { extraHeaders = {} }) => {
    const headers = Object.values(extraHeaders).flatMap((value) => [value, String(value).split(' ').at(-1)]);
    const secrets = [endpoint.apiKey, (client as Endpoint).apiKey, ...headers];
    return toApiError(thrown, { provider: endpoint.provider, model }, secrets);
  };
  return { client, price, account: new Account(endpoint, given), apiError };
}
