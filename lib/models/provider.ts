import { didYouMean } from '../errors/wording.js';
import { UserError } from '../errors/typebound-error.js';
import { openAIChat } from './openai-chat/format.js';
import type { ModelProfile } from './profile.js';
import type { WireFormat } from './wire-format.js';

/** An endpoint and its key. */
export interface Provider {
  readonly format: WireFormat;
  readonly baseURL?: string;
  /** The environment variable that overrides `baseURL`. */
  readonly baseURLVariable?: string;
  /** The environment variable that holds the key. */
  readonly apiKeyVariable: string;
  /** Its id in the price list of `@pydantic/genai-prices`. Without one, its models have no known price. */
  readonly pricedAs?: string;
  readonly profile?: (model: string) => Partial<ModelProfile>;
}

const openai: Provider = {
  format: openAIChat,
  baseURL: 'https://api.openai.com/v1',
  baseURLVariable: 'OPENAI_BASE_URL',
  apiKeyVariable: 'OPENAI_API_KEY',
  pricedAs: 'openai',
};

const providers = new Map([
  ['openai', openai],
  ['openai-chat', openai],
]);

/** The provider of a name. */
export function providerNamed(name: string): Provider {
  const provider = providers.get(name);
  if (provider) return provider;
  const hint = didYouMean(name, providers.keys()) || ` The providers are ${[...providers.keys()].join(', ')}.`;
  throw new UserError('invalid-option', `Unknown model provider "${name}".${hint}`);
}
