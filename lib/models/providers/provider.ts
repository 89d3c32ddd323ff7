import { UserError } from '../../errors/typebound-error.js';
import type { ModelProfile } from '../profile.js';
import type { Endpoint, WireFormat } from '../formats/wire-format.js';

/** The wire formats. Each loads on first use, and its SDK after it. */
export const WIRE_FORMATS = {
  'openai-chat': async () => (await import('../formats/openai-chat/format.js')).openAIChat,
  'openai-responses': async () => (await import('../formats/openai-responses/format.js')).openAIResponses,
  anthropic: async () => (await import('../formats/anthropic/format.js')).anthropicMessages,
  google: async () => (await import('../formats/google/format.js')).googleGemini,
} satisfies Record<string, () => Promise<WireFormat>>;

/** The name of a wire format. */
export type FormatName = keyof typeof WIRE_FORMATS;

/** An endpoint and its key, as a row of data. */
export interface Provider {
  /** The wire format, which may depend on the base URL and the model. */
  readonly format: FormatName | ((baseURL: string, model: string) => FormatName);
  readonly baseURL?: string;
  /** The environment variable that overrides `baseURL`. */
  readonly baseURLVariable?: string;
  /** The names of the provider's other hosts, such as those of its regions. They too get the environment's key. */
  readonly otherHosts?: RegExp;
  /** The path of the API, added to a base URL that has none. */
  readonly basePath?: string;
  /** The environment variable that holds the key. No other variable is ever sent to this provider. */
  readonly apiKeyVariable?: string;
  /** Whether requests may go with no key, as to a local server. */
  readonly keyOptional?: boolean;
  /** Its id in the price list of `@pydantic/genai-prices`. Without one, its models have no known price. */
  readonly pricedAs?: string;
  /** Makes the client of a cloud whose SDK finds its own URL and credentials. */
  readonly connect?: (endpoint: Endpoint, model: string) => Promise<object>;
  /** What to assume of a model where its family says nothing. */
  readonly defaults?: Partial<ModelProfile>;
  /** The host's own rules, which override those of the model's family. A function is asked when the model connects. */
  readonly profile?:
    | Partial<ModelProfile>
    | ((model: string, format: FormatName) => Partial<ModelProfile> | Promise<Partial<ModelProfile>>);
}

/** The value of an environment variable, or undefined if it is unset or blank. */
export function fromEnvironment(variable: string | undefined): string | undefined {
  if (variable === undefined) return undefined;
  return process.env[variable]?.trim() || undefined;
}

/** The base URL and the key: the given ones, else the environment's, else the provider's. */
export function endpointOf(provider: string, row: Provider, given: Omit<Endpoint, 'provider'>): Endpoint {
  const foreign = given.baseURL ? isForeign(given.baseURL, row) : false;
  return {
    provider,
    baseURL: given.baseURL || fromEnvironment(row.baseURLVariable) || row.baseURL,
    apiKey: given.apiKey?.trim() || (foreign ? undefined : fromEnvironment(row.apiKeyVariable)),
    foreign,
    fetch: given.fetch,
  };
}

/** The environment's URL must match whole, since a gateway may tell its customers apart by the path. */
function isForeign(baseURL: string, row: Provider): boolean {
  const bare = (url: string | undefined) => url?.replace(/\/$/, '');
  if (bare(baseURL) === bare(fromEnvironment(row.baseURLVariable))) return false;
  if (!URL.canParse(baseURL)) return true;
  const { origin, protocol, host } = new URL(baseURL);
  if (protocol === 'https:' && row.otherHosts?.test(host)) return false;
  return !row.baseURL || !URL.canParse(row.baseURL) || origin !== new URL(row.baseURL).origin;
}

/** The endpoint with its full base URL. It throws if the URL or a required key is missing. */
export function completeEndpoint(endpoint: Endpoint, row: Provider, model: string, maker = 'resolveModel'): Endpoint {
  const id = `${endpoint.provider}:${model}`;
  const fix = (option: string, variable?: string) =>
    `${variable ? `Set ${variable}, or use` : 'Use'} ${maker}('${id}', { ${option} }).`;
  const local = endpoint.baseURL === row.baseURL ? '' : ' For a server that needs none, any value will do.';
  // A cloud's SDK would find credentials of its own.
  if (!endpoint.apiKey && endpoint.foreign && (row.connect || !row.keyOptional)) {
    const problem = `${id} has a base URL of its own and no API key. The environment's credentials are not sent there.`;
    const way = row.connect ? 'Pass an apiKey, or a client of the SDK.' : `Pass apiKey beside baseURL.${local}`;
    throw new UserError('missing-api-key', `${problem} ${way}`);
  }
  if (!endpoint.apiKey && !row.keyOptional) {
    throw new UserError('missing-api-key', `${id} has no API key. ${fix('apiKey', row.apiKeyVariable)}${local}`);
  }
  if (row.connect && endpoint.baseURL === undefined) return endpoint;
  const { baseURL = '' } = endpoint;
  if (!URL.canParse(baseURL) || !/^https?:/i.test(baseURL)) {
    const problem = `${id} needs a base URL that starts with http:// or https://.`;
    throw new UserError('invalid-option', `${problem} ${fix('baseURL', row.baseURLVariable)}`);
  }
  const bare = row.basePath && new URL(baseURL).pathname === '/';
  return { ...endpoint, baseURL: bare ? new URL(row.basePath, baseURL).href : baseURL };
}
