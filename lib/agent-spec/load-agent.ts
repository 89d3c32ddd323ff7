import { definitionOf } from '../agent/agent-definition.js';
import { BaseAgent } from '../agent/base-agent.js';
import { EscalateOnOutputRetry } from '../capabilities/escalate-on-output-retry.js';
import { TrimHistory } from '../capabilities/history.js';
import { Instrumentation } from '../capabilities/instrumentation.js';
import { LogRequests } from '../capabilities/log-requests.js';
import { CodeExecution, FileSearch, ImageGeneration, WebFetch, WebSearch } from '../capabilities/provider-tools.js';
import { SubAgents } from '../capabilities/sub-agents.js';
import type { AnyAgent } from '../context/agent-type.js';
import { SHARED_OPTIONS } from '../context/run-options.js';
import { checkOptions, type Expectation, must } from '../errors/check-options.js';
import { UserError } from '../errors/typebound-error.js';
import { preview } from '../errors/wording.js';
import { isRecord } from '../messages/json.js';
import type { Class } from '../schema/shape.js';
import type { LoadAgentOptions, LoadedSpec, Options } from './build-agent.js';

/** The path or `file:` URL of a YAML or JSON spec, or the spec itself. */
export type SpecSource = string | URL | Readonly<Record<string, unknown>>;

/** Passing one of these to `loadAgent` under its own name changes nothing. */
const BUILT_IN_CLASSES: Readonly<Record<string, unknown>> = {
  EscalateOnOutputRetry,
  Instrumentation,
  LogRequests,
  SubAgents,
  TrimHistory,
  CodeExecution,
  FileSearch,
  ImageGeneration,
  WebFetch,
  WebSearch,
};

const mustMapNames: Expectation = {
  phrase: 'an object of classes or instances by name, such as { MyClass }',
  test: (value) => must.object.test(value) && SHARED_OPTIONS.capabilities.test(Object.values(value as object)),
};

/** Calling a class without `new` would fail with words that do not name the fix. */
const mustBeFactory = (example: string): Expectation => ({
  phrase: `a function such as ${example}`,
  test: (value) => typeof value === 'function' && !/^class\b/.test(String(value)),
});

/** A subclass of an agent that is configured by a spec, and keeps its tools, validators and types. */
export function loadAgent<Base extends Extract<AnyAgent, Class>>(
  source: SpecSource,
  options: LoadAgentOptions & { readonly extends: Base },
): Promise<Base & { readonly spec: LoadedSpec }>;
/**
 * The agent class that a spec describes. Its output is text, or an object that fits `output_schema`.
 *
 * @example
 * const { output } = await runner.run(await loadAgent('agent.yaml'), 'Hello');
 */
export function loadAgent<Output = string | Record<string, unknown>, Deps = object | undefined>(
  source: SpecSource,
  options?: LoadAgentOptions & { readonly extends?: undefined },
): Promise<(new () => BaseAgent<Deps, Output>) & { readonly spec: LoadedSpec }>;
export async function loadAgent(source: SpecSource, options: Options = {}): Promise<Class> {
  checkOptions('loadAgent', options, {
    capabilities: mustMapNames,
    localTools: must.object,
    agents: mustMapNames,
    toolsets: SHARED_OPTIONS.toolsets,
    mcp: mustBeFactory('(server) => new McpToolset(server)'),
    testModel: mustBeFactory('() => new TestModel()'),
    extends: { phrase: 'an agent class', test: must.function.test },
  });
  if ('extends' in options) definitionOf(options.extends as AnyAgent);
  const { buildAgent } = await import('./build-agent.js');
  const tree = { instrumentation: new Instrumentation(), chain: [] };
  const own = Object.entries(options.capabilities ?? {}).filter(([name, given]) => given !== BUILT_IN_CLASSES[name]);
  const withoutBuiltIns = { ...options, capabilities: Object.fromEntries(own) };
  return (await buildAgent(await fileOrData(source), withoutBuiltIns, tree)).type;
}

async function fileOrData(source: SpecSource): Promise<string | object> {
  if (typeof source === 'string') return source;
  if (isRecord(source) && typeof source.href !== 'string') return source;
  if (source?.protocol === 'file:') return (await import('node:url')).fileURLToPath(source.href as string);
  throw new UserError('invalid-option', `loadAgent takes a path, a file: URL or an object, got ${preview(source)}.`);
}
