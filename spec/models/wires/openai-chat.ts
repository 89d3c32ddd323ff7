import { chunk, sse } from '../../support/server.js';

const halves = (text) => (text ? [text.slice(0, 3), text.slice(3)] : []);
const usage = { prompt_tokens: 30, completion_tokens: 12, prompt_tokens_details: { cached_tokens: 20 } };
const finishOf = ({ ending, calls }) =>
  ({ length: 'length', blocked: 'content_filter' })[ending] ?? (calls ? 'tool_calls' : 'stop');
const detail = (fields) => [{ type: 'reasoning.text', index: 0, ...fields }];

/** The server's side of Chat Completions, as OpenRouter speaks it. */
export const wire = {
  model: 'openrouter:openai/gpt-5',
  keyVariable: 'OPENROUTER_API_KEY',
  files: ['image/png', 'application/pdf', 'audio/wav'],
  errorBody: { error: { message: 'Overloaded', code: 502 } },
  errorEvent: sse({ error: { message: 'Overloaded', code: 502 } }),

  plain: ({ thinking, signature, text, calls, ending }) => ({
    usage,
    choices: [
      {
        finish_reason: finishOf({ ending, calls }),
        message: {
          content: text ?? null,
          ...(thinking && { reasoning: thinking, reasoning_details: detail({ text: thinking, signature }) }),
          tool_calls: calls?.map(({ id, name, args }) => ({
            id,
            type: 'function',
            function: { name, arguments: JSON.stringify(args) },
          })),
        },
      },
    ],
  }),

  stream: ({ thinking, signature, text, calls, ending }) => [
    ...[
      ...halves(thinking).map((reasoning) => ({ reasoning, reasoning_details: detail({ text: reasoning }) })),
      ...(thinking ? [{ reasoning_details: detail({ signature }) }] : []),
      ...halves(text).map((content) => ({ content })),
      ...(calls ?? []).flatMap(({ id, name, args }, index) => [
        { tool_calls: [{ index, id, function: { name, arguments: '' } }] },
        ...halves(JSON.stringify(args)).map((piece) => ({ tool_calls: [{ index, function: { arguments: piece } }] })),
      ]),
    ].map((delta) => sse(chunk(delta))),
    sse(chunk({}, finishOf({ ending, calls })), { choices: [], usage }, '[DONE]'),
  ],

  read: ({ body }) => ({
    streamed: Boolean(body.stream),
    system: body.messages.find(({ role }) => role === 'system')?.content,
    calls: body.messages
      .flatMap((message) => message.tool_calls ?? [])
      .map(({ id, function: f }) => ({ id, name: f.name, args: JSON.parse(f.arguments) })),
    results: body.messages
      .filter(({ role }) => role === 'tool')
      .map((message) => ({ id: message.tool_call_id, content: message.content })),
    tools: (body.tools ?? []).map(({ function: f }) => ({ name: f.name, schema: f.parameters })),
    forced: body.tool_choice === 'required',
    schema: body.response_format?.json_schema?.schema,
    maxTokens: body.max_tokens,
  }),
};
