import { isRecord } from '../../messages/json.js';
import { choicesOf, type Field, type Shape } from '../shape.js';
import { closingQuote } from '../validation/json-members.js';
import { MAX_JSON_LENGTH, type Parsed, parseExactly, withoutFence, withoutThinking } from '../validation/parse-json.js';
import { rewriteAsJson, type Slip } from './loose-json.js';
import { mayFit } from './may-fit.js';
import { isMereProse, isMereWrapper, type Names } from './surroundings.js';

/** What was wrong with a text that has been repaired. */
export type RepairKind =
  Slip | 'white-space' | 'thinking' | 'fence' | 'prose' | 'encoded-twice' | 'wrapper' | 'bare-list';

/** A text as JSON. With no `kinds`, it is the text as it was written. */
export interface Repair {
  readonly json: string;
  readonly parsed: Parsed;
  readonly kinds: readonly RepairKind[];
}

/** What a text was written for. */
export interface RepairTarget {
  /** The shape of an object. */
  readonly shape: Shape;
  /** The names of the other tools that the model was offered. */
  readonly rivals: () => readonly string[];
  /** Whether an object amid prose is taken. */
  readonly amidProse: boolean;
}

/** Makes JSON of what a model wrote, where that is certain. Nothing is completed, and no value is chosen over another. */
export function repairJson(written: string, target: RepairTarget): Repair {
  const asWritten: Repair = { json: written, parsed: parseExactly(written), kinds: [] };
  if (written.length > MAX_JSON_LENGTH) return asWritten;
  const json = 'value' in asWritten.parsed ? asWritten : rewritten(written, target);
  return json ? keyed(unwrapped(decoded(json, target), target), target) : asWritten;
}

function repairOf(json: string, kinds: readonly RepairKind[]): Repair {
  return { json, parsed: parseExactly(json), kinds };
}

/** Undefined if the text has no certain reading, or is JSON already and was refused for what it holds. */
function rewritten(written: string, target: RepairTarget): Repair | undefined {
  const answer = withoutThinking(written.trim());
  const text = withoutFence(answer).trim();
  const kinds: RepairKind[] = [];
  if (answer !== written.trim()) kinds.push('thinking');
  if (text !== answer) kinds.push('fence');
  if (text.startsWith('"') && closingQuote(text, 0) === text.length - 1) {
    const quoted = repairOf(text, kinds);
    if ('value' in quoted.parsed) return quoted;
  }

  const isList = /^\[\s*\{/.test(text) || (text.startsWith('[') && text.endsWith(']'));
  const start = isList ? 0 : text.indexOf('{');
  const read = start < 0 ? undefined : rewriteAsJson(text, start);
  if (!read) return undefined;
  kinds.push(...read.slips);
  const around = [text.slice(0, start), text.slice(read.end)].filter((side) => side !== '');
  if (around.length === 0) {
    const repair = repairOf(read.json, kinds.length > 0 ? kinds : ['white-space']);
    return kinds.length > 0 || 'value' in repair.parsed ? repair : undefined;
  }

  const names = namesOf(target);
  if (!target.amidProse || !around.every((side) => isMereProse(side, names))) return undefined;
  const repair = keyed(unwrapped(repairOf(read.json, [...kinds, 'prose']), target), target);
  return 'problem' in repair.parsed || fits(target.shape, repair.parsed.value) ? repair : undefined;
}

/** The object in a JSON string. */
function decoded(repair: Repair, target: RepairTarget): Repair {
  const value = 'value' in repair.parsed ? repair.parsed.value : undefined;
  if (typeof value !== 'string' || !value.trimStart().startsWith('{')) return repair;
  const inner = repairJson(value, { ...target, amidProse: false });
  if ('malformed' in inner.parsed) return repair;
  return { ...inner, kinds: [...repair.kinds, 'encoded-twice', ...inner.kinds] };
}

/** The object inside a lone key or a list of one. It is cut from the text, so its numbers stay as they were written. */
function unwrapped(repair: Repair, target: RepairTarget): Repair {
  const { json, parsed, kinds } = repair;
  const outer = 'value' in parsed ? parsed.value : undefined;
  if (typeof outer !== 'object' || outer === null || kinds.includes('wrapper')) return repair;
  if (mayFit(target.shape, outer)) return repair;
  const [key, second] = Object.keys(outer);
  if (key === undefined || second !== undefined) return repair;
  const inner: unknown = Reflect.get(outer, key);
  if (!isRecord(inner) || !fits(target.shape, inner)) return repair;

  const isList = Array.isArray(outer);
  if (!isList && !isMereWrapper(key, namesOf(target, holdsObjects))) return repair;
  const start = json.indexOf('{', isList ? 0 : closingQuote(json, json.indexOf('"')));
  const cut = repairOf(json.trimEnd().slice(start, -1).trimEnd(), [...kinds, 'wrapper']);
  return 'value' in cut.parsed ? cut : repair;
}

/** A list under its key, where the shape has no other. That is how a list is asked for as an output. */
function keyed(repair: Repair, { shape }: RepairTarget): Repair {
  if (!('value' in repair.parsed) || !Array.isArray(repair.parsed.value)) return repair;
  const [choice, another] = choicesOf(shape);
  const [field, second] = choice?.kind === 'object' && !another ? choice.fields.values() : [];
  if (!field || second || !choicesOf(field.shape).every(({ kind }) => kind === 'list' || kind === 'set')) return repair;
  return repairOf(`{${JSON.stringify(field.key)}:${repair.json}}`, [...repair.kinds, 'bare-list']);
}

function namesOf({ shape, rivals }: RepairTarget, counts: (field: Field) => boolean = () => true): Names {
  const fields = choicesOf(shape).flatMap((choice) => (choice.kind === 'object' ? [...choice.fields.values()] : []));
  return { keys: fields.filter(counts).map((field) => field.key), rivals: rivals() };
}

function holdsObjects({ shape }: Field): boolean {
  return choicesOf(shape).some((choice) => choice.kind === 'any' || choice.kind === 'object' || 'item' in choice);
}

/** Whether a value also shows that it was written for the shape: it has one of its keys, if the shape names any. */
function fits(shape: Shape, value: unknown): boolean {
  if (!mayFit(shape, value)) return false;
  const keys = Object.keys(value as object);
  return choicesOf(shape).some((choice) => keys.some((key) => choice.kind !== 'object' || choice.fields.has(key)));
}
