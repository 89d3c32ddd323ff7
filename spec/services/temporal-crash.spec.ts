import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { TemporalRunner } from 'typebound/temporal';
import { agentWith } from '../support/agents.js';
import { startService, waitFor } from '../support/service.js';
import { activitiesOf, historiesOf, startTemporal } from './temporal/server.js';

const folder = mkdtempSync(join(tmpdir(), 'typebound-journal-'));
const journal = join(folder, 'journal');
const entries = () => (readFileSync(journal, 'utf8').match(/.+\n/g) ?? []).map((line) => JSON.parse(line));
const named = (name) => agentWith({ name });
const many = (count, make) => Promise.all(Array.from({ length: count }, (_, at) => make(at)));
const workers = {};
let server, durable;

async function startWorker(name) {
  const args = [join(__dirname, 'temporal/worker.mjs'), server.address, name, journal];
  workers[name] = await startService(process.execPath, args, (log) => log.includes('ready'));
}

beforeAll(async () => {
  server = await startTemporal({ onDisk: true });
  durable = new TemporalRunner({ client: server.client, taskQueue: 'crash', heartbeatTimeoutMs: 15_000 });
  await Promise.all(['doomed', 'survivor'].map(startWorker));
}, 120_000);

beforeEach(() => writeFileSync(journal, ''));

afterAll(async () => {
  await Promise.all(Object.values(workers).map((worker) => worker.stop('SIGKILL')));
  await server?.stop();
  rmSync(folder, { recursive: true });
});

it('reports the overhead of a step, and the runs a second', async () => {
  const quick = async (job) => expect((await durable.run(named('Quick'), `${job}`)).output).toBe(`Quick(${job})`);
  await many(4, quick);
  const began = performance.now();
  for (let job = 0; job < 5; job++) await quick(job);
  const alone = performance.now();
  await many(30, quick);
  const perSecond = 30_000 / (performance.now() - alone);
  // A run is five activities: its setup, two requests, a call and the validation of its output.
  process.stdout.write(`Temporal: ${((alone - began) / 25).toFixed(0)} ms a step, ${perSecond.toFixed(1)} runs/s\n`);
}, 120_000);

it('ends 200 runs rightly when one of two workers is killed, and repeats no finished step', async () => {
  const nameOf = (job) => (job % 5 === 0 ? 'Boss' : 'Slow');
  const starting = many(200, (job) => durable.start(named(nameOf(job)), `${job}`, { id: `job-${job}` }));
  const delegating = () => {
    const all = entries();
    const ended = (job) => all.some(({ step }) => step === `Slow ${job} requestModel 2`);
    const inDelegate = ({ by, step }) => by === 'doomed' && /^Slow \d*[05] callTool/.test(step);
    return all.length > 250 && all.slice(-5).some((entry) => inDelegate(entry) && !ended(entry.step.split(' ')[1]));
  };
  await waitFor(delegating, "a delegate's call on the doomed worker", 120_000);
  await workers.doomed.stop('SIGKILL');

  const runs = await starting;
  const finishedBy = new Map();
  for (const [job, run] of runs.entries()) {
    const delegates = nameOf(job) === 'Boss';
    expect(await run.result()).toMatchObject({
      output: delegates ? `Boss(Slow(${job}))` : `Slow(${job})`,
      usage: { requests: delegates ? 4 : 2, toolCalls: delegates ? 2 : 1 },
    });
    for (const { name, input, completedBy } of (await historiesOf(server.client, run.id)).flatMap(activitiesOf)) {
      if (!completedBy || !['requestModel', 'callTool'].includes(name)) continue;
      const step = `${input.run.agent ?? 'Slow'} ${job} ${name} ${input.state.step}`;
      expect(finishedBy.has(step)).toBe(false);
      finishedBy.set(step, completedBy);
    }
  }
  expect(finishedBy.size).toBe(720);

  // A step began twice only if the killed worker had begun it and not finished it, and then with the same key.
  const all = entries();
  for (const [step, finisher] of finishedBy) {
    const begun = all.filter((entry) => entry.step === step);
    expect([step, ...begun.map(({ by }) => by)]).toEqual(
      begun.length === 1 ? [step, finisher] : [step, 'doomed', 'survivor'],
    );
    expect([begun.at(-1).by, begun.at(-1).key]).toEqual([finisher, begun[0].key]);
  }
  expect(all.length).toBeGreaterThan(720);
  expect([...finishedBy.values()]).toContain('doomed');
  process.stdout.write(`Temporal: ${all.length - 720} of 720 steps were interrupted and ran again\n`);
}, 240_000);

it('goes on after the server is killed and restarted while a run awaits approval', async () => {
  const run = await durable.start(named('Guarded'), 'refund');
  const pending = await run.untilPaused();
  await server.restart();
  expect(await waitFor(() => run.untilPaused(), 'the server')).toEqual(pending);
  await run.approve(pending[0].id);
  expect((await run.result()).output).toBe('Guarded(refund)');
  expect(entries()).toHaveLength(3);
}, 120_000);
