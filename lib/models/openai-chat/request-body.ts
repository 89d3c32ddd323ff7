import type { OpenAI } from 'openai';
import { UserError } from '../../errors/typebound-error.js';
import { type Message, type RequestPart, textOf, toolCallsOf } from '../../messages/message.js';
import { answerText } from '../../messages/tool-answers.js';
import type { ModelProfile } from '../profile.js';
import { historyConverter, replayedArgsText, systemText } from '../replay.js';
import type { WireRequest } from '../wire-format.js';

type ChatMessage = OpenAI.ChatCompletionMessageParam;

const convertHistory = historyConverter<ModelProfile, ChatMessage>(convertMessage);

/** The body of a Chat Completions request. */
export function chatBody(request: WireRequest): OpenAI.ChatCompletionCreateParams {
  const { settings, tools, format, profile } = request;
  const messages = convertHistory(request.messages, profile);
  // Many open models' templates accept one system message only, and only at the start.
  const system = systemText(request);
  if (system) messages.unshift({ role: 'system', content: system });

  const body: OpenAI.ChatCompletionCreateParams = {
    model: request.model,
    messages,
    [profile.maxTokensField]: settings.maxTokens,
    temperature: settings.temperature,
    top_p: settings.topP,
    seed: settings.seed,
    stop: settings.stopSequences as string[] | undefined,
    presence_penalty: settings.presencePenalty,
    frequency_penalty: settings.frequencyPenalty,
  };
  if (tools.length > 0) {
    body.tools = tools.map(({ name, description, schema, strict }) => ({
      type: 'function',
      function: { name, description, parameters: schema, strict: strict || undefined },
    }));
    body.tool_choice = request.requireTool ? 'required' : undefined;
    body.parallel_tool_calls = settings.parallelToolCalls;
  }
  if (format === 'json') body.response_format = { type: 'json_object' };
  else if (format) body.response_format = { type: 'json_schema', json_schema: format };
  if (request.stream) Object.assign(body, { stream: true, stream_options: { include_usage: true } });
  return Object.assign(body, settings.extraBody);
}

function convertMessage(message: Message): ChatMessage[] {
  if (message.kind === 'request') return message.parts.flatMap(convertPart);
  const text = textOf(message);
  const calls = toolCallsOf(message).map((call) => ({
    id: call.id,
    type: 'function' as const,
    function: { name: call.name, arguments: replayedArgsText(call) },
  }));
  if (calls.length > 0) return [{ role: 'assistant', content: text || null, tool_calls: calls }];
  return text ? [{ role: 'assistant', content: text }] : [];
}

function convertPart(part: RequestPart): ChatMessage | [] {
  if (part.kind === 'system-prompt') return [];
  if (part.kind === 'user-prompt') return { role: 'user', content: part.content };
  if (part.kind === 'file') throw new UserError('invalid-option', 'This model cannot take files.');
  const content = answerText(part);
  return part.toolCallId === undefined
    ? { role: 'user', content }
    : { role: 'tool', tool_call_id: part.toolCallId, content };
}
