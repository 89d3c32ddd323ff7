import { isRecord, tryParseJson } from '../messages/json.js';
import type { Message, ToolCallPart } from '../messages/message.js';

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
 * Converts a history with `convert`, once for each message and variant (whatever else `convert` depends on), so that
 * a step's work does not grow with the history.
 */
export function historyConverter<Variant extends object, Item>(
  convert: (message: Message, variant: Variant) => Item[],
): (messages: readonly Message[], variant: Variant) => Item[] {
  const caches = new WeakMap<Variant, WeakMap<Message, Item[]>>();
  return (messages, variant) => {
    let cache = caches.get(variant);
    if (!cache) caches.set(variant, (cache = new WeakMap()));
    const all: Item[] = [];
    for (const message of messages) {
      let items = cache.get(message);
      if (!items) cache.set(message, (items = convert(message, variant)));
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
  return texts.join('\n\n');
}
