import type { AgentDefinition } from '../../agent/agent-definition.js';
import type { Resumption } from '../../context/approval.js';
import type { RunOptions } from '../../context/run-options.js';
import type { PausedRecord, Store } from '../../context/store.js';
import { UserError } from '../../errors/typebound-error.js';
import { preview } from '../../errors/wording.js';
import { applySettlements, checkSettlements } from '../loop/settlements.js';
import { overrideRules, type RunHost } from '../run-setup.js';
import { requireStore } from './conversation.js';
import { guardStore } from './guard-store.js';
import { decodeRun, encodeRun, type StoredRun } from './paused-record.js';
import { readResumption } from './read-resumption.js';

const taken = (id: string) =>
  new UserError(
    'resume-conflict',
    `Another resume has claimed the paused run ${id}. If that one dies, the run can be resumed once its lease ends.`,
  );

/** The sole right to continue a paused run. It is renewed while it is held, and each save is a checkpoint. */
export class Lease {
  readonly #controller = new AbortController();
  readonly #heartbeat: NodeJS.Timeout;
  /** Writes go one at a time, since each names the revision that the one before it made. */
  #queue: Promise<unknown> = Promise.resolve();
  #held = true;

  private constructor(
    private readonly store: Store,
    private readonly record: PausedRecord,
    private revision: number,
    private readonly leaseMs: number,
    readonly run: StoredRun,
  ) {
    this.#heartbeat = setInterval(() => void this.save().catch(() => {}), leaseMs / 3).unref();
  }

  /** Checks the whole request first, so that one which is refused leaves the run as it was. */
  static async claim(
    host: RunHost,
    definition: AgentDefinition,
    id: string,
    resumption: Resumption,
    options: RunOptions,
  ): Promise<Lease> {
    const store = requireStore(host.store, 'resume');
    const given = readResumption(resumption);
    const found = typeof id === 'string' ? await guardStore(store.loadPaused(id)) : undefined;
    if (!found || found.owner !== options.owner) {
      throw new UserError(
        'not-found',
        `There is no paused run ${preview(id)} for this owner. It may have finished or expired.`,
      );
    }
    if (found.agent !== definition.name) {
      throw new UserError(
        'invalid-resume',
        `The paused run ${id} belongs to ${found.agent}, not to ${definition.name}. Resume it with that agent.`,
      );
    }
    const { revision, ...record } = found;
    const run = decodeRun(record);
    checkSettlements(record.pending, given, !run.settled);
    const { settled = given } = run;
    const changed = Object.keys(given).find((call) => JSON.stringify(given[call]) !== JSON.stringify(settled[call]));
    if (changed !== undefined) {
      const problem = `An earlier resume settled "${changed}" otherwise, and the call may have run.`;
      throw new UserError('invalid-resume', `${problem} Resume with {} to go on from there.`);
    }
    applySettlements(run.state, given);
    overrideRules(run.state, options);
    if (!(await guardStore(store.claimPaused(id, revision, host.leaseMs)))) throw taken(id);
    return new Lease(store, record, revision + 1, host.leaseMs, { ...run, settled });
  }

  /** Aborts if another process has taken the run over. */
  get lost(): AbortSignal {
    return this.#controller.signal;
  }

  /** Stores the progress so far. It rejects unless this process may still act on the run. */
  readonly save = (): Promise<void> => guardStore(this.#write(() => this.#update(this.leaseMs)));

  /** Lets another resume go on: from a new pause, or else from the progress so far. */
  release(paused?: PausedRecord): Promise<void> {
    return this.#write(() => (paused ? this.store.updatePaused(paused, this.revision, 0) : this.#update(0)), true);
  }

  /** Deletes the paused run, which has reached its end. */
  finish(): Promise<void> {
    return this.#write(() => this.store.deletePaused(this.record.id, this.revision), true);
  }

  #update(leaseMs: number): Promise<boolean> {
    return this.store.updatePaused({ ...this.record, data: encodeRun(this.run) }, this.revision, leaseMs);
  }

  #write(write: () => Promise<boolean>, last = false): Promise<void> {
    if (last) clearInterval(this.#heartbeat);
    const done = this.#queue.then(async () => {
      if (!this.#held) throw taken(this.record.id);
      this.#held = await write();
      this.revision++;
      if (this.#held) return void (this.#held = !last);
      this.#controller.abort(taken(this.record.id));
      throw taken(this.record.id);
    });
    this.#queue = done.catch(() => {});
    return done;
  }
}
