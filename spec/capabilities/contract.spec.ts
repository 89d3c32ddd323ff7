import { IsInt } from 'class-validator';
import {
  Container,
  functionTool,
  inject,
  injectable,
  ModelRetry,
  RewriteHistory,
  Runner,
  ToolFailed,
  TrimHistory,
} from 'typebound';
import { FunctionModel, toolCall } from 'typebound/testing';
import { agentWith, answer, collect, expectContinuable, failure, partsOf, requestOf, run } from '../support/agents.js';

describe('a capability', () => {
  it('wraps from the outside in: the runner, the agent, the run', async () => {
    const log = [];
    const logging = (name) => {
      const around =
        (stage) =>
        async (_, ...rest) => {
          log.push(`${stage}:${name}`);
          return rest.at(-1)(rest[0]);
        };
      return {
        wrapRun: around('run'),
        wrapModelRequest: around('model'),
        wrapToolCall: around('tool'),
        wrapOutputValidation: around('output'),
      };
    };
    const runner = new Runner({ capabilities: [logging(1)], model: new FunctionModel([toolCall('ping'), 'done']) });
    await runner.run(agentWith({ capabilities: [logging(2)] }, { ping() {} }), 'Go.', { capabilities: [logging(3)] });
    expect(log).toEqual(
      ['run', 'model', 'tool', 'model', 'output'].flatMap((stage) => [1, 2, 3].map((name) => `${stage}:${name}`)),
    );
  });

  it('adds instructions, settings and tools, and is built by the container', async () => {
    @injectable()
    class Tone {
      readonly toolsets = [functionTool({ name: 'extra', execute: () => 1 })];
      constructor(@inject('tone') private readonly tone: string) {}
      instructions(ctx) {
        return `${ctx.agent.name} is ${this.tone}.`;
      }
      settings() {
        return { seed: 2, temperature: 2 };
      }
    }
    const container = new Container();
    container.bind('tone').toConstantValue('calm');
    const model = new FunctionModel(['done']);
    const agent = agentWith({ instructions: 'Help.', capabilities: [Tone], settings: { seed: 1, topP: 1 } });
    await new Runner({ container }).run(agent, 'Go.', { model, settings: { temperature: 3 } });
    expect(model.requests[0]).toMatchObject({
      instructions: 'Help.\n\nSubject is calm.',
      tools: [{ name: 'extra' }],
      settings: { topP: 1, seed: 2, temperature: 3 },
    });
  });

  it('keeps state apart for each run and each instance', async () => {
    const counting = () => ({ instructions: ({ state }) => String((state.count = (state.count ?? 0) + 1)) });
    const agent = agentWith({ capabilities: [counting(), counting()] }, { ping() {} });
    const models = [1, 2].map(() => new FunctionModel([toolCall('ping'), 'done']));
    await Promise.all(models.map((model) => new Runner().run(agent, 'Go.', { model })));
    for (const { requests } of models)
      expect(requests.map((request) => request.instructions)).toEqual(['1\n\n1', '2\n\n2']);
  });

  it('may refuse a call or an output with a signal', async () => {
    const pay = jest.fn();
    const guard = {
      wrapToolCall: () => Promise.reject(new ToolFailed('Closed.')),
      wrapOutputValidation: (_, candidate, next) =>
        candidate.text === 'rude' ? Promise.reject(new ModelRetry('Be kind.')) : next(candidate),
    };
    const { output, messages } = await run(agentWith({ capabilities: [guard] }, { pay }), [
      toolCall('pay'),
      'rude',
      'kind',
    ]);
    expect([output, pay.mock.calls, partsOf(messages, 'tool-return')[0].outcome]).toEqual(['kind', [], 'failed']);
  });

  it('has its failures typed and named', async () => {
    const broken = (hooks) => failure(run(agentWith({ capabilities: [{ id: 'Mine', ...hooks }] }), ['done']));
    expect(await broken({ instructions: () => Promise.reject(new Error('No.')) })).toMatchObject({
      code: 'callback-error',
      message: 'Mine.instructions failed: No.',
    });
    expect(await broken({ wrapModelRequest: async (_, request, next) => void (await next(request)) })).toMatchObject({
      message: expect.stringContaining('must return what next() gave'),
    });
    expect(await broken({ wrapRun: (_, next) => next().then(() => Promise.reject(new Error('Late.'))) })).toMatchObject(
      { usage: { requests: 1 } },
    );
  });

  const refuse = () => {
    throw new Error('No.');
  };
  it.each([
    ['onNotice', refuse, 'Mine.onNotice failed: No.'],
    ['outputRetries', refuse, 'Mine.outputRetries failed: No.'],
    ['instructions', () => ({ tone: 'calm' }), 'instructions() failed: it must return a string'],
    ['wrapModelRequest', async (_, request) => request, 'Mine.wrapModelRequest failed: it must return a response'],
    ['wrapToolCall', async (_, call) => call, "Mine.wrapToolCall failed: it must return a call's result"],
    ['wrapToolCall', async () => ({ content: 'cached' }), "Mine.wrapToolCall failed: it must return a call's result"],
  ])('ends the run with a typed error if its %s is broken (%#)', async (hook, broken, message) => {
    const agent = agentWith({ capabilities: [{ id: 'Mine', [hook]: broken }] }, { ping() {} });
    const needsRepair = { parts: [{ kind: 'tool-call', id: 'a', name: 'ping', args: '{ times: 1 }' }] };
    expect(await failure(run(agent, [needsRepair, 'done']))).toMatchObject({
      code: 'callback-error',
      message: expect.stringContaining(message),
    });
  });

  it('gives a warning, and no unhandled rejection, if its async onNotice fails', async () => {
    const warn = jest.spyOn(process, 'emitWarning').mockImplementation(() => {});
    const mine = { id: 'Mine', instructions: (ctx) => ctx.notify('hello'), onNotice: async () => refuse() };
    expect((await run(agentWith({ capabilities: [mine] }), ['done'])).output).toBe('done');
    expect(warn.mock.calls).toEqual([['Mine.onNotice failed: No.', { code: 'TYPEBOUND_NOTICE' }]]);
    warn.mockRestore();
  });

  it('may answer a call with the result of an earlier one', async () => {
    let cached;
    const cache = { wrapToolCall: async (_, call, next) => (cached ??= await next(call)) };
    const ping = jest.fn(() => 'pong');
    const script = [toolCall('ping'), toolCall('ping'), 'done'];
    const { messages } = await run(agentWith({ capabilities: [cache] }, { ping }), script);
    expectContinuable(messages);
    expect(partsOf(messages, 'tool-return').map((part) => part.content)).toEqual(['pong', 'pong']);
    expect(ping).toHaveBeenCalledTimes(1);
  });
});

describe('history', () => {
  const user = (content) => ({ kind: 'request', parts: [{ kind: 'user-prompt', content }] });
  const said = (text) => ({ kind: 'response', parts: [{ kind: 'text', text }] });
  const history = [
    { kind: 'request', parts: [{ kind: 'system-prompt', content: 'Standing.' }, ...user('One.').parts] },
    said('1'),
    user('Two.'),
    said('2'),
  ];

  it('is rewritten for the request alone', async () => {
    const redact = new RewriteHistory((messages) => ((messages[0].parts[1].content = 'Hidden.'), messages));
    const model = new FunctionModel(['done']);
    const { messages } = await new Runner().run(agentWith({ capabilities: [redact] }), 'Go.', { model, history });
    expect([model.requests[0].messages[0].parts[1].content, messages[0].parts[1].content]).toEqual(['Hidden.', 'One.']);
    await expect(run(agentWith({ capabilities: [new RewriteHistory(() => [])] }), ['done'])).rejects.toThrow(
      'must end in a request',
    );
  });

  it('is trimmed by whole turns, and keeps the system prompt', async () => {
    const sent = async (options) =>
      (await requestOf(agentWith({ capabilities: [new TrimHistory(options)] }), { history })).messages.flatMap(
        ({ parts }) => parts.map((part) => part.content ?? part.text),
      );
    expect(await sent({ maxMessages: 5 })).toEqual(['Standing.', 'One.', '1', 'Two.', '2', 'Go.']);
    expect(await sent({ maxMessages: 4 })).toEqual(['Standing.', 'Two.', '2', 'Go.']);
    expect(await sent({ maxCharacters: 10 })).toEqual(['Standing.', 'Go.']);
  });

  it('is trimmed when it begins with a greeting', async () => {
    const agent = agentWith({ capabilities: [new TrimHistory({ maxMessages: 5 })] });
    const { messages } = await requestOf(agent, { history: [said('Hello.')] });
    expect(messages.map(({ parts }) => parts)).toEqual([said('Hello.').parts, user('Go.').parts]);
  });

  it.each([1, 3, 4, 5, 6])('keeps the prompt, and each call with its result, at %i messages', async (maxMessages) => {
    const model = new FunctionModel([...Array(6).fill(toolCall('ping')), 'done']);
    await new Runner().run(
      agentWith({ capabilities: [new TrimHistory({ maxMessages })] }, { ping: () => 'pong' }),
      'Go.',
      { model, history },
    );
    for (const { messages } of model.requests) {
      expectContinuable(messages);
      expect(messages.length).toBeLessThanOrEqual(Math.max(3, maxMessages));
      expect(JSON.stringify(messages)).toMatch(/^[^\]]*Standing.*Go\./);
      expect(JSON.stringify(messages)).not.toContain('interrupted');
    }
    expect(partsOf(model.requests.at(-1).messages, 'tool-return').length).toBe(maxMessages < 5 ? 1 : 2);
  });
});

describe('the contract of a capability', () => {
  class Score {
    @IsInt() value!: number;
  }

  it('keeps a tool that wrapModelRequest took out from running, and from being suggested', async () => {
    const pay = jest.fn();
    const hide = {
      wrapModelRequest: (_, request, next) =>
        next({ ...request, tools: request.tools.filter(({ name }) => name !== 'pay') }),
    };
    const { messages } = await run(agentWith({ capabilities: [hide] }, { pay, look() {} }), [toolCall('pay'), 'done']);
    expect(pay).not.toHaveBeenCalled();
    expect(partsOf(messages, 'retry-feedback')[0].content).toBe('There is no tool named "pay". The tools are: look.');
  });

  it('lets a wrapper give the tools other names and back', async () => {
    const pay = jest.fn();
    const rename = {
      async wrapModelRequest(_, request, next) {
        const response = await next({ ...request, tools: request.tools.map((tool) => ({ ...tool, name: 'alias' })) });
        return { ...response, parts: response.parts.map((part) => (part.name ? { ...part, name: 'pay' } : part)) };
      },
    };
    await run(agentWith({ capabilities: [rename] }, { pay }), [toolCall('alias'), 'done']);
    expect(pay).toHaveBeenCalledTimes(1);
  });

  describe.each([
    [
      'wrapOutputValidation',
      (change) => async (_, candidate, next) => ({ ok: true, value: change((await next(candidate)).value) }),
    ],
    ['wrapRun', (change) => (_, next) => next().then((result) => ({ ...result, output: change(result.output) }))],
  ])('for the output of %s', (hook, wrapper) => {
    const runWith = (change) =>
      run(agentWith({ output: Score, capabilities: [{ id: 'Mine', [hook]: wrapper(change) }] }), [
        answer({ value: 1 }),
      ]);

    it.each([
      () => 'redacted',
      () => undefined,
      () => ({ value: 1.5 }),
      (score) => Object.assign(score, { value: 'x' }),
    ])('refuses another type (%#)', async (change) => {
      expect(await failure(runWith(change))).toMatchObject({
        code: 'callback-error',
        message: expect.stringContaining(`Mine.${hook} failed: what it left is not a valid output`),
      });
    });

    it('makes a replacement an instance', async () => {
      expect((await runWith(() => ({ value: 2 }))).output).toStrictEqual(Object.assign(new Score(), { value: 2 }));
    });
  });

  describe('for usage', () => {
    const usage = { inputTokens: 10, outputTokens: 1 };
    const twice = { wrapModelRequest: (_, request, next) => next(request).then(() => next(request)) };
    const agent = agentWith({ capabilities: [twice] });
    const script = ['first', 'second'].map((text) => ({ parts: [text], usage }));

    it('counts each request that a wrapper sends', async () => {
      expect(await run(agent, script)).toMatchObject({ output: 'second', usage: { requests: 2, inputTokens: 20 } });
    });

    it('holds each of them to the limits', async () => {
      const model = new FunctionModel(script);
      const error = await failure(new Runner().run(agent, 'Go.', { model, limits: { requests: 1 } }));
      expect([error.limit, error.usage.requests, model.requests.length]).toEqual(['requests', 1, 1]);
    });

    it('tells a stream to drop the first response', async () => {
      const events = await collect(new Runner().stream(agent, 'Go.', { model: new FunctionModel(script) }));
      expect(events.map((event) => event.text ?? event.kind)).toEqual([
        'request-start',
        'first',
        'response-reset',
        'second',
        'result',
      ]);
    });

    it('bounds a run whose wrapper answers by itself', async () => {
      const cache = { wrapModelRequest: async () => ({ kind: 'response', parts: [toolCall('ping')] }) };
      const error = await failure(
        run(agentWith({ capabilities: [cache] }, { ping() {} }), [], { limits: { requests: 3 } }),
      );
      expect([error.limit, error.usage.requests]).toEqual(['requests', 3]);
    });
  });
});
