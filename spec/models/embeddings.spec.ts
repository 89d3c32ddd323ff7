import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import {
  embed,
  Instrumentation,
  instrumentEmbeddingModel,
  InvalidText,
  resolveEmbeddingModel,
  SharedBudget,
} from 'typebound';
import { allowModelRequests, createRunContext, FunctionModel, TestEmbeddingModel, toolCall } from 'typebound/testing';
import { agentWith, failure, run, settle } from '../support/agents.js';
import { ask, finish, host, newKey, refusal } from './limited-host.js';

const json = (body) => new Response(JSON.stringify(body));
const base64 = (vector) => Buffer.from(new Float32Array(vector).buffer).toString('base64');
const vectorOf = (text) => [Number.parseInt(text.match(/\d+/)?.[0] ?? '0'), 0.5];
const numbered = (count) => Array.from({ length: count }, (_, at) => `text ${at}`);
const positions = ({ vectors }) => vectors.map(([at]) => at);

const openAIReply = ({ input }) => ({
  data: input.map((text, index) => ({ index, embedding: base64(vectorOf(text)) })).reverse(),
  usage: { prompt_tokens: input.length * 1000 },
});
const geminiReply = ({ requests, contents }) =>
  contents
    ? { totalTokens: Math.ceil(contents[0].parts[0].text.length / 4) }
    : { embeddings: requests.map(({ content }) => ({ values: vectorOf(content.parts[0].text) })) };

function hosted(id, reply, options = {}) {
  const seen = [];
  const fetch = async (url, init) => {
    const body = JSON.parse(init.body);
    const answer = await reply(body, seen.push({ url: String(url), body }));
    return answer instanceof Response ? answer : json(answer);
  };
  return { seen, model: resolveEmbeddingModel(id, { apiKey: newKey(), fetch, ...options }) };
}
const SMALL = 'openai:text-embedding-3-small';

describe('on OpenAI', () => {
  it('gives vectors in the order of the texts, over several requests, with their cost', async () => {
    const { model, seen } = hosted(
      SMALL,
      async (body, count) => (await settle(count === 1 ? 9 : 0), openAIReply(body)),
    );
    const embeddings = await embed(model, numbered(2050), { dimensions: 2 });
    expect(positions(embeddings)).toEqual([...Array(2050).keys()]);
    expect(seen.map(({ body }) => [body.input.length, body.dimensions])).toEqual([
      [2048, 2],
      [2, 2],
    ]);
    expect(embeddings.usage).toMatchObject({ requests: 2, inputTokens: 2_050_000, costUsd: expect.closeTo(0.041) });
  });

  it('splits by tokens too', async () => {
    const { model, seen } = hosted(SMALL, openAIReply);
    await embed(model, Array(50).fill('.'.repeat(8000)));
    expect(seen.map(({ body }) => body.input.length)).toEqual([37, 13]);
  });

  it('sends nothing for no texts', async () => {
    const { model, seen } = hosted(SMALL, openAIReply);
    expect([(await embed(model, [])).vectors, seen]).toEqual([[], []]);
  });

  it.each([
    ['', /texts\[2\] is empty/],
    [' \n', /texts\[2\] is empty/],
    [null, /texts\[2\] must be a string/],
    ['word '.repeat(9000), /texts\[2\] is too long .* 8192 tokens/],
  ])('refuses a text by its position before any request (%#)', async (text, message) => {
    const { model, seen } = hosted(SMALL, openAIReply);
    const error = await failure(embed(model, ['a', 'b', text]));
    expect(error).toBeInstanceOf(InvalidText);
    expect([error.index, error.code, error.message, seen]).toEqual([
      2,
      'invalid-text',
      expect.stringMatching(message),
      [],
    ]);
  });

  it.each([
    [400, "This model's maximum context length is 8192 tokens, however you requested 9000 tokens."],
    [400, "Invalid 'input[0]': maximum input length is 8192 tokens."],
    [500, 'input (600 tokens) is too large to process. increase the physical batch size'],
  ])('finds the text that a host refuses with %d: %s', async (status, message) => {
    const reply = (body) => (body.input.includes('text 70') ? refusal({}, { message }, status) : openAIReply(body));
    expect(await failure(embed(hosted('vllm:m', reply).model, numbered(100)))).toMatchObject({ index: 70 });
  });

  it.each([
    [504, 'The upstream took too long to respond.'],
    [500, 'Inference took too long.'],
    [400, 'dimensions: must be at most 1024'],
    [403, 'This key has exceeded its monthly tokens.'],
  ])('blames no text for a %d that says: %s', async (status, message) => {
    const { model, seen } = hosted('vllm:m', () => refusal({}, { message }, status), {
      settings: { transportRetries: 0 },
    });
    const error = await failure(embed(model, numbered(8)));
    expect([error.code, error.status, seen.length]).toEqual(['model-http-error', status, 1]);
  });

  it('halves a batch that a host finds too large', async () => {
    const message = 'batch size is invalid, it should not be larger than 10.';
    const reply = (body) => (body.input.length > 10 ? refusal({}, { message }, 400) : openAIReply(body));
    expect(positions(await embed(hosted('alibaba:m', reply).model, numbered(30)))).toEqual([...Array(30).keys()]);
  });

  it('reads plain numbers, and estimates tokens that are not reported', async () => {
    const { model } = hosted('ollama:m', () => ({ data: [{ embedding: [1, 2] }] }), { prices: { input: 1e6 } });
    expect(await embed(model, ['12345678'])).toMatchObject({
      vectors: [[1, 2]],
      usage: { inputTokens: 2, costUsd: 2, estimated: true },
    });
  });

  it.each([
    [{ data: [] }, /0 vectors for 1 texts/],
    [{ data: [{ embedding: [1, null] }] }, /not numbers/],
    [{ data: [{ embedding: [1, 2, 3] }] }, /3 dimensions, not 2/],
    [{ hello: 1 }, /not an answer/],
    [{ error: { message: 'Down.' } }, /Down\./],
  ])('refuses the answer %j', async (body, message) => {
    const error = await failure(embed(hosted(SMALL, () => body).model, ['a'], { dimensions: 2 }));
    expect([error.code, error.message]).toEqual(['model-bad-response', expect.stringMatching(message)]);
  });

  it('keeps the key out of an error, which has what was spent', async () => {
    const apiKey = newKey();
    const reply = async (body, count) =>
      count === 1 ? openAIReply(body) : (await settle(20), refusal({}, { message: `Bad ${apiKey}` }, 401));
    const error = await failure(embed(hosted('vllm:m', reply, { apiKey }).model, numbered(65)));
    expect(error).toMatchObject({
      status: 401,
      message: expect.stringContaining('[redacted]'),
      usage: { requests: 1 },
    });
  });

  it('ends on an abort or a timeout, though the host stays silent', async () => {
    const { model } = hosted(SMALL, () => new Promise(() => {}), { settings: { timeoutMs: 20 } });
    expect((await failure(embed(model, ['a']))).code).toBe('model-timeout');
    expect((await failure(embed(model, ['a'], { signal: AbortSignal.abort() }))).code).toBe('run-cancelled');
  });

  it('is stopped by allowModelRequests(false)', async () => {
    allowModelRequests(false);
    const error = await failure(embed(SMALL, ['a'])).finally(() => allowModelRequests(true));
    expect(error.code).toBe('model-requests-forbidden');
  });

  it('is retried after a 429, and the chat models of its key wait with it', async () => {
    await ask(host().model());
    const reply = ({ body }, count) =>
      count === 1 ? refusal({ 'retry-after': '3' }) : body.input && json(openAIReply(body));
    jest.useFakeTimers({ doNotFake: ['nextTick', 'queueMicrotask', 'setImmediate'] });
    try {
      const { connection, model, times } = host(reply);
      const embedding = embed(resolveEmbeddingModel(SMALL, connection), ['text 4']);
      await settle();
      const [embeddings] = await finish(Promise.all([embedding, ask(model())]));
      expect([positions(embeddings), times()]).toEqual([[4], [0, 3000, 3000]]);
    } finally {
      jest.useRealTimers();
    }
  });
});

describe('on Gemini', () => {
  it('sends 100 texts at a time, with their task', async () => {
    const { model, seen } = hosted('google:gemini-embedding-001', geminiReply);
    expect(positions(await embed(model, numbered(101), { as: 'query' }))).toEqual([...Array(101).keys()]);
    expect(seen.map(({ body }) => [body.requests.length, body.requests[0].taskType])).toEqual([
      [100, 'RETRIEVAL_QUERY'],
      [1, 'RETRIEVAL_QUERY'],
    ]);
  });

  it('writes the task before each text for gemini-embedding-2, and keeps the texts apart', async () => {
    const { model, seen } = hosted('google:gemini-embedding-2', geminiReply);
    await embed(model, ['a', 'b']);
    expect(seen[0].body.requests.map(({ content, taskType }) => [content.parts, taskType])).toEqual([
      [[{ text: 'title: none | text: a' }], undefined],
      [[{ text: 'title: none | text: b' }], undefined],
    ]);
  });

  it('has a long text counted, so that it is not cut off in silence', async () => {
    const { model, seen } = hosted('google:gemini-embedding-001', geminiReply);
    await embed(model, ['short', 'x'.repeat(8000)]);
    expect(seen.map(({ url }) => url.split(':').at(-1))).toEqual(['countTokens', 'batchEmbedContents']);
    expect(await failure(embed(model, ['short', 'x'.repeat(9000)]))).toMatchObject({ code: 'invalid-text', index: 1 });
  });

  it('sends one text at a time to Vertex AI, and refuses one that was cut off', async () => {
    const reply = ({ instances: [{ content }] }) => ({
      predictions: [{ embeddings: { values: [1], statistics: { token_count: 3, truncated: content === 'long' } } }],
    });
    const { model } = hosted('vertex:gemini-embedding-001', reply);
    expect((await embed(model, ['a', 'b'])).usage).toMatchObject({ requests: 2, inputTokens: 6 });
    expect(await failure(embed(model, ['a', 'long']))).toMatchObject({ code: 'invalid-text', index: 1 });
  });
});

it.each([
  [() => embed('anthropic:claude', ['a']), /no embeddings for the provider anthropic/],
  [() => embed(SMALL, 'a'), /pass \[text\]/],
  [() => embed(SMALL, ['a'], { as: 'passage' }), /"as" must be one of/],
  [() => embed({ request() {} }, ['a']), /Expected an embedding model/],
  [async () => resolveEmbeddingModel(SMALL, { settings: { temperature: 0 } }), /"temperature" has no effect/],
  [async () => new TestEmbeddingModel({ dimensions: 0 }), /"dimensions" must be a whole number, 1 or more/],
])('explains a mistake (%#)', (mistake, message) => expect(mistake()).rejects.toThrow(message));

it('has a test model under which texts that share words are near', async () => {
  const texts = ['Refunds take a week', 'We ship by sea', 'refunds?'];
  const [refund, ship, query] = (await createRunContext().embed(new TestEmbeddingModel(), texts)).vectors;
  const dot = (a, b) => a.reduce((sum, value, at) => sum + value * b[at], 0);
  expect([dot(query, query), dot(query, refund), dot(query, ship)]).toEqual([1, 0.5, 0]);
});

describe('ctx.embed', () => {
  const searching = (model, texts = ['12345678']) =>
    agentWith({}, { search: async (_, ctx) => (await ctx.embed(model, texts)).vectors.length });
  const script = [toolCall('search'), 'Done.'];

  it('counts in the run, its shared budget and onUsage', async () => {
    const budget = new SharedBudget();
    const reports = [];
    const capabilities = [{ onUsage: (_, { model }) => reports.push(model) }];
    const { usage } = await run(searching(new TestEmbeddingModel()), script, { budget, capabilities });
    expect(usage.byModel['test:embedding']).toMatchObject({ requests: 1, inputTokens: 2 });
    expect([budget.usage.requests, reports]).toEqual([3, ['test:function', 'test:embedding', 'test:function']]);
  });

  it('sends no request past the limit', async () => {
    const { model, seen } = hosted('vllm:m', openAIReply);
    const error = await failure(run(searching(model, numbered(640)), script, { limits: { requests: 3 } }));
    expect(error.limit).toBe('requests');
    expect(seen.length).toBeLessThanOrEqual(2);
  });

  it('ends the run on a limit of tokens, and refuses a limit on cost without a price', async () => {
    const { model } = hosted('vllm:m', openAIReply);
    const error = await failure(run(searching(model), script, { limits: { inputTokens: 500 } }));
    expect([error.limit, error.usage.byModel['vllm:m'].inputTokens]).toEqual(['inputTokens', 1000]);
    const priced = new FunctionModel(script, { prices: { input: 1, output: 1 } });
    const unpriced = await failure(run(searching(model), [], { model: priced, limits: { costUsd: 1 } }));
    expect(unpriced).toMatchObject({ code: 'unenforceable-limit', message: expect.stringContaining('vllm:m') });
  });

  it('is cancelled with the run, and then counts by an estimate', async () => {
    const controller = new AbortController();
    const { model } = hosted('vllm:m', () => (controller.abort(), settle().then(() => ({}))));
    const { code, usage } = await failure(run(searching(model), script, { signal: controller.signal }));
    expect([code, usage.byModel['vllm:m']]).toMatchObject(['run-cancelled', { requests: 1, estimated: true }]);
    // The host's late answer must come before jest takes this file's globals away.
    await settle();
  });

  it('is traced under its tool, and so is a model alone, with texts only on request', async () => {
    const exporter = new InMemorySpanExporter();
    const tracerProvider = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
    const model = new TestEmbeddingModel();
    await run(searching(model), script, { capabilities: [new Instrumentation({ tracerProvider })] });
    await embed(instrumentEmbeddingModel(model, { tracerProvider, includeContent: true }), ['Alone']);
    const named = (name) => exporter.getFinishedSpans().filter((span) => span.name === name);
    const [inRun, alone] = named('embeddings embedding');
    expect(inRun.parentSpanContext.spanId).toBe(named('execute_tool search')[0].spanContext().spanId);
    expect(inRun.attributes).toMatchObject({ 'gen_ai.operation.name': 'embeddings', 'gen_ai.usage.input_tokens': 2 });
    expect(JSON.stringify(inRun.attributes)).not.toContain('12345678');
    expect(alone.attributes['typebound.embeddings.texts']).toEqual(['Alone']);
  });
});
