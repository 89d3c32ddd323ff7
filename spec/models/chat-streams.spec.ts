import fc from 'fast-check';
import { requestModel, resolveModel, Runner } from 'typebound';
import { agentWith, failure } from '../support/agents.js';
import { chunk, completion, serve, sse } from '../support/server.js';

const replying = (text) => resolveModel('openai-chat:m', { apiKey: 'key', fetch: async () => new Response(text) });
const read = (...events) => requestModel(replying(sse(...events)), 'Go.', { stream: true });
const piece = (index, id, name, args) => chunk({ tool_calls: [{ index, id, function: { name, arguments: args } }] });
const _ = undefined;

describe('streamed calls', () => {
  it.each([
    [
      'no index',
      [
        [_, 'a', 'f', '{"n"'],
        [_, _, _, ':1}'],
        [_, 'b', 'g', '{}'],
      ],
      ['f {"n":1}', 'g {}'],
    ],
    [
      'no id',
      [
        [0, _, 'f', '{"n"'],
        [1, _, 'g', '{'],
        [0, _, _, ':1}'],
        [1, _, _, '}'],
      ],
      ['f {"n":1}', 'g {}'],
    ],
    [
      'neither',
      [
        [_, _, 'f', '{}'],
        [_, _, 'g', '{'],
        [_, _, _, '}'],
      ],
      ['f {}', 'g {}'],
    ],
    [
      'arguments before the name',
      [
        [0, _, _, '{"n"'],
        [0, 'a', 'f', ':1}'],
      ],
      ['f {"n":1}'],
    ],
    [
      'index 0 for all',
      [
        [0, 'a', 'f', '{"n"'],
        [0, _, _, ':1}'],
        [0, 'b', 'f', '{"n"'],
        [0, _, _, ':2}'],
      ],
      ['f {"n":1}', 'f {"n":2}'],
    ],
    [
      'one id for two indexes',
      [
        [0, 'a', 'f', '{"n":1}'],
        [1, 'a', 'f', '{"n":2}'],
      ],
      ['f {"n":1}', 'f {"n":2}'],
    ],
    [
      'one id and one index',
      [
        [0, 'a', 'f', '{"n":1}'],
        [0, 'a', 'f', ''],
        [0, _, _, '{"n":2}'],
      ],
      ['f {"n":1}', 'f {"n":2}'],
    ],
    [
      'the id and name on every piece',
      [
        [0, 'a', 'f', '{"n":'],
        [0, 'a', 'f', '{}'],
        [0, 'a', 'f', '}'],
        [0, 'a', 'f', ''],
      ],
      ['f {"n":{}}'],
    ],
    [
      'interleaved ids',
      [
        [_, 'a', 'f', '{'],
        [_, 'b', 'g', '{'],
        [_, 'a', _, '"n":1}'],
        [_, 'b', _, '}'],
      ],
      ['f {"n":1}', 'g {}'],
    ],
    [
      'empty ids and names',
      [
        [0, 'a', 'f', ''],
        [0, '', '', '{}'],
        [1, '', '', ''],
      ],
      ['f {}'],
    ],
    [
      'arguments that parse early',
      [
        [0, 'a', 'f', '1'],
        [0, _, _, '2'],
      ],
      ['f 12'],
    ],
  ])('are assembled with %s', async (_, pieces, expected) => {
    const { parts, finishReason } = await read(
      chunk({ content: '' }),
      ...pieces.map((fields) => piece(...fields)),
      chunk({}, 'stop'),
    );
    expect(parts.map(({ name, args }) => `${name} ${args}`)).toEqual(expected);
    expect([finishReason, new Set(['', ...parts.map((part) => part.id)]).size]).toEqual([
      'tool-calls',
      expected.length + 1,
    ]);
  });
});

describe('a stream', () => {
  it('skips empty chunks, and takes the last usage that is not null', async () => {
    const usage = (completion_tokens) => ({ prompt_tokens: 5, completion_tokens });
    const events = [
      {},
      { choices: [{}] },
      { ...chunk({ content: 'a' }), usage: usage(1) },
      { choices: [], usage: usage(2) },
      { ...chunk({ content: 'b' }, 'stop'), usage: null },
    ];
    expect(await read(...events)).toMatchObject({
      parts: [{ text: 'ab' }],
      usage: { inputTokens: 5, outputTokens: 2 },
    });
  });

  it('is whole with [DONE] or a finish reason, and not without', async () => {
    expect((await read(chunk({ content: 'a' }), '[DONE]')).finishReason).toBe('stop');
    expect(
      (
        await requestModel(
          replying(
            sse(chunk({ content: 'a' }, 'stop'))
              .replaceAll('\n', '\r\n')
              .trim(),
          ),
          'Go.',
          { stream: true },
        )
      ).parts,
    ).toHaveLength(1);
    expect((await failure(read(chunk({ content: 'a' })))).code).toBe('model-connection-error');
    expect((await failure(read(chunk({ content: 'a' }), '{"broken', '[DONE]'))).code).toBe('model-bad-response');
    expect((await failure(read('[DONE]'))).code).toBe('model-bad-response');
    expect((await failure(read({ choices: [{ delta: { tool_calls: 5 } }] }, '[DONE]'))).name).toBe('ModelApiError');
  });

  it.each(['reasoning', 'reasoning_content'])('keeps %s out of the text', async (field) => {
    expect((await read(chunk({ [field]: 'hm' }), chunk({ content: 'Hi' }, 'stop'))).parts).toEqual([
      { kind: 'thinking', text: 'hm' },
      { kind: 'text', text: 'Hi' },
    ]);
  });

  it('splits a leading think block the same way wherever it is cut', async () => {
    const texts = fc
      .array(fc.constantFrom('<think>', '</think>', '<thi', '</', '<', ' ', '\n', 'a'), { maxLength: 8 })
      .map((words) => words.join(''));
    await fc.assert(
      fc.asyncProperty(texts, fc.integer({ min: 1, max: 9 }), async (text, size) => {
        const [, thinking = '', rest = text] = /^\s*<think>([^]*?)(?:<\/think>\s*|$)([^]*)$/.exec(text) ?? [];
        const pieces = text.match(new RegExp(`[^]{1,${size}}`, 'g')) ?? [];
        const { parts } = await read(...pieces.map((content) => chunk({ content })), chunk({}, 'stop'));
        expect(parts).toEqual(
          [
            { kind: 'thinking', text: thinking },
            { kind: 'text', text: rest },
          ].filter((part) => part.text),
        );
      }),
      { seed: 5, numRuns: 300 },
    );
  });
});

describe("an error that is the model's doing", () => {
  const rejecting = (code) => (response) =>
    response
      .writeHead(400, { 'content-type': 'application/json' })
      .end(JSON.stringify({ error: { code, message: 'Not that.' } }));
  const runOn = async (...replies) =>
    new Runner().run(agentWith(), 'Go.', { model: resolveModel('groq:m', (await serve(...replies)).connection) });

  it('is retried when the host rejected a call', async () => {
    expect((await runOn(rejecting('tool_use_failed'), completion('Then this.'))).output).toBe('Then this.');
  });

  it("is a filtered response when it is Azure's filter", async () => {
    expect((await failure(runOn(rejecting('content_filter')))).code).toBe('content-filtered');
  });
});
