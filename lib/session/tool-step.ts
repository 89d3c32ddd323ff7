import { checkDecision, denialOf, editOf, noteEdit, type ToolOutcome } from '../context/approval.js';
import type { FunctionTool } from '../context/function-tool.js';
import type { Gate } from '../context/resolver.js';
import type { RunContext } from '../context/run-context.js';
import { UserError } from '../errors/typebound-error.js';
import type { Approval, CallRecord } from '../loop/call-record.js';
import type { ToolCallPart } from '../messages/message.js';
import { type PendingCall, RunCancelled } from '../messages/run-errors.js';
import { type ToolResult, toolFeedback, toolReturn } from '../messages/tool-results.js';
import { onAbort, untilAborted } from '../models/transport/abort.js';
import type { ValidationScope } from '../schema/validation/check-constraints.js';
import { type Validated, validateJson } from '../schema/validation/validate.js';
import { outcomeOfError, resultOfSignal, resultWith, writtenArgs } from '../tools/tool-outcome.js';
import { TIMED_OUT, withTimeout } from '../tools/with-timeout.js';
import type { AgentSession } from './agent-session.js';
import { noticeRepair } from './repair-response.js';
import { CallDelegates } from './call-delegates.js';
import { passes } from './gates.js';
import { keyOfTimedOutCall, TIMEOUT_WORDS } from './timed-out-calls.js';
import { alreadyAsked, findRepeated, joined, waitingFor } from './waiting-calls.js';

const loadApprovals = () => import('./approved-args.js');

/** The one path of a call, whoever makes it: the capabilities' wrappers, then validation, approval and the tool. */
export function callTool(
  session: AgentSession,
  record: CallRecord,
  tool: FunctionTool | undefined,
  signal = session.signal,
): Promise<ToolOutcome> {
  if (!tool) return Promise.resolve(withoutTool(record));
  const attempt = new CallAttempt(session, record, tool, signal);
  const { call, approval, state } = record;
  // Wrappers are shown the arguments that will run.
  const approved = approval && state.status !== 'new' && state.status !== 'done';
  return session.capabilities.wrap('wrapToolCall', (changed: ToolCallPart) => attempt.run(changed.args), {
    context: () => session.context(attempt.fields),
    onSignal: (signal): ToolOutcome => resultOfSignal(call, signal),
    check: (returned, given) => (returned === given ? returned : asOutcomeOf(call, returned)),
  })(approved ? withArgs(call, approval) : call);
}

/** One pass of a call through its tool. A call that waits has another when it is resumed. */
class CallAttempt {
  /** What the call's contexts say of it. */
  readonly fields;
  readonly #delegates: CallDelegates;
  #execution: Promise<ToolResult> | undefined;

  constructor(
    private readonly session: AgentSession,
    private readonly record: CallRecord,
    private readonly tool: FunctionTool,
    signal: AbortSignal,
  ) {
    this.fields = {
      ...session.fieldsOf(tool),
      signal,
      toolCallId: record.call.id,
      idempotencyKey: undefined as string | undefined,
    };
    if (tool.idempotent) this.fields.idempotencyKey = keyOfTimedOutCall(session.run.state, record.call);
    this.#delegates = new CallDelegates(session.run, record);
  }

  run(args: string): Promise<ToolOutcome> {
    return this.#delegates.conclude(this.#run({ ...this.record.call, args }));
  }

  async #run(written: ToolCallPart): Promise<ToolOutcome> {
    const { record, tool, session } = this;
    if (record.state.status === 'done') return record.state.result;
    let call = written;
    try {
      if (tool.gate && !(await this.#passes(tool.gate))) return forbidden(call);
      const ctx = this.#context();
      const scope = { validator: session.validator, runContext: ctx, parsed: session.parsed };
      const onConverted = (kinds: readonly string[]) => noticeRepair(session, kinds, call);
      let approval = record.state.status === 'new' ? undefined : record.approval;
      let args = await (approval
        ? this.#approvedArgs(approval, scope)
        : validateJson(tool.shape, call.args, { ...scope, onConverted }));

      if (args.ok && record.state.status === 'new') {
        const repeated = record.repeats ?? (session.plan.tree.waiting && (await this.#findRepeated(call, args.value)));
        if (repeated !== undefined) return joined(call, repeated);
        const { requiresApproval: rule } = tool;
        if (typeof rule === 'function' ? await rule(args.value, ctx) : rule) {
          const decided = await this.#seekApproval(call, args.value, ctx);
          if ('kind' in decided) return decided;
          approval = decided;
          if (approval.edit) args = await this.#approvedArgs(approval, scope);
        }
      }
      if (!args.ok) {
        if (!approval?.edit) return toolFeedback(call, args.feedback);
        return awaitingApproval(call, approval, `The edited arguments of "${call.id}" are not valid. ${args.feedback}`);
      }

      if (approval) call = withArgs(call, approval);
      if (tool.resultShape) {
        const { browserOutcome } = await import('./browser-outcome.js');
        return await browserOutcome(tool, record, approval, args.value, scope);
      }
      const saving = this.#start(approval);
      if (saving) await saving;
      // One approval is for one effect, however often a wrapper calls `next`.
      if (!this.#execution || !approval || tool.idempotent) this.#execution = this.#execute(args.value, ctx);
      return noteEdit(await this.#execution, approval?.edit);
    } catch (error) {
      return outcomeOfError(call, error);
    }
  }

  /** The approval that `onApproval` gives, or the outcome of a call that cannot run now. */
  async #seekApproval(call: ToolCallPart, value: unknown, ctx: RunContext): Promise<Approval | ToolOutcome> {
    const { record, tool, session } = this;
    const approval = await this.#approvalFor(call, value);
    const asked = await alreadyAsked(session.plan, call, [writtenArgs(record.call), approval.args]);
    if (asked !== undefined) return joined(call, asked);
    const { onApproval } = session.plan.options;
    if (!onApproval) return awaitingApproval(call, approval);

    const decision = checkDecision('The result of onApproval', await onApproval(pendingApproval(call, approval), ctx));
    const denial = denialOf(call, decision);
    if (denial) return denial;
    // The user may have lost access while the approver was deciding.
    if (tool.gate && !(await this.#passes(tool.gate))) return forbidden(call);
    return { ...approval, edit: editOf(decision) };
  }

  async #approvalFor(call: ToolCallPart, value: unknown): Promise<Approval> {
    return (await loadApprovals()).approvalFor(this.tool.shape, call, value);
  }

  async #approvedArgs(approval: Approval, scope: ValidationScope): Promise<Validated> {
    return (await loadApprovals()).approvedArgs(this.tool.shape, approval, scope);
  }

  /** A call that has begun cannot be told as one that did not run, so denying it fails the run instead. */
  async #passes(gate: Gate): Promise<boolean> {
    const { status } = this.record.state;
    if (status === 'new' || status === 'approved') return passes(gate);
    await gate();
    return true;
  }

  /** The id of a call of an earlier turn that is still waiting, and that this one repeats. */
  async #findRepeated(call: ToolCallPart, value: unknown): Promise<string | undefined> {
    const alike = waitingFor(this.session.plan, call.name);
    if (alike.length === 0) return undefined;
    const { args } = await this.#approvalFor(call, value);
    return findRepeated(alike, [writtenArgs(this.record.call), args]);
  }

  /** Records the call as running. A stored run must be safe from a crash before the tool may start. */
  #start(approval: Approval | undefined): Promise<void> | undefined {
    const { run } = this.session;
    const { signal } = this.fields;
    const { at, state: before } = this.record;
    if (signal.aborted) throw new RunCancelled(signal.reason);
    const decidedNow = before.status === 'new' ? approval : undefined;
    run.record({
      kind: 'call',
      at,
      state: { status: 'running', idempotent: this.tool.idempotent ?? this.tool.onlyDelegates },
      approval: decidedNow,
    });
    const saving = run.journal?.save();
    if (!saving) return undefined;

    // If the run stops meanwhile, the tool has not started, and the record must say so before the run is put away.
    const takeBack = () => {
      if (this.record.state !== before) run.record({ kind: 'call', at, state: before });
    };
    const unwatch = onAbort(signal, takeBack);
    return untilAborted(signal, saving)
      .catch((error: unknown) => {
        takeBack();
        throw error;
      })
      .finally(unwatch);
  }

  async #execute(args: unknown, ctx: RunContext): Promise<ToolResult> {
    const { tool, session } = this;
    const { call } = this.record;
    const { timeoutMs = session.definition.options.toolTimeoutMs, idempotent } = tool;
    if (!timeoutMs) return resultWith(call, await tool.execute(args, ctx, session.agent));
    const value = await withTimeout(timeoutMs, ctx.signal, (signal) =>
      tool.execute(args, this.#context(signal), session.agent),
    );
    if (value !== TIMED_OUT) return resultWith(call, value);
    const problem = `${TIMEOUT_WORDS} ${timeoutMs} ms.`;
    if (idempotent) return toolFeedback(call, problem);
    return toolReturn(call, 'interrupted', `${problem} Whether it took effect is unknown, so do not simply repeat it.`);
  }

  #context(signal?: AbortSignal): RunContext {
    return this.session.context(signal ? { ...this.fields, signal } : this.fields, { delegates: this.#delegates });
  }
}

/** What a wrapper gave in place of the tool's outcome. A result that it has kept from another call answers this one. */
function asOutcomeOf({ id, name }: ToolCallPart, outcome: ToolOutcome): ToolOutcome {
  if (outcome.kind === 'waiting') return outcome;
  const isResult = outcome.kind === 'tool-return' || outcome.kind === 'retry-feedback';
  if (isResult && outcome.content !== undefined) return { ...outcome, toolCallId: id, toolName: name };
  throw new TypeError("it must return a call's result, as { kind: 'tool-return', outcome, content }.");
}

function forbidden(call: ToolCallPart): ToolResult {
  return toolReturn(call, 'denied', 'The call was denied. The user may not use this tool.');
}

function withArgs(call: ToolCallPart, { args, edit }: Approval): ToolCallPart {
  return { ...call, args: JSON.stringify(edit ?? args) };
}

function pendingApproval({ id, name }: ToolCallPart, { args }: Approval): PendingCall {
  return { id, name, args, needs: 'approval' };
}

function awaitingApproval(call: ToolCallPart, approval: Approval, problem?: string): ToolOutcome {
  const pending = { ...pendingApproval(call, approval), ...(problem && { problem }) };
  return { kind: 'waiting', pending: [pending], ...(approval.value !== undefined && { value: approval.value }) };
}

/** A resume has not been given the toolset of a call that the run had begun. */
function withoutTool({ call, state, approval }: CallRecord): ToolOutcome {
  if (state.status === 'done') return state.result;
  const problem = `The tool "${call.name}" is not offered now. Pass the run's toolsets again`;
  if (state.status !== 'new' && state.status !== 'approved') throw new UserError('invalid-resume', `${problem}.`);
  return awaitingApproval(call, approval ?? { args: writtenArgs(call) }, `${problem}, or deny the call.`);
}
