import 'reflect-metadata';

export { Container, inject, injectable } from 'inversify';

export { Agent, type AgentOptions, type CheckedAgent, type EndStrategy } from './agent/agent.decorator.js';
export { Arg, type ArgOptions, type CheckedArg, type UnacceptedByArg } from './agent/arg.decorator.js';
export { BaseAgent } from './agent/base-agent.js';
export { OutputValidator } from './agent/output-validator.decorator.js';
export { PerRun } from './agent/per-run.decorator.js';
export { Instructions, type PromptDecorator, SystemPrompt } from './agent/prompt.decorators.js';
export { Tool, type ToolOptions } from './agent/tool.decorator.js';
export { Toolset } from './agent/toolset.decorator.js';

export type { LoadAgentOptions, LoadedSpec } from './agent-spec/build-agent.js';
export { loadAgent, type SpecSource } from './agent-spec/load-agent.js';
export type { SpecMcpServer } from './agent-spec/mcp-capability.js';

export { EscalateOnOutputRetry, type EscalationLevel } from './capabilities/escalate-on-output-retry.js';
export { type HistoryRewrite, RewriteHistory, TrimHistory, type TrimOptions } from './capabilities/history.js';
export { instrumentEmbeddingModel, instrumentModel } from './capabilities/instrument-model.js';
export { Instrumentation } from './capabilities/instrumentation.js';
export { LogRequests, type LogRequestsOptions, type RequestLogger } from './capabilities/log-requests.js';
export {
  CodeExecution,
  FileSearch,
  ImageGeneration,
  type LocalOptions,
  type ProviderToolCapability,
  WebFetch,
  WebSearch,
} from './capabilities/provider-tools.js';
export { SubAgents } from './capabilities/sub-agents.js';
export { SummarizeHistory, type SummarizeOptions } from './capabilities/summarize-history.js';
export type { InstrumentationOptions } from './capabilities/telemetry-loader.js';
export type { ContainerLike } from './container/container-resolver.js';

export type { AgentSource, AgentType, AnyAgent, DepsOf, OutputOfAgent } from './context/agent-type.js';
export type { ApprovalHandler, Decision, Resumption, ToolOutcome, Waiting } from './context/approval.js';
export type {
  Capability,
  CapabilityContext,
  CapabilitySource,
  UsageReport,
  ModelCall,
  EmbeddingCall,
  OutputCandidate,
} from './context/capability.js';
export type { FunctionTool } from './context/function-tool.js';
export type { Misspellings, PerRunValues } from './context/per-run-values.js';
export { type Dependency, type Gate, type Resolver, token, type Token } from './context/resolver.js';
export { RunContext, type RunContextFields, type WithRunContext } from './context/run-context.js';
export type { CitationEvent, DataEvent, Notice, ProgressEvent, RunEvent } from './context/run-event.js';
export type {
  CoreRunOptions,
  DelegateOptions,
  HostRunOptions,
  Limits,
  PromptLabel,
  ResumeOptions,
  Retries,
  RunOptions,
  TurnOptions,
} from './context/run-options.js';
export type { RunResult } from './context/run-result.js';
export { SharedBudget } from './context/shared-budget.js';
export type { UsageLimits } from './context/usage-limits.js';
export type {
  DepsNeededBy,
  NeedsOfMethods,
  NeedsOfParameter,
  OpenToolset,
  ToolProvider,
  ToolsetInstance,
  ToolsetSource,
} from './context/toolset.js';

export { CallDeferred, ModelRetry, ToolFailed } from './errors/signals.js';
export {
  type ErrorCode,
  InvalidText,
  type RunErrorCode,
  TypeboundError,
  UserError,
  type UserErrorCode,
} from './errors/typebound-error.js';

export { End, Graph, type GraphNode, type GraphStep, type NodeClass, type Transitions } from './graph/graph.js';

export { MemoryStore } from './journal/memory-store.js';
export type { PausedQuery, PausedRun } from './journal/paused-runs.js';
export type { ConversationTurn, ReadOptions } from './journal/read-conversation.js';
export { type ConversationPage, type ConversationQuery, type ConversationSummary, Store } from './journal/store.js';
export type * from './journal/store-contract.js';
export type * from './journal/turn-event.js';
export type { TurnStatus } from './journal/turns.js';
export type { FollowOptions } from './journal/watch-conversation.js';

export type { Json } from './messages/json.js';
export type * from './messages/message.js';
export { file, type FileSource, type Prompt, type PromptPart } from './messages/prompt.js';
export { sanitizeHistory } from './messages/repair-history.js';
export { parseMessages, serializeMessages } from './messages/serialize.js';
export {
  CallbackError,
  ModelApiError,
  type ModelApiFailure,
  type PendingCall,
  RetriesExhausted,
  RunCancelled,
  RunError,
  RunPaused,
  StoreError,
  ToolError,
  UnexpectedModelBehavior,
  UsageLimitExceeded,
} from './messages/run-errors.js';
export type { ToolResult } from './messages/tool-results.js';
export type { ModelUsage, RequestUsage, Usage } from './messages/usage.js';

export type {
  Model,
  ModelRequest,
  ModelSource,
  OutputMode,
  OutputRequest,
  ResponseDelta,
  ToolDefinition,
} from './models/model.js';
export { embed } from './models/embeddings/embed.js';
export type * from './models/embeddings/embedding-model.js';
export { type EmbeddingModelOptions, resolveEmbeddingModel } from './models/embeddings/resolve-embedding-model.js';
export { FallbackModel, type FallbackOptions } from './models/fallback-model.js';
export type { RateLimit } from './models/transport/allowance.js';
export type { Prices } from './models/transport/prices.js';
export type { ModelProfile } from './models/profile.js';
export type { ModelOptions } from './models/provider-model.js';
export type * from './models/provider-tool.js';
export type { Provider } from './models/providers/provider.js';
export { registerProvider } from './models/providers/registry.js';
export { requestModel, type RequestModelOptions } from './models/request-model.js';
export { resolveModel } from './models/resolve-model.js';
export {
  OPENAI_DIALECT,
  PLAIN_DIALECT,
  type SchemaDialect,
  type SchemaMeasures,
} from './models/formats/schema-dialect.js';
export type { Endpoint } from './models/formats/wire-format.js';
export type { ModelSettings, ToolChoice } from './models/settings.js';

export {
  type DepsOfOutput,
  type NeedsOfOutput,
  outputFunction,
  type OutputFunction,
  type OutputFunctionOptions,
} from './output/output-function.js';
export {
  nativeOutput,
  type OutputMarker,
  type OutputOf,
  type OutputOptions,
  type OutputSpec,
  promptedOutput,
  structuredDict,
  textOutput,
  toolOutput,
} from './output/output-markers.js';

export { type GeneratedImage, imageOutput } from './output/image-output.js';
export type { TextRole } from './output/output-plan.js';

export type { AgentRun } from './run/agent-run.js';
export { agentGraph, CallToolsNode, ModelRequestNode, type RunNode, UserPromptNode } from './loop/nodes.js';
export type { RunInput, RunManyOptions, RunOutcome } from './run/run-many.js';
export type { RunBeginning, RunStream } from './run/run-stream.js';
export { Runner, type RunnerOptions } from './run/runner.js';
export type { ErrorLogger } from './run/error-logger.js';
export type { RunChanges, RunHook } from './run/run-hook.js';

export { Describe } from './schema/describe.decorator.js';
export {
  type DeclaredClass,
  type DeclaredMethod,
  type DeclaredTypes,
  type DeclaredValue,
  declareTypes,
} from './schema/dto/declared-types.js';
export type { StandardSchema } from './schema/foreign-shape.js';
export type { DeepPartial } from './schema/partial/partial-value.js';
export {
  type Infer,
  listOf,
  type ListOf,
  type RawJsonSchema,
  type SchemaSource,
  type SchemaSources,
} from './schema/schema-source.js';
export type { Class, JsonSchema, Scalar } from './schema/shape.js';
export type { Validated } from './schema/validation/validate.js';

export { browserTool, type BrowserToolOptions } from './tools/browser-tool.js';
export { functionTool, type FunctionToolOptions } from './tools/function-tool.js';
export { filterTools, prefixTools, requireApproval } from './tools/toolset-wrappers.js';
