import { IsInt } from 'class-validator';
import { injectable, PerRun, Runner, SubAgents } from 'typebound';
import { FunctionModel, toolCall } from 'typebound/testing';
import { agentWith, answer, collect, expectContinuable, failure, partsOf, run, settle } from '../support/agents.js';

class Count {
  @IsInt() value!: number;
}
@injectable()
class Deps {
  @PerRun() user!: string;
}
const usage = { inputTokens: 10, outputTokens: 0 };
const counted = (part) => ({ parts: [part], usage });
const parentOf = (ask, options = {}) => agentWith(options, { ask: (_, ctx) => ask(ctx) });
const asking = [counted(toolCall('ask', {}, 'c1')), counted('done')];

describe('ctx.delegate', () => {
  it('gives a typed output from its own history, with the same per-run values, and adds to the usage', async () => {
    const model = new FunctionModel([counted(toolCall('who')), counted(answer({ value: 2 }))], { name: 'child' });
    const Child = agentWith({ model, deps: Deps, output: Count }, { who: (_, ctx) => ctx.deps.user });
    let inner;
    const outer = await run(
      parentOf(async (ctx) => (inner = await ctx.delegate(Child, 'Count.')).output),
      asking,
      { perRun: { user: 'u1' } },
    );
    expect(inner.output).toBeInstanceOf(Count);
    expect(partsOf(inner.messages, 'tool-return')[0].content).toBe('u1');
    expect(JSON.stringify(model.requests)).not.toContain('Go.');
    expect(JSON.stringify(outer.messages)).not.toContain('Count.');
    expect([inner.usage.requests, outer.usage]).toMatchObject([
      2,
      { requests: 4, toolCalls: 2, inputTokens: 40, byModel: { 'test:child': { requests: 2 } } },
    ]);
  });

  it("uses its parent's test model in place of a real one", async () => {
    const Child = agentWith({ model: 'openai:gpt-5' });
    const { messages } = await run(
      parentOf(async (ctx) => (await ctx.delegate(Child, 'Hi.')).output),
      [asking[0], 'inner', 'done'],
    );
    expect(partsOf(messages, 'tool-return')[0].content).toBe('inner');
  });

  it("never overruns an ancestor's request limit, even in parallel", async () => {
    const model = new FunctionModel(() => settle().then(() => 'leaf'));
    const Leaf = agentWith({ model });
    const Middle = parentOf((ctx) => Promise.all(Array.from({ length: 10 }, () => ctx.delegate(Leaf, 'Hi.'))), {
      model: new FunctionModel(asking),
    });
    const error = await failure(
      run(
        parentOf((ctx) => ctx.delegate(Middle, 'Fan out.')),
        asking,
        { limits: { requests: 5 } },
      ),
    );
    await settle(10);
    expect(error).toMatchObject({ name: 'UsageLimitExceeded', limit: 'requests' });
    expect(model.requests.length).toBeLessThanOrEqual(3);
    expect(error.messages[0].parts[0].content).toBe('Go.');
    expectContinuable(error.messages);
  });

  it("is held to an ancestor's token limit", async () => {
    const Child = agentWith({ model: new FunctionModel(() => counted(toolCall('ping'))) }, { ping() {} });
    const error = await failure(
      run(
        parentOf((ctx) => ctx.delegate(Child, 'Loop.')),
        asking,
        { limits: { inputTokens: 35 } },
      ),
    );
    expect(error).toMatchObject({ limit: 'inputTokens', usage: { inputTokens: 40 } });
  });

  it('is cancelled with its parent', async () => {
    const controller = new AbortController();
    let signal;
    const wait = (_, ctx) => new Promise(() => ((signal = ctx.signal), controller.abort()));
    const Child = agentWith({ model: new FunctionModel([toolCall('wait')]) }, { wait });
    const error = await failure(
      run(
        parentOf((ctx) => ctx.delegate(Child, 'Wait.')),
        asking,
        { signal: controller.signal },
      ),
    );
    expect([error.code, signal.aborted]).toEqual(['run-cancelled', true]);
  });

  it('fails its tool on any other error, which the tool may catch', async () => {
    const Child = agentWith({ model: new FunctionModel(() => ''), retries: 0 });
    expect(
      await failure(
        run(
          parentOf((ctx) => ctx.delegate(Child, 'Hi.')),
          asking,
        ),
      ),
    ).toMatchObject({ code: 'tool-error', cause: { code: 'retries-exhausted' } });
    expect(
      (
        await run(
          parentOf((ctx) => ctx.delegate(Child, 'Hi.').catch(() => 'skipped')),
          asking,
        )
      ).usage.requests,
    ).toBe(3);
  });

  it('ends with the run if nothing waits for it', async () => {
    const pay = jest.fn();
    const Slow = agentWith({ model: new FunctionModel(() => settle(20).then(() => toolCall('pay'))) }, { pay });
    const Fast = agentWith({ model: new FunctionModel(['fast']) });
    await run(
      parentOf((ctx) => Promise.race([Fast, Slow].map((agent) => ctx.delegate(agent, 'Hi.'))).then(() => 1)),
      asking,
    );
    await settle(40);
    expect(pay).not.toHaveBeenCalled();
  });

  it('is limited in depth', async () => {
    const Loop = parentOf((ctx) => ctx.delegate(Loop, 'Again.'));
    expect(await failure(run(Loop, () => toolCall('ask')))).toMatchObject({
      limit: 'delegationDepth',
      usage: { requests: 6 },
    });
    expect(await failure(run(Loop, () => toolCall('ask'), { limits: { delegationDepth: 1 } }))).toMatchObject({
      usage: { requests: 2 },
    });
  });

  it("tags its events in the parent's stream, and stays out of the parent's text", async () => {
    const Child = agentWith({ name: 'helper', model: new FunctionModel(['inner']) });
    const stream = new Runner().stream(
      parentOf((ctx) => ctx.delegate(Child, 'Hi.').then(() => 1)),
      'Go.',
      { model: new FunctionModel(asking) },
    );
    expect((await collect(stream)).filter((event) => event.kind === 'delegate')).toMatchObject([
      { agent: 'helper', toolCallId: 'c1', event: { kind: 'request-start' } },
      { agent: 'helper', toolCallId: 'c1', event: { kind: 'text-delta', text: 'inner' } },
    ]);
    expect(await collect(stream.text())).toEqual(['done']);
  });
});

describe('SubAgents', () => {
  const task = (agent_name) => toolCall('delegate_task', { agent_name, task: 'Count them.' });

  it('offers agents by name and description, and hands back only the output', async () => {
    const inner = new FunctionModel([['Private notes.', answer({ value: '3' })]]);
    const Counter = agentWith({ name: 'counter', description: 'Counts things.', output: Count, model: inner });
    const model = new FunctionModel([task('countr'), task('counter'), 'done']);
    const { messages } = await new Runner().run(
      agentWith({ capabilities: [new SubAgents([Counter, agentWith()])] }),
      'Secret.',
      { model },
    );
    expect(model.requests[0].tools[0].description).toMatch(/- counter: Counts things\.\n- Subject$/);
    expect(partsOf(messages, 'retry-feedback')[0].content).toContain('must be one of ["counter","Subject"]');
    expect(partsOf(messages, 'tool-return')[0].content).toEqual({ value: 3 });
    expect(JSON.stringify(inner.requests)).not.toContain('Secret.');
    expect(JSON.stringify(messages)).not.toContain('Private');
  });

  it("turns a delegate's failure to answer into feedback", async () => {
    const Mute = agentWith({ name: 'mute', model: new FunctionModel(() => '') });
    const { messages } = await run(agentWith({ capabilities: [new SubAgents([Mute])] }), [task('mute'), 'done']);
    expect(partsOf(messages, 'retry-feedback')[0].content).toContain('mute gave no valid answer');
  });

  it('refuses two agents of one name, and none', () => {
    expect(() => new SubAgents([agentWith(), agentWith()])).toThrow('two agents named "Subject"');
    expect(() => new SubAgents([])).toThrow('one or more');
  });
});
