import { IsInt } from 'class-validator';
import {
  embed,
  FallbackModel,
  file,
  ModelApiError,
  registerProvider,
  requestModel,
  resolveModel,
  Runner,
} from 'typebound';
import { FunctionModel, toolCall } from 'typebound/testing';
import { agentWith, failure } from '../support/agents.js';
import { caught } from '../support/caught.js';
import { completion, serve, setEnv } from '../support/server.js';
import { wire as responses } from './wires/openai-responses.js';

class Count {
  @IsInt() value!: number;
}

describe('providers', () => {
  it.each([
    ['groq', 'GROQ_API_KEY', 'https://api.groq.com/openai/v1'],
    ['openrouter', 'OPENROUTER_API_KEY', 'https://openrouter.ai/api/v1'],
    ['deepseek', 'DEEPSEEK_API_KEY', 'https://api.deepseek.com'],
    ['mistral', 'MISTRAL_API_KEY', 'https://api.mistral.ai/v1'],
    ['together', 'TOGETHER_API_KEY', 'https://api.together.xyz/v1'],
    ['fireworks', 'FIREWORKS_API_KEY', 'https://api.fireworks.ai/inference/v1'],
    ['cerebras', 'CEREBRAS_API_KEY', 'https://api.cerebras.ai/v1'],
    ['xai', 'XAI_API_KEY', 'https://api.x.ai/v1'],
    ['alibaba', 'ALIBABA_API_KEY', 'https://dashscope-intl.aliyuncs.com/compatible-mode/v1'],
    ['crusoe', 'CRUSOE_API_KEY', 'https://api.inference.crusoecloud.com/v1'],
    ['heroku', 'HEROKU_INFERENCE_KEY', 'https://us.inference.heroku.com/v1'],
    ['huggingface', 'HF_TOKEN', 'https://router.huggingface.co/v1'],
    ['meta', 'META_API_KEY', 'https://api.meta.ai/v1'],
    ['moonshotai', 'MOONSHOTAI_API_KEY', 'https://api.moonshot.ai/v1'],
    ['nebius', 'NEBIUS_API_KEY', 'https://api.studio.nebius.com/v1'],
    ['ovhcloud', 'OVHCLOUD_API_KEY', 'https://oai.endpoints.kepler.ai.cloud.ovh.net/v1'],
    ['sambanova', 'SAMBANOVA_API_KEY', 'https://api.sambanova.ai/v1'],
    ['vercel', 'VERCEL_AI_GATEWAY_API_KEY', 'https://ai-gateway.vercel.sh/v1'],
    ['zai', 'ZAI_API_KEY', 'https://api.z.ai/api/paas/v4'],
    ['litellm', undefined, 'http://localhost:4000/v1'],
    ['azure-chat', 'AZURE_OPENAI_API_KEY', 'https://team.example.com/openai/v1'],
    ['ollama', undefined, 'http://localhost:11434/v1'],
    ['llamacpp', undefined, 'http://localhost:8080/v1'],
    ['vllm', undefined, 'http://localhost:8000/v1'],
  ])("%s gets its own key and nothing of OpenAI's", async (provider, variable, base) => {
    setEnv({
      ...Object.fromEntries(
        ['API_KEY', 'ORG_ID', 'PROJECT_ID', 'ADMIN_KEY'].map((name) => [`OPENAI_${name}`, 'foreign']),
      ),
      OPENAI_BASE_URL: 'https://foreign.example.com',
      OPENAI_CUSTOM_HEADERS: 'X-Secret: foreign\nAuthorization: Bearer foreign',
      AZURE_OPENAI_ENDPOINT: 'https://team.example.com/',
      ...(variable && { [variable]: 'own' }),
    });
    const { model, requests } = caught(`${provider}:a/b:c`);
    await requestModel(model, 'Go.');
    expect(requests).toMatchObject([{ url: `${base}/chat/completions`, body: { model: 'a/b:c' } }]);
    expect(requests[0].headers.authorization).toBe(variable && 'Bearer own');
    expect(JSON.stringify(requests)).not.toContain('foreign');
  });

  it('speak Responses to Azure', async () => {
    setEnv({ AZURE_OPENAI_ENDPOINT: 'https://team.example.com/', AZURE_OPENAI_API_KEY: 'own' });
    const { model, requests } = caught('azure:gpt-5.6-sol', {}, responses.plain({ text: 'Hi.' }));
    await requestModel(model, 'Go.');
    expect(requests).toMatchObject([
      { url: 'https://team.example.com/openai/v1/responses', headers: { authorization: 'Bearer own' } },
    ]);
  });

  it('can be registered', async () => {
    setEnv({ GATEWAY_KEY: 'own' });
    registerProvider('gateway', {
      format: 'openai-chat',
      baseURL: 'https://llm.example.com/v1',
      apiKeyVariable: 'GATEWAY_KEY',
      profile: { forcedToolChoice: false },
    });
    const { model, requests } = caught('gateway:m');
    await new Runner().run(agentWith({ output: Count }), 'Go.', { model });
    expect([requests[0].url, requests[0].body.tool_choice]).toEqual([
      'https://llm.example.com/v1/chat/completions',
      undefined,
    ]);
    expect(() => registerProvider('openai', { format: 'openai-chat' })).toThrow('not built in');
  });

  it('can be registered again, which moves the models that were in use', async () => {
    for (const value of [0.6, 0.8]) {
      const { baseURL } = await serve(completion(`${value}`), { data: [{ index: 0, embedding: [value, 1] }] });
      registerProvider('moving', { format: 'openai-chat', baseURL, keyOptional: true });
      expect((await requestModel('moving:m', 'Go.')).parts).toMatchObject([{ text: `${value}` }]);
      const [[x, y]] = (await embed('moving:m', ['Go.'])).vectors;
      expect(x / y).toBeCloseTo(value);
    }
  });

  it('explain a wrong name or base URL', async () => {
    expect(() => resolveModel('antropic:claude')).toThrow('Did you mean "anthropic"?');
    expect(() => resolveModel('constructor:m')).toThrow('Unknown model provider');
    setEnv({ AZURE_OPENAI_ENDPOINT: undefined });
    await expect(requestModel(resolveModel('azure:m', { apiKey: 'key' }), 'Go.')).rejects.toThrow(
      'Set AZURE_OPENAI_ENDPOINT',
    );
    await expect(requestModel(resolveModel('ollama:m', { baseURL: 'localhost:1' }), 'Go.')).rejects.toThrow(
      'starts with http://',
    );
  });
});

describe('profiles', () => {
  const apiKey = 'key';
  const agent = agentWith({ output: Count }, { ping: () => 'pong' });
  const thoughtThenCall = (field) => ({
    choices: [{ message: { ...completion(null, ['ping', {}]).choices[0].message, [field]: 'hm' } }],
  });

  it('give DeepSeek its reasoning back, and do not force a call while it thinks', async () => {
    const { model, requests } = caught('deepseek:deepseek-reasoner', { apiKey }, thoughtThenCall('reasoning_content'));
    await new Runner().run(agent, 'Go.', { model });
    expect([requests[1].body.messages[1].reasoning_content, requests[1].body.tool_choice]).toEqual(['hm', undefined]);
  });

  it('send no reasoning to a host that refuses the field', async () => {
    const { model, requests } = caught('groq:m', { apiKey }, thoughtThenCall('reasoning'));
    await new Runner().run(agent, 'Go.', { model });
    expect(JSON.stringify(requests[1].body)).not.toContain('"hm"');
  });

  it("follow Mistral's rules for ids, roles and names", async () => {
    const { model, requests } = caught('mistral:m', { apiKey });
    await new Runner().run(agent, 'Go.', {
      model,
      history: [{ kind: 'response', parts: [toolCall('ping', {}, 'call_long_id')] }],
      settings: { seed: 1 },
    });
    const { messages, ...body } = requests[0].body;
    expect(messages.map((message) => message.role)).toEqual(['assistant', 'tool', 'assistant', 'user']);
    expect([messages[1].tool_call_id, messages[0].tool_calls[0].id]).toEqual([
      expect.stringMatching(/^[a-z\d]{9}$/),
      messages[1].tool_call_id,
    ]);
    expect(body).toMatchObject({ random_seed: 1, tool_choice: 'any' });
  });

  it('leave out the settings that a reasoning model refuses', async () => {
    const temperatureOf = async (name) => {
      const { model, requests } = caught(`openai-chat:${name}`, { apiKey });
      await requestModel(model, 'Go.', { settings: { temperature: 0, thinking: 'low' } });
      return [requests[0].body.temperature, requests[0].body.reasoning_effort];
    };
    expect([await temperatureOf('gpt-5'), await temperatureOf('gpt-4o')]).toEqual([
      [undefined, 'low'],
      [0, undefined],
    ]);
  });

  it('ask for the bytes of a file that cannot go as a URL', async () => {
    const pdf = file({ url: 'https://example.com/a.pdf', mediaType: 'application/pdf' });
    await expect(requestModel(caught('openai-chat:gpt-4o', { apiKey }).model, [pdf])).rejects.toThrow(
      /never downloads one. Pass the bytes/,
    );
  });
});

describe('FallbackModel', () => {
  const down = (status) =>
    new FunctionModel(() =>
      Promise.reject(new ModelApiError('model-http-error', 'Down.', { provider: 'p', model: `m${status}`, status })),
    );

  it('lets each model prepare its own schema and settings, and counts one request', async () => {
    const first = caught(
      'openai-chat:gpt-4o',
      { apiKey: 'key', settings: { temperature: 1 } },
      { error: { message: 'Busy.' } },
    );
    const second = caught('groq:m', { apiKey: 'key', profile: { defaultOutputMode: 'native' } });
    const { usage, messages } = await new Runner().run(agentWith({ output: Count }), 'Go.', {
      model: new FallbackModel([first.model, second.model]),
    });
    expect(first.requests[0].body).toMatchObject({ temperature: 1, tools: [{ function: { strict: true } }] });
    expect(Object.keys(second.requests[0].body)).toEqual(['model', 'messages', 'response_format']);
    expect([usage.requests, messages[1].provider]).toEqual([1, 'groq']);
  });

  it('lists each cause when all fail', async () => {
    const error = await failure(requestModel(new FallbackModel([down(429), down(503)]), 'Go.'));
    expect(error).toMatchObject({
      name: 'ModelApiError',
      code: 'all-models-failed',
      message: expect.stringMatching(/m429.*\n.*m503/),
    });
    expect(error.cause.errors.map((cause) => cause.status)).toEqual([429, 503]);
  });

  it('does not hide a refused request, unless its rule is replaced', async () => {
    const models = [down(401), new FunctionModel(['Spare.'])];
    expect((await failure(requestModel(new FallbackModel(models), 'Go.'))).status).toBe(401);
    expect((await requestModel(new FallbackModel(models, { fallbackOn: () => true }), 'Go.')).parts[0].text).toBe(
      'Spare.',
    );
    expect(() => new FallbackModel([])).toThrow('one or more');
  });
});

it.each(['openai-chat:m', 'vllm:m'])("sends %s none of the SDK's headers about the machine", async (id) => {
  const sent = [];
  const fetch = async (_url, { headers }) => {
    sent.push([...new Headers(headers).keys()].filter((name) => name.startsWith('x-stainless-')));
    return Response.json({ choices: [{ message: { content: 'Hello.' } }] });
  };
  const model = resolveModel(id, { apiKey: 'key', fetch });
  await requestModel(model, 'Hi');
  await requestModel(model, 'Hi', { settings: { extraHeaders: { 'X-Stainless-Lang': 'js' } } });
  expect(sent).toEqual([['x-stainless-timeout'], ['x-stainless-lang', 'x-stainless-timeout']]);
});
