import { calcPrice } from '@pydantic/genai-prices';
import { FallbackModel, ModelApiError, resolveModel, Runner } from 'typebound';
import { FunctionModel, toolCall } from 'typebound/testing';
import { agentWith, collect, expectContinuable, failure, run } from '../support/agents.js';
import { chunk, completion, openStream, serve } from '../support/server.js';

const agent = agentWith({}, { ping() {} });
const usage = { inputTokens: 10, outputTokens: 5 };
const pinging = () =>
  new FunctionModel(() => ({ parts: [toolCall('ping')], usage }), { prices: { input: 1e5, output: 2e5 } });

describe('limits', () => {
  it.each([
    ['inputTokens', 25, 3],
    ['inputTokens', 20, 2],
    ['outputTokens', 9, 2],
    ['totalTokens', 14, 1],
    ['costUsd', 5, 3],
    ['toolCalls', 2, 3],
    ['requests', 0, 0],
  ])('%s of %d ends the run after %d requests', async (limit, value, requests) => {
    const model = pinging();
    const error = await failure(new Runner().run(agent, 'Go.', { model, limits: { [limit]: value } }));
    expect(error).toMatchObject({
      name: 'UsageLimitExceeded',
      limit,
      usage: { requests },
      message: expect.stringContaining(`Raise limits.${limit}`),
    });
    expect(model.requests).toHaveLength(requests);
    expectContinuable(error.messages);
  });

  it('allows an answer that meets a limit exactly', async () => {
    expect(
      (await run(agent, [{ parts: ['done'], usage }], { limits: { totalTokens: 15, requests: 1, toolCalls: 0 } }))
        .output,
    ).toBe('done');
  });

  it('runs none of the calls when there are too many', async () => {
    const ping = jest.fn();
    await failure(run(agentWith({}, { ping }), [[toolCall('ping'), toolCall('ping')]], { limits: { toolCalls: 1 } }));
    expect(ping).not.toHaveBeenCalled();
  });

  it('stops a stream on the usage that it reports', async () => {
    const server = await serve((response) =>
      openStream(response, { ...chunk({ content: 'a' }), usage: { prompt_tokens: 1e6, completion_tokens: 1 } }),
    );
    const model = resolveModel('openai-chat:gpt-4o', { ...server.connection });
    const error = await failure(collect(new Runner().stream(agent, 'Go.', { model, limits: { costUsd: 1 } })));
    expect(error).toMatchObject({ limit: 'costUsd', usage: { inputTokens: 1e6 } });
  });
});

describe('cost', () => {
  const tokens = { prompt_tokens: 3000, completion_tokens: 100, prompt_tokens_details: { cached_tokens: 1000 } };
  async function runOn(name, options, reported = tokens, limits) {
    const server = await serve({ ...completion('hi'), usage: reported });
    const model = resolveModel(`openai-chat:${name}`, { ...server.connection, ...options });
    return Object.assign(await new Runner().run(agent, 'Go.', { model, limits }).catch((error) => error), {
      sent: server.requests.length,
    });
  }

  it.each(['gpt-4o', 'gpt-5', 'gpt-5.4'])('comes from the price list for %s', async (name) => {
    const listed = calcPrice({ input_tokens: 3000, output_tokens: 100, cache_read_tokens: 1000 }, name, {
      providerId: 'openai',
    });
    expect((await runOn(name)).usage.costUsd).toBeCloseTo(listed.total_price, 12);
  });

  it("comes from the user's prices, or from the provider", async () => {
    expect((await runOn('gpt-4o', { prices: { input: 10, cacheRead: 1, output: 100 } })).usage.costUsd).toBeCloseTo(
      0.031,
      12,
    );
    expect((await runOn('gpt-4o', {}, { ...tokens, cost: 0.5 })).usage.costUsd).toBe(0.5);
  });

  it('is undefined unless every request has one', async () => {
    expect((await runOn('homemade')).usage).not.toHaveProperty('costUsd');
    const priced = (part, costUsd) => ({ parts: [part], usage: { ...usage, costUsd } });
    expect(
      (await run(agent, [priced(toolCall('ping'), 1), priced(toolCall('ping')), priced('done', 1)])).usage,
    ).not.toHaveProperty('costUsd');
  });

  it('is still limited after a response that broke off, whose reported usage counts', async () => {
    const breaking = (reported) => ({
      ...{ provider: 'own', name: 'breaking', knowsPrice: () => true },
      async request({ onDelta }) {
        if (reported) await onDelta({ kind: 'usage', usage: reported });
        await onDelta({ kind: 'text-delta', text: 'Hal' });
        throw new ModelApiError('model-connection-error', 'Cut.', { provider: 'own', model: 'breaking' });
      },
    });
    const limits = { costUsd: 5 };
    const Child = agentWith({ model: new FallbackModel([breaking()], { fallbackOn: () => false }) });
    const real = { ...breaking(), request: (request) => pinging().request(request) };
    const parent = agentWith({}, { ping: (_, ctx) => ctx.delegate(Child, 'Hi.').catch(() => 'failed') });
    expect((await failure(new Runner().stream(parent, 'Go.', { model: real, limits }).result)).limit).toBe('costUsd');
    const model = new FallbackModel([breaking({ ...usage, costUsd: 4 }), pinging()]);
    expect(await failure(new Runner().stream(agent, 'Go.', { model, limits }).result)).toMatchObject({
      limit: 'costUsd',
      usage: { costUsd: 6 },
    });
  });

  it('refuses a cost limit with no known price, before the request', async () => {
    expect(await runOn('homemade', {}, tokens, { costUsd: 1 })).toMatchObject({
      code: 'unenforceable-limit',
      sent: 0,
      message: expect.stringContaining('prices'),
    });
  });

  it('refuses a token limit when the host reports no usage', async () => {
    expect(await runOn('gpt-4o', {}, null, { totalTokens: 1000 })).toMatchObject({
      code: 'unenforceable-limit',
      sent: 1,
    });
    expect((await runOn('gpt-4o', {}, null)).output).toBe('hi');
  });
});
