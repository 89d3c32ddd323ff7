import type { WireFormat } from '../wire-format.js';

const unbuilt = () => Promise.reject(new Error('This wire format is not built yet.'));

/** Not built yet. */
export const googleGemini: WireFormat = { connect: unbuilt, send: unbuilt };
