import { PORTABLE_DIALECT, type SchemaDialect } from '../formats/schema-dialect.js';
import type { ProfileLayer } from '../profile.js';
import { effortName, levelsBetween, type ThinkingEffort } from '../thinking-levels.js';
import type { Provider } from './provider.js';

const COMMON_LEVELS: readonly ThinkingEffort[] = ['off', ...levelsBetween('low', 'high')];

/** Most hosts refuse an effort for a model that has no such setting, so a model of no known family is sent none. */
const DEFAULTS: ProfileLayer = {
  dialect: PORTABLE_DIALECT,
  thinkingLevels: [],
  thinking: (effort) => ({ reasoning_effort: effortName(effort) }),
};

/** For a host that takes an effort for any model. */
const ANY_MODEL_THINKS = { defaults: { ...DEFAULTS, thinkingLevels: COMMON_LEVELS } };
const LOCAL = { ...ANY_MODEL_THINKS, keyOptional: true, basePath: '/v1' };

/** A host that speaks Chat Completions, with `NAME_API_KEY` and `NAME_BASE_URL` as its variables. */
function compatible(variable: string, baseURL: string, row: Partial<Provider> = {}): Provider {
  return {
    format: 'openai-chat',
    baseURL,
    baseURLVariable: `${variable}_BASE_URL`,
    apiKeyVariable: `${variable}_API_KEY`,
    defaults: DEFAULTS,
    ...row,
  };
}

const templateSwitch = (effort: ThinkingEffort) => ({ chat_template_kwargs: { enable_thinking: effort !== 'off' } });
const thinkingSwitch = (effort: ThinkingEffort) => ({ thinking: { type: effort === 'off' ? 'disabled' : 'enabled' } });

/** DeepSeek and Z.ai take a switch and an effort, and call their highest effort `max`. */
function switchAndEffort(effort: ThinkingEffort): Record<string, unknown> {
  if (effort === 'off') return thinkingSwitch(effort);
  return { ...thinkingSwitch(effort), reasoning_effort: effort === 'xhigh' ? 'max' : effort };
}

/** llama.cpp compiles a schema to a grammar, and refuses a request whose patterns it cannot compile. */
const GRAMMAR_DIALECT: SchemaDialect = { keeps: (keyword) => keyword !== 'pattern' };

/** The hosts other than OpenAI that speak Chat Completions. A row holds the host's own rules, not those of its models. */
export const COMPATIBLE_HOSTS: Readonly<Record<string, Provider>> = {
  ollama: compatible('OLLAMA', 'http://localhost:11434/v1', {
    ...LOCAL,
    profile: {
      forcedToolChoice: false,
      reasoningField: 'reasoning',
      takesFile: (mediaType, form) => mediaType.startsWith('image/') && form === 'data',
    },
  }),
  llamacpp: compatible('LLAMACPP', 'http://localhost:8080/v1', {
    ...LOCAL,
    profile: {
      dialect: GRAMMAR_DIALECT,
      reasoningField: 'reasoning_content',
      thinking: templateSwitch,
      // A required call only forbids the model to stop, so one that begins with prose writes on to the token limit.
      forcedToolChoice: false,
      // The grammar of a native schema has no place for a tool call, and the model is not shown the schema.
      forRequest: ({ tools }) => ({ nativeOutput: tools.length === 0 }),
      nativeSchemaInInstructions: true,
    },
  }),
  vllm: compatible('VLLM', 'http://localhost:8000/v1', {
    ...LOCAL,
    profile: { reasoningField: 'reasoning', thinking: templateSwitch },
  }),
  litellm: compatible('LITELLM', 'http://localhost:4000/v1', LOCAL),

  openrouter: compatible('OPENROUTER', 'https://openrouter.ai/api/v1', {
    pricedAs: 'openrouter',
    defaults: { dialect: PORTABLE_DIALECT },
    profile: async (model) => (await import('./openrouter-profile.js')).openRouterProfile(model),
  }),
  vercel: compatible('VERCEL_AI_GATEWAY', 'https://ai-gateway.vercel.sh/v1'),
  huggingface: compatible('HUGGINGFACE', 'https://router.huggingface.co/v1', { apiKeyVariable: 'HF_TOKEN' }),

  alibaba: compatible('ALIBABA', 'https://dashscope-intl.aliyuncs.com/compatible-mode/v1', {
    // It refuses a forced call while a model thinks, which the newer Qwen models do by default.
    profile: { forcedToolChoice: false },
  }),
  cerebras: compatible('CEREBRAS', 'https://api.cerebras.ai/v1', {
    pricedAs: 'cerebras',
    profile: (model) => ({
      thinkingLevels: /glm-4|qwen-3\.8/.test(model) ? COMMON_LEVELS : undefined,
      maxTokensField: 'max_completion_tokens',
      unsupportedSettings: ['topK', 'presencePenalty', 'frequencyPenalty'],
    }),
  }),
  crusoe: compatible('CRUSOE', 'https://api.inference.crusoecloud.com/v1'),
  deepseek: compatible('DEEPSEEK', 'https://api.deepseek.com', {
    pricedAs: 'deepseek',
    profile: (model) => ({
      nativeOutput: false,
      reasoningField: 'reasoning_content',
      thinkingLevels: ['off', 'low', 'high', 'xhigh'],
      thinking: switchAndEffort,
      takesFile: (mediaType) => model.includes('vision') && mediaType.startsWith('image/'),
      unsupportedSettings: ['topK'],
      forRequest: ({ settings }) => ({ forcedToolChoice: settings.thinking === 'off' }),
    }),
  }),
  fireworks: compatible('FIREWORKS', 'https://api.fireworks.ai/inference/v1', {
    ...ANY_MODEL_THINKS,
    pricedAs: 'fireworks',
    profile: { reasoningField: 'reasoning_content' },
  }),
  groq: compatible('GROQ', 'https://api.groq.com/openai/v1', {
    pricedAs: 'groq',
    profile: (model) => ({
      ...(model.includes('qwen') && {
        thinkingLevels: COMMON_LEVELS,
        thinking: (effort) => ({ reasoning_effort: effort === 'off' ? 'none' : 'default' }),
      }),
      maxTokensField: 'max_completion_tokens',
      unsupportedSettings: ['topK'],
    }),
  }),
  heroku: compatible('HEROKU', 'https://us.inference.heroku.com/v1', {
    baseURLVariable: 'HEROKU_INFERENCE_URL',
    basePath: '/v1',
    apiKeyVariable: 'HEROKU_INFERENCE_KEY',
  }),
  meta: compatible('META', 'https://api.meta.ai/v1', { pricedAs: 'meta', profile: { forcedToolChoice: false } }),
  mistral: compatible('MISTRAL', 'https://api.mistral.ai/v1', {
    pricedAs: 'mistral',
    profile: {
      mistralVariant: true,
      takesFile: (mediaType) => /^image\/|^application\/pdf$/.test(mediaType),
      unsupportedSettings: ['topK'],
    },
  }),
  moonshotai: compatible('MOONSHOTAI', 'https://api.moonshot.ai/v1', {
    pricedAs: 'moonshotai',
    profile: (model) => ({
      forcedToolChoice: false,
      nativeOutput: false,
      reasoningField: 'reasoning_content',
      ...(/kimi-k2\.[56]/.test(model) && { thinkingLevels: COMMON_LEVELS, thinking: thinkingSwitch }),
      unsupportedSettings: model.includes('kimi-k3') ? ['temperature', 'topP'] : [],
    }),
  }),
  nebius: compatible('NEBIUS', 'https://api.studio.nebius.com/v1'),
  ovhcloud: compatible('OVHCLOUD', 'https://oai.endpoints.kepler.ai.cloud.ovh.net/v1', { pricedAs: 'ovhcloud' }),
  sambanova: compatible('SAMBANOVA', 'https://api.sambanova.ai/v1'),
  together: compatible('TOGETHER', 'https://api.together.xyz/v1', {
    pricedAs: 'together',
    profile: { reasoningField: 'reasoning' },
  }),
  xai: compatible('XAI', 'https://api.x.ai/v1', {
    pricedAs: 'x-ai',
    profile: { unsupportedSettings: ['topK', 'presencePenalty', 'frequencyPenalty'] },
  }),
  zai: compatible('ZAI', 'https://api.z.ai/api/paas/v4', {
    ...ANY_MODEL_THINKS,
    pricedAs: 'zai',
    profile: (model) => ({
      forcedToolChoice: false,
      nativeOutput: false,
      reasoningField: 'reasoning_content',
      thinking: /glm-5\.[2-9]/.test(model) ? switchAndEffort : thinkingSwitch,
    }),
  }),
};
