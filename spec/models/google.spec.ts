import { GoogleGenAI } from '@google/genai';
import { Type } from 'class-transformer';
import { ArrayMaxSize, IsInt, Min } from 'class-validator';
import { Describe, nativeOutput, requestModel, resolveModel, Runner } from 'typebound';
import { toolCall } from 'typebound/testing';
import { agentWith, failure } from '../support/agents.js';
import { openStream, serve, setEnv } from '../support/server.js';
import { wire } from './wires/google.js';

class Count {
  @IsInt() @Min(1) value!: number;
}
const chunkOf = (parts, ending = {}) => ({ candidates: [{ content: { role: 'model', parts }, ...ending }] });
const answer = (...parts) => chunkOf(parts, { finishReason: 'STOP' });
const hello = answer({ text: 'Hello.' });

async function gemini(name, ...replies) {
  const server = await serve(...replies);
  const model = resolveModel(`google:${name}`, server.connection);
  return { model, server, sent: () => server.requests.at(-1).body };
}

describe('Gemini signatures', () => {
  it('returns a streamed signature in a part of its own', async () => {
    const signed = { text: '', thoughtSignature: 'c2ln' };
    const stream = (response) => {
      openStream(response, chunkOf([{ text: 'Hel' }]), chunkOf([{ text: 'lo.' }]), answer(signed));
      response.end();
    };
    const { model, sent } = await gemini('gemini-3-flash', stream, hello);
    const { output, messages: history } = await new Runner().stream(agentWith(), 'Go.', { model }).result;
    await new Runner().run(agentWith(), 'More.', { model, history });
    expect([output, sent().contents[1].parts]).toEqual(['Hello.', [{ text: 'Hello.' }, signed]]);
  });

  it('reads an image as a file, skips its drafts, and returns its signature', async () => {
    const image = { inlineData: { mimeType: 'image/png', data: 'aW1n' }, thoughtSignature: 'c2ln' };
    const draft = { inlineData: { mimeType: 'image/png', data: 'b2xk' }, thought: true };
    const { model, sent } = await gemini('gemini-3-pro-image', answer(draft, { text: 'Here.' }, image));
    const { messages: history } = await new Runner().run(agentWith(), 'Draw.', { model });
    expect([...history[1].parts].filter(({ kind }) => kind === 'file')).toEqual([
      { kind: 'file', mediaType: 'image/png', data: 'aW1n' },
    ]);
    await new Runner().run(agentWith(), 'Bluer.', { model, history });
    expect(sent().contents[1].parts).toEqual([{ text: 'Here.' }, image]);
  });

  it.each([
    ['gemini-3.1-pro', 'skip_thought_signature_validator'],
    ['gemini-2.5-pro', undefined],
  ])('gives %s what it needs for foreign calls that open a history', async (name, signature) => {
    const { model, sent } = await gemini(name, hello);
    const parts = ['a', 'b'].map((id) => ({ ...toolCall('ping', {}, id), providerData: { thoughtSignature: 'eA==' } }));
    await requestModel(model, [{ kind: 'response', provider: 'other', parts }]);
    expect(sent().contents.map(({ role }) => role)).toEqual(['user', 'model', 'user']);
    expect(sent().contents[1].parts.map((part) => part.thoughtSignature)).toEqual([signature, undefined]);
  });
});

describe('Gemini profiles', () => {
  it.each([
    ['gemini-2.0-flash', 'high', undefined],
    ['gemini-2.5-flash', 'off', { thinkingBudget: 0, includeThoughts: false }],
    ['models/gemini-2.5-pro', 'off', { thinkingBudget: 128, includeThoughts: false }],
    ['gemini-2.5-pro', 'medium', { thinkingBudget: 8192, includeThoughts: true }],
    ['gemini-3-pro-preview', 'medium', { thinkingLevel: 'HIGH', includeThoughts: true }],
    ['gemini-3.1-pro-preview', 'off', { thinkingLevel: 'LOW', includeThoughts: false }],
    ['gemini-3.5-flash', 'off', { thinkingLevel: 'MINIMAL', includeThoughts: false }],
    ['gemini-3.7-flash', 'off', { thinkingLevel: 'LOW', includeThoughts: false }],
    ['gemini-flash-latest', 'medium', { thinkingLevel: 'MEDIUM', includeThoughts: true }],
  ] as const)('tells %s to think %s, beside the other settings', async (name, thinking, thinkingConfig) => {
    const { model, sent } = await gemini(name, hello);
    const extraBody = { generationConfig: { seed: 1 } };
    await requestModel(model, 'Go.', { settings: { thinking, maxTokens: 9, extraBody } });
    expect(sent().generationConfig).toEqual({ thinkingConfig, maxOutputTokens: 9, seed: 1 });
  });

  it('combines a native output with tools only from Gemini 3', async () => {
    const run = async (name, tools) => {
      const { model } = await gemini(name, answer({ text: '{"value":1}' }));
      return (await new Runner().run(agentWith({ output: nativeOutput(Count) }, tools), 'Go.', { model })).output;
    };
    await expect(run('gemini-2.5-flash', { ping() {} })).rejects.toThrow('nativeOutput() together with tools');
    expect(await run('gemini-2.5-flash', {})).toEqual({ value: 1 });
    expect(await run('gemini-3-flash', { ping() {} })).toEqual({ value: 1 });
  });

  it('moves a long list bound into the description, and leaves each reference bare', async () => {
    class Tally {
      @ArrayMaxSize(500) @IsInt({ each: true }) values!: number[];
      @Describe('The first.') @Type(() => Count) first!: Count;
      @Describe('The last.') @Type(() => Count) last!: Count;
    }
    const text = JSON.stringify({ values: [], first: { value: 1 }, last: { value: 1 } });
    const { model, sent } = await gemini('gemini-3-flash', answer({ text }));
    await new Runner().run(agentWith({ output: nativeOutput(Tally) }), 'Go.', { model });
    const schema = JSON.stringify(sent().generationConfig.responseJsonSchema);
    expect(schema).toContain('(maxItems: 500)');
    expect(schema).toContain('"minimum":1');
    expect(schema).not.toMatch(/,"\$ref"|"\$ref":"[^"]*",/);
  });
});

describe('Gemini endings', () => {
  it.each([
    ['stop', 'STOP NO_IMAGE FINISH_REASON_UNSPECIFIED'],
    ['length', 'MAX_TOKENS CONTINUATION'],
    ['invalid-tool-call', 'MALFORMED_FUNCTION_CALL UNEXPECTED_TOOL_CALL TOO_MANY_TOOL_CALLS'],
    ['content-filter', 'SAFETY RECITATION LANGUAGE OTHER BLOCKLIST PROHIBITED_CONTENT SPII MODEL_ARMOR'],
    ['content-filter', 'IMAGE_SAFETY IMAGE_RECITATION IMAGE_PROHIBITED_CONTENT IMAGE_OTHER'],
    ['model-bad-response', 'MALFORMED_RESPONSE MISSING_THOUGHT_SIGNATURE NOT_YET_INVENTED'],
  ])('gives %s for %s', async (expected, reasons) => {
    for (const finishReason of reasons.split(' ')) {
      const { model } = await gemini('gemini-3-flash', { candidates: [{ finishReason }] });
      const result = await requestModel(model, 'Go.').catch((error) => error);
      expect(result.finishReason ?? result.code).toBe(expected);
    }
  });

  it('tells the model about its malformed call', async () => {
    const malformed = chunkOf([], { finishReason: 'MALFORMED_FUNCTION_CALL', finishMessage: 'print(ping(' });
    const { model, server, sent } = await gemini('gemini-3-flash', malformed, hello);
    expect((await new Runner().run(agentWith({}, { ping() {} }), 'Go.', { model })).output).toBe('Hello.');
    expect(JSON.stringify(sent())).toContain('print(ping(');
    expect(() => wire.read(server.requests[1])).not.toThrow();
  });

  it('ends on a blocked prompt, plain or streamed', async () => {
    const blocked = { promptFeedback: { blockReason: 'BLOCKLIST' } };
    const { model } = await gemini('gemini-3-flash', blocked, (response) => {
      openStream(response, blocked);
      response.end();
    });
    const expected = { code: 'content-filtered', message: expect.stringContaining('BLOCKLIST') };
    expect(await failure(new Runner().run(agentWith(), 'Go.', { model }))).toMatchObject(expected);
    expect(await failure(new Runner().stream(agentWith(), 'Go.', { model }).result)).toMatchObject(expected);
  });
});

describe('the Gemini client', () => {
  afterEach(() => jest.restoreAllMocks());

  it("ignores the SDK's variables, in silence", async () => {
    const { model, server } = await gemini('gemini-3-flash', hello);
    const variables = {
      GOOGLE_API_KEY: 'foreign',
      GEMINI_API_KEY: 'foreign',
      GOOGLE_GENAI_USE_VERTEXAI: 'true',
      GOOGLE_GENAI_USE_ENTERPRISE: 'true',
      GOOGLE_CLOUD_PROJECT: 'foreign',
      GOOGLE_CLOUD_LOCATION: 'foreign',
      GOOGLE_VERTEX_BASE_URL: `${server.baseURL}/foreign`,
    };
    setEnv(variables);
    const logs = (['warn', 'debug'] as const).map((level) => jest.spyOn(console, level));
    await requestModel(model, 'Go.');
    expect(server.requests[0].url).toBe('/v1/models/gemini-3-flash:generateContent');
    expect(JSON.stringify(server.requests)).not.toContain('foreign');
    expect([logs.flatMap((log) => log.mock.calls), process.env]).toMatchObject([[], variables]);
  });

  it("uses a Vertex client's path, key and fetch", async () => {
    const server = await serve(hello);
    const own = jest.fn(fetch);
    const httpOptions = { baseUrl: new URL(server.baseURL).origin, fetch: own };
    const client = new GoogleGenAI({ vertexai: true, project: 'p', location: 'l', apiKey: 'vertex-key', httpOptions });
    await requestModel(resolveModel('google:gemini-3-flash', { client }), 'Go.');
    expect(own).toHaveBeenCalledTimes(1);
    expect(server.requests[0]).toMatchObject({
      url: '/v1beta1/projects/p/locations/l/publishers/google/models/gemini-3-flash:generateContent',
      headers: { 'x-goog-api-key': 'vertex-key' },
      body: { contents: [{ role: 'user', parts: [{ text: 'Go.' }] }] },
    });
  });

  it('retries a dropped connection, and reads the delay in the body of a 429', async () => {
    const quota = JSON.stringify({ error: { code: 429, details: [{ retryDelay: '12s' }] } });
    const { model } = await gemini(
      'gemini-3-flash',
      (response) => response.destroy(),
      (response) => response.writeHead(429).end(quota),
    );
    const error = await failure(requestModel(model, 'Go.', { settings: { transportRetries: 1 } }));
    expect(error).toMatchObject({ status: 429, retryAfterMs: 12_000 });
  });
});
