import type { ToolOutcome } from '../../context/approval.js';
import { clip, didYouMean } from '../../errors/wording.js';
import { setOwn } from '../../messages/json.js';
import type { ToolCallPart } from '../../messages/message.js';
import { type PendingCall, RetriesExhausted } from '../../messages/run-errors.js';
import { interrupted, type ToolAnswer, toolFeedback, toolReturn } from '../../messages/tool-answers.js';
import type { Loop } from './driver.js';
import { type OfferedTool, retriesOf } from './run-state.js';

/** What the calls of one response came to. */
export interface Dispatched {
  /** The output, if one was accepted. */
  readonly winner?: { readonly call: ToolCallPart; readonly value: unknown };
  /** The calls that keep the step from ending. */
  readonly pending?: readonly PendingCall[];
  /** The feedback on an output call, if none was valid. */
  readonly rejected?: string;
}

interface Task {
  readonly call: ToolCallPart;
  /** Calls are told apart by position, since ids may repeat. */
  readonly at: number;
  readonly isOutput: boolean;
  /** Undefined for an output call and for an unknown name. */
  readonly tool?: OfferedTool;
}

/** Answers every call of a response, by the end strategy, into `state.answers`. */
export class Dispatch {
  readonly #tasks: Task[];
  readonly #pending: (readonly PendingCall[])[] = [];
  #winner: { readonly task: Task; readonly value: unknown } | undefined;

  constructor(
    private readonly loop: Loop,
    calls: readonly ToolCallPart[],
  ) {
    const { rules, offered } = loop.state;
    this.#tasks = calls.map((call, at) => ({
      call,
      at,
      isOutput: rules.outputTools.includes(call.name),
      tool: offered.find((tool) => tool.name === call.name),
    }));
  }

  async run(): Promise<Dispatched> {
    const { state, budget, emit } = this.loop;
    // After a resume, some calls have their answers already. An output is not stored, so it is read again.
    const open = this.#tasks.filter((task) => !state.answers[task.at] || (task.isOutput && this.#succeeded(task)));
    for (const { call, isOutput } of open) if (!isOutput) emit?.(call);
    let allowed = false;
    for (const batch of this.#batches(open)) {
      // A sequential call keeps its place in the order, so what would have to pass one waits for the resume.
      const waiting = this.#tasks.filter((task) => this.#pending[task.at]);
      if (waiting.length > 0 && [...waiting, ...batch].some((task) => task.tool?.sequential)) break;
      if (!allowed && batch.some((task) => task.tool) && !(this.#winner && state.rules.endStrategy === 'early')) {
        budget.beforeToolCalls(open.filter((task) => task.tool).length);
        allowed = true;
      }
      await (batch.length === 1
        ? this.#perform(batch[0]!)
        : Promise.all(batch.map(async (task) => this.#perform(task))));
      for (const task of batch)
        if (task.tool) this.#assertRetryLeft(task, retriesOf(state, task.tool.name), task.tool.maxRetries);
    }

    const failed = this.#tasks.filter((task) => this.#feedback(task) !== undefined);
    const pending = this.#pending.flat();
    const winner = this.#winner;
    if (winner && pending.length === 0 && !failed.some((task) => task.tool))
      return { winner: { call: winner.task.call, value: winner.value } };
    if (winner) {
      // The model wrote its output before it knew that a call would fail, or be decided by someone else.
      const feedback =
        'The answer was not accepted, because another call had not succeeded yet. See its result, then answer again.';
      this.#answer(winner.task, toolReturn(winner.task.call, 'skipped', feedback));
      emit?.({ kind: 'output-rejected', feedback });
    }
    if (pending.length > 0) return { pending };
    this.#countRetries(failed);
    const rejected = winner ? undefined : failed.find((task) => task.isOutput);
    return { rejected: rejected && this.#feedback(rejected) };
  }

  /** The calls in a batch run at once. A sequential tool has one to itself; so has an output, unless exhaustive. */
  #batches(all: readonly Task[]): Task[][] {
    const { endStrategy } = this.loop.state.rules;
    const tasks = endStrategy === 'early' ? all.toSorted((a, b) => Number(b.isOutput) - Number(a.isOutput)) : all;
    const batches: Task[][] = [];
    let open: Task[] | undefined;
    for (const task of tasks) {
      const alone = task.tool?.sequential || (task.isOutput && endStrategy !== 'exhaustive');
      if (alone || !open) batches.push((open = []));
      open.push(task);
      if (alone) open = undefined;
    }
    return batches;
  }

  #perform(task: Task): void | Promise<void> {
    const { endStrategy } = this.loop.state.rules;
    const { call } = task;
    if (this.#winner && (endStrategy === 'early' || (task.isOutput && endStrategy === 'graceful'))) {
      return this.#answer(task, superseded(call));
    }
    if (task.isOutput) return this.#tryOutput(task);
    if (!task.tool) return this.#answer(task, toolFeedback(call, this.#unknownTool(call.name)));
    return this.#callTool(task);
  }

  async #callTool(task: Task): Promise<void> {
    const { state, driver, budget, save } = this.loop;
    const { call, at } = task;
    const settlement = state.settlements[at];
    let outcome: ToolOutcome;
    if (settlement && 'answer' in settlement)
      outcome = { ...settlement.answer, toolCallId: call.id, toolName: call.name };
    else {
      state.answers[at] = interrupted(call);
      if (save) await save().catch((error: unknown) => this.#unstarted(task, error));
      outcome = await driver.callTool(call, settlement?.decision);
    }
    if (outcome.kind === 'waiting') {
      state.answers[at] = null;
      // An approval holds while the call waits for a result or a delegate, but not once it is asked about again.
      if (outcome.pending.some(({ id, needs }) => id === call.id && needs === 'approval')) state.settlements[at] = null;
      this.#pending[at] = outcome.pending;
    } else this.#answer(task, outcome);
    budget.afterToolCall(this.#succeeded(task));
    if (save && outcome.kind !== 'waiting') await save();
  }

  #unstarted({ at }: Task, error: unknown): never {
    this.loop.state.answers[at] = null;
    throw error;
  }

  async #tryOutput(task: Task): Promise<void> {
    const result = await this.loop.driver.validateOutput(task.call);
    if (!result.ok) return this.#answer(task, toolFeedback(task.call, result.feedback));
    const other = this.#winner?.task;
    if (other && other.at < task.at) return this.#answer(task, superseded(task.call));
    if (other) this.#answer(other, superseded(other.call));
    this.#winner = { task, value: result.value };
    this.#answer(task, toolReturn(task.call, 'success', 'The answer was accepted.'));
  }

  #answer({ at, call, isOutput }: Task, answer: ToolAnswer): void {
    this.loop.state.answers[at] = answer;
    if (!isOutput) this.loop.emit?.({ kind: 'tool-result', id: call.id, name: call.name, result: answer });
  }

  #succeeded({ at }: Task): boolean {
    const answer = this.loop.state.answers[at];
    return answer?.kind === 'tool-return' && answer.outcome === 'success';
  }

  #feedback({ at }: Task): string | undefined {
    const answer = this.loop.state.answers[at];
    return answer?.kind === 'retry-feedback' ? answer.content : undefined;
  }

  #unknownTool(name: string): string {
    const { offered, rules } = this.loop.state;
    const names = [...offered.map((tool) => tool.name), ...rules.outputTools];
    const known = names.length > 0 ? `The tools are: ${clip(names.join(', '), 2500)}.` : 'There are no tools.';
    return `There is no tool named ${JSON.stringify(clip(name, 100))}.${didYouMean(name, names)} ${known}`;
  }

  #assertRetryLeft(task: Task, used: number, allowed: number): void {
    const feedback = this.#feedback(task);
    if (feedback === undefined || used < allowed) return;
    const name = clip(task.call.name, 100);
    throw new RetriesExhausted(
      `The call to "${name}" failed with no retry left (retries: ${allowed}). ${feedback}`,
      name,
    );
  }

  /** A count rises once a step, however many calls failed, and a step with only successes resets it. */
  #countRetries(failed: readonly Task[]): void {
    const { state } = this.loop;
    const { retries, rules } = state;
    const failing = new Set(failed.flatMap(({ tool }) => (tool ? [tool.name] : [])));
    const succeeded = this.#tasks.filter((task) => task.tool && this.#succeeded(task));
    for (const { call } of succeeded)
      if (!failing.has(call.name) && retriesOf(state, call.name) > 0) delete retries.tools[call.name];
    for (const name of failing) setOwn(retries.tools, name, retriesOf(state, name) + 1);
    const unknown = failed.find((task) => !task.tool && !task.isOutput);
    if (unknown) this.#assertRetryLeft(unknown, retries.unknownTool++, rules.retries.tools);
    else if (succeeded.length > 0) retries.unknownTool = 0;
  }
}

/** The answer to a call that an accepted output has made needless. */
export function superseded(call: ToolCallPart): ToolAnswer {
  return toolReturn(call, 'skipped', 'The call was not used: a final answer had been given.');
}
