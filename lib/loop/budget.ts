import type { SharedBudget } from '../context/shared-budget.js';
import type { UsageLimits } from '../context/usage-limits.js';
import { UserError } from '../errors/typebound-error.js';
import type { ResponseMessage } from '../messages/message.js';
import { UsageLimitExceeded } from '../messages/run-errors.js';
import type { RequestUsage } from '../messages/usage.js';
import { addUsage, type UsageEntry } from './entry.js';
import type { LiveRun } from './live-run.js';
import { type MeterHooks, RequestMeter, type Sending } from './request-meter.js';

type Metered = 'inputTokens' | 'outputTokens' | 'totalTokens' | 'costUsd';
type Counted = 'requests' | 'toolCalls';

const METERED: readonly Metered[] = ['inputTokens', 'outputTokens', 'totalTokens', 'costUsd'];

function amountOf(usage: RequestUsage, key: Metered): number | undefined {
  if (key !== 'totalTokens') return usage[key];
  const { inputTokens, outputTokens } = usage;
  return inputTokens === undefined || outputTokens === undefined ? undefined : inputTokens + outputTokens;
}

/** What usage is counted into and held against: a run, or a budget that several runs share. */
interface Account extends Pick<SharedBudget, 'limits' | 'spent' | 'reserved'> {
  /** Undefined for a shared budget. */
  readonly run?: LiveRun;
}

class RunAccount implements Account {
  /** What the run and its delegates have begun and not yet counted, so that parallel ones cannot overrun. */
  readonly reserved = { requests: 0, toolCalls: 0 };

  constructor(readonly run: LiveRun) {}

  get limits(): UsageLimits {
    return this.run.state.rules.limits;
  }

  get spent(): Account['spent'] {
    return this.run.state;
  }
}

function exceeded({ run, limits }: Account, key: keyof UsageLimits, what: string): UsageLimitExceeded {
  const message = run
    ? `The run ${what}, and its limit is ${limits[key]}. Raise limits.${key}.`
    : `The shared budget ${what}, and its limit is ${limits[key]}. Raise ${key} in new SharedBudget().`;
  return new UsageLimitExceeded(key, message);
}

/** Counts a run's usage and holds it to its limits, to those of the runs that delegated to it, and to shared budgets. */
export class Budget {
  /** Not `#private`, since a parent's budget may be from another copy of this module, as after `jest.resetModules()`. */
  private readonly accounts: Account[];
  readonly #openRequests = new Set<RequestMeter>();
  #openCalls = 0;
  #limited: readonly Metered[] | undefined;

  constructor(run: LiveRun, parent?: Budget) {
    this.accounts = [new RunAccount(run), ...(parent ? parent.accounts : [])];
  }

  /** @internal From now on the run, and each delegate that it begins, also counts into this budget. */
  share(budget: SharedBudget): void {
    if (!this.accounts.includes(budget)) this.accounts.push(budget);
    this.#limited = undefined;
  }

  /** Found on first use, because a resume can add a limit after the run has been loaded. */
  get #metered(): readonly Metered[] {
    this.#limited ??= METERED.filter((key) => this.accounts.some(({ limits }) => Number.isFinite(limits[key])));
    return this.#limited;
  }

  get limitsCost(): boolean {
    return this.#metered.includes('costUsd');
  }

  /** Throws unless another request is within the limits. */
  assertRoomForRequest(): void {
    this.#assertWithin({}, 'needs another request, but has used', true);
    this.#assertRoom('requests', 1);
  }

  /** Call it where a request is sent, and tell the meter how the request ends. */
  startRequest(sending?: Sending, onCount?: MeterHooks['count']): RequestMeter {
    this.assertRoomForRequest();
    this.#reserve('requests', 1);
    const hooks: MeterHooks = {
      count: (usage, model) => {
        this.count({ kind: 'request-usage', usage, model });
        onCount?.(usage, model);
      },
      check: this.#metered.length > 0 ? (soFar) => this.#assertWithin(soFar, 'has used at least') : undefined,
      close: () => {
        this.#openRequests.delete(meter);
        this.#reserve('requests', -1);
      },
    };
    const meter = new RequestMeter(hooks, sending);
    this.#openRequests.add(meter);
    return meter;
  }

  /** Throws if a response, which has been counted, has passed a limit or cannot be held to one. */
  afterResponse({ usage = {}, provider, model }: Pick<ResponseMessage, 'usage' | 'provider' | 'model'>): void {
    const unknown = this.#metered.find((key) => amountOf(usage, key) === undefined);
    if (unknown) {
      const problem = `limits.${unknown} cannot be enforced, because ${provider}:${model} reported no usage.`;
      const fix = 'Have the host report it, or use limits.requests and settings.maxTokens.';
      throw new UserError('unenforceable-limit', `${problem} ${fix}`);
    }
    this.#assertWithin({}, 'has used');
  }

  beforeToolCalls(count: number): void {
    this.#assertWithin({}, 'has used');
    this.#assertRoom('toolCalls', count);
    this.#reserve('toolCalls', count);
    this.#openCalls += count;
  }

  afterToolCall(succeeded: boolean): void {
    this.#releaseCalls(Math.min(1, this.#openCalls));
    if (succeeded) this.count({ kind: 'call-usage' });
  }

  /** Adds to the usage of this run, of every run above it, and of their shared budgets. */
  count(entry: UsageEntry): void {
    for (const { run, spent } of this.accounts) {
      if (run) run.record(entry);
      else addUsage(spent, entry);
    }
  }

  /** Gives back what a run that stops had reserved. A request that was under way counts, by an estimate. */
  abandon(): void {
    for (const meter of this.#openRequests) meter.abandon();
    this.releaseCalls();
  }

  /** Gives back the places of the calls that were reserved and have not run. */
  releaseCalls(): void {
    if (this.#openCalls > 0) this.#releaseCalls(this.#openCalls);
  }

  #releaseCalls(count: number): void {
    this.#openCalls -= count;
    this.#reserve('toolCalls', -count);
  }

  #reserve(key: Counted, count: number): void {
    for (const { reserved } of this.accounts) reserved[key] += count;
  }

  #assertRoom(key: Counted, count: number): void {
    for (const account of this.accounts) {
      const needed = account.spent.usage[key] + account.reserved[key] + count;
      if (needed > (account.limits[key] ?? Infinity)) {
        throw exceeded(account, key, `needs ${needed} ${key === 'requests' ? key : 'tool calls'}`);
      }
    }
  }

  #assertWithin(more: RequestUsage, verb: string, needsRoom = false): void {
    for (const key of this.#metered) {
      for (const account of this.accounts) {
        const { usage, knownCostUsd = 0 } = account.spent;
        const limit = account.limits[key] ?? Infinity;
        const used = (key === 'costUsd' ? knownCostUsd : usage[key]) + (amountOf(more, key) ?? 0);
        if (used > limit || (needsRoom && used === limit)) {
          throw exceeded(account, key, `${verb} ${Number(used.toPrecision(9))} ${key}`);
        }
      }
    }
  }
}
