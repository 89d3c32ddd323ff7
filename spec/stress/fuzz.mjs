// Usage: npm run fuzz [-- SECONDS READER]. Feeds each reader damaged input for that long, and prints any that breaks it.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import * as typebound from 'typebound';
import { z } from 'zod';

const { Agent, BaseAgent, nativeOutput, parseMessages, requestModel, resolveModel, Runner, RunError, UserError } =
  typebound;
const [seconds = 120, only] = process.argv.slice(2);

/** A text with a few pieces cut out or put in. */
const damaged = (texts, splinters) =>
  fc
    .tuple(texts, fc.array(fc.tuple(fc.nat(), fc.nat(6), fc.constantFrom('', ...splinters)), { maxLength: 3 }))
    .map(([text, edits]) =>
      edits.reduce(
        (now, [at, cut, insert]) =>
          now.slice(0, at % (now.length + 1)) + insert + now.slice((at % (now.length + 1)) + cut),
        text,
      ),
    );
const cuts = fc.array(fc.integer({ min: 1, max: 12 }), { minLength: 1 });
function cutUp(text, sizes) {
  const pieces = [];
  for (let at = 0; at < text.length; at += pieces.at(-1).length)
    pieces.push(text.substr(at, sizes[pieces.length % sizes.length]));
  return pieces;
}
const JSON_SPLINTERS = [
  ...'{}[]",:\\-e.0',
  '\\u',
  '\ud83d',
  '\ufeff',
  'null',
  '"__proto__":{"x":1},',
  '```',
  '<think>',
];

const agentOf = (output) => {
  class Subject extends BaseAgent {}
  Agent({ output, retries: 0 })(Subject);
  return Subject;
};
const saying = (pieces) => ({
  provider: 'fuzz',
  name: 'pieces',
  async request({ onDelta }) {
    for (const text of pieces) await onDelta?.({ kind: 'text-delta', text });
    return { kind: 'response', parts: [{ kind: 'text', text: pieces.join('') }] };
  },
});
const outcome = (promise) =>
  promise.then(
    ({ output }) => output,
    (error) => (assert.ok(error instanceof RunError, error), error.message),
  );

const Row = z.discriminatedUnion('k', [
  z.object({ k: z.literal('a'), v: z.string() }),
  z.object({ k: z.literal('b'), v: z.array(z.number()).nullable() }),
]);
const agents = [
  z.object({ value: z.unknown() }),
  z.object({ value: z.array(Row) }),
  z.object({ value: z.record(z.string(), z.tuple([z.boolean()])) }),
].map((type) => agentOf(nativeOutput(type)));
const rows = fc.array(
  fc.record({
    k: fc.constantFrom('a', 'b'),
    v: fc.oneof(fc.string({ unit: 'binary' }), fc.array(fc.double({ noNaN: true }))),
  }),
);
const outputs = fc.oneof(fc.jsonValue({ stringUnit: 'binary' }), rows).map((value) => JSON.stringify({ value }));
const stored = JSON.stringify(
  JSON.parse(readFileSync(new URL('../messages/fixtures/history-v1.json', import.meta.url), 'utf8')),
);

const readers = {
  /** Streaming never changes the outcome, a partial never changes, and a valid output is the last partial. */
  partials: fc.asyncProperty(
    fc.constantFrom(...agents),
    damaged(outputs, JSON_SPLINTERS),
    cuts,
    async (agent, text, sizes) => {
      const model = saying(cutUp(text, sizes));
      const plain = await outcome(new Runner().run(agent, 'Go.', { model }));
      const stream = new Runner().stream(agent, 'Go.', { model });
      const seen = [];
      const read = async () => {
        for await (const partial of stream.partials()) seen.push([partial, JSON.stringify(partial)]);
        return stream.result;
      };
      assert.deepEqual(await outcome(read()), plain);
      for (const [partial, then] of seen) assert.equal(JSON.stringify(partial), then);
      if (typeof plain !== 'string') assert.deepEqual(seen.at(-1)[0], plain);
      assert.equal({}.x, undefined);
    },
  ),

  /** However the text is cut, it splits as one regular expression says. */
  think: fc.asyncProperty(
    damaged(fc.constantFrom('<think>a<b</think> c', ' \n<think></think>', 'a<think>b'), [
      ...'<>/ \nt',
      '<think>',
      '</think>',
      '😀',
    ]),
    cuts,
    async (text, sizes) => {
      const events = cutUp(text, sizes).map(
        (content) => `data: ${JSON.stringify({ choices: [{ delta: { content } }] })}\n\n`,
      );
      const fetch = async () => new Response(`${events.join('')}data: {"choices":[{"delta":{}}]}\n\ndata: [DONE]\n\n`);
      const { parts } = await requestModel(resolveModel('vllm:m', { fetch }), 'Go.', { stream: true });
      const [, thinking = '', rest = text] = /^\s*<think>([^]*?)(?:<\/think>\s*|$)([^]*)$/.exec(text) ?? [];
      assert.deepEqual(
        parts,
        [
          { kind: 'thinking', text: thinking },
          { kind: 'text', text: rest },
        ].filter((part) => part.text),
      );
    },
  ),

  /** A history is refused with a UserError, or else it round-trips and every wire format can send it. */
  history: fc.asyncProperty(
    damaged(fc.constant(stored), [...JSON_SPLINTERS, '"a"', '"parts":[],', '"toolCallId":"b",']),
    fc.constantFrom('openai-chat', 'openai-responses', 'anthropic', 'google', 'mistral'),
    async (text, provider) => {
      let messages;
      try {
        messages = parseMessages(text);
      } catch (error) {
        return assert.ok(error instanceof UserError, error);
      }
      assert.deepEqual(parseMessages(typebound.serializeMessages(messages)), messages);
      typebound.sanitizeHistory(messages);
      const fetch = async () => Response.json({ error: { message: 'Sent.' } }, { status: 418 });
      const error = await requestModel(resolveModel(`${provider}:m`, { apiKey: 'key', fetch }), messages).catch(
        (thrown) => thrown,
      );
      assert.ok(error.status === 418 || error instanceof UserError, error);
    },
  ),
};

for (const [name, property] of Object.entries(readers)) {
  if (only && only !== name) continue;
  const details = await fc.check(property, { numRuns: Infinity, interruptAfterTimeLimit: seconds * 1000 });
  console.log(
    details.failed
      ? `${fc.defaultReportMessage(details)}\n${details.errorInstance?.stack}`
      : `${name}: ${details.numRuns} inputs, none broke it`,
  );
  if (details.failed) process.exitCode = 1;
}
