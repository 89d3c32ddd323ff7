// Scripted OpenAI Chat Completions backend behind an injected fetch. No sockets, no timers.
Object.assign(process.env, {
  OPENAI_AGENTS_DISABLE_TRACING: '1',
  MASTRA_TELEMETRY_DISABLED: '1',
  MASTRA_OFFLINE: 'true',
  MASTRA_AUTO_REFRESH_PROVIDERS: 'false',
  LANGSMITH_TRACING: 'false',
  LANGCHAIN_TRACING_V2: 'false',
});
/** Anything that reaches for the global fetch is refused and recorded. */
export const strayFetches = [];
globalThis.fetch = async (url) => {
  strayFetches.push(String(url));
  throw new Error(`network is off: ${url}`);
};

export const MODEL = 'gpt-4o';
export const SYSTEM = 'You are a support agent.';
export const PROMPT = 'Where is my order?';
export const MAX_STEPS = 5000;
export const CONNECTION = { apiKey: 'test', baseURL: 'http://127.0.0.1/v1' }; // never dialled
const usage = { prompt_tokens: 100, completion_tokens: 20, total_tokens: 120 };
const encoder = new TextEncoder();
let serial = 0;

/** A reply is { text } or { call: { id, name, args } }. */
const toolCall = ({ id, name, args }) => ({
  index: 0,
  id,
  type: 'function',
  function: { name, arguments: JSON.stringify(args) },
});
const head = (object) => ({ id: `chatcmpl-${++serial}`, object, created: 1, model: 'gpt-4o' });

function jsonResponse({ text, call }) {
  const message = { role: 'assistant', content: text ?? null, ...(call && { tool_calls: [toolCall(call)] }) };
  const body = {
    ...head('chat.completion'),
    choices: [{ index: 0, message, finish_reason: call ? 'tool_calls' : 'stop' }],
    usage,
  };
  return new Response(JSON.stringify(body), { headers: { 'content-type': 'application/json' } });
}

/** SSE frames, one per network chunk; text is cut into 16-byte deltas. */
export function sseFrames({ text, call }) {
  const base = head('chat.completion.chunk');
  const frame = (rest) => encoder.encode(`data: ${JSON.stringify({ ...base, ...rest })}\n\n`);
  const delta = (d, finish_reason = null) => frame({ choices: [{ index: 0, delta: d, finish_reason }] });
  const frames = [delta({ role: 'assistant', content: '' })];
  if (call) frames.push(delta({ tool_calls: [toolCall(call)] }));
  else for (let i = 0; i < text.length; i += 16) frames.push(delta({ content: text.slice(i, i + 16) }));
  frames.push(
    delta({}, call ? 'tool_calls' : 'stop'),
    frame({ choices: [], usage }),
    encoder.encode('data: [DONE]\n\n'),
  );
  return frames;
}

function sseResponse(frames) {
  let i = 0;
  const body = new ReadableStream({ pull: (c) => (i < frames.length ? c.enqueue(frames[i++]) : c.close()) });
  return new Response(body, { headers: { 'content-type': 'text/event-stream' } });
}

/** script(rawRequestBody) returns a reply, optionally with pre-encoded `frames`, or { status }. */
export function backend(script) {
  const fetch = async (_url, { body }) => {
    fetch.requests++;
    const reply = await script(body);
    if (reply.status)
      return new Response('{"error":{"message":"scripted failure"}}', {
        status: reply.status,
        headers: { 'content-type': 'application/json' },
      });
    const streamed = reply.frames || body.includes('"stream":true');
    return streamed ? sseResponse(reply.frames ?? sseFrames(reply)) : jsonResponse(reply);
  };
  fetch.requests = 0;
  return fetch;
}
