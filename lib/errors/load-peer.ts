import { messageOf, UserError } from './typebound-error.js';

/** Loads an optional peer dependency. If it is not installed, the error gives the command. */
export async function loadPeer<T>(name: string, feature: string, load: () => Promise<T>): Promise<T> {
  try {
    return await load();
  } catch (cause) {
    const missing = /MODULE_NOT_FOUND/.test(String((cause as { code?: unknown } | null)?.code));
    if (!missing || !messageOf(cause).includes(`'${name}`)) throw cause;
    throw new UserError('missing-package', `${feature} needs the package ${name}. Run: npm install ${name}`, { cause });
  }
}

/** For `import(peer).catch(rethrow)`: the `catch` tells a bundler that the peer may be absent. */
export function rethrow(error: unknown): never {
  throw error;
}
