import type { Limits } from '../../context/run-options.js';
import { UserError } from '../../errors/typebound-error.js';
import type { ResponseMessage } from '../../messages/message.js';
import { UsageLimitExceeded } from '../../messages/run-errors.js';
import { addRequest, type RequestUsage } from '../../messages/usage.js';
import type { ResponseDelta } from '../../models/model.js';
import type { RunState } from './run-state.js';

type Metered = 'inputTokens' | 'outputTokens' | 'totalTokens' | 'costUsd';

const METERED: readonly Metered[] = ['inputTokens', 'outputTokens', 'totalTokens', 'costUsd'];

/** Well above any average, so that the estimate of a stream's tokens stays below the truth. */
const MOST_CHARACTERS_A_TOKEN = 8;

const amountOf = (usage: RequestUsage, key: Metered): number | undefined =>
  key !== 'totalTokens'
    ? usage[key]
    : usage.inputTokens === undefined || usage.outputTokens === undefined
      ? undefined
      : usage.inputTokens + usage.outputTokens;

const nothingStreamed = () => ({ usage: undefined as RequestUsage | undefined, deltas: 0, characters: 0 });

function exceeded(key: keyof Limits, limit: number, what: string): UsageLimitExceeded {
  return new UsageLimitExceeded(key, `The run ${what}, and its limit is ${limit}. Raise limits.${key}.`);
}

/** Counts a run's usage and holds it to its limits, and to those of the runs that delegated to it. */
export class Budget {
  readonly #chain: readonly Budget[];
  readonly #metered: readonly Metered[];
  /** What this run and its delegates have begun and not yet counted, so that parallel ones cannot overrun. */
  readonly #reserved = { requests: 0, toolCalls: 0 };
  readonly #own = { requests: 0, toolCalls: 0 };
  #streamed = nothingStreamed();

  constructor(
    private readonly state: Pick<RunState, 'usage' | 'rules' | 'knownCostUsd'>,
    parent?: Budget,
  ) {
    this.#chain = parent ? [this, ...parent.#chain] : [this];
    this.#metered = METERED.filter((key) => this.#chain.some(({ state }) => state.rules.limits[key] !== undefined));
  }

  get limitsCost(): boolean {
    return this.#metered.includes('costUsd');
  }

  beforeRequest(): void {
    this.#check({}, 'needs another request, but has used', true);
    this.#reserve('requests', 1);
  }

  /** Most hosts report usage only at the end, so until then a low estimate of the output stands in. */
  duringResponse(delta: ResponseDelta): void {
    const streamed = this.#streamed;
    if (delta.kind === 'response-reset') {
      // The attempt that broke off was paid for too.
      if (streamed.usage) this.#add(streamed.usage);
      this.#streamed = nothingStreamed();
    } else if (delta.kind === 'usage') streamed.usage = delta.usage;
    else {
      streamed.deltas++;
      streamed.characters += ('text' in delta ? delta.text : delta.args).length;
    }
    if (this.#metered.length === 0) return;
    const { usage, deltas, characters } = this.#streamed;
    const estimate = Math.min(deltas, Math.floor(characters / MOST_CHARACTERS_A_TOKEN));
    this.#check(
      { inputTokens: 0, ...usage, outputTokens: Math.max(usage?.outputTokens ?? 0, estimate) },
      'has used at least',
    );
  }

  afterResponse({ usage = {}, provider, model }: ResponseMessage): void {
    this.#count(usage, `${provider}:${model}`);
    const unknown = this.#metered.find((key) => amountOf(usage, key) === undefined);
    if (unknown) {
      const problem = `limits.${unknown} cannot be enforced, because ${provider}:${model} reported no usage.`;
      throw new UserError(
        'unenforceable-limit',
        `${problem} Have the host report it, or use limits.requests and settings.maxTokens.`,
      );
    }
    this.#check({}, 'has used');
  }

  beforeToolCalls(count: number): void {
    this.#check({}, 'has used');
    this.#reserve('toolCalls', count);
  }

  afterToolCall(succeeded: boolean): void {
    this.#release('toolCalls', 1);
    if (succeeded) for (const { state } of this.#chain) state.usage.toolCalls++;
  }

  /** Gives back what a run that failed had reserved. A response that had begun counts, as far as it is known. */
  abandon(): void {
    const { usage, deltas } = this.#streamed;
    if (this.#own.requests > 0 && (usage || deltas > 0)) this.#count(usage);
    this.#release('requests', Infinity);
    this.#release('toolCalls', Infinity);
  }

  #count(usage: RequestUsage | undefined, model?: string): void {
    if (this.#own.requests === 0) return;
    this.#release('requests', 1);
    this.#streamed = nothingStreamed();
    this.#add(usage, model);
  }

  #add(usage: RequestUsage | undefined, model?: string): void {
    for (const { state } of this.#chain) {
      addRequest(state.usage, usage, model);
      state.knownCostUsd = (state.knownCostUsd ?? 0) + (usage?.costUsd ?? 0);
    }
  }

  #reserve(key: 'requests' | 'toolCalls', count: number): void {
    for (const budget of this.#chain) {
      const { usage, rules } = budget.state;
      const needed = usage[key] + budget.#reserved[key] + count;
      const limit = rules.limits[key] ?? Infinity;
      if (needed > limit) throw exceeded(key, limit, `needs ${needed} ${key === 'requests' ? key : 'tool calls'}`);
    }
    this.#own[key] += count;
    for (const budget of this.#chain) budget.#reserved[key] += count;
  }

  #release(key: 'requests' | 'toolCalls', most: number): void {
    const count = Math.min(most, this.#own[key]);
    this.#own[key] -= count;
    for (const budget of this.#chain) budget.#reserved[key] -= count;
  }

  #check(more: RequestUsage, verb: string, needsRoom = false): void {
    for (const key of this.#metered) {
      for (const { state } of this.#chain) {
        const limit = state.rules.limits[key] ?? Infinity;
        const used = ((key === 'costUsd' ? state.knownCostUsd : state.usage[key]) ?? 0) + (amountOf(more, key) ?? 0);
        if (used > limit || (needsRoom && used === limit))
          throw exceeded(key, limit, `${verb} ${Number(used.toPrecision(9))} ${key}`);
      }
    }
  }
}
