import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

interface ChatMessage {
  role: string;
  content: string | null;
  tool_call_id?: string;
  tool_calls?: { id: string; function: { name: string } }[];
}

/** What the stand-in knows: only what the request holds. */
export interface Conversation {
  readonly model: string;
  readonly system: string;
  /** The latest user message. */
  readonly prompt: string;
  /** The results since then, by tool name. */
  readonly results: ReadonlyMap<string, string>;
}

/** Text, or calls by tool name. */
export type StandInReply = string | Record<string, object>;

/** The rules by which a stand-in answers. */
export type Brain = (conversation: Conversation) => StandInReply;

/** Starts a Chat Completions server on loopback that answers by rules. It is not a language model. */
export async function startStandIn(brain: Brain, delayMs = 0): Promise<string> {
  let calls = 0;
  const server = createServer((request, response) => {
    void (async () => {
      const { model, messages, stream } = (await json(request)) as {
        model: string;
        messages: ChatMessage[];
        stream?: true;
      };
      const reply = brain(readConversation(model, messages));
      const toolCalls = Object.entries(typeof reply === 'string' ? {} : reply).map(([name, args], index) => ({
        index,
        id: `call_${++calls}`,
        type: 'function',
        function: { name, arguments: JSON.stringify(args) },
      }));
      const message = typeof reply === 'string' ? { content: reply } : { tool_calls: toolCalls };
      const finish_reason = typeof reply === 'string' ? 'stop' : 'tool_calls';
      const tokens = (value: unknown) => Math.ceil(JSON.stringify(value).length / 4);
      const usage = { prompt_tokens: tokens(messages), completion_tokens: tokens(reply) };
      response.setHeader('content-type', stream ? 'text/event-stream' : 'application/json');
      if (!stream) return response.end(JSON.stringify({ choices: [{ message, finish_reason }], usage }));

      const pieces = (text: string) => text.match(/[^]{1,8}/gu) ?? [];
      const deltas = [
        ...pieces(message.content ?? '').map((content) => ({ content })),
        ...toolCalls.flatMap((call) =>
          pieces(call.function.arguments).map((piece) => ({
            tool_calls: [{ ...call, function: { ...call.function, arguments: piece } }],
          })),
        ),
      ];
      for (const delta of deltas) {
        send(response, { choices: [{ delta }] });
        await sleep(delayMs);
      }
      send(response, { choices: [{ delta: {}, finish_reason }], usage });
      return response.end('data: [DONE]\n\n');
    })().catch((error: Error) => response.writeHead(400).end(JSON.stringify({ error: { message: error.message } })));
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  server.on('connection', (socket) => socket.unref());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
}

function send(response: ServerResponse, chunk: object): void {
  response.write(`data: ${JSON.stringify(chunk)}\n\n`);
}

function readConversation(model: string, messages: readonly ChatMessage[]): Conversation {
  const turn = messages.slice(messages.findLastIndex((message) => message.role === 'user'));
  const names = new Map(
    turn.flatMap((message) => message.tool_calls ?? []).map((call) => [call.id, call.function.name]),
  );
  const results = turn.filter((message) => message.role === 'tool');
  return {
    model,
    system: messages.find((message) => message.role === 'system')?.content ?? '',
    prompt: turn[0]?.content ?? '',
    results: new Map(results.map((message) => [names.get(message.tool_call_id ?? '') ?? '', message.content ?? ''])),
  };
}
