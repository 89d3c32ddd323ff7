import { IsInt, Min } from 'class-validator';
import { EscalateOnOutputRetry, ModelRetry, Runner, textOutput } from 'typebound';
import { FunctionModel, toolCall } from 'typebound/testing';
import { agentWith, answer, collect, failure, partsOf } from '../support/agents.js';

class Total {
  @IsInt() @Min(1) value!: number;
}

/** Levels of 1, 1 and 0 retries whose models share one script, and log who was asked. */
function ladder(script, options = {}, tools = {}) {
  const asked = [];
  const models = ['small', 'medium', 'large'].map(
    (name, at) =>
      new FunctionModel(
        () => ({ parts: [script[asked.push(name) - 1] ?? answer({})], usage: { inputTokens: 1, outputTokens: 0 } }),
        { name, prices: { input: 10 ** (6 + at), output: 0 } },
      ),
  );
  const escalate = new EscalateOnOutputRetry({
    levels: models.map((model, at) => ({ model, outputRetries: at < 2 ? 1 : undefined })),
  });
  return { asked, models, escalate, agent: agentWith({ output: Total, capabilities: [escalate], ...options }, tools) };
}
const good = answer({ value: 1 });

it('gives each level its attempts, and no more', async () => {
  const { agent, asked, escalate } = ladder([]);
  const error = await failure(new Runner().run(agent, 'Go.'));
  expect([error.code, escalate.requiredOutputRetries]).toEqual(['retries-exhausted', 4]);
  expect(asked).toEqual(['small', 'small', 'medium', 'medium', 'large']);
});

it('stops at the first valid answer, shows it every attempt, and counts each model', async () => {
  const { agent, asked, models } = ladder([answer({ value: 0 }), '', good]);
  const { usage } = await new Runner().run(agent, 'Go.');
  expect(asked).toEqual(['small', 'small', 'medium']);
  expect(partsOf(models[1].requests[0].messages, 'retry-feedback')).toHaveLength(2);
  expect(usage).toMatchObject({
    costUsd: 12,
    byModel: { 'test:small': { requests: 2, costUsd: 2 }, 'test:medium': { requests: 1, costUsd: 10 } },
  });
});

it("does not count a tool's retries, or an earlier run's failures", async () => {
  const { messages: history } = await failure(new Runner().run(ladder([]).agent, 'Go.'));
  const { agent, asked } = ladder(
    [toolCall('flaky'), toolCall('flaky'), good],
    {},
    { flaky: [{ retries: 5 }, () => Promise.reject(new ModelRetry('No.'))] },
  );
  await new Runner().run(agent, 'Go.', { history });
  expect(asked).toEqual(['small', 'small', 'small']);
});

it('keeps the last level going on a larger budget, and refuses one that cannot reach it', async () => {
  const { agent, asked } = ladder([], { retries: { output: 6 } });
  await failure(new Runner().run(agent, 'Go.'));
  expect(asked.slice(4)).toEqual(['large', 'large', 'large']);
  await expect(new Runner().run(agent, 'Go.', { retries: 3 })).rejects.toThrow(
    /budget of 3 retries never reaches the last level, test:large. Set retries.output to 4/,
  );
  expect(asked).toHaveLength(7);
  expect(() => new Runner().check(ladder([], { retries: 1 }).agent)).toThrow('never reaches');
});

it('works with text, and tells a stream of the switch', async () => {
  const output = textOutput((text) => (text === 'right' ? text : Promise.reject(new ModelRetry('Wrong.'))));
  const events = await collect(new Runner().stream(ladder(['a', 'b', 'c', 'right'], { output }).agent, 'Go.'));
  const attributes = { 'escalation.from_level': 0, 'escalation.to_level': 1, 'escalation.model': 'test:medium' };
  expect(events.filter((event) => event.kind === 'notice')).toEqual([
    { kind: 'notice', name: 'escalate_on_output_retry', attributes },
  ]);
  expect(events.at(-1).result.output).toBe('right');
});

it("gives way to a run's own model", async () => {
  const { agent, asked } = ladder([]);
  await new Runner().run(agent, 'Go.', { model: new FunctionModel([answer({}), answer({}), good]) });
  expect(asked).toEqual([]);
});

it.each([
  [{ levels: [] }],
  [{}],
  [{ levels: [{}] }],
  [{ levels: [{ model: 'openai:a', outputRetries: -1 }] }],
  [{ levels: [{ model: 'openai:a', retries: 1 }] }],
])('refuses %j', (options) => {
  expect(() => new EscalateOnOutputRetry(options)).toThrow(expect.objectContaining({ code: 'invalid-option' }));
});
