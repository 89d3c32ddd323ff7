// The entry of the workflow bundle. Nothing that it imports may load a user's code or a module of Node.
import {
  ApplicationFailure,
  CancellationScope,
  condition,
  ContinueAsNew,
  continueAsNew,
  defineQuery,
  defineSignal,
  defineUpdate,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import { UserError } from '../../errors/typebound-error.js';
import { End } from '../../graph/graph.js';
import { type PendingCall, RunCancelled, RunError, RunPaused } from '../../messages/run-errors.js';
import { storeError } from '../../messages/stored-error.js';
import { emptyUsage } from '../../messages/usage.js';
import type { StoredOutput } from '../../output/stored-output.js';
import { closedHistory, type RunState } from '../../run/loop/run-state.js';
import { applySettlements, checkSettlements, type Settlements } from '../../run/loop/settlements.js';
import { failureOptions } from '../failure.js';
import { assertFits, payloadBytes } from '../payload-size.js';
import {
  type BeginInput,
  type Begun,
  type DelegateRequest,
  NAMES,
  type Progress,
  type WorkflowInput,
  type WorkflowResult,
} from '../protocol.js';
import { ActivityDriver, type Tree } from './activity-driver.js';
import { Scheduler, typedFailure } from './scheduler.js';

class RunWorkflow {
  readonly #tree: Tree;
  #state: RunState | undefined;
  #pending: readonly PendingCall[] = [];
  #nodes = 0;

  constructor(private readonly input: WorkflowInput) {
    this.#tree = { scheduler: new Scheduler(input.policy), steps: new Map() };
    if ('state' in input.from) this.#state = input.from.state;
    setHandler(defineQuery<Progress>(NAMES.status), () => ({
      step: this.#state?.step ?? 0,
      usage: this.#state?.usage ?? emptyUsage(),
      pending: this.#pending,
    }));
    setHandler(defineSignal<[DelegateRequest]>(NAMES.delegate), (request) =>
      this.#tree.steps.get(request.stepId)?.(request),
    );
    setHandler(defineUpdate<void, [Settlements]>(NAMES.settle), (given: Settlements) => this.#settle(given), {
      validator: (given: Settlements) => this.#check(given),
    });
  }

  async run(): Promise<WorkflowResult> {
    const { spec, policy, from } = this.input;
    const { maxPayloadBytes } = policy;
    try {
      const runId = workflowInfo().workflowId;
      const begun =
        'state' in from
          ? from
          : await this.#tree.scheduler.run<Begun>('begin', {
              ...from,
              runId,
              spec,
              maxPayloadBytes,
            } satisfies BeginInput);
      this.#state = begun.state;
      const output = await this.#drive(begun);
      const { usage, messages, firstNew, answers } = begun.state;
      const result = { runId, usage, messages, firstNew, answers, output };
      assertFits("The run's result", result, maxPayloadBytes);
      return result;
    } catch (error) {
      this.#pending = [];
      throw error instanceof ContinueAsNew ? error : this.#failure(typedFailure(error));
    }
  }

  async #drive(begun: Begun): Promise<StoredOutput> {
    const driver = new ActivityDriver(this.#tree, begun, this.input.spec);
    for (;;) {
      try {
        return await driver.drive((node) => node instanceof End || this.#beforeNode(begun));
      } catch (error) {
        if (!(error instanceof RunPaused)) throw error;
        assertFits('The list of pending calls', error.pending, this.input.policy.maxPayloadBytes);
        this.#pending = error.pending;
        await condition(() => this.#pending.length === 0);
      }
    }
  }

  /** Between two nodes nothing is under way, and the state is all that there is to carry over. */
  #beforeNode(from: Begun): Promise<never> | undefined {
    if (CancellationScope.current().consideredCancelled) throw new RunCancelled();
    const { continueAsNewSuggested, historyLength } = workflowInfo();
    const { maxHistoryEvents, maxPayloadBytes } = this.input.policy;
    if (this.#nodes++ === 0 || !(continueAsNewSuggested || historyLength >= maxHistoryEvents)) return undefined;
    const next: WorkflowInput = { ...this.input, from };
    assertFits("The run's state", next, maxPayloadBytes);
    return continueAsNew(next);
  }

  #check(given: Settlements): void {
    try {
      if (this.#pending.length === 0)
        throw new UserError('invalid-resume', 'The run is not paused, so no call is pending. See its status().');
      checkSettlements(this.#pending, given, false);
    } catch (error) {
      throw ApplicationFailure.create(failureOptions(storeError(error)));
    }
  }

  #settle(given: Settlements): void {
    applySettlements(this.#state!, given);
    this.#pending = this.#pending.filter(({ id }) => !Object.hasOwn(given, id));
  }

  /** A cancelled run fails too, since only a failure can carry its history and usage to the client. */
  #failure(error: Error): ApplicationFailure {
    const state = error instanceof RunError ? this.#state : undefined;
    const bare = storeError(Object.assign(error, state && { usage: state.usage }));
    const whole = { ...bare, messages: state && closedHistory(state) };
    const fits = payloadBytes(whole) <= this.input.policy.maxPayloadBytes;
    return ApplicationFailure.create(failureOptions(fits ? whole : bare));
  }
}

/** The workflow of every run: the one loop, with an activity for each effect. */
export function typeboundRun(input: WorkflowInput): Promise<WorkflowResult> {
  return new RunWorkflow(input).run();
}
