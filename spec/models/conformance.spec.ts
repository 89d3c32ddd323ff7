import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { Type } from 'class-transformer';
import { IsInt, IsObject, IsOptional, IsUrl, Matches, Min, MinLength } from 'class-validator';
import {
  FallbackModel,
  file,
  nativeOutput,
  parseMessages,
  promptedOutput,
  requestModel,
  resolveModel,
  RewriteHistory,
  Runner,
  serializeMessages,
  TrimHistory,
} from 'typebound';
import { FunctionModel, toolCall } from 'typebound/testing';
import { agentWith, collect, failure, gate, partsOf } from '../support/agents.js';
import { compile } from '../support/ajv.js';
import { serve, setEnv, sse } from '../support/server.js';

/*
 * Each file in wires/ plays the server of one wire format:
 * - plain(reply) is a JSON body, and stream(reply) the text of each event, of which only the last ends the response.
 *   A reply is { thinking?, signature?, text?, calls?: [{ id, name, args }], ending?: 'length' | 'blocked' }. Its usage
 *   is 30 input tokens, 20 of them cached, and 12 output tokens.
 * - read(request) puts a request into common terms, and throws on one that the provider would refuse.
 */
const wires = readdirSync(join(__dirname, 'wires')).map((name) => [
  name.replace('.ts', ''),
  jest.requireActual(`./wires/${name}`).wire,
]);

class Step {
  @IsInt() @Min(1) value!: number;
}
class Awkward {
  @MinLength(3) @Matches(/^(?!x)/) name!: string;
  @IsOptional() @IsUrl() link?: string;
  @IsOptional() @Type(() => Awkward) next?: Awkward;
}
class Open {
  @IsObject() data!: object;
}

const EVENTS = { 'content-type': 'text/event-stream' };
const status =
  (code, headers = {}, body = '{"error":{"message":"No."}}') =>
  (response) =>
    response.writeHead(code, { 'content-type': 'application/json', ...headers }).end(body);
const thought = { thinking: 'Private musing.', signature: 'c2lnbmVk' };

/** A model of this wire format on a server that gives these replies. `sent()` is the last request. */
async function modelOn(wire, replies, options = {}) {
  const server = await serve(
    ...replies.map((reply) => (response, request) => {
      if (typeof reply === 'function') return reply(response, request);
      if (wire.read(request).streamed) return response.writeHead(200, EVENTS).end(wire.stream(reply).join(''));
      return response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(wire.plain(reply)));
    }),
  );
  const model = resolveModel(wire.model, { ...server.connection, settings: { transportRetries: 0 }, ...options });
  return {
    model,
    server,
    sent: () => wire.read(server.requests.at(-1)),
    raw: () => JSON.stringify(server.requests.at(-1).body),
  };
}

describe.each(wires)('%s', (_, wire) => {
  it.each([
    ['no capability', []],
    ['TrimHistory', [new TrimHistory({ maxMessages: 100 })]],
    ['RewriteHistory', [new RewriteHistory((messages) => messages)]],
  ])('writes the JSON of a message once, with %s', async (_, capabilities) => {
    const steps = [1, 2, 3, 4].map((step) => ({ calls: [{ id: `call${step}`, name: 'look', args: '{}' }] }));
    const { model, raw } = await modelOn(wire, [...steps, { text: 'Done.' }]);
    const agent = agentWith({ capabilities }, { look: () => 'Seen.' });
    const stringify = jest.spyOn(JSON, 'stringify');
    await new Runner().run(agent, 'The only prompt.', { model });
    const written = stringify.mock.results.filter(({ value }) => value?.includes('The only prompt.'));
    stringify.mockRestore();
    expect(written).toHaveLength(1);
    expect(raw()).toContain('The only prompt.');
  });

  it('writes the JSON of a message once for each of two models that take turns', async () => {
    const steps = [1, 2].map((step) => ({ calls: [{ id: `call${step}`, name: 'look', args: '{}' }] }));
    const pair = [await modelOn(wire, [steps[0], { text: 'Done.' }]), await modelOn(wire, [steps[1]])];
    const inTurn = { selectModel: ({ step }) => pair[(step + 1) % 2].model };
    const stringify = jest.spyOn(JSON, 'stringify');
    await new Runner().run(agentWith({ capabilities: [inTurn] }, { look: () => 'Seen.' }), 'The only prompt.');
    const written = stringify.mock.results.filter(({ value }) => value?.includes('The only prompt.'));
    stringify.mockRestore();
    expect(pair.map(({ server }) => server.requests.length)).toEqual([2, 1]);
    expect(written).toHaveLength(2);
  });

  it('sends each request of a long run as it would send that history afresh', async () => {
    const steps = Array.from({ length: 20 }, (_, step) => ({
      calls: [{ id: `call${step}`, name: 'look', args: '{}' }],
    }));
    const { model, server } = await modelOn(wire, [...steps, { text: 'Done.' }]);
    const twice = {
      async wrapModelRequest(ctx, request, next) {
        const response = await next(request);
        if (ctx.step > steps.length) await next({ ...request, messages: structuredClone(request.messages) });
        return response;
      },
    };
    const options = { instructions: 'Look.', capabilities: [twice], settings: { promptCaching: true } };
    await new Runner().run(agentWith(options, { look: (_, ctx) => `"Seen" at ${ctx.step}.` }), 'Go.', { model });
    const [grown, afresh] = server.requests.slice(-2);
    expect(grown.body).toEqual(afresh.body);
    expect(JSON.stringify(grown.body).match(/Seen/g)).toHaveLength(steps.length);
  });

  it('sends a message as it is now, after a program has changed it in place', async () => {
    const call = { calls: [{ id: 'call1', name: 'look', args: '{}' }] };
    const { model, raw } = await modelOn(wire, [call, ...Array(4).fill({ text: 'Done.' })]);
    const agent = agentWith({}, { look: () => ({ cards: [{ number: 'card-1234' }], pin: 'pin-5678' }) });
    const { messages: history } = await new Runner().run(agent, 'My secret.', { model });
    const sentNext = () =>
      model
        .request({ messages: history.slice(0, 3), tools: [], output: { mode: 'text', tools: [] }, settings: {} })
        .then(raw);
    await sentNext();
    const [{ content }] = partsOf(history, 'tool-return');

    partsOf(history, 'user-prompt')[0].content = 'Redacted.';
    expect(await sentNext()).not.toContain('My secret.');
    content.cards[0].number = 'hidden';
    expect(await sentNext()).not.toContain('card-1234');
    delete content.pin;
    expect(await sentNext()).not.toContain('pin-5678');
  });

  describe.each([false, true])('streamed: %s', (stream) => {
    const run = (agent, model, options, prompt = 'Go.') =>
      stream
        ? new Runner().stream(agent, prompt, { model, ...options }).result
        : new Runner().run(agent, prompt, { model, ...options });
    const failing = async (reply, options) => {
      const { model, server } = await modelOn(wire, [reply], options);
      const error = await failure(requestModel(model, 'Go.', { stream }));
      expect(error).toMatchObject({ name: 'ModelApiError', provider: model.provider, model: model.name });
      expect(inspect(error, { depth: 9, showHidden: true })).not.toContain(server.connection.apiKey);
      expect(FallbackModel.isTransient(error)).toBe(error.status !== 401);
      return error;
    };

    it('reads text, thinking and usage', async () => {
      const { model } = await modelOn(wire, [{ ...thought, text: 'Héllo 😀' }]);
      const deltas = [];
      const response = await requestModel(model, 'Go.', stream ? { onDelta: (delta) => void deltas.push(delta) } : {});
      expect(response).toMatchObject({
        finishReason: 'stop',
        usage: { inputTokens: 30, outputTokens: 12, cacheReadTokens: 20 },
        parts: [
          { kind: 'thinking', text: thought.thinking },
          { kind: 'text', text: 'Héllo 😀' },
        ],
      });
      expect(deltas.flatMap((delta) => (delta.kind === 'text-delta' ? delta.text : [])).join('')).toBe(
        stream ? 'Héllo 😀' : '',
      );
    });

    it.each([true, false])('asks for a named tool until it is called (can be forced: %s)', async (canForce) => {
      const replies = [{ calls: [{ id: 'c1', name: 'look', args: {} }] }, { text: '{"value":1}' }];
      const { model, server } = await modelOn(wire, replies, { profile: { forcedToolChoice: canForce } });
      const agent = agentWith({ output: promptedOutput(Step) }, { look: () => 1, other: () => 2 });
      await run(agent, model, { settings: { toolChoice: { name: 'look' } } });
      const [first, second] = server.requests.map((request) => wire.read(request));
      expect(first).toMatchObject({ forced: canForce, tools: [{ name: 'look' }] });
      expect(first.system || '').toBe(canForce ? '' : 'Before you answer, you must call the tool look.');
      expect(second).toMatchObject({ forced: false, tools: [{ name: 'look' }, { name: 'other' }] });
    });

    it('runs parallel calls and a retry, and sends its signature back', async () => {
      const calls = [1, 2].map((value) => ({ id: `c${value}`, name: 'double', args: { value } }));
      const answer = (id, value) => ({ calls: [{ id, name: 'final_result', args: { value } }] });
      const { model, sent, raw } = await modelOn(wire, [
        { ...thought, text: 'First this.', calls },
        answer('c3', 0),
        answer('c4', 6),
      ]);
      const agent = agentWith(
        { output: Step, systemPrompt: 'Standing.', instructions: 'Fresh.', settings: { maxTokens: 2000 } },
        { double: [{ args: Step }, ({ value }) => `is ${value * 2}`] },
      );
      const { output, usage, messages } = await run(agent, model);
      expect([output.value, usage.requests, usage.inputTokens]).toEqual([6, 3, 90]);
      expect(sent()).toMatchObject({
        system: 'Standing.\n\nFresh.',
        forced: true,
        maxTokens: 2000,
        tools: [{ name: 'double' }, { name: 'final_result' }],
        calls: [...calls, { id: 'c3', args: { value: 0 } }],
        results: ['is 2', 'is 4', 'not be less than 1'].map((text, at) => ({
          id: `c${at + 1}`,
          content: expect.stringContaining(text),
        })),
      });
      expect(raw()).toContain(thought.signature);
      expect(parseMessages(serializeMessages(messages))).toEqual(messages);
    });

    it('sends back a key that is given twice, also where the arguments come as an object', async () => {
      const call = (id, args) => ({ calls: [{ id, name: 'final_result', args }] });
      const twice = (response) => {
        const reply = call('c1', { value: 1, '§': 2 });
        const body = stream ? wire.stream(reply).join('') : JSON.stringify(wire.plain(reply));
        const headers = stream ? EVENTS : { 'content-type': 'application/json' };
        response.writeHead(200, headers).end(body.replaceAll('§', 'value'));
      };
      const { model, sent } = await modelOn(wire, [twice, call('c2', { value: 3 })]);
      expect((await run(agentWith({ output: Step }), model)).output).toEqual({ value: 3 });
      expect(sent().results[0].content).toContain('value: is given twice, as 1 and as 2');
    });

    it('sends a plain object as the arguments of a tool whose schema has branches', async () => {
      const properties = { id: { $ref: '#id' }, name: { type: 'string', pattern: '^a\\_b$' } };
      const $defs = { Id: { $anchor: 'id', type: 'integer' } };
      const args = { type: 'object', properties, $defs, oneOf: [{ required: ['id'] }, { required: ['name'] }] };
      const { model, sent } = await modelOn(wire, [{ text: 'Done.' }]);
      await run(agentWith({}, { find: [{ args }, () => 1] }), model);
      const { schema } = sent().tools[0];
      expect(schema).toMatchObject({ type: 'object', description: expect.stringContaining('"oneOf"') });
      expect(JSON.stringify(Object.keys(schema))).not.toMatch(/Of"/);
      expect(JSON.stringify(schema)).not.toContain('$anchor');
      expect([{ id: 1 }, { name: 'a_b' }, { id: 'x' }].map((value) => compile(schema)(value))).toEqual([
        true,
        true,
        false,
      ]);
    });

    it('asks for a native output', async () => {
      const { model, sent } = await modelOn(wire, [{ text: '{"value":3}' }]);
      expect((await run(agentWith({ output: nativeOutput(Step) }), model)).output).toEqual({ value: 3 });
      expect([sent().schema.required, sent().tools]).toEqual([['value'], []]);
    });

    it('never runs a call, or returns text, that the token limit cut', async () => {
      const pay = jest.fn();
      const { model } = await modelOn(wire, [
        { calls: [{ id: 'c', name: 'pay', args: {} }], ending: 'length' },
        { text: 'Half', ending: 'length' },
      ]);
      expect(await failure(run(agentWith({}, { pay }), model))).toMatchObject({ code: 'truncated' });
      expect(pay).not.toHaveBeenCalled();
    });

    it('ends on a response that the provider blocked', async () => {
      const { model } = await modelOn(wire, [{ text: 'Half', ending: 'blocked' }]);
      expect((await failure(run(agentWith(), model))).code).toMatch(/^(refused|content-filtered)$/);
    });

    it('types an error status, without the key', async () => {
      const echo = (response, { headers }) =>
        status(401, {}, JSON.stringify({ error: { message: JSON.stringify(headers) } }))(response);
      expect(await failing(echo)).toMatchObject({ code: 'model-http-error', status: 401 });
      expect(await failing(status(429, { 'retry-after': '7' }))).toMatchObject({ status: 429, retryAfterMs: 7000 });
      expect(await failing(status(500))).toMatchObject({ status: 500, message: expect.stringContaining('No.') });
      expect(await failing(status(502, { 'content-type': 'text/html' }, '<h1>Bad gateway</h1>'))).toMatchObject({
        status: 502,
      });
    });

    it("keeps the provider's words, code and request id, and the id of the run", async () => {
      const body = JSON.stringify({ error: { message: 'Out of credit.', type: 'billing_error' } });
      const { model } = await modelOn(wire, [status(402, { 'x-request-id': 'req_7' }, body)]);
      let runId;
      const capabilities = [{ instructions: (ctx) => void (runId = ctx.runId) }];
      const error = await failure(run(agentWith(), model, { capabilities }));
      expect(error).toMatchObject({ status: 402, providerCode: 'billing_error', requestId: 'req_7', runId });
      expect(error.message).toMatch(/failed with status 402: Out of credit\.$/);
      expect(runId).toMatch(/^[\da-f-]{36}$/);
    });

    it.each([400, 200])('names a full context window that comes with status %d', async (code) => {
      const error = { message: 'prompt is too long: 213462 tokens > 200000 maximum' };
      const reply =
        code === 200 && stream
          ? status(200, { ...EVENTS, 'request-id': 'req_8' }, sse({ error }))
          : status(code, { 'request-id': 'req_8' }, JSON.stringify({ error }));
      const { model } = await modelOn(wire, [reply]);
      const failed = await failure(run(agentWith(), model));
      expect(failed).toMatchObject({ code: 'context-overflow', requestId: 'req_8' });
      expect(failed.message).toMatch(/213462 tokens.*TrimHistory/);
      expect(FallbackModel.isTransient(failed)).toBe(false);
    });

    it.each([
      ['HTML', status(200, { 'content-type': 'text/html' }, '<h1>Sign in</h1>')],
      ['unrelated JSON', status(200, {}, '{"hello":"world"}')],
      ['nothing', status(200, {}, '')],
      ['an error', status(200, {}, JSON.stringify(wire.errorBody))],
    ])('types a 200 that holds %s', async (_, reply) => {
      expect((await failing(reply)).status).toBeUndefined();
    });

    it('types a dropped connection and a silent one', async () => {
      expect((await failing((response) => response.destroy())).code).toBe('model-connection-error');
      expect((await failing(() => {}, { settings: { timeoutMs: 100 } })).code).toBe('model-timeout');
    });
  });

  it('repeats a request after a 503', async () => {
    const { model, server } = await modelOn(wire, [status(503, { 'retry-after-ms': '1' }), { text: 'Back.' }], {
      settings: {},
    });
    expect((await requestModel(model, 'Go.')).parts).toMatchObject([{ text: 'Back.' }]);
    expect(server.requests).toHaveLength(2);
  });

  const begun = wire.stream({ text: 'Half an answer' }).slice(0, -1).join('');

  it.each([
    ['ends early', (response) => response.writeHead(200, EVENTS).end(begun)],
    [
      'is cut',
      (response) => response.writeHead(200, EVENTS).write(begun, () => setTimeout(() => response.destroy(), 50)),
    ],
    ['holds an error', (response) => response.writeHead(200, EVENTS).end(begun + wire.errorEvent)],
    ['stalls', (response) => response.writeHead(200, EVENTS).write(begun)],
  ])('falls back, with a reset, from a stream that %s', async (_, reply) => {
    const { model } = await modelOn(wire, [reply], { settings: { timeoutMs: 1000 } });
    const events = await collect(
      new Runner().stream(agentWith(), 'Go.', { model: new FallbackModel([model, new FunctionModel(['Whole.'])]) }),
    );
    expect(events.map((event) => (event.kind === 'response-reset' ? '|' : (event.text ?? ''))).join('')).toBe(
      'Half an answer|Whole.',
    );
    expect(events.at(-1).result.output).toBe('Whole.');
  });

  it("closes the connection on the caller's abort, and does not fall back", async () => {
    const closed = gate();
    const { model } = await modelOn(wire, [
      (response) => (closed.open(once(response, 'close')), response.writeHead(200, EVENTS).write(begun)),
    ]);
    const spare = new FunctionModel(['Never.']);
    const controller = new AbortController();
    const request = requestModel(new FallbackModel([model, spare], { fallbackOn: () => true }), 'Go.', {
      signal: controller.signal,
      onDelta: () => controller.abort(),
    });
    expect([(await failure(request)).code, spare.requests]).toEqual(['run-cancelled', []]);
    await closed.opened;
  });

  it('replays empty and broken arguments, odd ids and empty turns in a form that is accepted', async () => {
    const { model, sent } = await modelOn(wire, [{ text: 'Fine.' }]);
    const calls = ['', '{"a":', '[1]'].map((args, at) =>
      toolCall('pay', args, `functions.pay:${at}|${'x'.repeat(80)}`),
    );
    const user = { kind: 'request', parts: [{ kind: 'user-prompt', content: 'Pay.' }] };
    const history = [
      user,
      { kind: 'response', parts: [] },
      user,
      { kind: 'response', parts: [{ kind: 'text', text: '' }, ...calls] },
    ];
    await new Runner().run(agentWith({}, { pay() {} }), 'And?', { model, history });
    expect(sent().calls.map((call) => call.args)).toEqual([{}, { invalid_json: '{"a":' }, { invalid_json: '[1]' }]);
    expect(sent().results.map((result) => result.id)).toEqual(sent().calls.map((call) => call.id));
    expect(new Set(sent().calls.map((call) => call.id)).size).toBe(3);
  });

  it.each(wires.filter(([, other]) => other !== wire))(
    "continues a history from %s, without that provider's thinking",
    async (_, other) => {
      const agent = agentWith({}, { ping: () => 'pong' });
      const earlier = await modelOn(other, [
        { ...thought, calls: [{ id: 'c', name: 'ping', args: {} }] },
        { ...thought, text: 'Earlier.' },
      ]);
      const { messages: history } = await new Runner().run(agent, 'Go.', { model: earlier.model });
      const { model, sent, raw } = await modelOn(wire, [{ text: 'Later.' }]);
      await new Runner().run(agent, 'More.', { model, history });
      expect(sent()).toMatchObject({
        calls: [{ name: 'ping' }],
        results: [{ content: expect.stringContaining('pong') }],
      });
      expect(raw()).toContain('Earlier.');
      expect(raw()).not.toMatch(/c2lnbmVk|musing/);
    },
  );

  it.each([
    [
      Awkward,
      { name: 'abc', link: 'example.com', next: { name: 'def', link: 'example.org', next: { name: 'ghi' } } },
      { name: 'xy' },
      /minLength.{0,3}3/,
    ],
    [Open, { data: { any: ['thing'] } }, { data: 1 }, /data/],
  ])('takes any DTO, tells its constraints and still validates them (%#)', async (output, good, bad, told) => {
    const { model, sent } = await modelOn(
      wire,
      [bad, good].map((args, at) => ({ calls: [{ id: `c${at}`, name: 'final_result', args }] })),
    );
    const result = await new Runner().run(agentWith({ output }), 'Go.', { model });
    expect([result.output, partsOf(result.messages, 'retry-feedback').length]).toEqual([good, 1]);
    const { schema } = sent().tools[0];
    expect(JSON.stringify(schema)).toMatch(told);
    const withNulls = JSON.parse(JSON.stringify(good).replace('"ghi"', '"ghi","link":null,"next":null'));
    expect([good, withNulls].some(compile(schema))).toBe(true);
  });

  it.each(wire.files)('sends %s from a prompt and from a tool', async (mediaType) => {
    const [first, second] = ['prompt bytes', 'result bytes'].map((text) =>
      file({ data: Buffer.from(text), mediaType }),
    );
    const { model, sent, raw } = await modelOn(wire, [
      { calls: [{ id: 'c', name: 'look', args: {} }] },
      { text: 'Seen.' },
    ]);
    await new Runner().run(agentWith({}, { look: () => second }), ['See:', first], { model });
    expect(sent().results).toHaveLength(1);
    expect(raw()).toMatch(new RegExp(`${first.data}.*${second.data}`));
  });

  it.each(['text/plain', 'text/csv', 'text/markdown', 'application/json', 'application/ld+json'])(
    'sends %s as text with its name, from a prompt and from a tool',
    async (mediaType) => {
      const [first, second] = ['prompt', 'result'].map((name) =>
        file({ data: Buffer.from(`${name} wörds`), mediaType, name: `${name}.txt` }),
      );
      const { model, raw } = await modelOn(wire, [{ calls: [{ id: 'c', name: 'look', args: {} }] }, { text: 'Seen.' }]);
      await new Runner().run(agentWith({}, { look: () => second }), ['See:', first], { model });
      expect(raw()).toMatch(/prompt\.txt.*prompt wörds.*result\.txt.*result wörds/);
      expect(raw()).not.toContain(first.data);
    },
  );

  it('sends no half of a character, wherever it came from', async () => {
    const half = '🔥'.slice(0, 1);
    const calls = [{ id: 'c', name: 'peek', args: { [`key${half}`]: half } }];
    const { model, raw } = await modelOn(wire, [{ text: `said${half}`, calls }, { text: 'Seen.' }]);
    const args = { type: 'object', description: half, additionalProperties: true };
    const agent = agentWith(
      { instructions: half, systemPrompt: half, settings: { stopSequences: [half] } },
      { peek: [{ args, description: half }, () => ({ hot: `whole 🔥, half ${half}` })] },
    );
    await new Runner().run(agent, `Go ${half}`, { model });
    expect(raw()).toContain('whole 🔥, half \ufffd');
    expect(raw()).not.toMatch(/\\ud83d/i);
  });

  it.each(['shop.find', '', '9 lives', 'x'.repeat(100)])(
    'replays the invented tool name "%s" legally',
    async (name) => {
      const { model, sent, raw } = await modelOn(wire, [{ text: 'Fine.' }]);
      const history = [
        { kind: 'request', parts: [{ kind: 'user-prompt', content: 'Find.' }] },
        { kind: 'response', parts: [toolCall(name, {}, 'c')] },
      ];
      await new Runner().run(agentWith(), 'And?', { model, history });
      expect(sent().calls[0].name).toMatch(/^[A-Za-z_][\w-]{0,63}$/);
      expect(raw()).not.toContain(`"name":"${name}"`);
    },
  );

  it('sends a call id back as its own host issued it', async () => {
    const id = `tool_look_${'x'.repeat(50)}`;
    const { model, sent } = await modelOn(wire, [{ calls: [{ id, name: 'look', args: {} }] }, { text: 'Seen.' }]);
    await new Runner().run(agentWith({}, { look: () => 1 }), 'Go.', { model });
    expect([sent().calls[0].id, sent().results[0].id]).toEqual([id, id]);
  });

  it('adds the tools of extraBody to its own', async () => {
    const answer = { calls: [{ id: 'c', name: 'final_result', args: { value: 1 } }] };
    const server = await serve(wire.plain(answer));
    const extra = { type: 'web_search' };
    const settings = { extraBody: { tools: [extra] } };
    await new Runner().run(agentWith({ output: Step }), 'Go.', {
      model: resolveModel(wire.model, server.connection),
      settings,
    });
    const { tools } = server.requests[0].body;
    expect([JSON.stringify(tools[0]).includes('final_result'), tools.slice(1)]).toEqual([true, [extra]]);
  });

  it('passes a URL on without fetching it, and refuses what the model cannot take', async () => {
    const { model, server, raw } = await modelOn(wire, [{ text: 'Seen.' }]);
    const url = `${server.baseURL}/cat.png`;
    await requestModel(model, ['See:', file({ url, mediaType: 'image/png' })]);
    expect(raw()).toContain(url);
    const refused = await failure(
      requestModel(model, [file({ data: Buffer.from('a'), mediaType: 'application/zip' })]),
    );
    expect([refused.code, server.requests.length]).toEqual(['unsupported-file', 1]);
  });

  it('sends the thinking setting and the extras', async () => {
    const { model, server, raw } = await modelOn(wire, [{ text: 'Hi.' }]);
    const bodies = new Set();
    for (const thinking of ['off', 'low', 'high']) {
      await requestModel(model, 'Go.', {
        settings: { thinking, extraHeaders: { 'x-team': 'a' }, extraBody: { custom: 1 } },
      });
      bodies.add(raw());
    }
    expect([bodies.size, server.requests[0].headers['x-team'], server.requests[0].body.custom]).toEqual([3, 'a', 1]);
  });

  it("takes its key from its own variable, and sends no other provider's", async () => {
    const others = ['OPENAI_API_KEY', 'OPENAI_ADMIN_KEY', 'ANTHROPIC_API_KEY', 'GEMINI_API_KEY'].map((name) => [
      name,
      'foreign',
    ]);
    setEnv({ ...Object.fromEntries(others), [wire.keyVariable]: undefined });
    const { model, server } = await modelOn(wire, [{ text: 'Hi.' }], { apiKey: undefined });
    process.env[wire.keyVariable.replace('_API_KEY', '_BASE_URL').replace('GEMINI', 'GOOGLE_GEMINI')] = server.baseURL;
    await expect(requestModel(model, 'Go.')).rejects.toThrow(`Set ${wire.keyVariable}`);
    process.env[wire.keyVariable] = 'own-key';
    await requestModel(model, 'Go.');
    expect(JSON.stringify(server.requests[0].headers)).toContain('own-key');
    expect(JSON.stringify(server.requests)).not.toContain('foreign');
  });
});
