import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

/** A port that was free on loopback a moment ago. */
export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Waits until `probe` gives something truthy, and returns that. A probe that throws is tried again. */
export async function waitFor(probe, what, ms = 60_000) {
  let failure;
  for (const deadline = Date.now() + ms; Date.now() < deadline; await sleep(50)) {
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      failure = error;
    }
  }
  throw new Error(`Gave up waiting for ${what}. ${failure ?? ''}`);
}

/** Starts a program and waits until `ready(log)` holds. A missing program fails; nothing is skipped. */
export async function startService(program, args, ready, options = {}) {
  const child = spawn(program, args.map(String), { stdio: ['ignore', 'pipe', 'pipe'], ...options });
  let log = '';
  for (const output of [child.stdout, child.stderr]) output.on('data', (text) => (log = (log + text).slice(-20_000)));
  const exited = new Promise((resolve) => child.on('close', resolve));
  await once(child, 'spawn').catch(() =>
    Promise.reject(new Error(`${program} is not on the PATH. .ci/run shows how to install it.`)),
  );
  const stop = async (signal = 'SIGTERM') => (child.kill(signal), exited);
  try {
    await waitFor(() => child.exitCode !== null || ready(log), program);
    if (child.exitCode !== null) throw new Error(`${program} ended with ${child.exitCode}`);
  } catch (error) {
    await stop('SIGKILL');
    throw new Error(`${error.message}\n${log}`);
  }
  return { stop, log: () => log };
}
