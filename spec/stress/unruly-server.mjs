// A Chat Completions server on loopback that misbehaves at random. It also refuses a history that a provider would.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const JSON_TYPE = { 'content-type': 'application/json' };
const usage = { prompt_tokens: 10, completion_tokens: 5 };
let serial = 0;

function isValid(messages) {
  let open = [];
  for (const { role, tool_call_id: id, tool_calls: calls = [] } of messages) {
    if (role === 'tool' ? open.shift() !== id : open.length > 0) return false;
    if (role === 'assistant') open = calls.map((call) => (JSON.parse(call.function.arguments), call.id));
  }
  return open.length === 0;
}

/** Asks who the user is, then answers with that and the prompt, so that a mix-up between runs shows. */
function nextCall(messages) {
  const prompt = messages.find(({ role }) => role === 'user').content;
  const user = messages.findLast(({ role, content }) => role === 'tool' && content.startsWith('user-'))?.content;
  return user ? ['final_result', JSON.stringify({ user, prompt })] : ['whoAmI', '{}'];
}

function bodyOf([name, args], stream) {
  const call = (text) => [{ index: 0, id: `call_${serial}`, type: 'function', function: { name, arguments: text } }];
  serial++;
  if (!stream)
    return JSON.stringify({ choices: [{ message: { tool_calls: call(args) }, finish_reason: 'tool_calls' }], usage });
  const chunks = args.match(/.{1,8}/g).map((piece) => ({ choices: [{ delta: { tool_calls: call(piece) } }] }));
  chunks.push({ choices: [{ delta: {}, finish_reason: 'tool_calls' }], usage });
  return `${chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join('')}data: [DONE]\n\n`;
}

const FAULTS = [
  (response) =>
    response.writeHead(429, { ...JSON_TYPE, 'retry-after-ms': '5' }).end('{"error":{"message":"Slow down."}}'),
  (response) => response.writeHead(500, { 'retry-after-ms': '5' }).end('Oops'),
  () => {},
  (response, body) => response.write(body.slice(0, body.length >> 1)),
  (response, body) => response.write(body.slice(0, body.length >> 1), () => response.destroy()),
  (response, body) => response.end(body.slice(0, body.length >> 1)),
  (response) => response.end('<html>Sign in</html>'),
  (response) => response.end('data: {"choices":[{"delta":{"tool_calls":7}}]}\n\ndata: \u0000{{\n\n'),
  (response, _, stream) => response.end(bodyOf(['final_result', '{"user":'], stream)),
  (response, _, stream) => response.end(bodyOf(['ghost', '{}'], stream)),
];

const server = createServer({ keepAliveTimeout: 2000 }, async (request, response) => {
  const { messages, stream } = await json(request).catch(() => ({}));
  if (!messages) return response.destroy();
  if (!isValid(messages))
    return response.writeHead(400, JSON_TYPE).end('{"error":{"message":"The history is not valid."}}');
  const body = bodyOf(nextCall(messages), stream);
  const fault = request.headers['x-behave'] ? undefined : FAULTS[Math.floor(Math.random() * FAULTS.length * 5)];
  if (fault) fault(response, body, stream);
  else response.end(body);
});
server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }, () => process.send(server.address().port));
process.on('disconnect', () => process.exit());
