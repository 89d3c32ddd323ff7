import type { ModelProfile } from './profile.js';
import type { FormatName } from './provider.js';
import type { ThinkingEffort } from './settings.js';

const SAMPLING = ['temperature', 'topP', 'presencePenalty', 'frequencyPenalty'] as const;
const IMAGE = /^image\/(png|jpeg|gif|webp)$/;

/** The least effort that each family of reasoning models accepts. The first match counts. */
const LEAST_EFFORT: readonly (readonly [RegExp, string | undefined])[] = [
  [/-chat(-latest)?$|^(chat)?gpt-(3|4|audio|realtime)/, undefined],
  [/^gpt-5-pro/, 'high'],
  [/^gpt-[\d.]+-pro/, 'medium'],
  [/^o\d|codex|gpt-oss/, 'low'],
  [/^gpt-5(-|$)/, 'minimal'],
  [/^gpt-\d/, 'none'],
];

/** The profile of OpenAI's models, at OpenAI, on Azure or behind a base URL. */
export function openAIProfile(model: string, format: FormatName): Partial<ModelProfile> {
  const name = model.replace(/^ft:/, '');
  const family = LEAST_EFFORT.find(([pattern]) => pattern.test(name));
  const least = family?.[1];
  const responses = format === 'openai-responses';
  const effortOf = (effort: ThinkingEffort) =>
    effort === 'off' || least === 'high' ? (least ?? 'none') : effort === 'low' && least === 'medium' ? least : effort;
  return {
    maxTokensField: 'max_completion_tokens',
    nativeOutput: !/^gpt-(3|4$|4-)/.test(name),
    // A name that we do not know may be any model, so it gets what was asked for.
    thinking:
      family && !least
        ? undefined
        : (effort) =>
            responses
              ? { reasoning: { effort: effortOf(effort), ...(effort !== 'off' && { summary: 'auto' }) } }
              : { reasoning_effort: effortOf(effort) },
    takesFile: (mediaType, form) =>
      IMAGE.test(mediaType) ||
      (mediaType === 'application/pdf' && (responses || form === 'data')) ||
      (!responses && form === 'data' && /^audio\/(wav|mpeg|mp3)$/.test(mediaType)),
    // Reasoning models refuse sampling settings unless their reasoning is off.
    forRequest: ({ settings }) => ({
      unsupportedSettings:
        least && !(least === 'none' && settings.thinking === 'off') ? ['topK', ...SAMPLING] : ['topK'],
    }),
  };
}
