import { IsInt, IsObject } from 'class-validator';
import { OpenAI } from 'openai';
import { file, nativeOutput, promptedOutput, requestModel, resolveModel, Runner } from 'typebound';
import { agentWith, failure } from '../support/agents.js';
import { completion, setEnv, sse } from '../support/server.js';

class Count {
  @IsInt() value!: number;
}
class Open {
  @IsObject() data!: object;
}

const said = (text, fields = {}) => ({ type: 'message', id: 'm', content: [{ type: 'output_text', text }], ...fields });
const called = (id) => ({ type: 'function_call', id: `fc_${id}`, call_id: id, name: 'ping', arguments: '{}' });
const sealed = (secret) => ({ type: 'reasoning', id: `rs_${secret}`, summary: [], encrypted_content: secret });
const raw = (text) => ({ type: 'reasoning', id: 'rs', content: [{ type: 'reasoning_text', text }] });
const answer = (...output) => ({ status: 'completed', output });
const event = (type, fields) => ({ type: `response.${type}`, ...fields });
const completed = (...output) => event('completed', { response: answer(...output) });
const pinger = agentWith({}, { ping: () => 'pong' });

/** A model whose fetch gives these replies, the last one again and again. A list is a stream of events. */
function modelWith(replies, id = 'openai-responses:gpt-5', options = {}) {
  const [urls, bodies] = [[], []];
  const fetch = async (url, { body }) => {
    urls.push(String(url));
    const reply = replies[Math.min(bodies.push(JSON.parse(body)), replies.length) - 1];
    return reply instanceof Response
      ? reply
      : Array.isArray(reply)
        ? new Response(sse(...reply))
        : Response.json(reply);
  };
  return { model: resolveModel(id, { apiKey: 'key', fetch, ...options }), urls, bodies, fetch };
}
const read = (reply) => requestModel(modelWith([reply]).model, 'Go.', { stream: Array.isArray(reply) });
async function bodyFor(name, settings, prompt = 'Go.') {
  const { model, bodies } = modelWith([answer(said('Hi.'))], `openai-responses:${name}`);
  await requestModel(model, prompt, { settings });
  return bodies[0];
}

describe('Responses requests', () => {
  it.each([
    [undefined, 'https://api.openai.com/v1/responses'],
    ['https://eu.api.openai.com/v1', 'https://eu.api.openai.com/v1/responses'],
    ['https://api.openai.com.example/v1', 'https://api.openai.com.example/v1/chat/completions'],
  ])('are what `openai:` sends only to OpenAI (%s)', async (baseURL, url) => {
    setEnv({ OPENAI_BASE_URL: undefined });
    const { model, urls } = modelWith([{ ...answer(said('Hi.')), ...completion('Hi.') }], 'openai:gpt-5', { baseURL });
    await requestModel(model, 'Go.');
    expect(urls).toEqual([url]);
  });

  it("go through the user's own client", async () => {
    const { fetch, urls } = modelWith([answer(said('Hi.'))]);
    const client = new OpenAI({ apiKey: 'own', baseURL: 'https://gateway.example/v1', fetch });
    await requestModel(resolveModel('openai-responses:m', { client }), 'Go.');
    expect(urls).toEqual(['https://gateway.example/v1/responses']);
  });

  it('are not stored unless the user asks, and hold only settings that the protocol has', async () => {
    expect(await bodyFor('gpt-4.1', { temperature: 0, seed: 1, stopSequences: ['x'], thinking: 'high' })).toEqual({
      model: 'gpt-4.1',
      input: [{ type: 'message', role: 'user', content: 'Go.' }],
      store: false,
      temperature: 0,
    });
    expect(await bodyFor('gpt-5', { extraBody: { store: true, include: ['more'] } })).toMatchObject({
      store: true,
      include: ['reasoning.encrypted_content', 'more'],
    });
    expect(await bodyFor('gpt-5', { extraBody: { include: null } })).not.toHaveProperty('include');
  });

  it.each([
    ['o3', 'off', 'low', false],
    ['gpt-5-mini', 'off', 'minimal', false],
    ['gpt-5-pro', 'low', 'high', false],
    ['gpt-5.2-pro', 'low', 'medium', false],
    ['gpt-5.2-chat-latest', 'off', undefined, false],
    ['gpt-5-chat-latest', 'high', undefined, true],
    ['gpt-5.4', undefined, undefined, true],
    ['gpt-5.4', 'low', 'low', false],
    ['openai.gpt-5.5', undefined, undefined, false],
    ['gpt-5.6-sol', 'off', 'none', true],
    ['unknown', 'high', 'high', true],
  ])('to %s with thinking %s have effort %s; sampling: %s', async (name, thinking, effort, samples) => {
    const body = await bodyFor(name, { thinking, temperature: 1 });
    expect([body.reasoning?.effort, 'temperature' in body]).toEqual([effort, samples]);
  });

  it('say so when a schema is not strict, and keep it beside extraBody.text', async () => {
    const { model, bodies } = modelWith([answer(said('{"data":{}}'))]);
    const agent = agentWith({ output: nativeOutput(Open) }, { open: [{ args: Open }, () => 1] });
    await new Runner().run(agent, 'Go.', { model, settings: { extraBody: { text: { verbosity: 'low' } } } });
    expect(bodies[0]).toMatchObject({
      tools: [{ strict: false }],
      text: { verbosity: 'low', format: { type: 'json_schema', strict: false } },
    });
  });

  it('put the instructions of JSON mode in the input', async () => {
    const { model, bodies } = modelWith([answer(said('{"value":1}'))]);
    await new Runner().run(agentWith({ output: promptedOutput(Count) }), 'Go.', { model });
    expect(bodies[0].input[0]).toMatchObject({ role: 'system', content: expect.stringContaining('JSON') });
  });

  it('take a PDF by its URL, and no audio', async () => {
    const url = 'https://files.example/a.pdf';
    const { input } = await bodyFor('gpt-5', {}, [file({ url, mediaType: 'application/pdf' })]);
    expect(input[0].content).toEqual([{ type: 'input_file', file_url: url }]);
    const audio = file({ data: Buffer.from('a'), mediaType: 'audio/wav' });
    expect((await failure(bodyFor('gpt-5', {}, [audio]))).code).toBe('unsupported-file');
  });
});

describe('Responses histories', () => {
  async function replayOf(...output) {
    const { model, bodies } = modelWith([answer(...output), answer(said('Done.'))]);
    await new Runner().run(pinger, 'Go.', { model });
    return bodies[1].input.slice(1).filter(({ type }) => type !== 'function_call_output');
  }

  it('carry encrypted reasoning and phases in order, with no item ids', async () => {
    const aside = said('Wait.', { phase: 'commentary' });
    expect(await replayOf(sealed('a'), aside, called('1'), sealed('b'), called('2'), sealed('trailing'))).toEqual([
      { type: 'reasoning', summary: [], encrypted_content: 'a' },
      { type: 'message', role: 'assistant', content: 'Wait.', phase: 'commentary' },
      { type: 'function_call', call_id: '1', name: 'ping', arguments: '{}' },
      { type: 'reasoning', summary: [], encrypted_content: 'b' },
      { type: 'function_call', call_id: '2', name: 'ping', arguments: '{}' },
    ]);
  });

  it('carry raw reasoning ahead of the calls, and leave out a bare summary', async () => {
    const summary = { type: 'reasoning', id: 'rs_0', summary: [{ type: 'summary_text', text: 'Gist.' }] };
    const items = await replayOf(summary, raw('a'), called('1'), raw('b'), called('2'));
    expect(items.map((item) => item.call_id ?? item.content[0].text)).toEqual(['a', 'b', '1', '2']);
  });

  it.each([
    ['Chat Completions', 'openai:gpt-5', { choices: [{ message: { content: 'Hi.', reasoning: 'secret' } }] }],
    ['another model', 'openai:o3', answer(sealed('secret'), said('Hi.'))],
  ])('leave out the thinking of %s under the same provider name', async (_, id, reply) => {
    setEnv({ OPENAI_BASE_URL: undefined });
    const first = modelWith([reply], id, { baseURL: reply.choices && 'https://gateway.example/v1' });
    const { messages: history } = await new Runner().run(pinger, 'Go.', { model: first.model });
    const { model, bodies } = modelWith([answer(said('Done.'))], 'openai:gpt-5');
    await new Runner().run(pinger, 'More.', { model, history });
    expect(bodies[0].input.map((item) => item.content)).toEqual(['Go.', 'Hi.', 'More.']);
  });
});

describe('Responses replies', () => {
  const output = [raw('Hm.'), said('Hello.'), called('1'), called('2')];
  const done = output.map((item) => event('output_item.done', { item }));
  const deltas = (place) =>
    [
      ['reasoning_text', 'Hm.'],
      ['output_text', 'Hello.'],
      ['function_call_arguments', '{}'],
      ['function_call_arguments', '{}'],
    ].flatMap(([subject, delta], at) => [
      event('output_item.added', { item: { ...output[at], content: [], arguments: '' }, ...place(at) }),
      event(`${subject}.delta`, { delta, ...place(at) }),
    ]);

  it.each([
    ['only the final event', [completed(...output)]],
    ['whole items and an empty final event', [...done, completed()]],
    ['[DONE] in place of the final event', [...done, '[DONE]']],
    ['no indexes, and items that end late', [...deltas((at) => ({ item_id: output[at].id })), ...done, completed()]],
    [
      'ids that change',
      [
        ...deltas((at) => ({ output_index: at, item_id: 'other' })),
        completed(...output.map((item, at) => ({ ...item, id: `new${at}` }))),
      ],
    ],
    [
      'bare deltas that stop early',
      [
        event('reasoning_text.delta', { delta: 'Hm.' }),
        event('output_text.delta', { delta: 'He' }),
        completed(...output),
      ],
    ],
  ])('are the same from a stream with %s', async (_, events) => {
    const plain = await read(answer(...output));
    expect(plain.parts).toMatchObject([{ text: 'Hm.' }, { text: 'Hello.' }, { id: '1' }, { id: '2', args: '{}' }]);
    expect(await read(events)).toEqual(plain);
  });

  it('keep the sections of a summary apart', async () => {
    const item = { ...sealed('a'), summary: ['One.', 'Two.'].map((text) => ({ type: 'summary_text', text })) };
    const events = item.summary.map(({ text }, summary_index) =>
      event('reasoning_summary_text.delta', { delta: text, summary_index }),
    );
    for (const reply of [answer(item), [...events, completed(item)]])
      expect((await read(reply)).parts).toMatchObject([{ kind: 'thinking', text: 'One.\n\nTwo.' }]);
  });

  it('tell a refusal from text, and from a stream that ended in one', async () => {
    const item = { type: 'message', content: [{ type: 'refusal', refusal: 'No.' }] };
    const delta = event('refusal.delta', { delta: 'No.' });
    for (const reply of [answer(item), [delta, completed(item)]])
      expect(await read(reply)).toMatchObject({ parts: [], finishReason: 'refusal', finishDetail: 'No.' });
    expect((await failure(read([delta]))).code).toBe('model-connection-error');
  });

  it("read Azure's filter as an ending", async () => {
    const reply = Response.json({ error: { code: 'content_filter', message: 'Filtered.' } }, { status: 400 });
    expect(await read(reply)).toMatchObject({ finishReason: 'content-filter', finishDetail: 'Filtered.' });
  });

  it.each([
    [[event('failed', { response: { error: { message: 'Broke.' } } })], 'Broke.'],
    [[event('failed', {})], 'failed'],
    [{ status: 'queued', output: [] }, 'queued'],
  ])('that failed or never ran are errors (%#)', async (reply, words) => {
    expect(await failure(read(reply))).toMatchObject({
      code: 'model-bad-response',
      message: expect.stringContaining(words),
    });
  });
});
