import { mergeOptions } from '../errors/check-options.js';
import { UserError } from '../errors/typebound-error.js';
import { sameData } from '../messages/same-data.js';
import type { ModelRequest } from './model.js';
import { DEFAULT_PROFILE, type ModelProfile, type ProfileLayer } from './profile.js';
import { familyProfile } from './providers/families/family-profile.js';
import type { ModelSettings } from './settings.js';
import { nearestLevel, THINKING_LEVELS } from './thinking-levels.js';

/** The profile for one request, and the settings that the model accepts in it. */
export interface FittedRequest<Settings> {
  readonly profile: ModelProfile;
  readonly settings: Settings;
}

/**
 * A model's profile on one host. Each layer overrides those before it: the host's defaults, the model's family, the
 * host's own rules, and the user's. A setting is left out if any layer refuses it, unless the user gives that list.
 */
export class LayeredProfile {
  /** The profile apart from any request. */
  readonly base: ModelProfile;
  readonly #id: string;
  readonly #known: readonly ProfileLayer[];
  readonly #own: ProfileLayer;
  /** The profile of the latest request, with each layer's changes for it. It is reused while those changes stay the same. */
  #latest: { readonly changes: readonly (ProfileLayer | undefined)[]; readonly profile: ModelProfile } | undefined;

  constructor(
    { provider, model }: { readonly provider: string; readonly model: string },
    { defaults = {}, host = {}, own = {} }: Partial<Record<'defaults' | 'host' | 'own', ProfileLayer>>,
  ) {
    this.#id = `${provider}:${model}`;
    this.#known = [defaults, familyProfile(model), host];
    // The user's own `thinking` function is given every level.
    this.#own = own.thinking ? mergeOptions({ thinkingLevels: THINKING_LEVELS }, own) : own;
    this.base = merge(this.#known, this.#own);
  }

  /** Fits the settings to the model: the nearest level of thinking, and nothing that it refuses. */
  fit<Settings extends ModelSettings>(request: ModelRequest, given: Settings): FittedRequest<Settings> {
    let settings = { ...given };
    if (given.thinking) settings = { ...given, thinking: nearestLevel(given.thinking, this.base.thinkingLevels) };
    let profile = this.#forRequest({ ...request, settings });
    if (!profile.toolsWhileThinking && sendsTools(request, profile)) {
      this.#assertCanStopThinking();
      settings = { ...given, thinking: 'off' };
      profile = this.#forRequest({ ...request, settings });
    }
    for (const name of profile.unsupportedSettings) {
      if (name in settings) delete settings[name];
    }
    return { profile, settings };
  }

  #forRequest(request: ModelRequest): ModelProfile {
    if (!this.base.forRequest) return this.base;
    const changes = [...this.#known, this.#own].map((layer) => layer.forRequest && { ...layer.forRequest(request) });
    if (this.#latest && sameData(changes, this.#latest.changes)) return this.#latest.profile;
    const known = this.#known.flatMap((layer, at) => [layer, changes[at] ?? {}]);
    this.#latest = { changes, profile: merge(known, mergeOptions(this.#own, changes.at(-1))) };
    return this.#latest.profile;
  }

  #assertCanStopThinking(): void {
    const { thinkingLevels = THINKING_LEVELS } = this.base;
    if (thinkingLevels.includes('off')) return;
    const problem = `${this.#id} always reasons, and refuses tools on Chat Completions while it does.`;
    const fix = 'Use the Responses API, through the provider openai-responses or azure.';
    throw new UserError('invalid-option', `${problem} ${fix}`);
  }
}

function merge(known: readonly ProfileLayer[], own: ProfileLayer): ModelProfile {
  const unsupportedSettings = known.flatMap((layer) => layer.unsupportedSettings ?? []);
  return mergeOptions<ProfileLayer>(DEFAULT_PROFILE, ...known, { unsupportedSettings }, own) as ModelProfile;
}

function sendsTools({ tools, output }: ModelRequest, profile: ModelProfile): boolean {
  const mode = output.mode === 'auto' ? profile.defaultOutputMode : output.mode;
  return tools.length > 0 || (mode === 'tool' && output.tools.length > 0);
}
