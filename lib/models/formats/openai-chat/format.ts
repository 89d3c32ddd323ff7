import type { OpenAI } from 'openai';
import { endWithError } from '../error-endings.js';
import { connectOpenAI } from '../../transport/openai-client.js';
import { withBodyText } from '../../transport/request-options.js';
import { notAnAnswer, readEvents, readJson } from '../../transport/read-body.js';
import { cutShort, type WireFormat, type WireRequest } from '../wire-format.js';
import { type ChatBody, ChatReplyReader } from './reply-reader.js';
import { chatBody } from './request-body.js';

/** OpenAI's Chat Completions, which most other hosts speak too. */
export const openAIChat: WireFormat<OpenAI> = {
  connect: connectOpenAI,

  async send(client, request, reply) {
    let response: Response;
    try {
      response = await post(client, request);
    } catch (error) {
      if (endWithError(reply, (error as { error?: unknown } | null)?.error)) return;
      throw error;
    }
    const reader = new ChatReplyReader(reply);
    if (request.stream) {
      const done = await readEvents(response, reply, (chunk) => reader.read(chunk));
      if (!done && !reply.finishReason) throw cutShort();
      if (!reader.answered) throw notAnAnswer('a stream with no choices');
    } else {
      const body: ChatBody = await readJson(response, reply);
      reader.read(body);
      if (!reader.answered) throw notAnAnswer(body);
    }
    reader.finish();
  },
};

function post(client: OpenAI, request: WireRequest): Promise<Response> {
  const body = chatBody(request);
  const options = withBodyText(client, request, body);
  return client.chat.completions.create(body as object as OpenAI.ChatCompletionCreateParams, options).asResponse();
}
