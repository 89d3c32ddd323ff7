import type { Capability, CapabilitySource, UsageReport } from '../context/capability.js';
import type { RequestUsage } from '../messages/usage.js';
import type { AgentSession } from './agent-session.js';

/** A capability's `onUsage`, with the run that it belongs to. */
interface Listener {
  readonly capability: Capability;
  readonly source: CapabilitySource;
  readonly session: AgentSession;
}

/** Tells each `onUsage` of a run, and of the runs above it, of every request once. */
export class UsageReports {
  readonly #underWay = new Set<Promise<void>>();
  #failure: { readonly error: unknown } | undefined;

  /** Undefined if nothing listens, in this run or above it. */
  static of(session: AgentSession): UsageReports | undefined {
    const above = session.plan.parent?.usageReports?.listeners ?? [];
    // A runner's capability, or an inherited one, is in the delegate too. The outermost run speaks for it.
    const own = [...session.capabilities.sources]
      .filter(([capability]) => capability.onUsage !== undefined)
      .filter(([capability, source]) => !above.some((one) => one.capability === capability || one.source === source))
      .map(([capability, source]) => ({ capability, source, session }));
    const listeners = [...above, ...own];
    return listeners.length > 0 ? new UsageReports(session, listeners) : undefined;
  }

  private constructor(
    private readonly session: AgentSession,
    private readonly listeners: readonly Listener[],
  ) {}

  /** Calls the hooks now. They may finish later. */
  readonly report = (usage: RequestUsage, model: string): void => {
    const { definition, run } = this.session;
    const report: UsageReport = { ...usage, model, agent: definition.name, runId: run.state.runId };
    for (const { capability, session } of this.listeners) {
      const telling = session.capabilities.tellUsage(capability, report).catch((error: unknown) => {
        this.#failure ??= { error };
      });
      // A run that is cancelled does not wait for its delegates, so it must know of their reports itself.
      for (const reports of new Set([this, session.usageReports!])) {
        reports.#underWay.add(telling);
        void telling.then(() => reports.#underWay.delete(telling));
      }
    }
  };

  /** Waits for the hooks that are under way, and throws if one has failed. */
  async settled(): Promise<void> {
    await Promise.all(this.#underWay);
    if (this.#failure) throw this.#failure.error;
  }
}
