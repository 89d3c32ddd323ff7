import type { Message, ResponseMessage } from '../../messages/message.js';

/** What bears on how a message is converted. */
export interface Surroundings {
  readonly history: readonly Message[];
  /** The latest up to this message, which may be that response. */
  readonly latestResponse?: ResponseMessage;
}

/** Converts a whole history. The list that comes back is the caller's to change, but not its items. */
export type Conversion<Item> = (history: readonly Message[]) => Item[];

interface Progress<Item> extends Surroundings {
  latestResponse?: ResponseMessage;
  readonly items: Item[];
  count: number;
  last?: Message;
}

/** A run's list only grows, so each step looks at just the new messages. */
export function incremental<Item>(
  convert: (message: Message, surroundings: Surroundings) => readonly Item[],
): Conversion<Item> {
  const progress = new WeakMap<readonly Message[], Progress<Item>>();
  return (history) => {
    let done = progress.get(history);
    if (!done || history[done.count - 1] !== done.last) {
      done = { history, latestResponse: undefined, items: [], count: 0, last: undefined };
      progress.set(history, done);
    }
    for (const message of history.slice(done.count)) {
      if (message.kind === 'response') done.latestResponse = message;
      for (const item of convert(message, done)) done.items.push(item);
      done.last = message;
      done.count++;
    }
    return done.items.slice();
  };
}
