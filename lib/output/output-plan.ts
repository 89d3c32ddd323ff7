import type { RunContext } from '../context/run-context.js';
import { UserError } from '../errors/typebound-error.js';
import type { OutputRequest, ToolDefinition } from '../models/model.js';
import { NULL, objectShape, type Shape } from '../schema/shape.js';
import type { Validated } from '../schema/validation/validate.js';
import { defineTool, isObjectRoot } from '../tools/tool-definition.js';
import { howToAnswer } from './how-to-answer.js';
import { anyOf, type OutputMember, outputMembersOf, type OutputFunctionTool } from './output-members.js';

/** An answer as the model writes it. */
export interface OutputForm {
  readonly definition: ToolDefinition;
  /** @internal */
  readonly shape: Shape;
  /** The keys that lead from the root to the output, past any wrapper. */
  readonly path: readonly string[];
  /** Set for the tool that gives no answer, whose output is null. */
  readonly isNull?: boolean;
  /** @internal Set if the output is what a function makes of the answer. */
  readonly function?: OutputFunctionTool;
}

/** How an agent's output is asked for and read. */
export interface OutputPlan {
  readonly request: OutputRequest;
  /** @internal */
  readonly howToAnswer: string;
  /** The output tools by name. */
  readonly tools: ReadonlyMap<string, OutputForm>;
  /** Set when text is read as JSON. */
  readonly json?: OutputForm;
  /** Set by `textOutput`. */
  readonly convertText?: (text: string, ctx: RunContext) => unknown;
  /** @internal What a validator's replacement must fit. Undefined when a function may give anything. */
  readonly shape?: Shape;
  /** Reads JSON that says what an output should be, as a dataset does. Any field may be left out. */
  readonly readExpected: (json: unknown) => Promise<Validated>;
}

const DEFAULT_NAME = 'final_result';
const DEFAULT_DESCRIPTION = 'The final answer. Give it last, once you have the facts that you need.';
const NO_ANSWER_NAME = 'no_answer';
const NO_ANSWER_DESCRIPTION = 'Ends the task with no answer. Call it only if there is none to give.';

/** What the text of an agent's model is: the output as it stands, the output as JSON, or neither. */
export type TextRole = 'output' | 'json' | 'other';

/** What an agent's output makes of its model's text. */
export function textRoleOf({ json, request, convertText }: OutputPlan): TextRole {
  if (json) return 'json';
  return request.allowText && !convertText ? 'output' : 'other';
}

/** Reads an `output` option. */
export function planOutput(spec: unknown, where: string): OutputPlan {
  const members = outputMembersOf(spec, where);
  const texts = members.filter(({ mode }) => mode === 'text');
  const structured = members.filter(({ mode }) => mode !== 'text' && mode !== 'image');
  const refuse = (problem: string) => new UserError('invalid-declaration', `${where}: ${problem}`);
  if (texts.length > 1) throw refuse('only one of String and textOutput() can take the text. Remove the others.');
  const alone = members.map(({ mode }) => mode).find((mode) => mode === 'native' || mode === 'prompted');
  if (alone && Array.isArray(spec)) {
    throw refuse(`${alone}Output() cannot be a member of a union. Write ${alone}Output([A, B]).`);
  }

  const allowText = texts.length > 0;
  const allowImage = members.some(({ mode }) => mode === 'image');
  const chosen =
    allowText || allowImage || structured.some((member) => member.mode === 'tool' || member.function) ? 'tool' : 'auto';
  const mode = structured.length === 0 ? 'text' : (alone ?? chosen);
  const tools = alone ? [] : toolForms(structured, where);
  const json = alone || mode === 'auto' ? jsonForm(structured, where) : undefined;
  const convertText = texts[0]?.convert;
  const shapes = members.map((member) => (member.function ? member.function.returns : member.shape));
  const shape = !convertText && shapes.every((shape) => shape !== undefined) ? anyOf(shapes) : undefined;
  const request: OutputRequest = {
    mode,
    allowText,
    ...(allowImage && { allowImage }),
    tools: tools.map((form) => form.definition),
    schema: json?.definition,
  };
  return {
    request,
    howToAnswer: howToAnswer(request),
    tools: new Map(tools.map((form) => [form.definition.name, form])),
    json,
    convertText,
    shape,
    readExpected: async (json) => (await import('./read-expected.js')).readExpected(shape, json),
  };
}

function unique(names: readonly string[]): string[] {
  const taken = new Set<string>();
  for (const name of names) {
    let candidate = name;
    for (let count = 2; taken.has(candidate); count++) candidate = `${name}_${count}`;
    taken.add(candidate);
  }
  return [...taken];
}

function toolForms(members: readonly OutputMember[], where: string): OutputForm[] {
  const answers = members.filter(({ shape }) => shape !== NULL);
  const names = members.map((member) => toolNameOf(member, answers));
  return unique(names).map((name, position) => toolForm(members[position]!, name, where));
}

/** The name that was given or the default, with the member's label if an answer beside it would have the same. */
function toolNameOf(member: OutputMember, answers: readonly OutputMember[]): string {
  const { name, label, shape } = member;
  if (name === undefined && shape === NULL) return NO_ANSWER_NAME;
  const others = answers.filter((other) => other !== member);
  const needsLabel = name === undefined ? others.length > 0 : others.some((other) => other.name === name);
  const base = name ?? DEFAULT_NAME;
  return needsLabel ? `${base}_${label}` : base;
}

function toolForm(member: OutputMember, name: string, where: string): OutputForm {
  if (member.shape === NULL) {
    const shape = objectShape({});
    return { definition: defineTool(where, name, NO_ANSWER_DESCRIPTION, shape), shape, path: [], isNull: true };
  }
  if (member.function && name !== member.name) {
    throw new UserError('invalid-declaration', `${where}: two outputs have the name "${member.name}". Change one.`);
  }
  return { ...singleForm(member, name, where), function: member.function };
}

function singleForm({ shape, description }: OutputMember, name: string, where: string): OutputForm {
  const wrapped = !isObjectRoot(shape);
  const root = wrapped ? objectShape({ response: shape }) : shape;
  const definition = defineTool(where, name, description, root);
  return {
    definition: { ...definition, description: definition.description ?? DEFAULT_DESCRIPTION },
    shape: root,
    path: wrapped ? ['response'] : [],
  };
}

function jsonForm(members: readonly OutputMember[], where: string): OutputForm {
  const { name = DEFAULT_NAME, description = DEFAULT_DESCRIPTION } = members[0]!;
  if (members.length === 1) return singleForm(members[0]!, name, where);
  const choices = unique(members.map((member) => member.label)).map((label, position) =>
    objectShape({ kind: { kind: 'enum', values: [label] }, data: members[position]!.shape }),
  );
  const shape = objectShape({ result: { kind: 'union', members: choices } });
  return { definition: defineTool(where, name, description, shape), shape, path: ['result', 'data'] };
}
