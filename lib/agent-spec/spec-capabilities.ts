import { isInjectable } from '../agent/injection-metadata.js';
import { EscalateOnOutputRetry } from '../capabilities/escalate-on-output-retry.js';
import { TrimHistory } from '../capabilities/history.js';
import { Instrumentation } from '../capabilities/instrumentation.js';
import { SubAgents } from '../capabilities/sub-agents.js';
import type { AnyAgent } from '../context/agent-type.js';
import type { Capability, CapabilitySource } from '../context/capability.js';
import { messageOf } from '../errors/typebound-error.js';
import { didYouMean } from '../errors/wording.js';
import { isRecord } from '../messages/json.js';
import { resolveModel } from '../models/resolve-model.js';
import { anyOf, boolean, described, list, mapped, mapping, range, rule, type Rule, string } from './rules.js';
import type { Place } from './spec-file.js';

/** What the capabilities of a spec can refer to. */
export interface SpecScope {
  readonly capabilities: Readonly<Record<string, CapabilitySource<never>>>;
  agent(reference: string, place: Place): Promise<AnyAgent>;
}

type Build = (scope: SpecScope) => Promise<CapabilitySource<never>>;

/** A `provider:name` whose provider is known. */
export const model = mapped(string, (id, place) => {
  try {
    resolveModel(id);
    return id;
  } catch (cause) {
    throw place.error(`cannot be used: ${messageOf(cause)}`, { cause });
  }
});

const count = range('integer', 0);
const levels = list(mapping({ model, output_retries: count }, ['model']), 1);
const ladder = anyOf(
  mapping({ levels }, ['levels']),
  mapped(levels, (levels) => ({ levels })),
);
const agents = list(
  mapped(string, (reference, place) => ({ reference, place })),
  1,
);

function built<T>(options: Rule<T>, create: (options: T) => Capability): Rule<Build> {
  return mapped(options, (value, place) => () => place.blame(() => create(value)));
}

const BUILT_IN: Readonly<Record<string, Rule<Build>>> = {
  EscalateOnOutputRetry: described(
    'Moves up a ladder of models as outputs fail.',
    built(ladder, (options) => new EscalateOnOutputRetry(options)),
  ),
  Instrumentation: described(
    'Traces with the global OpenTelemetry providers.',
    built(mapping({ include_content: boolean }), (options) => new Instrumentation(options)),
  ),
  TrimHistory: described(
    'Sends only the newest messages that fit a size.',
    built(mapping({ max_messages: count, max_characters: count }), (options) => new TrimHistory(options)),
  ),
  SubAgents: described(
    'Agents to delegate to: paths of specs, relative to this file, or names that are passed to loadAgent.',
    mapped(
      anyOf(
        agents,
        mapped(mapping({ agents }, ['agents']), (options) => options.agents),
      ),
      (entries, place) => async (scope: SpecScope) => {
        const found: AnyAgent[] = [];
        for (const entry of entries) found.push(await scope.agent(entry.reference, entry.place));
        return place.blame(() => new SubAgents(found));
      },
    ),
  ),
};

/** The capabilities that every spec can name. */
export const BUILT_IN_NAMES = Object.keys(BUILT_IN);
const NEED_OPTIONS = BUILT_IN_NAMES.filter((name) => name !== 'Instrumentation');

function custom(name: string, value: unknown, place: Place): Build {
  return async ({ capabilities }) => {
    if (!Object.hasOwn(capabilities, name)) {
      const known = [...BUILT_IN_NAMES, ...Object.keys(capabilities)];
      const hint = didYouMean(name, known) || ` The known ones are ${known.join(', ')}.`;
      throw place.error(`names the unknown capability "${name}".${hint} Pass your own in loadAgent's "capabilities".`);
    }
    const source = capabilities[name]!;
    if (typeof source !== 'function' || isInjectable(source)) {
      if (value === null || (isRecord(value) && Object.keys(value).length === 0)) return source;
      throw place.error('takes no options, since it is an instance or a class that the container builds.');
    }
    const Type = source as new (options?: unknown) => Capability;
    return place.blame(() => new Type(value ?? undefined));
  };
}

function named(name: string, value: unknown, place: Place): Build {
  if (!Object.hasOwn(BUILT_IN, name)) return custom(name, value, place);
  if (value === null && NEED_OPTIONS.includes(name)) throw place.error(`needs options, indented under "${name}:".`);
  return BUILT_IN[name]!.read(value ?? {}, place);
}

const properties = Object.entries(BUILT_IN).map(([name, { schema }]): [string, object] => [
  name,
  NEED_OPTIONS.includes(name) ? schema : { anyOf: [schema, { type: 'null' }] },
]);

/** `Name`, `{ Name: value }` or `{ Name: { key: value } }`, read into the means to build it. */
export const capability: Rule<Build> = anyOf(
  rule(
    'a name',
    { type: 'string', not: { enum: NEED_OPTIONS }, examples: ['Instrumentation'] },
    string.fits,
    (name: string, place) => named(name, null, place),
  ),
  rule(
    'a mapping of one name to its options, which are indented under it',
    { type: 'object', minProperties: 1, maxProperties: 1, properties: Object.fromEntries(properties) },
    (value) => isRecord(value) && Object.keys(value).length === 1,
    (entry: object, place) => {
      const [name, value] = Object.entries(entry)[0] as [string, unknown];
      return named(name, value, place.at(name));
    },
  ),
);
