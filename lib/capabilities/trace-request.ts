import type { Attributes, Span } from '@opentelemetry/api';
import type { ModelCall } from '../context/capability.js';
import type { Message, RequestPart, ResponseMessage, ResponsePart } from '../messages/message.js';
import type { Telemetry } from './telemetry.js';

/** Where the GenAI conventions name a provider otherwise than we do. */
const PROVIDER_NAMES = new Map([
  ['openai-chat', 'openai'],
  ['openai-responses', 'openai'],
  ['azure', 'azure.ai.openai'],
  ['google', 'gcp.gemini'],
  ['mistral', 'mistral_ai'],
  ['xai', 'x_ai'],
]);

const identity = (provider: string, model: string): Attributes => ({
  'gen_ai.operation.name': 'chat',
  'gen_ai.provider.name': PROVIDER_NAMES.get(provider) ?? provider,
  'gen_ai.request.model': model,
});

/** One model request as a `chat` span, with its token, cost and duration metrics. */
export function traceRequest(
  telemetry: Telemetry,
  call: ModelCall,
  parent: Span | undefined,
  send: () => Promise<ResponseMessage>,
): Promise<ResponseMessage> {
  const { model, settings, instructions } = call;
  const attributes = {
    ...identity(model.provider, model.name),
    'gen_ai.request.max_tokens': settings.maxTokens,
    'gen_ai.request.temperature': settings.temperature,
    'gen_ai.request.top_p': settings.topP,
    'gen_ai.request.seed': settings.seed,
    'gen_ai.request.presence_penalty': settings.presencePenalty,
    'gen_ai.request.frequency_penalty': settings.frequencyPenalty,
    ...telemetry.content(() => ({
      'gen_ai.input.messages': JSON.stringify(call.messages.flatMap(describeMessage)),
      'gen_ai.system_instructions': instructions && JSON.stringify([{ type: 'text', content: instructions }]),
      'gen_ai.tool.definitions': JSON.stringify(
        [...call.tools, ...call.output.tools].map((tool) => ({ type: 'function', ...tool })),
      ),
    })),
  };
  return telemetry.span(
    `chat ${model.name}`,
    { attributes, kind: telemetry.api.SpanKind.CLIENT },
    parent,
    async (span) => {
      const started = performance.now();
      const response = await send();
      const { usage = {}, provider = model.provider, model: name = model.name } = response;
      // Under fallback, the span takes the name of the model that answered.
      const answered = { ...identity(provider, name), 'gen_ai.response.model': name };
      span.updateName(`chat ${name}`).setAttributes({
        ...answered,
        'gen_ai.response.finish_reasons': [response.finishReason ?? 'stop'],
        'gen_ai.usage.input_tokens': usage.inputTokens,
        'gen_ai.usage.output_tokens': usage.outputTokens,
        'gen_ai.usage.cache_read.input_tokens': usage.cacheReadTokens,
        'gen_ai.usage.cache_creation.input_tokens': usage.cacheWriteTokens,
        'operation.cost': usage.costUsd,
        ...telemetry.content(() => ({ 'gen_ai.output.messages': JSON.stringify(describeMessage(response)) })),
      });
      telemetry.duration.record((performance.now() - started) / 1000, answered);
      if (usage.costUsd !== undefined) telemetry.cost.record(usage.costUsd, answered);
      for (const [type, count] of [
        ['input', usage.inputTokens],
        ['output', usage.outputTokens],
      ] as const) {
        if (count !== undefined) telemetry.tokens.record(count, { ...answered, 'gen_ai.token.type': type });
      }
      return response;
    },
  );
}

function describeMessage(message: Message): object[] {
  if (message.kind === 'response')
    return [{ role: 'assistant', parts: message.parts.map(describePart), finish_reason: message.finishReason }];
  const roleOf = (part: RequestPart) =>
    part.kind === 'system-prompt' ? 'system' : 'toolCallId' in part ? 'tool' : 'user';
  return message.parts.map((part) => ({ role: roleOf(part), parts: [describePart(part)] }));
}

/** A file's bytes and a signature never go into a span. */
function describePart(part: RequestPart | ResponsePart): object {
  if (part.kind === 'text' || part.kind === 'thinking')
    return { type: part.kind === 'text' ? 'text' : 'reasoning', content: part.text };
  if (part.kind === 'tool-call') return { type: 'tool_call', id: part.id, name: part.name, arguments: part.args };
  if (part.kind === 'file') return { type: part.url ? 'uri' : 'blob', mime_type: part.mediaType, uri: part.url };
  return 'toolCallId' in part
    ? { type: 'tool_call_response', id: part.toolCallId, response: part.content }
    : { type: 'text', content: part.content };
}
