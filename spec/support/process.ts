import { execFile } from 'node:child_process';
import { join } from 'node:path';

/** The project's folder. */
export const ROOT = join(__dirname, '../..');

/** Runs a program with no provider keys in its environment. It never rejects. */
export function exec(program, args, { env = {}, input = '', ...options } = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !/_API_KEY$|_BASE_URL$/.test(name));
  return new Promise((resolve) => {
    const settings = { cwd: ROOT, env: { ...Object.fromEntries(inherited), ...env }, maxBuffer: 1e8, ...options };
    const child = execFile(program, args, settings, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
    child.stdin.on('error', () => {}).end(input);
  });
}

/** Runs a compiled sample. */
export const sample = (name, args = [], options = {}) =>
  exec(process.execPath, [join(ROOT, `build/samples/${name}/main.js`), ...args], options);
