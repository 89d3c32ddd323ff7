import { shared } from '../../errors/brand.js';
import { checkOptions, either, type Expectations, must, oneOf } from '../../errors/check-options.js';
import { UserError } from '../../errors/typebound-error.js';
import { didYouMean } from '../../errors/wording.js';
import { BEDROCK, VERTEX } from './clouds.js';
import { COMPATIBLE_HOSTS } from './compatible-hosts.js';
import { type Provider, WIRE_FORMATS } from './provider.js';

const OPENAI_HOSTS = /(^|\.)api\.openai\.com$/;

const openAIProfile: Provider['profile'] = async (model, format) =>
  (await import('./openai-profile.js')).openAIProfile(model, format);

const openai = {
  baseURL: 'https://api.openai.com/v1',
  otherHosts: OPENAI_HOSTS,
  baseURLVariable: 'OPENAI_BASE_URL',
  apiKeyVariable: 'OPENAI_API_KEY',
  pricedAs: 'openai',
  profile: openAIProfile,
};

const azure = {
  baseURLVariable: 'AZURE_OPENAI_ENDPOINT',
  basePath: '/openai/v1',
  apiKeyVariable: 'AZURE_OPENAI_API_KEY',
  pricedAs: 'azure',
  profile: openAIProfile,
};

const BUILT_IN: Readonly<Record<string, Provider>> = {
  openai: {
    ...openai,
    format: (url) => (OPENAI_HOSTS.test(new URL(url).hostname) ? 'openai-responses' : 'openai-chat'),
  },
  'openai-chat': { ...openai, format: 'openai-chat' },
  'openai-responses': { ...openai, format: 'openai-responses' },
  azure: { ...azure, format: 'openai-responses' },
  'azure-chat': { ...azure, format: 'openai-chat' },
  anthropic: {
    format: 'anthropic',
    baseURL: 'https://api.anthropic.com',
    baseURLVariable: 'ANTHROPIC_BASE_URL',
    apiKeyVariable: 'ANTHROPIC_API_KEY',
    pricedAs: 'anthropic',
    profile: async (model) => (await import('./anthropic-profile.js')).anthropicProfile(model),
  },
  google: {
    format: 'google',
    baseURL: 'https://generativelanguage.googleapis.com',
    baseURLVariable: 'GOOGLE_GEMINI_BASE_URL',
    apiKeyVariable: 'GEMINI_API_KEY',
    pricedAs: 'google',
    profile: async (model) => (await import('./google-profile.js')).googleProfile(model),
  },
  bedrock: BEDROCK,
  vertex: VERTEX,
  ...COMPATIBLE_HOSTS,
};

const PROVIDER: Expectations<Provider> = {
  format: either(oneOf(...Object.keys(WIRE_FORMATS)), must.function),
  baseURL: must.string,
  baseURLVariable: must.string,
  otherHosts: { phrase: 'a regular expression', test: (value) => value instanceof RegExp },
  basePath: must.string,
  apiKeyVariable: must.string,
  keyOptional: must.boolean,
  pricedAs: must.string,
  connect: must.function,
  defaults: must.object,
  profile: either(must.object, must.function),
};

const registered = shared('providers', () => new Map<string, Provider>());

/**
 * Adds a provider, whose models can then be named `name:model`.
 *
 * @example
 * registerProvider('gateway', { format: 'openai-chat', baseURL: 'https://llm.example.com/v1', apiKeyVariable: 'GATEWAY_KEY' });
 */
export function registerProvider(name: string, provider: Provider): void {
  checkOptions('registerProvider', provider, PROVIDER);
  if (!provider.format || !/^[a-z][a-z\d-]*$/.test(name) || Object.hasOwn(BUILT_IN, name)) {
    throw new UserError(
      'invalid-option',
      `registerProvider("${name}") needs a format, and a lower-case name that is not built in.`,
    );
  }
  registered.set(name, provider);
}

/** The provider of a name. */
export function providerNamed(name: string): Provider {
  const provider = Object.hasOwn(BUILT_IN, name) ? BUILT_IN[name] : registered.get(name);
  if (provider) return provider;
  const names = [...Object.keys(BUILT_IN), ...registered.keys()];
  const hint = didYouMean(name, names) || ` The providers are ${names.join(', ')}; registerProvider() adds one.`;
  throw new UserError('invalid-option', `Unknown model provider "${name}".${hint}`);
}
