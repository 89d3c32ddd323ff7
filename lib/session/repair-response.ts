import type { FunctionTool } from '../context/function-tool.js';
import { endingError } from '../messages/ending-error.js';
import {
  type ResponseMessage,
  type ResponsePart,
  textOf,
  type TextPart,
  type ToolCallPart,
} from '../messages/message.js';
import { mayFit } from '../schema/repair/may-fit.js';
import type { Shape } from '../schema/shape.js';
import { parseExactly } from '../schema/validation/parse-json.js';
import type { AgentSession } from './agent-session.js';

/**
 * The response with its malformed JSON repaired, before it is recorded. So the history, an approver and the tool all see
 * the same valid text, in whichever process they run.
 */
export async function repairResponse(
  session: AgentSession,
  response: ResponseMessage,
  tools: readonly FunctionTool[],
): Promise<ResponseMessage> {
  const { output } = session.definition;
  const { rules } = session.run.state;
  session.parsed.clear();
  if (endingError(response)) return response;
  const hasCalls = response.parts.some((part) => part.kind === 'tool-call');

  async function repair(written: string, shape: Shape, call?: ToolCallPart): Promise<string> {
    const { repairJson } = await import('../schema/repair/repair-json.js');
    const rivals = () => {
      const names = [...tools.map((tool) => tool.definition.name), ...(call ? output.tools.keys() : [])];
      return names.filter((name) => name !== call?.name);
    };
    // Beside a call, prose tells of that call, and an object in it is no answer.
    const { json, parsed, kinds } = repairJson(written, { shape, rivals, amidProse: call !== undefined || !hasCalls });
    if ('value' in parsed) session.parsed.set(json, parsed);
    if (kinds.length === 0) return written;
    noticeRepair(session, kinds, call);
    return json;
  }

  let parts = [...response.parts];
  for (const [at, part] of parts.entries()) {
    if (part.kind !== 'tool-call' || part.args === '') continue;
    const target = output.tools.get(part.name) ?? tools.find((tool) => tool.definition.name === part.name);
    if (!target || isSound(session, part.args, target.shape)) continue;
    const args = await repair(part.args, target.shape, part);
    if (args !== part.args) parts[at] = { ...part, args };
  }
  const text = output.json && (!hasCalls || rules.endStrategy === 'early') ? textOf(response) : '';
  const needsRepair = text !== '' && !isSound(session, text, output.json!.shape);
  const json = needsRepair ? await repair(text, output.json!.shape) : text;
  if (json !== text) parts = withAnswer(parts, json);
  return json === text && parts.every((part, at) => part === response.parts[at]) ? response : { ...response, parts };
}

/** Whether a text leaves nothing to repair. Its value is then kept, so that validation does not parse it again. */
function isSound(session: AgentSession, written: string, shape: Shape): boolean {
  const parsed = parseExactly(written);
  if (!('value' in parsed) || !mayFit(shape, parsed.value)) return false;
  session.parsed.set(written, parsed);
  return true;
}

/** Tells of a repair to a call's arguments, or to the text of an answer. */
export function noticeRepair(session: AgentSession, kinds: readonly string[], call?: { name: string; id: string }) {
  const subject = call && { 'gen_ai.tool.name': call.name, 'gen_ai.tool.call.id': call.id };
  const attributes = { 'repair.kinds': kinds.join(','), ...subject };
  session.capabilities.notify({ kind: 'notice', name: 'repair_json', attributes });
}

/**
 * The first part of the answer takes all of it, and the citations, whose spans no longer hold. A later part stays,
 * empty, only if its provider needs it back.
 */
function withAnswer(parts: readonly ResponsePart[], text: string): ResponsePart[] {
  const afterCalls = parts.slice(parts.findLastIndex((part) => part.kind === 'provider-tool-call') + 1);
  const answer = afterCalls.filter((part): part is TextPart => part.kind === 'text' && !part.commentary);
  const citations = answer
    .flatMap((part) => part.citations ?? [])
    .map((one) => ({ ...one, start: 0, end: text.length }));
  const replaced = new Set(answer);
  return parts.flatMap((part): ResponsePart[] => {
    if (part.kind !== 'text' || !replaced.has(part)) return [part];
    const { citations: _citations, ...rest } = part;
    if (part === answer[0]) return [{ ...rest, text, ...(citations.length > 0 && { citations }) }];
    return part.providerData ? [{ ...rest, text: '' }] : [];
  });
}
