import type { ModelProfile } from '../profile.js';

/** Not built yet. */
export const anthropicProfile = (_model: string): Partial<ModelProfile> => ({});
