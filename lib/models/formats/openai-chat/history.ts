import { createHash } from 'node:crypto';
import type { ResponseMessage, ThinkingPart, ToolCallPart } from '../../../messages/message.js';
import { type Content, fileUrl } from '../attachments.js';
import { noteOf } from '../provider-parts.js';
import { historyConverter, type ReplayedId } from '../replay.js';
import { replayedArgsText, replayedName } from '../replayed-call.js';
import { saidWithAttachments, type UserTurn } from '../user-turn.js';
import type { Target } from '../wire-format.js';

/** A message of Chat Completions, with whatever fields a compatible host adds. */
export interface ChatMessage {
  readonly role: 'system' | 'user' | 'assistant' | 'tool';
  readonly [field: string]: unknown;
}

const LONGEST_ID = 40;

/** A history as Chat Completions messages, without its system prompts. */
export const chatHistory = historyConverter<ChatMessage>({
  fitId,
  request: requestMessages,
  response: responseMessages,
});

function requestMessages(turn: UserTurn, idOf: ReplayedId, target: Target): ChatMessage[] {
  const messages = turn.results.map(({ id, text }): ChatMessage => ({
    role: 'tool',
    tool_call_id: idOf(id),
    content: text,
  }));
  // A tool message holds only text, so its files follow as the user's.
  const said = saidWithAttachments(turn);
  if (said.length === 0) return messages;
  const content = said.every((item) => typeof item === 'string')
    ? said.join('\n\n')
    : said.map((item) => contentPart(item, target));
  // The cache keeps this list, and a spread would leave spare room in it.
  return messages.concat({ role: 'user', content });
}

function contentPart(item: Content, { profile }: Target): object {
  if (typeof item === 'string') return { type: 'text', text: item };
  const [kind, subtype] = item.mediaType.split('/');
  if (kind === 'image') return { type: 'image_url', image_url: { url: fileUrl(item) } };
  if (kind === 'audio')
    return { type: 'input_audio', input_audio: { data: item.data, format: subtype === 'mpeg' ? 'mp3' : subtype } };
  if (profile.mistralVariant) return { type: 'document_url', document_url: fileUrl(item) };
  return { type: 'file', file: { filename: item.name ?? `document.${subtype}`, file_data: fileUrl(item) } };
}

/** An assistant message has one field for each kind of part, and none for a file. */
function partsByKind({ parts }: ResponseMessage): { text: string; thoughts: ThinkingPart[]; calls: ToolCallPart[] } {
  let text = '';
  const thoughts: ThinkingPart[] = [];
  const calls: ToolCallPart[] = [];
  for (const part of parts) {
    switch (part.kind) {
      case 'text':
        text += part.commentary ? `${part.text}\n\n` : part.text;
        break;
      case 'thinking':
        thoughts.push(part);
        break;
      case 'tool-call':
        calls.push(part);
        break;
      case 'provider-tool-call':
      case 'provider-tool-return':
        text += noteOf(part);
        break;
      case 'file':
        break;
      default:
        part satisfies never;
    }
  }
  return { text, thoughts, calls };
}

function responseMessages(response: ResponseMessage, idOf: ReplayedId, target: Target): ChatMessage[] {
  const own = response.provider === target.provider;
  const { text, ...parts } = partsByKind(response);
  const calls = parts.calls.map((call) => ({
    id: idOf(call.id),
    type: 'function',
    function: { name: replayedName(call.name), arguments: replayedArgsText(call) },
    ...(own && call.providerData?.extraContent && { extra_content: call.providerData.extraContent }),
  }));
  if (!text && calls.length === 0) return [];

  const thoughts = own ? parts.thoughts : [];
  const thinking = thoughts.map((part) => part.text).join('');
  const details = thoughts.flatMap((part) => part.providerData?.reasoningDetails ?? []);
  const { reasoningField, reasoningOnEveryTurn, mistralVariant } = target.profile;
  // DeepSeek refuses a call that lacks the field, even one that another model made, and from V4 on any answer.
  const needsField = reasoningField === 'reasoning_content' && (calls.length > 0 || reasoningOnEveryTurn);
  const chunks = mistralVariant &&
    thinking && [
      { type: 'thinking', thinking: [{ type: 'text', text: thinking }] },
      ...(text ? [{ type: 'text', text }] : []),
    ];
  return [
    {
      role: 'assistant',
      content: chunks || text || null,
      ...(calls.length > 0 && { tool_calls: calls }),
      ...(details.length > 0 && { reasoning_details: details }),
      ...(reasoningField && (thinking || needsField) && { [reasoningField]: thinking }),
    },
  ];
}

function fitId(id: string, { profile }: Target): string {
  const { mistralVariant, mistralTemplate = mistralVariant } = profile;
  const fits = mistralTemplate ? /^[a-z\d]{9}$/i.test(id) : id.length <= LONGEST_ID;
  if (fits) return id;
  const hash = createHash('sha256').update(id).digest('hex');
  return hash.slice(0, mistralTemplate ? 9 : LONGEST_ID);
}
