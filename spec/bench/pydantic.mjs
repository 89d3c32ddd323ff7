// Usage: node pydantic.mjs PYTHON SCENARIO[:SIZE]. It measures Pydantic AI as scenario.mjs measures the others.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { overSockets } from './backend.mjs';
import { ANSWER, MAX_STEPS, MODEL, PROMPT, STREAMED, SYSTEM } from './work.mjs';

const [python, scenario] = process.argv.slice(2);
const [kind, given = 1] = scenario.split(':');
const size = Number(given);
const { connection } = await overSockets(kind, size);
const expected = kind in STREAMED ? STREAMED[kind](size) : ANSWER;

const peer = spawn(python, [join(import.meta.dirname, 'adapters/pydantic-ai.py')], {
  stdio: ['pipe', 'inherit', 'inherit'],
});
process.on('SIGTERM', () => peer.kill());
const job = { kind, size, expected, ...connection, MAX_STEPS, MODEL, PROMPT, SYSTEM };
peer.stdin.write(`${JSON.stringify(job)}\n`);
process.stdin.pipe(peer.stdin);
const [code] = await once(peer, 'exit');
process.exit(code ?? 1);
