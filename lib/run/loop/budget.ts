import { UsageLimitExceeded } from '../../messages/run-errors.js';
import { addRequest, type RequestUsage } from '../../messages/usage.js';
import type { RunState } from './run-state.js';

/** Counts a run's usage and holds it to its limits. */
export class Budget {
  constructor(private readonly state: RunState) {}

  beforeRequest(): void {
    const { requests = Infinity } = this.state.rules.limits;
    if (this.state.usage.requests < requests) return;
    throw new UsageLimitExceeded(
      'requests',
      `The run needs more than its ${requests} requests. Raise limits.requests.`,
    );
  }

  countRequest(usage: RequestUsage | undefined): void {
    addRequest(this.state.usage, usage);
  }

  countToolCall(): void {
    this.state.usage.toolCalls++;
  }
}
