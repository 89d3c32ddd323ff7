import type { Provider } from './provider.js';

const NO_NATIVE_OUTPUT_ON_BEDROCK = /claude-(fable|haiku-4-5|sonnet-4-6|opus-4-[178])/;

/** Claude on Amazon Bedrock. With no key, the SDK signs requests with the AWS credentials that it finds. */
export const BEDROCK: Provider = {
  format: 'anthropic',
  baseURLVariable: 'ANTHROPIC_BEDROCK_BASE_URL',
  otherHosts: /^bedrock-runtime(-fips)?\.[a-z]+(-[a-z]+)+-\d\.amazonaws\.com$/,
  apiKeyVariable: 'AWS_BEARER_TOKEN_BEDROCK',
  keyOptional: true,
  pricedAs: 'aws',
  connect: async (endpoint, model) => (await import('./cloud-clients.js')).connectBedrock(endpoint, model),
  profile: async (model) => ({
    ...(await import('./anthropic-profile.js')).cloudClaudeProfile(model),
    nativeOutput: NO_NATIVE_OUTPUT_ON_BEDROCK.test(model) ? false : undefined,
  }),
};

const isClaude = (model: string) => model.includes('claude');

/** Gemini and Claude on Vertex AI, with Google's application default credentials. */
export const VERTEX: Provider = {
  format: (_baseURL, model) => (isClaude(model) ? 'anthropic' : 'google'),
  otherHosts: /^([a-z\d-]+-)?aiplatform(\.[a-z]+\.rep)?\.googleapis\.com$/,
  keyOptional: true,
  pricedAs: 'google',
  connect: async (endpoint, model) => {
    const { connectVertexClaude, connectVertexGemini } = await import('./cloud-clients.js');
    return isClaude(model) ? connectVertexClaude(endpoint) : connectVertexGemini(endpoint);
  },
  profile: async (model) => {
    if (isClaude(model)) return (await import('./anthropic-profile.js')).vertexClaudeProfile(model);
    return (await import('./google-profile.js')).vertexGeminiProfile(model);
  },
};
