import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const servers = [];

afterEach(() => {
  for (const server of servers.splice(0)) server.close().closeAllConnections();
});

/** A loopback server that answers each request with the next reply: a JSON body, or a function of the response. */
export async function serve(...replies) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const count = requests.push({ url: request.url, headers: request.headers, body: await json(request) });
    const reply = replies[Math.min(count, replies.length) - 1];
    if (typeof reply === 'function') await reply(response, requests[count - 1]);
    else response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(reply));
  });
  servers.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const baseURL = `http://127.0.0.1:${server.address().port}/v1`;
  return { requests, baseURL, connection: { baseURL, apiKey: 'sk-test-0123456789' } };
}

/** A Chat Completions body with text, or with calls given as `[name, args, id]`. */
export function completion(content, ...calls) {
  const tool_calls = calls.map(([name, args, id = `id-${name}`]) => ({
    id,
    type: 'function',
    function: { name, arguments: typeof args === 'string' ? args : JSON.stringify(args) },
  }));
  return {
    choices: [
      { message: { role: 'assistant', content, tool_calls }, finish_reason: calls.length ? 'tool_calls' : 'stop' },
    ],
    usage: { prompt_tokens: 10, completion_tokens: 5 },
  };
}

/** Sets environment variables, or unsets them, until the test ends. */
export function setEnv(variables) {
  const entries = Object.entries({ ...process.env, ...variables }).filter(([, value]) => value !== undefined);
  replaced.push(jest.replaceProperty(process, 'env', Object.fromEntries(entries)));
}

const replaced = [];

afterEach(() => {
  for (const property of replaced.splice(0)) property.restore();
});

/** The text of server-sent events. A string is sent as it is. */
export const sse = (...events) =>
  events.map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`).join('');

/** A Chat Completions chunk. */
export const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });

/** Begins a stream of events and leaves it open. */
export const openStream = (response, ...events) =>
  void response.writeHead(200, { 'content-type': 'text/event-stream' }).write(sse(...events));

/** A streamed Chat Completions reply, with the arguments of {@link completion}. */
export function streamed(content, ...calls) {
  const { choices, usage } = completion(content, ...calls);
  const body = sse({ ...chunk(choices[0].message, choices[0].finish_reason), usage }, '[DONE]');
  return (response) => response.writeHead(200, { 'content-type': 'text/event-stream' }).end(body);
}
