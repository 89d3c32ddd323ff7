import type { Resumption } from '../../context/approval.js';
import { checkOptions, must } from '../../errors/check-options.js';
import { ModelRetry, ToolFailed } from '../../errors/signals.js';
import { messageOf, UserError } from '../../errors/typebound-error.js';
import type { ToolAnswer } from '../../messages/tool-answers.js';
import { answerWith, outcomeOfError } from '../../tools/call-tool.js';
import type { Settlement } from '../loop/run-state.js';
import { checkDecision, type Settlements } from '../loop/settlements.js';

/** A caller's approvals and results, checked and as JSON. */
export function readResumption(resumption: Resumption): Settlements {
  try {
    checkOptions('resume', resumption, { approvals: must.object, results: must.object });
  } catch (error) {
    throw new UserError('invalid-resume', messageOf(error));
  }
  const { approvals = {}, results = {} } = resumption;
  const twice = Object.keys(results).find((id) => Object.hasOwn(approvals, id));
  if (twice !== undefined)
    throw new UserError('invalid-resume', `The call "${twice}" is in both approvals and results. Keep one.`);
  return Object.fromEntries<Settlement>([
    ...Object.entries(approvals).map(
      ([id, decision]) => [id, { decision: checkDecision(`approvals["${id}"]`, decision) }] as const,
    ),
    ...Object.entries(results).map(([id, result]) => [id, { answer: answerOf(id, result) }] as const),
  ]);
}

function answerOf(id: string, result: unknown): ToolAnswer {
  // The loop puts in the call's real id and name.
  const call = { kind: 'tool-call', id, name: '', args: '' } as const;
  if (result instanceof ModelRetry || result instanceof ToolFailed) return outcomeOfError(call, result) as ToolAnswer;
  try {
    return answerWith(call, result);
  } catch (cause) {
    throw new UserError('invalid-resume', `results["${id}"]: ${messageOf(cause)}`, { cause });
  }
}
