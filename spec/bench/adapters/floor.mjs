import { CONNECTION, MODEL, PROMPT, SYSTEM } from '../backend.mjs';

/** A hand-written loop on the `openai` client that validates nothing. */
export default {
  imports: ['openai'],
  note: { object: 'no partial objects: concatenates, parses once' },
  create([{ default: OpenAI }], { fetch, tools, output, z }) {
    const client = new OpenAI({ ...CONNECTION, fetch });
    const byName = Object.fromEntries(tools.map((t) => [t.name, t]));
    const request = {
      model: MODEL,
      ...(tools.length && {
        tools: tools.map((t) => ({
          type: 'function',
          function: { name: t.name, description: t.description, parameters: z.toJSONSchema(t.schema) },
        })),
      }),
      ...(output && {
        response_format: { type: 'json_schema', json_schema: { name: 'output', schema: z.toJSONSchema(output) } },
      }),
    };
    const start = () => [
      { role: 'system', content: SYSTEM },
      { role: 'user', content: PROMPT },
    ];
    const streamText = async (cb) => {
      for await (const chunk of await client.chat.completions.create({ ...request, messages: start(), stream: true })) {
        const text = chunk.choices[0]?.delta.content;
        if (text) cb(text);
      }
    };
    return {
      streamText,
      async streamObject() {
        let json = '';
        await streamText((t) => {
          json += t;
        });
        return JSON.parse(json);
      },
      async run() {
        for (const messages = start(); ;) {
          const { message } = (await client.chat.completions.create({ ...request, messages })).choices[0];
          if (!message.tool_calls) return JSON.parse(message.content);
          messages.push(message);
          for (const { id, function: f } of message.tool_calls)
            messages.push({
              role: 'tool',
              tool_call_id: id,
              content: await byName[f.name].execute(JSON.parse(f.arguments)),
            });
        }
      },
    };
  },
};
