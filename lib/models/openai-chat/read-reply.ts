import type { FinishReason } from '../../messages/message.js';
import type { ResponseBuilder } from '../response-builder.js';
import { WireError } from '../wire-format.js';

type Maybe<T> = T | null | undefined;

/** A completion or a chunk, as loosely as compatible hosts send them. */
export interface ChatBody {
  readonly error?: unknown;
  readonly choices?: Maybe<
    readonly Maybe<{
      readonly index?: Maybe<number>;
      readonly message?: Maybe<ChatContent>;
      readonly delta?: Maybe<ChatContent>;
      readonly finish_reason?: Maybe<string>;
    }>[]
  >;
  readonly usage?: Maybe<{
    readonly prompt_tokens?: number;
    readonly completion_tokens?: number;
    readonly cost?: number;
    readonly prompt_tokens_details?: Maybe<{ readonly cached_tokens?: number }>;
    readonly completion_tokens_details?: Maybe<{ readonly reasoning_tokens?: number }>;
  }>;
}

interface ChatContent {
  readonly content?: unknown;
  readonly refusal?: Maybe<string>;
  readonly reasoning?: unknown;
  readonly reasoning_content?: unknown;
  readonly tool_calls?: Maybe<
    readonly {
      readonly index?: Maybe<number>;
      readonly id?: Maybe<string>;
      readonly function?: Maybe<{ readonly name?: Maybe<string>; readonly arguments?: unknown }>;
    }[]
  >;
}

const FINISH_REASONS = new Map<string, FinishReason>([
  ['tool_calls', 'tool-calls'],
  ['length', 'length'],
  ['model_length', 'length'],
  ['content_filter', 'content-filter'],
]);

/** Reads a whole completion, or one chunk of a stream. */
export function readChat(body: ChatBody, reply: ResponseBuilder): void {
  if (body.error)
    throw new WireError('model-bad-response', `the provider sent an error: ${JSON.stringify(body.error)}`);
  const choice = body.choices?.[0];
  if (choice && !choice.index) {
    const content = choice.delta ?? choice.message;
    if (content) readContent(content, reply, !choice.delta);
    if (choice.finish_reason === 'error')
      throw new WireError('model-bad-response', 'the provider ended with an error.');
    if (choice.finish_reason) reply.finishReason ??= FINISH_REASONS.get(choice.finish_reason) ?? 'stop';
  }
  const { usage } = body;
  if (!usage) return;
  reply.usage({
    inputTokens: usage.prompt_tokens,
    outputTokens: usage.completion_tokens,
    costUsd: usage.cost,
    cacheReadTokens: usage.prompt_tokens_details?.cached_tokens,
    reasoningTokens: usage.completion_tokens_details?.reasoning_tokens,
  });
}

function readContent(message: ChatContent, reply: ResponseBuilder, whole: boolean): void {
  const reasoning = message.reasoning_content || message.reasoning;
  if (typeof reasoning === 'string') reply.thinking(reasoning);
  if (typeof message.content === 'string') reply.taggedText(message.content);
  if (message.refusal) {
    reply.finishReason = 'refusal';
    reply.finishDetail = (reply.finishDetail ?? '') + message.refusal;
  }
  for (const { index, id, function: called } of message.tool_calls ?? []) {
    const given = called?.arguments ?? '';
    const args = typeof given === 'string' ? given : JSON.stringify(given);
    if (whole) reply.call(id, called?.name ?? '', args);
    else reply.callFragment({ index, id, name: called?.name, args });
  }
}
