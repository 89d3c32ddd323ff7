import { CancellationScope, isCancellation, uuid4 } from '@temporalio/workflow';
import type { Decision, ToolOutcome } from '../../context/approval.js';
import type { OutputCandidate } from '../../context/capability.js';
import type { ToolCallPart } from '../../messages/message.js';
import type { StoredOutput } from '../../output/stored-output.js';
import { Budget } from '../../run/loop/budget.js';
import type { Driver, ModelTurn } from '../../run/loop/driver.js';
import { agentGraph, nextNode } from '../../run/loop/nodes.js';
import type { RunState } from '../../run/loop/run-state.js';
import type { Validated } from '../../schema/validation/validate.js';
import type { Begun, DelegateRequest, Effect, Home, RunSpec, StepInput, StepResult } from '../protocol.js';
import { mergeMemory } from './merge-memory.js';
import { type Scheduler, typedFailure } from './scheduler.js';
import { StepDelegates } from './step-delegates.js';

/** What a run and all its delegates share in one workflow. */
export interface Tree {
  readonly scheduler: Scheduler;
  /** The steps that are under way, by id, each ready to take a request for a delegate. */
  readonly steps: Map<string, (request: DelegateRequest) => void>;
}

/** Drives one run, the root or a delegate, with an activity for each effect. */
export class ActivityDriver implements Driver {
  readonly state: RunState;
  readonly #budget: Budget;
  readonly #scheduled = new Set<CancellationScope>();

  constructor(
    private readonly tree: Tree,
    private readonly begun: Begun,
    private run: RunSpec | Home,
    parent?: Budget,
  ) {
    this.state = begun.state;
    this.#budget = new Budget(this.state, parent);
  }

  /** Goes from wherever the state stands to the output, a pause or a typed error. */
  async drive(visit?: (node: object) => unknown): Promise<StoredOutput> {
    const { state } = this;
    const scope = new CancellationScope();
    try {
      const loop = { state, driver: this, budget: this.#budget };
      return (await scope.run(() => agentGraph.run(nextNode(state), loop, visit))) as StoredOutput;
    } catch (error) {
      scope.cancel();
      this.#budget.abandon();
      throw error;
    }
  }

  /** Sends a delegate's unfinished steps, and all later ones, to the process that has taken it over. */
  moveTo(home: Home): void {
    this.run = home;
    for (const scope of this.#scheduled) scope.cancel();
  }

  async systemPrompts(): Promise<readonly string[]> {
    return this.begun.hasSystemPrompts ? this.#perform({ kind: 'systemPrompts' }) : [];
  }

  requestModel(): Promise<ModelTurn> {
    return this.#perform({ kind: 'requestModel' });
  }

  callTool(call: ToolCallPart, decision?: Decision): Promise<ToolOutcome> {
    return this.#perform({ kind: 'callTool', call, decision }, call);
  }

  validateOutput(candidate: OutputCandidate): Promise<Validated> {
    return this.#perform({ kind: 'validateOutput', candidate });
  }

  async #perform<Value>(effect: Effect, call?: ToolCallPart): Promise<Value> {
    const { state, tree } = this;
    const stepId = uuid4();
    const delegates = new StepDelegates(
      tree.scheduler,
      state.usage,
      (request) => new ActivityDriver(tree, request, request.home, this.#budget),
    );
    tree.steps.set(stepId, (request) => delegates.take(request));
    // A merge replaces each capability's memory and never edits it, so a shallow copy stays as it is.
    const before = { ...state.capabilities };
    const delegations = state.delegations.filter(({ callId }) => callId === call?.id);
    const sent = { ...state, capabilities: before, delegations, answers: [], settlements: [] };
    try {
      const result = await this.#schedule({ stepId, effect, state: sent }, call?.name);
      Object.assign(state.capabilities, mergeMemory(before, result.capabilities, state.capabilities));
      state.delegations = [...state.delegations.filter(({ callId }) => callId !== call?.id), ...result.delegations];
      return result.value as Value;
    } catch (error) {
      throw typedFailure(error);
    } finally {
      tree.steps.delete(stepId);
      await delegates.close();
    }
  }

  async #schedule(step: Omit<StepInput, 'run' | 'maxPayloadBytes'>, summary?: string): Promise<StepResult> {
    const { scheduler } = this.tree;
    for (;;) {
      const { run } = this;
      const input: StepInput = { ...step, run, maxPayloadBytes: scheduler.policy.maxPayloadBytes };
      const taskQueue = 'taskQueue' in run ? run.taskQueue : undefined;
      const scope = new CancellationScope();
      this.#scheduled.add(scope);
      try {
        return await scope.run(() => scheduler.run<StepResult>(step.effect.kind, input, { taskQueue, summary }));
      } catch (error) {
        if (this.run === run || !isCancellation(error) || CancellationScope.current().consideredCancelled) throw error;
      } finally {
        this.#scheduled.delete(scope);
      }
    }
  }
}
