import type { OpenAI } from 'openai';
import { connectOpenAI, requestOptions } from '../openai-client.js';
import { notAnAnswer, readEvents, readJson } from '../read-body.js';
import { cutShort, type WireFormat } from '../wire-format.js';
import { type ChatBody, readChat } from './read-reply.js';
import { chatBody } from './request-body.js';

/** OpenAI's Chat Completions, which most other hosts speak too. */
export const openAIChat: WireFormat<OpenAI> = {
  connect: connectOpenAI,

  async send(client, request, reply) {
    const response = await client.chat.completions.create(chatBody(request), requestOptions(request)).asResponse();
    if (request.stream) {
      const done = await readEvents(response, reply, (chunk) => readChat(chunk, reply));
      if (!done && !reply.finishReason) throw cutShort();
    } else {
      const body: ChatBody = await readJson(response);
      readChat(body, reply);
      if (!body.choices?.[0]?.message) throw notAnAnswer(body);
    }
  },
};
