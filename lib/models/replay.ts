import { UserError } from '../errors/typebound-error.js';
import { isRecord, tryParseJson } from '../messages/json.js';
import type { FilePart, Message, ToolCallPart } from '../messages/message.js';
import type { Target } from './wire-format.js';

/** A call's arguments as an object. Providers refuse a history that holds empty or broken ones. */
export function replayedArgs({ args }: ToolCallPart): Record<string, unknown> {
  const parsed = args.trim() === '' ? {} : tryParseJson(args);
  return isRecord(parsed) ? parsed : { invalid_json: args };
}

/** {@link replayedArgs} as text: the model's own where that is valid, which keeps prompt caches warm. */
export function replayedArgsText(call: ToolCallPart): string {
  return isRecord(tryParseJson(call.args)) ? call.args : JSON.stringify(replayedArgs(call));
}

/**
 * Converts a history with `convert`, once for each message and model, so that a step's work does not grow with the history.
 */
export function historyConverter<Item>(
  convert: (message: Message, target: Target) => Item[],
): (messages: readonly Message[], target: Target) => Item[] {
  const caches = new WeakMap<Target, WeakMap<Message, Item[]>>();
  return (messages, target) => {
    let cache = caches.get(target);
    if (!cache) caches.set(target, (cache = new WeakMap()));
    const all: Item[] = [];
    for (const message of messages) {
      let items = cache.get(message);
      if (!items) cache.set(message, (items = convert(checkFiles(message, target), target)));
      for (const item of items) all.push(item);
    }
    return all;
  };
}

/** The system prompts of the history and then the instructions, which every protocol wants at the top. */
export function systemText({
  messages,
  instructions,
}: {
  messages: readonly Message[];
  instructions?: string;
}): string {
  const texts: string[] = [];
  for (const { parts } of messages)
    for (const part of parts) if (part.kind === 'system-prompt') texts.push(part.content);
  if (instructions) texts.push(instructions);
  // Two runs that began a conversation at once have each added the same prompt.
  return [...new Set(texts)].join('\n\n');
}

/** A file as a URL: its own, or one that holds its bytes. */
export function fileUrl(file: FilePart): string {
  return file.url ?? `data:${file.mediaType};base64,${file.data}`;
}

function checkFiles(message: Message, { provider, model, profile }: Target): Message {
  if (message.kind === 'response') return message;
  for (const file of message.parts.flatMap((part) =>
    part.kind === 'file' ? [part] : part.kind === 'tool-return' ? (part.files ?? []) : [],
  )) {
    const form = file.url === undefined ? 'data' : 'url';
    if (profile.takesFile(file.mediaType, form)) continue;
    const problem = `${provider}:${model} cannot take ${file.mediaType}`;
    throw new UserError(
      'unsupported-file',
      form === 'url' && profile.takesFile(file.mediaType, 'data')
        ? `${problem} as a URL, and typebound never downloads one. Pass the bytes: file({ data, mediaType }).`
        : `${problem}. Send it as text, use another model, or set profile.takesFile if this one does take it.`,
    );
  }
  return message;
}
