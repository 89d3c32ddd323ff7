import type {
  Citation,
  FilePart,
  FinishReason,
  ProviderData,
  ResponseMessage,
  ResponsePart,
  TextPart,
  ThinkingPart,
} from '../../messages/message.js';
import type { RequestUsage } from '../../messages/usage.js';
import type { ModelRequest, ResponseDelta } from '../model.js';
import type { Pricer } from '../transport/prices.js';
import { ResponseSize } from '../transport/response-size.js';
import { CallAssembler, type CallFragment, type Draft } from './call-assembler.js';
import { withCitations } from './citations.js';
import { AT_START, type Place, withPlaced } from './places.js';
import type { ProviderPart } from './provider-parts.js';
import { ThinkTagSplitter } from './think-tags.js';

/** What the builder tells and asks of the model that owns it. */
export interface BuilderHooks {
  readonly onDelta?: ModelRequest['onDelta'];
  /** Told of each chunk: whether it held more than pings, and what the response must wait for before the next. */
  readonly onProgress: (advanced: boolean, wait: Promise<void> | undefined) => void;
  readonly maxBytes: number;
  readonly price?: Pricer;
}

/** Assembles a response from its pieces, for every wire format, plain or streamed. */
export class ResponseBuilder {
  /** Undefined until the provider says that the response is over. */
  finishReason: FinishReason | undefined;
  finishDetail: string | undefined;
  /** Set once the response has begun. An error in its body takes the request id from them. */
  headers: Headers | undefined;
  readonly size: ResponseSize;
  /** The length of all text parts so far. */
  textLength = 0;

  readonly #parts: ResponsePart[] = [];
  readonly #citations: Citation[] = [];
  /** In order, with what stands in each. */
  #places: Map<Place, ResponsePart[]> | undefined;
  #calls: CallAssembler | undefined;
  #open: Draft<TextPart | ThinkingPart> | undefined;
  #splitter: ThinkTagSplitter | undefined;
  #usage: RequestUsage | undefined;
  #backPressure: Promise<void> | undefined;
  #pieces = 0;
  #responseId: string | undefined;
  /** Whether it has gained anything since the last chunk. */
  #grew = false;

  constructor(private readonly hooks: BuilderHooks) {
    this.size = new ResponseSize(hooks.maxBytes);
  }

  /** Notes the provider's id of the response, if that is what the value is. */
  identify(id: unknown): void {
    if (typeof id === 'string' && id !== '') this.#responseId ??= id;
  }

  text(text: string): void {
    this.#append('text', text);
  }

  /** Text that may begin with a `<think>` block. */
  taggedText(text: string): void {
    if (!text) return;
    this.#splitter ??= new ThinkTagSplitter((kind, piece) => this.#append(kind, piece));
    this.#splitter.write(text);
  }

  thinking(text: string): void {
    this.#append('thinking', text);
  }

  /** A whole call. */
  call(id: string | null | undefined, name: string, args: string): void {
    this.#assembler().takeWhole({ id, name, args });
  }

  file(part: FilePart): void {
    this.#addAlone(part);
  }

  /** Ends the open part, and gives the place after it. */
  here(): Place {
    this.endPart();
    const place = { partsBefore: this.#parts.length, textBefore: this.textLength };
    this.#placed().set(place, []);
    return place;
  }

  /** What a provider's own tool did or made. The stream is told of a call, unless text that follows it has gone out. */
  providerPart(part: ProviderPart | FilePart, place: Place = this.here()): void {
    this.#placed().get(place)!.push(part);
    this.#countPiece();
    if (part.kind !== 'provider-tool-call' || place.textBefore !== this.textLength) return;
    this.#emit({ kind: part.kind, id: part.id, name: part.name, args: part.args });
  }

  /** A citation whose offsets count through all text parts. */
  cite(citation: Citation): void {
    this.#citations.push(citation);
    this.#countPiece();
  }

  /** All text parts so far, joined. */
  allText(): string {
    return this.#parts.map((part) => (part.kind === 'text' ? part.text : '')).join('');
  }

  /** Adds provider data to the open part of this kind. With none open, it starts one that has no text yet. */
  annotate(kind: 'text' | 'thinking' | 'tool-call', data: ProviderData): void {
    const part = kind === 'tool-call' ? this.#calls?.latest : this.#openPart(kind);
    this.#grew = true;
    if (part) part.providerData = { ...part.providerData, ...data };
  }

  /** Marks the open text part, or the one that begins now, as a remark that is no part of the answer. */
  markCommentary(): void {
    Object.assign(this.#openPart('text'), { commentary: true });
  }

  /** Ends the open text or thinking part, so that what follows is a part of its own. */
  endPart(): void {
    this.#splitter?.end();
    this.#open = undefined;
  }

  /** A piece of a call. */
  callFragment(fragment: CallFragment): void {
    this.#assembler().take(fragment);
  }

  /** The request's usage so far, which replaces any earlier report. */
  usage(usage: Omit<RequestUsage, 'estimated'>): void {
    const known: Draft<RequestUsage> = {};
    for (const key of Object.keys(usage) as (keyof typeof usage)[]) {
      if (Number.isFinite(usage[key])) known[key] = usage[key];
    }
    const cost = known.costUsd ?? this.hooks.price?.(known);
    if (cost !== undefined) known.costUsd = cost;
    this.#usage = known;
    this.#emit({ kind: 'usage', usage: this.#usage });
  }

  /** Call it after each chunk of a stream, and await what it returns: a slow consumer holds the stream back. */
  progress(advanced: boolean): Promise<void> | undefined {
    const wait = this.#backPressure;
    this.#backPressure = undefined;
    this.hooks.onProgress(advanced || this.#grew, wait);
    this.#grew = false;
    return wait;
  }

  build(provider: string, model: string): ResponseMessage {
    this.#splitter?.end();
    const called = this.#calls?.latest !== undefined && (this.finishReason ?? 'stop') === 'stop';
    return {
      kind: 'response',
      parts: this.#wholeParts(),
      provider,
      model,
      ...(this.#responseId && { responseId: this.#responseId }),
      usage: this.#usage ?? {},
      finishReason: called ? 'tool-calls' : (this.finishReason ?? 'stop'),
      ...(this.finishDetail && { finishDetail: this.finishDetail }),
    };
  }

  #assembler(): CallAssembler {
    this.#calls ??= new CallAssembler(
      (part) => this.#addAlone(part),
      this.hooks.onDelta && ((delta) => this.#emit(delta)),
    );
    return this.#calls;
  }

  #placed(): Map<Place, ResponsePart[]> {
    this.#places ??= new Map([[AT_START, []]]);
    return this.#places;
  }

  #wholeParts(): ResponsePart[] {
    // The history keeps this list, and a copy has no spare room.
    const parts = this.#places ? withPlaced(this.#parts, this.#places) : this.#parts.slice();
    return this.#citations.length > 0 ? withCitations(parts, this.#citations) : parts;
  }

  #append(kind: 'text' | 'thinking', text: string): void {
    if (!text) return;
    const part = this.#openPart(kind);
    part.text += text;
    if (kind === 'text') this.textLength += text.length;
    if (!this.hooks.onDelta) return;
    if (part.kind === 'thinking') this.#emit({ kind: 'thinking-delta', text });
    else this.#emit(part.commentary ? { kind: 'text-delta', text, commentary: true } : { kind: 'text-delta', text });
  }

  #openPart(kind: 'text' | 'thinking'): Draft<TextPart | ThinkingPart> {
    if (this.#open?.kind === kind) return this.#open;
    const part = { kind, text: '' };
    this.#addPart(part);
    this.#open = part;
    return part;
  }

  #addAlone(part: ResponsePart): void {
    this.endPart();
    this.#addPart(part);
  }

  #addPart(part: ResponsePart): void {
    this.#parts.push(part);
    this.#countPiece();
  }

  #countPiece(): void {
    this.#pieces++;
    this.size.checkPieces(this.#pieces, 'parts');
  }

  #emit(delta: ResponseDelta): void {
    this.#grew ||= delta.kind !== 'usage';
    this.#backPressure = this.hooks.onDelta?.(delta) ?? this.#backPressure;
  }
}
