import { sse } from '../../support/server.js';

const usage = { input_tokens: 30, output_tokens: 12, input_tokens_details: { cached_tokens: 20 } };
const error = { code: 'server_error', message: 'Overloaded' };
const FIELDS =
  /^(model|input|instructions|store|include|stream|max_output_tokens|temperature|top_p|tools|tool_choice|parallel_tool_calls|text|reasoning|custom)$/;

function plain({ thinking, signature, text, calls = [], ending }) {
  const summary = [{ type: 'summary_text', text: thinking }];
  return {
    status: ending ? 'incomplete' : 'completed',
    incomplete_details: ending ? { reason: ending === 'length' ? 'max_output_tokens' : 'content_filter' } : null,
    error: null,
    usage,
    output: [
      thinking && { type: 'reasoning', id: 'rs_1', summary, encrypted_content: signature },
      text && { type: 'message', id: 'msg_1', role: 'assistant', content: [{ type: 'output_text', text }] },
      ...calls.map(({ id, name, args }) => ({
        type: 'function_call',
        id: `fc_${id}`,
        call_id: id,
        name,
        arguments: JSON.stringify(args),
      })),
    ].filter(Boolean),
  };
}

function eventsOf(item, output_index) {
  const { summary, content, arguments: args, encrypted_content, ...head } = item;
  const subject = summary ? 'reasoning_summary_text' : content ? 'output_text' : 'function_call_arguments';
  const text = args ?? (summary ?? content)[0].text;
  return [
    { type: 'response.output_item.added', output_index, item: head },
    ...[text.slice(0, 3), text.slice(3)].map((delta) => ({
      type: `response.${subject}.delta`,
      output_index,
      item_id: item.id,
      delta,
    })),
    { type: 'response.output_item.done', output_index, item },
  ];
}

function refuse(wrong, why) {
  if (wrong) throw new Error(`OpenAI would refuse this request: ${why}.`);
}

function checkStrict(schema) {
  if (typeof schema !== 'object' || schema === null) return;
  if (schema.type === 'object') {
    refuse(schema.additionalProperties !== false, 'a strict object is open');
    refuse(Object.keys(schema.properties).length !== schema.required.length, 'a strict property is optional');
  }
  Object.values(schema).forEach(checkStrict);
}

/** The server's side of the Responses API, as OpenAI speaks it. */
export const wire = {
  model: 'openai-responses:gpt-5',
  keyVariable: 'OPENAI_API_KEY',
  files: ['image/png', 'application/pdf'],
  errorBody: { status: 'failed', output: [], error },
  errorEvent: sse({ type: 'error', ...error }),
  plain,

  stream(reply) {
    const response = plain(reply);
    return [
      { type: 'response.created', response: { status: 'in_progress', output: [] } },
      ...response.output.flatMap(eventsOf),
      { type: `response.${response.status}`, response },
    ].map((event) => `event: ${event.type}\n${sse(event)}`);
  },

  read({ url, body }) {
    const { input, tools = [] } = body;
    const [calls, results] = ['function_call', 'function_call_output'].map((type) =>
      input.filter((item) => item.type === type),
    );
    refuse(url !== '/v1/responses', 'wrong path');
    for (const field of Object.keys(body)) refuse(!FIELDS.test(field), `unknown parameter ${field}`);
    refuse(
      String(calls.map((c) => c.call_id).sort()) !== String(results.map((r) => r.call_id).sort()),
      'unpaired call',
    );
    for (const [at, item] of input.entries()) {
      refuse(item.id, 'an item that was not stored');
      refuse(item.call_id?.length > 64, 'a call id is too long');
      if (item.type !== 'reasoning') continue;
      refuse(!item.encrypted_content || !item.summary, 'reasoning without its content');
      refuse(!input[at + 1] || input[at + 1].role === 'user', 'reasoning without its following item');
    }
    for (const tool of tools) if (tool.strict !== false) checkStrict(tool.parameters);
    if (body.text?.format?.strict) checkStrict(body.text.format.schema);
    refuse(body.text?.format?.type === 'json_object' && !/json/i.test(JSON.stringify(input)), 'no "JSON" in the input');
    return {
      streamed: Boolean(body.stream),
      system: body.instructions,
      calls: calls.map((call) => ({ id: call.call_id, name: call.name, args: JSON.parse(call.arguments) })),
      results: results.map((result) => ({ id: result.call_id, content: result.output })),
      tools: tools.map(({ name, parameters }) => ({ name, schema: parameters })),
      forced: body.tool_choice === 'required',
      schema: body.text?.format?.schema,
      maxTokens: body.max_output_tokens,
    };
  },
};
