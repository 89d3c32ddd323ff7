import type { OutputCandidate } from '../context/capability.js';
import type { RunContext } from '../context/run-context.js';
import { messageOf, UserError } from '../errors/typebound-error.js';
import { isPlainObject, isRecord, type Json } from '../messages/json.js';
import { markFile } from '../messages/prompt.js';
import { choicesOf, type Shape } from '../schema/shape.js';
import { BUILT_INS_ONLY } from '../schema/validation/check-constraints.js';
import { validate } from '../schema/validation/validate.js';
import { isImage } from './image-output.js';
import type { OutputPlan } from './output-plan.js';
import { equalsTaggedJson, fromTaggedJson, toTaggedJson, withStoredData } from './tagged-json.js';
import { readCandidate } from './validate-output.js';

/** An accepted output as JSON, from which another process can make the instance again. */
export interface StoredOutput {
  readonly candidate: OutputCandidate;
  /** What the validators left, as tagged JSON. */
  readonly value: Json;
  /** Whether it holds instances of classes, which `value` alone cannot bring back. */
  readonly hasInstances?: boolean;
  /** The name of its class. It tells apart the members of a union that hold the same data, such as none. */
  readonly className?: string;
}

/** Lends a context of the agent whose output is revived. */
export type WithContext = (use: (ctx: RunContext) => unknown) => Promise<unknown>;

/** Stores an output, with the answer that it was read from. */
export function storeOutput(candidate: OutputCandidate, output: unknown): StoredOutput {
  let hasInstances = false;
  const value = toTaggedJson(output, () => {
    hasInstances = true;
  });
  return { candidate, value, hasInstances, className: hasInstances ? classNameOf(output) : undefined };
}

/**
 * The output again, as its declared type. Validators and custom constraints do not run a second time. The function of a
 * `textOutput` does, if only it can make the output's classes. An output function never does.
 */
export async function reviveOutput(
  plan: OutputPlan,
  stored: StoredOutput,
  withContext?: WithContext,
): Promise<unknown> {
  const { candidate, value } = stored;
  if (plan.request.allowImage && isImage(value)) return markFile(structuredClone(value));
  const tool = candidate.kind === 'tool-call' ? plan.tools.get(candidate.name)?.function : undefined;
  if (tool) {
    const shape = plan.shape ?? tool.returns;
    if (shape) return validateStored(shape, stored);
    if (!stored.hasInstances) return fromTaggedJson(value);
    const problem = `The stored result of ${tool.source} holds instances of classes, which cannot be made again.`;
    throw new UserError('invalid-declaration', `${problem} State its type: { returns: ${stored.className ?? 'X'} }.`);
  }
  if (!plan.shape) return stored.hasInstances ? readAgain(plan, stored, withContext) : fromTaggedJson(value);
  // Reading the answer again also restores what transforms made, as long as no validator changed it.
  const read = await readCandidate(plan, candidate, BUILT_INS_ONLY);
  const isOtherMember = read.ok && memberNamed(plan.shape, stored) && classNameOf(read.value) !== stored.className;
  if (read.ok && !isOtherMember && equalsTaggedJson(read.value, value)) return read.value;
  return validateStored(plan.shape, stored);
}

async function validateStored(shape: Shape, stored: StoredOutput): Promise<unknown> {
  const revived = await validate(
    memberNamed(shape, stored) ?? shape,
    fromTaggedJson(stored.value),
    'value',
    BUILT_INS_ONLY,
  );
  if (revived.ok) return revived.value;
  throw noLongerFits(revived.feedback);
}

/** The one member of a union whose class has the stored name. */
function memberNamed(shape: Shape, { className }: StoredOutput): Shape | undefined {
  const named = choicesOf(shape).filter(
    (member) => member.kind === 'object' && member.type && member.type.name === className,
  );
  return named.length === 1 ? named[0] : undefined;
}

function classNameOf(value: unknown): string | undefined {
  const isInstance = isRecord(value) && !isPlainObject(value);
  return isInstance ? value.constructor?.name : undefined;
}

async function readAgain(plan: OutputPlan, stored: StoredOutput, withContext?: WithContext): Promise<unknown> {
  const read = async (runContext?: RunContext) => {
    const fresh = await readCandidate(plan, stored.candidate, { ...BUILT_INS_ONLY, runContext });
    if (!fresh.ok) throw new TypeError(fresh.feedback);
    return withStoredData(fresh.value, stored.value);
  };
  try {
    return await (withContext ? withContext(read) : read());
  } catch (cause) {
    throw noLongerFits(`Converting its text again failed: ${messageOf(cause)}`, { cause });
  }
}

function noLongerFits(detail: string, options?: ErrorOptions): UserError {
  return new UserError(
    'invalid-declaration',
    `A stored output no longer fits the agent's output type. ${detail}`,
    options,
  );
}
