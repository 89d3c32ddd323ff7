import type { OutputCandidate } from '../context/capability.js';
import type { RunContext } from '../context/run-context.js';
import { ModelRetry } from '../errors/signals.js';
import { TypeboundError } from '../errors/typebound-error.js';
import { valueAt } from '../messages/json.js';
import { CallbackError } from '../messages/run-errors.js';
import { BUILT_INS_ONLY, type ValidationScope } from '../schema/validation/check-constraints.js';
import { parseModelJson } from '../schema/validation/parse-json.js';
import { validate, type Validated, validateJson } from '../schema/validation/validate.js';
import type { OutputForm, OutputPlan } from './output-plan.js';

/** An `@OutputValidator()` method of the run's agent. */
export interface OutputValidatorCall {
  readonly source: string;
  run(output: unknown, ctx: RunContext): unknown;
}

type Scope = ValidationScope & { readonly runContext: RunContext };

/** What an output function has returned. It is wrapped, because it may be undefined. */
export interface Returned {
  readonly kind: 'returned';
  readonly value: unknown;
}

/** Reads a candidate by its schema, then passes it through the validators in order. */
export async function validateOutput(
  plan: OutputPlan,
  candidate: OutputCandidate | Returned,
  validators: readonly OutputValidatorCall[],
  scope: Scope,
): Promise<Validated> {
  let where = 'Reading the output';
  try {
    let result: Validated =
      candidate.kind === 'returned'
        ? { ok: true, value: candidate.value }
        : await readCandidate(plan, candidate, scope);
    for (const validator of validators) {
      if (!result.ok) break;
      where = validator.source;
      const replacement = await validator.run(result.value, scope.runContext);
      result = { ok: true, value: await checkedAgain(plan, result.value, replacement, scope) };
    }
    return result;
  } catch (error) {
    if (error instanceof ModelRetry) return { ok: false, feedback: error.message };
    throw error instanceof TypeboundError ? error : new CallbackError(where, error);
  }
}

/**
 * The output after the user's code has had it, as an instance again. Code that gives no `replacement` may still have
 * changed the output in place. It throws if what is left is not valid.
 */
export async function checkedAgain(
  plan: Pick<OutputPlan, 'shape'>,
  output: unknown,
  replacement: unknown,
  scope: ValidationScope,
) {
  const replaced = replacement !== undefined;
  const value = replaced ? replacement : output;
  if (!plan.shape) return value;
  const checked = await validate(plan.shape, value, 'value', replaced ? scope : BUILT_INS_ONLY);
  if (!checked.ok) throw new TypeError(`what it left is not a valid output. ${checked.feedback}`);
  return replaced ? checked.value : output;
}

/** Reads a candidate by its schema alone. */
export async function readCandidate(
  plan: OutputPlan,
  candidate: OutputCandidate,
  scope: ValidationScope,
): Promise<Validated> {
  if (candidate.kind === 'tool-call') {
    const form = plan.tools.get(candidate.name)!;
    return unwrap(form, await validateJson(form.shape, candidate.args, scope));
  }
  const { text } = candidate;
  if (plan.convertText) return { ok: true, value: await plan.convertText(text, scope.runContext as RunContext) };
  if (plan.request.allowText) return { ok: true, value: text };
  const prose = 'Plain text is not an answer.';
  if (!plan.json) return { ok: false, feedback: `${prose} ${plan.howToAnswer}` };
  const parsed = parseModelJson(text, scope.parsed);
  if ('value' in parsed) return unwrap(plan.json, await validate(plan.json.shape, parsed.value, 'json', scope));
  return { ok: false, feedback: `${text.includes('{') ? parsed.problem : prose} ${plan.howToAnswer}` };
}

function unwrap({ path, isNull }: OutputForm, result: Validated): Validated {
  if (result.ok && isNull) return { ok: true, value: null };
  if (!result.ok || path.length === 0) return result;
  return { ok: true, value: valueAt(result.value, path) };
}
