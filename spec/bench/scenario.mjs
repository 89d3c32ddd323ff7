// Usage: node --expose-gc scenario.mjs ADAPTER SCENARIO[:SIZE][:memory]. It takes turns as pair.mjs asks.
// An adapter's create(modules, { connection, tools, output, pool, z }) returns run(conversationId),
// streamObject(onPartial) and streamText(onText). Only those that take `pool` store conversations.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { createRequire } from 'node:module';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fromMemory, overSockets, strayFetches } from './backend.mjs';
import { cpuMs, cpuSoFar } from './measure.mjs';
import { ANSWER, STREAMED } from './work.mjs';

const [name, scenario] = process.argv.slice(2);
const [kind, size, where] = scenario.split(':');
const { default: adapter } = await import(`./adapters/${name}.mjs`);
const connect = where === 'memory' ? fromMemory : overSockets;

const TURN_MS = 100;

/** Each turn repeats `work`, which makes `callsInWork` calls. Garbage collection between two turns counts in the later one. */
function repeated(work, callsInWork = 1) {
  let counted;
  return async () => {
    counted ??= cpuSoFar();
    const until = performance.now() + TURN_MS;
    let calls = 0;
    do {
      await work();
      calls += callsInWork;
    } while (performance.now() < until);
    const cost = cpuSoFar() - counted;
    counted += cost;
    return { cost, calls };
  };
}

/** A turn whose cost is what `measure` gives. */
const single = (measure) => async () => ({ cost: await measure(), calls: 1 });

async function load(imports = adapter.imports) {
  const modules = [];
  for (const specifier of imports) modules.push(await import(specifier));
  return modules;
}
const build = async (options) => adapter.create(await load(), { tools: [], z: await import('zod'), ...options });

/** Five tools. The model calls one `steps` times, each time only once the last result has come back, then answers. */
async function toolLoop(steps, pool) {
  const z = await import('zod');
  let [executed, runs] = [0, 0];
  const tools = ['get_order', 'get_customer', 'get_invoice', 'get_shipment', 'get_refund'].map((tool) => ({
    name: tool,
    description: `Look up a record (${tool}).`,
    schema: z.object({ id: z.string(), step: z.number().int(), detail: z.enum(['short', 'full']) }),
    execute: async ({ step }) => (executed++, `result#${step}; the order was shipped on Monday`),
  }));
  const output = z.object({
    status: z.enum(['shipped', 'pending']),
    summary: z.string(),
    risk: z.number().int(),
    tags: z.array(z.string()),
  });
  const { connection, model } = await connect('loop', steps);
  const agent = await build({ connection, tools, output, pool });
  return {
    model,
    async run(conversationId) {
      assert.deepEqual({ ...(await agent.run(conversationId)) }, ANSWER);
      runs++;
    },
    verify: async () => assert.deepEqual([executed, await model.requests()], [runs * steps, runs * (steps + 1)]),
  };
}

/** Streams `{ elements }` in 16-byte deltas. */
async function streamed(kb, schemaOf) {
  const z = await import('zod');
  const text = STREAMED[kind](kb);
  const { connection } = await connect(kind, kb);
  const agent = await build({ connection, output: z.object({ elements: schemaOf(z) }) });
  const turn = repeated(async () => {
    let partials = 0;
    assert.ok(JSON.stringify(await agent.streamObject(() => partials++)) === text, 'the output differs');
    assert.ok(partials > 100 || adapter.note?.object, 'too few partials');
  });
  return { turn };
}

/** The KB that each run holds while all of them wait on their second request. */
async function heapOfRun(work, count) {
  const used = async () => {
    for (let round = 0; round < 3; round++) await sleep(20).then(globalThis.gc);
    return process.memoryUsage().heapUsed;
  };
  for (let warm = 0; warm < 50; warm++) await work.run();
  const before = await used();
  const allWaiting = work.model.hold(count);
  const done = Promise.all(Array.from({ length: count }, () => work.run()));
  await Promise.race([allWaiting, done]);
  const during = await used();
  await work.model.release();
  await done;
  return (during - before) / count / 1000;
}

/** What the adapter's first package adds to the load time of its dependencies, as a fraction. */
async function ownShareOfLoad() {
  // A load leaves the collector and the compiler at work, and that belongs to its own time.
  const settledMs = (imports) => cpuMs(() => load(imports).then(() => sleep(200)));
  // The package requires these, and `import` would load another build of them.
  const required = await cpuMs(() =>
    ['reflect-metadata', 'inversify', 'fastest-levenshtein'].forEach(createRequire(import.meta.url)),
  );
  const imported = await settledMs(adapter.imports.slice(1));
  return (await settledMs(adapter.imports)) / (required + imported);
}

const scenarios = {
  async loop(steps) {
    const work = await toolLoop(steps);
    return { turn: repeated(work.run), finish: work.verify };
  },

  /** The mean turn of a conversation of this many turns, each a tool call and then an output. */
  async stored(turns) {
    const { Pool } = await import('pg');
    const pool = new Pool({ connectionString: process.env.DATABASE_URL });
    const work = await toolLoop(1, pool);
    const converse = async () => {
      const conversationId = randomUUID();
      for (let turn = 0; turn < turns; turn++) await work.run(conversationId);
    };
    return { turn: repeated(converse, turns), finish: () => work.verify().finally(() => pool.end()) };
  },

  object: (kb) => streamed(kb, (z) => z.array(z.object({ id: z.number(), name: z.string(), note: z.string() }))),
  flat: (kb) => streamed(kb, (z) => z.array(z.number())),
  string: (kb) => streamed(kb, (z) => z.string()),

  async text(deltas) {
    const expected = STREAMED.text(deltas);
    const { connection } = await connect('text', deltas);
    const agent = await build({ connection });
    const turn = repeated(async () => {
      let text = '';
      await agent.streamText((piece) => (text += piece));
      assert.ok(text === expected, 'the text differs');
    });
    return { turn };
  },

  async heap(count) {
    const work = await toolLoop(1);
    return { turn: single(() => heapOfRun(work, count)), finish: work.verify };
  },

  import: () => ({ turn: single(() => cpuMs(load)) }),
  own: () => ({ turn: single(ownShareOfLoad) }),
};

const { turn, finish } = await scenarios[kind](Number(size));
console.log('ready');
const requests = createInterface(process.stdin)[Symbol.asyncIterator]();
while (!(await requests.next()).done) console.log(JSON.stringify(await turn()));
await finish?.();
assert.deepEqual(strayFetches, []);
