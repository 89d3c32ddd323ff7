import { Tokenizer, TokenType } from '@streamparser/json';
import type { Shape } from '../shape.js';
import { PartialValue } from './partial-value.js';

/** A snapshot that copies at most this many list entries is always taken. */
const SMALL_SNAPSHOT = 256;
/** A larger snapshot waits until enough text has come, which keeps the total work linear. */
const COPIES_PER_CHARACTER = 4;

const PREAMBLE = /^\s*(?:`{1,2}|```[a-z5]*\s*)?$/i;

/** Reads a JSON object as its text arrives. At text that is not JSON it stops, and validation says why later. */
export class PartialReader {
  readonly #value: PartialValue;
  readonly #tokenizer = new Tokenizer({ emitPartialTokens: true });
  #state: 'before' | 'inside' | 'over' = 'before';
  #preamble = '';
  #expectsKey = false;
  #sawHalfOfPair = false;
  #allowedCopies = 0;

  constructor(shape: Shape, path: readonly string[]) {
    this.#value = new PartialValue(shape, path);
    this.#tokenizer.onToken = ({ token, value, partial }) => {
      if (this.#state === 'inside') this.#take(token, value, partial);
    };
  }

  /** The value so far, if this text changed it and a snapshot is due. */
  write(text: string): unknown {
    if (this.#state === 'before') text = this.#skipPreamble(text);
    if (this.#state !== 'inside') return undefined;
    // The tokenizer is faster on bytes, but it can join the two halves of a surrogate pair only if it is given strings.
    this.#sawHalfOfPair ||= !text.isWellFormed();
    try {
      this.#tokenizer.write(this.#sawHalfOfPair ? text : Buffer.from(text));
    } catch {
      this.#state = 'over';
    }
    this.#allowedCopies += COPIES_PER_CHARACTER * text.length;
    if (!this.#value.changed) return undefined;
    if (this.#state === 'inside' && this.#value.cost > Math.max(SMALL_SNAPSHOT, this.#allowedCopies)) return undefined;
    this.#allowedCopies = 0;
    return this.#value.snapshot();
  }

  #skipPreamble(text: string): string {
    const start = text.indexOf('{');
    this.#preamble = (this.#preamble + (start < 0 ? text : text.slice(0, start))).trimStart();
    if (this.#preamble.length > 100 || !PREAMBLE.test(this.#preamble)) this.#state = 'over';
    else if (start >= 0) this.#state = 'inside';
    return text.slice(start);
  }

  #take(token: TokenType, content: unknown, partial: boolean | undefined): void {
    const value = this.#value;
    if (partial) {
      if (token === TokenType.STRING && !this.#expectsKey) value.partialText(content as string);
    } else if (token === TokenType.LEFT_BRACE || token === TokenType.LEFT_BRACKET) {
      value.open(token === TokenType.LEFT_BRACKET);
      this.#expectsKey = !value.inList;
    } else if (token === TokenType.RIGHT_BRACE || token === TokenType.RIGHT_BRACKET) {
      value.close();
      if (value.depth === 0) this.#state = 'over';
    } else if (token === TokenType.COMMA || token === TokenType.COLON) {
      this.#expectsKey = token === TokenType.COMMA && !value.inList;
    } else if (this.#expectsKey) value.key(String(content));
    else value.scalar(content);
  }
}
