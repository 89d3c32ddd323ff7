import { isInjectable } from '../agent/injection-metadata.js';
import { EscalateOnOutputRetry } from '../capabilities/escalate-on-output-retry.js';
import { TrimHistory } from '../capabilities/history.js';
import { Instrumentation } from '../capabilities/instrumentation.js';
import { LogRequests } from '../capabilities/log-requests.js';
import { SubAgents } from '../capabilities/sub-agents.js';
import type { AnyAgent } from '../context/agent-type.js';
import type { Capability, CapabilitySource } from '../context/capability.js';
import { messageOf } from '../errors/typebound-error.js';
import { didYouMean } from '../errors/wording.js';
import { isRecord } from '../messages/json.js';
import type { ModelSource } from '../models/model.js';
import { resolveModel } from '../models/resolve-model.js';
import { THINKING_LEVELS, type ThinkingEffort } from '../models/thinking-levels.js';
import { mcpCapability, type McpScope } from './mcp-capability.js';
import { withPrefix } from './prefixed-capability.js';
import { type LocalToolScope, PROVIDER_TOOL_SPECS } from './provider-tool-specs.js';
import { anyOf, boolean, choice, described, list, mapped, mapping, range, rule, type Rule, string } from './rules.js';
import type { Place } from './spec-file.js';

/** What the capabilities of a spec can refer to. */
export interface SpecScope extends McpScope, LocalToolScope {
  readonly capabilities: Readonly<Record<string, CapabilitySource<never>>>;
  /** The one that all specs of a tree share, so that a delegate is not traced twice. */
  readonly instrumentation: Instrumentation;
  agent(reference: string, place: Place): Promise<{ agent: AnyAgent; sharesDeps: boolean }>;
  model(id: string, place: Place): Promise<ModelSource>;
}

type Build = (scope: SpecScope) => Promise<CapabilitySource<never>>;

/** `test`, or a `provider:name` whose provider is known, read into the means to get the model. */
export const model = mapped(string, (written, place) => {
  const id = /^test$/i.test(written.trim()) ? 'test' : written;
  try {
    if (id !== 'test') resolveModel(id);
    return (scope: SpecScope) => scope.model(id, place);
  } catch (cause) {
    throw place.error(`cannot be used: ${messageOf(cause)}`, { cause });
  }
});

/** A level of thinking. Pydantic AI's `max` is our highest, and its `true` and `false` are levels too. */
export const effort = anyOf(
  mapped(choice(...THINKING_LEVELS, 'max'), (level): ThinkingEffort => (level === 'max' ? 'xhigh' : level)),
  mapped(boolean, (thinks): ThinkingEffort => (thinks ? 'medium' : 'off')),
);

/** A capability where the schema for editors refers to its one definition, since capabilities nest. */
export const capabilityByReference: Rule<Build> = {
  phrase: 'a capability',
  schema: { $ref: '#/definitions/capability' },
  fits: (value) => capability.fits(value),
  read: (value, place) => capability.read(value, place),
};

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

const thinking = anyOf(
  mapping({ effort, summary: boolean, id: string }),
  mapped(effort, (effort) => ({ effort, summary: undefined })),
);

const BUILT_IN: Readonly<Record<string, Rule<Build>>> = {
  ...PROVIDER_TOOL_SPECS,
  EscalateOnOutputRetry: described(
    'Moves up a ladder of models as outputs fail.',
    mapped(ladder, ({ levels }, place) => async (scope: SpecScope) => {
      const found = await Promise.all(levels.map(async (level) => ({ ...level, model: await level.model(scope) })));
      return place.blame(() => new EscalateOnOutputRetry({ levels: found }));
    }),
  ),
  Instrumentation: described(
    'Traces with the global OpenTelemetry providers.',
    mapped(
      mapping({ include_content: boolean }),
      (options) => (scope: SpecScope) =>
        Promise.resolve(options.includeContent ? new Instrumentation(options) : scope.instrumentation),
    ),
  ),
  LogRequests: described(
    'Writes each request and response to standard error.',
    built(mapping({ include_content: boolean }), (options) => new LogRequests(options)),
  ),
  MCP: described('The tools of an MCP server, which is reached by its URL.', mcpCapability),
  PrefixTools: described(
    'Another capability, with each of its tools named prefix_name.',
    mapped(
      mapping({ prefix: string, capability: capabilityByReference }, ['prefix', 'capability']),
      (options, place) => async (scope: SpecScope) =>
        withPrefix(await options.capability(scope), options.prefix, place),
    ),
  ),
  Thinking: described(
    'How hard the model thinks. It wins over model_settings.',
    built(thinking, ({ effort = 'medium', summary }) => ({
      id: 'Thinking',
      settings: () => ({ thinking: effort, reasoningSummary: summary }),
    })),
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
        const found: Awaited<ReturnType<SpecScope['agent']>>[] = [];
        for (const entry of entries) found.push(await scope.agent(entry.reference, entry.place));
        const all = found.map(({ agent }) => agent);
        const sharingDeps = all.filter((_, at) => found[at]!.sharesDeps);
        return place.blame(() => new SubAgents(all, sharingDeps));
      },
    ),
  ),
};

const NEED_OPTIONS = [
  'EscalateOnOutputRetry',
  'FileSearch',
  'MCP',
  'NativeTool',
  'PrefixTools',
  'SubAgents',
  'TrimHistory',
];
const NEED_NONE = Object.keys(BUILT_IN).filter((name) => !NEED_OPTIONS.includes(name));

async function custom(source: CapabilitySource<never>, value: unknown, place: Place) {
  if (typeof source !== 'function' || isInjectable(source)) {
    if (value === null || (isRecord(value) && Object.keys(value).length === 0)) return source;
    throw place.error('takes no options, since it is an instance or a class that the container builds.');
  }
  const Type = source as new (options?: unknown) => Capability;
  return place.blame(() => new Type(value ?? undefined));
}

/** A capability of the program's wins over a built-in one, so that a new built-in name breaks no program. */
function named(name: string, value: unknown, place: Place): Build {
  return async (scope) => {
    const own = Object.hasOwn(scope.capabilities, name) ? scope.capabilities[name] : undefined;
    if (own) return custom(own, value, place);
    if (!Object.hasOwn(BUILT_IN, name)) throw unknown(name, scope, place);
    if (value === null && NEED_OPTIONS.includes(name)) throw place.error(`needs options, indented under "${name}:".`);
    return BUILT_IN[name]!.read(value ?? {}, place)(scope);
  };
}

function unknown(name: string, { capabilities }: SpecScope, place: Place) {
  const fix = 'Pass your own in loadAgent\'s "capabilities".';
  const known = [...new Set([...Object.keys(BUILT_IN), ...Object.keys(capabilities)])];
  const hint = didYouMean(name, known) || ` The known ones are ${known.join(', ')}.`;
  return place.error(`names the unknown capability "${name}".${hint} ${fix}`);
}

const properties = Object.entries(BUILT_IN).map(([name, { schema }]): [string, object] => [
  name,
  NEED_OPTIONS.includes(name) ? schema : { anyOf: [schema, { type: 'null' }] },
]);

/** `Name`, `{ Name: value }` or `{ Name: { key: value } }`, read into the means to build it. */
export const capability: Rule<Build> = anyOf(
  rule(
    'a name',
    { type: 'string', not: { enum: NEED_OPTIONS }, examples: NEED_NONE },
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
