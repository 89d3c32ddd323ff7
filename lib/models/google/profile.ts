import type { ModelProfile } from '../profile.js';

/** Not built yet. */
export const googleProfile = (_model: string): Partial<ModelProfile> => ({});
