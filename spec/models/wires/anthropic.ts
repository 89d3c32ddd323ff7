const pieces = (text) => [text.slice(0, 3), text.slice(3)];
const usage = { input_tokens: 6, cache_creation_input_tokens: 4, cache_read_input_tokens: 20, output_tokens: 12 };
const errorBody = { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } };
const stopOf = ({ ending, calls }) =>
  ({ length: 'max_tokens', blocked: 'refusal' })[ending] ?? (calls ? 'tool_use' : 'end_turn');

/** The text of named server-sent events. */
export const events = (...all) => all.map((data) => `event: ${data.type}\ndata: ${JSON.stringify(data)}\n\n`).join('');

const blocksOf = ({ thinking, signature, text, calls = [] }) => [
  ...(thinking ? [{ type: 'thinking', thinking, signature }] : []),
  ...(text ? [{ type: 'text', text }] : []),
  ...calls.map(({ id, name, args }) => ({ type: 'tool_use', id, name, input: args })),
];

const STREAMED = {
  text: ({ text }) => [{ text: '' }, ...pieces(text).map((text) => ({ type: 'text_delta', text }))],
  thinking: ({ thinking, signature }) => [
    { thinking: '', signature: '' },
    ...pieces(thinking).map((thinking) => ({ type: 'thinking_delta', thinking })),
    { type: 'signature_delta', signature },
  ],
  tool_use: ({ input }) => [
    { input: {} },
    ...['', ...pieces(JSON.stringify(input))].map((partial_json) => ({ type: 'input_json_delta', partial_json })),
  ],
};

function blockEvents(block, index) {
  const [start, ...deltas] = STREAMED[block.type](block);
  return [
    { type: 'content_block_start', index, content_block: { ...block, ...start } },
    ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
    { type: 'content_block_stop', index },
  ];
}

function refuse(wrong, reason) {
  if (wrong) throw new Error(`Anthropic would refuse this request: ${reason}.`);
}

const ofType = (wanted, blocks = []) => blocks.filter(({ type }) => type === wanted);

function check({ messages, max_tokens, thinking, tool_choice, tools, temperature, output_config }) {
  refuse(!Number.isInteger(max_tokens), 'max_tokens is required');
  refuse(tool_choice && !tools, 'tool_choice needs tools');
  refuse(messages.length % 2 === 0, 'the last turn is not from the user');
  refuse(/"(minimum|minLength|maxItems|oneOf)":/.test(JSON.stringify(output_config ?? {})), 'unsupported keyword');
  if (thinking?.type === 'enabled') {
    refuse(thinking.budget_tokens < 1024 || thinking.budget_tokens >= max_tokens, 'the budget is out of range');
    refuse(tool_choice?.type === 'any' || temperature !== undefined, 'not allowed while thinking');
  }
  messages.forEach(({ role, content }, at) => {
    refuse(role !== (at % 2 ? 'assistant' : 'user'), 'roles must alternate');
    refuse(content.length === 0 || content.at(-1).type === 'thinking', 'a turn is empty or ends in thinking');
    for (const { text } of ofType('text', content)) refuse(!text.trim(), 'a text block is blank');
    for (const { signature } of ofType('thinking', content)) refuse(!signature, 'thinking has no signature');
    const ids = ofType('tool_use', messages[at - 1]?.content).map(({ id }) => id);
    const answered = content.slice(0, ids.length).map((block) => block.tool_use_id);
    for (const id of ids) refuse(!/^[\w-]+$/.test(id) || !answered.includes(id), `${id} is malformed or unanswered`);
    refuse(ofType('tool_result', content).length !== ids.length, 'a result has no call');
  });
}

/** The server's side of Anthropic's Messages API. */
export const wire = {
  model: 'anthropic:claude-sonnet-4-5',
  keyVariable: 'ANTHROPIC_API_KEY',
  files: ['image/png', 'application/pdf'],
  errorBody,
  errorEvent: events(errorBody),

  plain: (reply) => ({
    type: 'message',
    role: 'assistant',
    content: blocksOf(reply),
    stop_reason: stopOf(reply),
    usage,
  }),

  stream: (reply) => [
    events({
      type: 'message_start',
      message: { content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } },
    }),
    events({ type: 'ping' }),
    ...blocksOf(reply)
      .flatMap(blockEvents)
      .map((event) => events(event)),
    events(
      {
        type: 'message_delta',
        delta: { stop_reason: stopOf(reply) },
        usage: { input_tokens: null, output_tokens: 12 },
      },
      { type: 'message_stop' },
    ),
  ],

  read({ body, headers }) {
    check(body);
    const samples = ['temperature', 'top_p', 'top_k'].some((field) => field in body);
    refuse(samples && headers['anthropic-version'] !== '2023-06-01', 'this API version has no sampling settings');
    const blocks = body.messages.flatMap(({ content }) => content);
    return {
      streamed: Boolean(body.stream),
      system: body.system?.[0].text,
      calls: ofType('tool_use', blocks).map(({ id, name, input }) => ({ id, name, args: input })),
      results: ofType('tool_result', blocks).map((block) => ({
        id: block.tool_use_id,
        content: block.content?.[0].text,
      })),
      tools: (body.tools ?? []).map(({ name, input_schema }) => ({ name, schema: input_schema })),
      forced: body.tool_choice?.type === 'any',
      schema: body.output_config?.format?.schema,
      maxTokens: body.max_tokens,
    };
  },
};
