// Replays real provider traffic: one JSON object a line, in one file for each wire format, in RECORDINGS_DIR.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseMessages, requestModel, resolveModel, serializeMessages } from 'typebound';

const folder = process.env.RECORDINGS_DIR;
if (!folder) throw new Error('Set RECORDINGS_DIR to the folder that holds the recordings.');

/** The body in pieces of 1 to `longest` bytes, cut inside characters too. */
function cutUp(text, longest) {
  const bytes = Buffer.from(text);
  let [at, state] = [0, bytes.length];
  return new ReadableStream({
    pull(controller) {
      state = (state * 48271 + 1) % 2147483647;
      if (at >= bytes.length) controller.close();
      else controller.enqueue(new Uint8Array(bytes.subarray(at, (at += 1 + (state % longest)))));
    },
  });
}

describe.each(['openai-chat', 'openai-responses', 'anthropic', 'google'])('%s', (format) => {
  const lines = readFileSync(join(folder, `${format}.jsonl`), 'utf8')
    .trim()
    .split('\n');

  it.each(lines.map((line) => JSON.parse(line)))('$name', async ({ body, status, streamed, expect: expected }) => {
    for (const longest of [23, 5000]) {
      const headers = { 'content-type': streamed && status === 200 ? 'text/event-stream' : 'application/json' };
      const fetch = async () => new Response(cutUp(body, longest), { status, headers });
      const model = resolveModel(`${format}:recorded`, { apiKey: 'key', fetch, settings: { transportRetries: 0 } });
      const response = await requestModel(model, 'Go.', { stream: streamed }).catch((error) => error);
      if (expected.error)
        expect(response).toMatchObject({ name: 'ModelApiError', status: status === 200 ? undefined : status });
      else if (!response.parts) throw response;
      else if (expected.invalidToolCall) expect(response.finishReason).toBe('invalid-tool-call');
      else {
        const of = (kind) => response.parts.filter((part) => part.kind === kind);
        expect({
          text: of('text')
            .map((part) => part.text)
            .join('')
            .trim(),
          toolCalls: of('tool-call').map(({ name, args }) => ({ name, args: JSON.parse(args || '{}') })),
          inputTokens: response.usage.inputTokens ?? null,
          outputTokens: response.usage.outputTokens ?? null,
        }).toEqual(expected);
        expect(parseMessages(serializeMessages([response]))).toEqual([response]);
      }
    }
  });
});
