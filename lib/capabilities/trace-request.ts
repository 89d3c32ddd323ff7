import type { Attributes, Span } from '@opentelemetry/api';
import type { ModelCall } from '../context/capability.js';
import type { FinishReason, Message, RequestPart, ResponseMessage, ResponsePart } from '../messages/message.js';
import type { RequestUsage } from '../messages/usage.js';
import type { ResponseDelta } from '../models/model.js';
import { recordUsage } from './metrics.js';
import type { Operation, Telemetry } from './telemetry.js';

/** Where the GenAI conventions name a provider otherwise than we do. */
const PROVIDER_NAMES = new Map([
  ['openai-chat', 'openai'],
  ['openai-responses', 'openai'],
  ['azure', 'azure.ai.openai'],
  ['google', 'gcp.gemini'],
  ['vertex', 'gcp.vertex_ai'],
  ['bedrock', 'aws.bedrock'],
  ['moonshotai', 'moonshot_ai'],
  ['xai', 'x_ai'],
]);

const FINISH_REASONS: Record<FinishReason, string> = {
  stop: 'stop',
  length: 'length',
  refusal: 'refusal',
  interrupted: 'interrupted',
  'tool-calls': 'tool_call',
  'content-filter': 'content_filter',
  'context-overflow': 'length',
  'invalid-tool-call': 'error',
};

/** The attributes that say what a request was for, and to whom. */
export const requestLabels = (provider: string, model: string, operation = 'chat'): Attributes => ({
  'gen_ai.operation.name': operation,
  'gen_ai.provider.name': PROVIDER_NAMES.get(provider) ?? provider,
  'gen_ai.request.model': model,
});

/** One model request as a `chat` span, with its token, cost and duration metrics. */
export function traceRequest(
  telemetry: Telemetry,
  call: ModelCall,
  parent: Span | undefined,
  send: (call: ModelCall) => Promise<ResponseMessage>,
): Promise<ResponseMessage> {
  const { model, onDelta } = call;
  const { metrics } = telemetry;
  // A stream that breaks has still used what it last reported.
  let usage: RequestUsage = {};
  let finishReason = 'error';
  let firstChunk: number | undefined;

  const onEnd = ({ span, labels, seconds }: Operation) => {
    span.setAttributes({
      ...usageAttributes(usage),
      'gen_ai.response.finish_reasons': [finishReason],
      'gen_ai.response.time_to_first_chunk': firstChunk,
    });
    metrics.requestDuration.record(seconds(), labels);
    if (firstChunk !== undefined) metrics.timeToFirstChunk.record(firstChunk, labels);
    recordUsage(metrics, usage, labels);
  };
  const plan = {
    name: `chat ${model.name}`,
    kind: telemetry.api.SpanKind.CLIENT,
    parent,
    labels: requestLabels(model.provider, model.name),
    attributes: { ...requestAttributes(call), ...telemetry.content(() => requestContent(call)) },
    onEnd,
  };

  return telemetry.trace(plan, async ({ span, labels, seconds }) => {
    const watch = (delta: ResponseDelta) => {
      if (delta.kind === 'usage') usage = delta.usage;
      else if (delta.kind !== 'response-reset') firstChunk ??= seconds();
      return onDelta?.(delta);
    };
    const response = await send(onDelta ? { ...call, onDelta: watch } : call);
    usage = response.usage ?? usage;
    finishReason = FINISH_REASONS[response.finishReason ?? 'stop'];
    // Under fallback, the span takes the name of the model that answered.
    const { provider = model.provider, model: name = model.name } = response;
    Object.assign(labels, requestLabels(provider, name), { 'gen_ai.response.model': name });
    span.updateName(`chat ${name}`).setAttributes({
      ...labels,
      'gen_ai.response.id': response.responseId,
      ...telemetry.content(() => ({ 'gen_ai.output.messages': JSON.stringify(describeMessage(response)) })),
    });
    return response;
  });
}

function requestAttributes({ settings, output, onDelta }: ModelCall): Attributes {
  return {
    'gen_ai.output.type': output.allowText ? undefined : 'json',
    'gen_ai.request.stream': onDelta ? true : undefined,
    'gen_ai.request.max_tokens': settings.maxTokens,
    'gen_ai.request.temperature': settings.temperature,
    'gen_ai.request.top_p': settings.topP,
    'gen_ai.request.top_k': settings.topK,
    'gen_ai.request.seed': settings.seed,
    'gen_ai.request.stop_sequences': settings.stopSequences?.slice(),
    'gen_ai.request.presence_penalty': settings.presencePenalty,
    'gen_ai.request.frequency_penalty': settings.frequencyPenalty,
    'gen_ai.request.reasoning.level': settings.thinking,
  };
}

function requestContent({ messages, instructions, tools, providerTools = [], output }: ModelCall): Attributes {
  const functions = [...tools, ...output.tools].map((tool) => ({ type: 'function', ...tool }));
  const definitions = [...functions, ...providerTools.map(({ kind }) => ({ type: kind, name: kind }))];
  return {
    'gen_ai.input.messages': JSON.stringify(messages.flatMap(describeMessage)),
    'gen_ai.system_instructions': instructions && JSON.stringify([{ type: 'text', content: instructions }]),
    'gen_ai.tool.definitions': JSON.stringify(definitions),
  };
}

function usageAttributes(usage: RequestUsage): Attributes {
  return {
    'gen_ai.usage.input_tokens': usage.inputTokens,
    'gen_ai.usage.output_tokens': usage.outputTokens,
    'gen_ai.usage.cache_read.input_tokens': usage.cacheReadTokens,
    'gen_ai.usage.cache_write.input_tokens': usage.cacheWriteTokens,
    'gen_ai.usage.reasoning.output_tokens': usage.reasoningTokens,
    'operation.cost': usage.costUsd,
  };
}

function roleOf(part: RequestPart): string {
  if (part.kind === 'system-prompt') return 'system';
  return 'toolCallId' in part ? 'tool' : 'user';
}

function describeMessage(message: Message): object[] {
  if (message.kind === 'response') return [{ role: 'assistant', parts: message.parts.map(describePart) }];
  return message.parts.map((part) => ({ role: roleOf(part), parts: [describePart(part)] }));
}

/** A file's bytes and a signature never go into a span. */
function describePart(part: RequestPart | ResponsePart): object {
  if (part.kind === 'text' || part.kind === 'thinking')
    return { type: part.kind === 'text' ? 'text' : 'reasoning', content: part.text };
  if (part.kind === 'tool-call') return { type: 'tool_call', id: part.id, name: part.name, arguments: part.args };
  if (part.kind === 'provider-tool-call') {
    const call = { type: part.name, arguments: part.args };
    return { type: 'server_tool_call', id: part.id, name: part.name, server_tool_call: call };
  }
  if (part.kind === 'provider-tool-return') {
    const response = { type: part.toolName, response: part.content };
    return { type: 'server_tool_call_response', id: part.toolCallId, server_tool_call_response: response };
  }
  if (part.kind === 'file') {
    const modality = /^(image|audio|video)\//.exec(part.mediaType)?.[1] ?? 'document';
    return { type: part.url ? 'uri' : 'blob', modality, mime_type: part.mediaType, uri: part.url };
  }
  return 'toolCallId' in part
    ? { type: 'tool_call_response', id: part.toolCallId, response: part.content }
    : { type: 'text', content: part.content };
}
