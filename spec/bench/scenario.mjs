// Usage: node --expose-gc scenario.mjs ADAPTER SCENARIO[:SIZE]. It prints one number.
// An adapter's create(modules, { fetch, tools, output, z }) returns run(), streamObject(onPartial) and streamText(onText).
import assert from 'node:assert/strict';
import { backend, sseFrames, strayFetches } from './backend.mjs';
import { cpuMs, sample } from './measure.mjs';

const [name, scenario] = process.argv.slice(2);
const { default: adapter } = await import(`./adapters/${name}.mjs`);

async function load(imports = adapter.imports) {
  const modules = [];
  for (const specifier of imports) modules.push(await import(specifier));
  return modules;
}
const build = async (options) => adapter.create(await load(), { tools: [], z: await import('zod'), ...options });

const ANSWER = { status: 'shipped', summary: 'Your order left the warehouse.', risk: 2, tags: ['order', 'shipping'] };

/** Five tools. The model calls one `steps` times, each time only once the last result has come back, then answers. */
async function toolLoop(steps, beforeAnswer) {
  const z = await import('zod');
  let [executed, runs] = [0, 0];
  const tools = ['get_order', 'get_customer', 'get_invoice', 'get_shipment', 'get_refund'].map((tool) => ({
    name: tool,
    description: `Look up a record (${tool}).`,
    schema: z.object({ id: z.string(), step: z.number().int(), detail: z.enum(['short', 'full']) }),
    execute: async ({ step }) => (executed++, `result#${step}; the order was shipped on Monday`),
  }));
  const fetch = backend(async (body) => {
    const at = body.lastIndexOf('result#');
    const step = at < 0 ? 1 : parseInt(body.slice(at + 7, at + 14)) + 1;
    if (step <= steps)
      return { call: { id: `call_${step}`, name: 'get_order', args: { id: 'A-1', step, detail: 'full' } } };
    await beforeAnswer?.();
    return { text: JSON.stringify(ANSWER) };
  });
  const output = z.object({
    status: z.enum(['shipped', 'pending']),
    summary: z.string(),
    risk: z.number().int(),
    tags: z.array(z.string()),
  });
  const agent = await build({ fetch, tools, output });
  return {
    async run() {
      assert.deepEqual({ ...(await agent.run()) }, ANSWER);
      runs++;
    },
    verify: () => assert.deepEqual([executed, fetch.requests], [runs * steps, runs * (steps + 1)]),
  };
}

/** Streams `{ elements }` in 16-byte deltas. */
async function streamed(elements, schemaOf) {
  const z = await import('zod');
  const text = JSON.stringify({ elements });
  const frames = sseFrames({ text });
  const agent = await build({ fetch: backend(() => ({ frames })), output: z.object({ elements: schemaOf(z) }) });
  return sample(async () => {
    let partials = 0;
    assert.ok(JSON.stringify(await agent.streamObject(() => partials++)) === text, 'the output differs');
    assert.ok(partials > 100 || adapter.note?.object, 'too few partials');
  });
}

function fill(kb, make) {
  const items = [];
  for (let bytes = 14; bytes < kb * 1000; bytes += JSON.stringify(items.at(-1)).length + 1)
    items.push(make(items.length));
  return items;
}

const scenarios = {
  async run() {
    const work = await toolLoop(1);
    const batch = async () => {
      for (let count = 0; count < 50; count++) await work.run();
    };
    const ms = await sample(batch, { warmMs: 5000, least: 7, most: 41 });
    work.verify();
    return ms / 50;
  },

  async loop(steps) {
    const work = await toolLoop(steps);
    const ms = await sample(work.run, { warmMs: 3000 });
    work.verify();
    return ms;
  },

  object: (kb) =>
    streamed(
      fill(kb, (id) => ({
        id,
        name: `Item ${id}`,
        note: 'A short description of this item, about sixty bytes in length',
      })),
      (z) => z.array(z.object({ id: z.number(), name: z.string(), note: z.string() })),
    ),
  flat: (kb) =>
    streamed(
      fill(kb, (id) => id % 1000),
      (z) => z.array(z.number()),
    ),
  string: (kb) => streamed('some words '.repeat((kb * 1000) / 11), (z) => z.string()),

  async text(deltas) {
    const expected = 'sixteen bytes.. '.repeat(deltas);
    const frames = sseFrames({ text: expected });
    const agent = await build({ fetch: backend(() => ({ frames })) });
    return sample(async () => {
      let text = '';
      await agent.streamText((piece) => (text += piece));
      assert.ok(text === expected, 'the text differs');
    });
  },

  /** The KB that each run holds while all of them wait on their second request. */
  async heap(count) {
    const [allParked, release] = [Promise.withResolvers(), Promise.withResolvers()];
    let parked = -50;
    const work = await toolLoop(1, () => {
      if (++parked === count) allParked.resolve();
      return parked > 0 && release.promise;
    });
    const used = async () => {
      for (let round = 0; round < 3; round++)
        await new Promise((resolve) => setTimeout(resolve, 20)).then(globalThis.gc);
      return process.memoryUsage().heapUsed;
    };
    while (parked < 0) await work.run();
    const before = await used();
    const done = Promise.all(Array.from({ length: count }, work.run));
    await Promise.race([allParked.promise, done]);
    const during = await used();
    release.resolve();
    await done;
    work.verify();
    return (during - before) / count / 1000;
  },

  import: () => cpuMs(load),

  /** What the adapter's first package adds to the load time of its dependencies, as a fraction. */
  async own() {
    const dependencies = await cpuMs(() => load(['reflect-metadata', 'inversify', ...adapter.imports.slice(1)]));
    return (await cpuMs(load)) / dependencies;
  },
};

const [kind, size] = scenario.split(':');
const figure = await scenarios[kind](Number(size));
assert.deepEqual(strayFetches, []);
console.log(figure);
