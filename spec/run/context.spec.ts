import {
  file,
  Instructions,
  MemoryStore,
  ModelRetry,
  OutputValidator,
  PerRun,
  Runner,
  SystemPrompt,
  Tool,
  Toolset,
} from 'typebound';
import { parseMessages, prefixTools, sanitizeHistory, serializeMessages } from 'typebound';
import { FunctionModel, toolCall } from 'typebound/testing';
import { agentWith, expectContinuable, failure, requestOf, run } from '../support/agents.js';

describe('a context', () => {
  it("has the run's owner, conversation and prompt, after a resume and in a delegate too", async () => {
    const seen = [];
    const note = ({ owner, conversationId, prompt }) => void seen.push({ owner, conversationId, prompt });
    const Child = agentWith({ model: new FunctionModel([toolCall('look'), 'inner']) }, { look: (_, ctx) => note(ctx) });
    const ask = (_, ctx) => (note(ctx), ctx.delegate(Child, 'Inner.').then(() => 1));
    const agent = agentWith({}, { ask: [{ requiresApproval: true }, ask] });
    const runner = new Runner({
      store: new MemoryStore(),
      model: new FunctionModel(['Hi.', toolCall('ask', {}, 'c'), 'done']),
    });
    const chat = { conversationId: 'chat', owner: 'ann' };
    const prompt = ['See:', file({ data: Buffer.from('png'), mediaType: 'image/png' })];
    await runner.run(agent, 'Earlier.', chat);
    const { id } = await failure(runner.run(agent, prompt, chat));
    await runner.resume(agent, id, { approvals: { c: true } }, { owner: 'ann' });
    expect(seen).toEqual([
      { ...chat, prompt },
      { ...chat, prompt: 'Inner.' },
    ]);
  });

  it("tells prepare of its own tool's name and retries", async () => {
    const seen = [];
    const prepare = ({ toolName, retry, maxRetries }, definition) => (
      seen.push([toolName, retry, maxRetries]),
      definition
    );
    const flaky = [{ prepare, retries: 4 }, () => Promise.reject(new ModelRetry('Again.'))];
    await run(agentWith({ retries: { output: 7 } }, { flaky }), ['', toolCall('flaky'), 'done']);
    expect(seen).toEqual([
      ['flaky', 0, 4],
      ['flaky', 0, 4],
      ['flaky', 1, 4],
    ]);
  });
});

describe('a message of a run', () => {
  const agent = agentWith({}, { ping() {} });

  it('has an id of its own, its time and its run, and keeps them as history', async () => {
    const first = await run(agent, [toolCall('ping'), 'one']);
    const second = await run(agent, ['two'], { history: parseMessages(serializeMessages(first.messages)) });
    expect(second.messages.slice(0, 4)).toEqual(first.messages);
    expect(second.messages.map(({ runId }) => runId)).toEqual([
      ...Array(4).fill(first.runId),
      second.runId,
      second.runId,
    ]);
    expect(new Set(second.messages.map(({ id }) => id)).size).toBe(6);
    for (const { createdAt } of second.messages) expect(new Date(createdAt).toISOString()).toBe(createdAt);
  });

  it("does not take a client's word for them", async () => {
    const { messages } = await run(agent, ['one']);
    expect(sanitizeHistory(messages).map(Object.keys)).toEqual([
      ['kind', 'parts'],
      ['kind', 'parts'],
    ]);
  });
});

describe('a toolset class', () => {
  it('adds its @Instructions(), behind a wrapper too', async () => {
    @Toolset()
    class Calendar {
      zone = 'UTC';
      @Tool('Today.') today() {}
      @Instructions() zoneNote(ctx) {
        return `Step ${ctx.step}: dates are in ${this.zone}.`;
      }
    }
    for (const source of [Calendar, new Calendar(), prefixTools(Calendar, 'calendar')]) {
      const { instructions } = await requestOf(agentWith({ instructions: 'Help.', toolsets: [source] }));
      expect(instructions).toBe('Help.\n\nStep 1: dates are in UTC.');
    }
  });

  it.each([
    ['SystemPrompt', SystemPrompt()],
    ['OutputValidator', OutputValidator()],
    ['PerRun', PerRun()],
  ])('refuses @%s, which would have no effect', async (name, decorate) => {
    @Toolset()
    class Calendar {
      @Tool('Today.') today() {}
      extra() {}
    }
    decorate(Calendar.prototype, 'extra', name === 'PerRun' ? undefined : { value: Calendar.prototype.extra });
    const agent = agentWith({ toolsets: [Calendar] });
    const message = `@${name} on Calendar.extra has no effect`;
    expect(() => new Runner().check(agent)).toThrow(message);
    await expect(run(agent, [])).rejects.toThrow(message);
  });
});

it('starts no call of a step that an unknown name is certain to fail', async () => {
  const pay = jest.fn();
  const error = await failure(run(agentWith({}, { pay }), [toolCall('ghost'), [toolCall('pay'), toolCall('ghost')]]));
  expect([error.code, error.toolName, pay.mock.calls]).toEqual(['retries-exhausted', 'ghost', []]);
  expect(error.messages.at(-1).parts.map((part) => part.outcome ?? part.kind)).toEqual(['skipped', 'retry-feedback']);
  expectContinuable(error.messages);
});

it('calls a host around each run, which may change its options and cancel it', async () => {
  const stop = new AbortController();
  const aroundRun = ({ options: { tenant, ...options } }, next) =>
    next({ options: { ...options, instructions: `For ${tenant}.` }, signal: stop.signal });
  const runner = new Runner({ aroundRun, model: new FunctionModel((_, { instructions }) => instructions) });
  expect((await runner.run(agentWith(), 'Go.', { tenant: 'a' })).output).toBe('For a.');
  expect((await runner.stream(agentWith(), 'Go.', { tenant: 'b' }).result).output).toBe('For b.');
  stop.abort();
  expect((await failure(runner.run(agentWith(), 'Go.'))).code).toBe('run-cancelled');
});

it('stamps each message with the time, to the millisecond', async () => {
  const times = [
    '1969-12-31T23:59:59.999Z',
    '2026-03-01T10:00:00.007Z',
    '2026-03-01T10:00:00.990Z',
    '2026-03-01T10:00:01.000Z',
  ];
  jest.useFakeTimers({ doNotFake: ['nextTick', 'setImmediate'] });
  try {
    for (const time of times) {
      jest.setSystemTime(new Date(time));
      const { messages } = await run(agentWith(), ['Hello.']);
      expect(messages.map(({ createdAt }) => createdAt)).toEqual([time, time]);
    }
  } finally {
    jest.useRealTimers();
  }
});
