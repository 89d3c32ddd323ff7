import type { OutputMode } from './model.js';
import { OPENAI_DIALECT, type SchemaDialect } from './schema-dialect.js';
import type { ModelSettings } from './settings.js';

/** What one model can do, and its quirks. */
export interface ModelProfile {
  readonly dialect: SchemaDialect;
  /** Whether a request may require a tool call. If not, the retry loop asks for it. */
  readonly forcedToolChoice: boolean;
  /** The mode of an output that is declared with no marker. */
  readonly defaultOutputMode: OutputMode;
  /** Whether the provider takes a JSON Schema for the response. */
  readonly nativeOutput: boolean;
  /** Whether the provider can be told to answer in JSON, which prompted output uses. */
  readonly jsonMode: boolean;
  /** Settings that the model refuses. They are left out of its requests. */
  readonly unsupportedSettings: readonly (keyof ModelSettings)[];
  /** Whether the provider states the cost of each request. */
  readonly reportsCost: boolean;
  /** The name of the token limit in Chat Completions. */
  readonly maxTokensField: 'max_completion_tokens' | 'max_tokens';
}

/** The profile of a model about which nothing else is known. */
export const DEFAULT_PROFILE: ModelProfile = {
  dialect: OPENAI_DIALECT,
  forcedToolChoice: true,
  defaultOutputMode: 'tool',
  nativeOutput: true,
  jsonMode: true,
  unsupportedSettings: [],
  reportsCost: false,
  maxTokensField: 'max_completion_tokens',
};
