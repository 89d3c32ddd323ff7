import type { Json } from '../messages/json.js';
import type { Message, ResponseMessage, ToolCallPart } from '../messages/message.js';
import type { RequestUsage } from '../messages/usage.js';
import type { EmbeddingModel, EmbeddingRequest, EmbeddingResponse } from '../models/embeddings/embedding-model.js';
import type { Model, ModelRequest, ModelSource } from '../models/model.js';
import type { ProviderTool } from '../models/provider-tool.js';
import type { ModelSettings } from '../models/settings.js';
import type { Class } from '../schema/shape.js';
import type { Validated } from '../schema/validation/validate.js';
import type { ToolOutcome } from './approval.js';
import type { RunContext } from './run-context.js';
import type { Notice } from './run-event.js';
import type { RunResult } from './run-result.js';
import type { ToolsetSource } from './toolset.js';

/** @inline */
type Awaitable<T> = T | Promise<T>;

/** What may be the output: a call to an output tool, or the text of a response. */
export type OutputCandidate = ToolCallPart | { readonly kind: 'text'; readonly text: string };

/** A request, with the model that it will go to. */
export interface ModelCall extends ModelRequest {
  readonly model: Model;
}

/** A batch of texts, with the embedding model that it will go to. */
export interface EmbeddingCall extends EmbeddingRequest {
  readonly model: EmbeddingModel;
}

/** What one request used, and whose it was. */
export interface UsageReport extends RequestUsage {
  /** As `provider:name`. */
  readonly model: string;
  /** The name of the agent that made the request: the run's own, or a delegate. */
  readonly agent: string;
  readonly runId: string;
}

/** What a capability's hooks are given. */
export interface CapabilityContext<Deps = unknown> extends RunContext<Deps> {
  readonly agent: { readonly name: string; readonly description?: string };
  /** The call that delegated to this run, if one did. */
  readonly parent?: { readonly runId: string; readonly toolCallId?: string };
  /** This capability's memory for this run. It is part of the run's JSON state, so it survives a pause. */
  readonly state: Record<string, Json>;
  /** Tells the stream and every capability that something happened. Keep prompts and outputs out of it. */
  notify(name: string, attributes?: Notice['attributes']): void;
  /**
   * Stores a summary of all that comes before `first`, which is one of `messages`. Later requests and turns send the
   * summary in place of those messages.
   */
  saveSummary(summary: string, first: Message): void;
}

/**
 * The one extension point. Every member is optional. One instance serves many runs at once, so keep what belongs to a
 * run in `ctx.state`. Wrappers nest with the first capability outermost: the runner's, the agent's, then the run's.
 */
export interface Capability<Deps = unknown> {
  /** Names its state in a stored run. Default: the name of its class. */
  readonly id?: string;
  /** Whether it also applies to the agents that the run delegates to. */
  readonly inherited?: boolean;
  /**
   * Promises that its wrappers neither change nor reject what the model writes. Without this, a chat holds the text
   * back if the capability has `wrapRun`, `wrapModelRequest` or `wrapOutputValidation`.
   */
  readonly keepsOutput?: boolean;
  /** Puts its wrappers inside those of the other capabilities, wherever it is listed, so that it sees their changes. */
  readonly innermost?: boolean;
  /**
   * What its `wrapModelRequest` does on a voice call, where the model speaks without being sent a request. `observes`: it is
   * called for each reply, and changes nothing. `opens`: it is called once, and may change the history that the call opens
   * with. Without this, a capability that has the wrapper is refused on a call.
   */
  readonly onVoiceCall?: 'observes' | 'opens';
  readonly toolsets?: readonly ToolsetSource<Deps>[];
  /** Tools for the provider to run. Of two of one kind, the later capability's counts. */
  readonly providerTools?: readonly ProviderTool[];
  /** Sets the output budget, given the one that was declared, if any. It may refuse that one with a `UserError`. */
  outputRetries?(declared: number | undefined): number | undefined;
  /** Added to the instructions of each request. */
  instructions?(ctx: CapabilityContext<Deps>): Awaitable<string | undefined>;
  /** Over the agent's settings, and under the run's. */
  settings?(ctx: CapabilityContext<Deps>): Awaitable<ModelSettings | undefined>;
  /** The model of each request, unless the run names one. The last capability that gives one wins. */
  selectModel?(ctx: CapabilityContext<Deps>): Awaitable<ModelSource | undefined>;
  wrapRun?(ctx: CapabilityContext<Deps>, next: () => Promise<RunResult<unknown>>): Promise<RunResult<unknown>>;
  /** A changed request affects only what is sent, not the run's history. */
  wrapModelRequest?(
    ctx: CapabilityContext<Deps>,
    request: ModelCall,
    next: (request: ModelCall) => Promise<ResponseMessage>,
  ): Promise<ResponseMessage>;
  /** Wraps each request that `ctx.embed` makes. */
  wrapEmbeddingRequest?(
    ctx: CapabilityContext<Deps>,
    request: EmbeddingCall,
    next: (request: EmbeddingCall) => Promise<EmbeddingResponse>,
  ): Promise<EmbeddingResponse>;
  /** Wraps the validation and the execution of a function tool's call. It may throw `ModelRetry` or `ToolFailed`. */
  wrapToolCall?(
    ctx: CapabilityContext<Deps>,
    call: ToolCallPart,
    next: (call: ToolCallPart) => Promise<ToolOutcome>,
  ): Promise<ToolOutcome>;
  /** Wraps the schema's checks and the validators. It may throw `ModelRetry`. */
  wrapOutputValidation?(
    ctx: CapabilityContext<Deps>,
    candidate: OutputCandidate,
    next: (candidate: OutputCandidate) => Promise<Validated>,
  ): Promise<Validated>;
  /**
   * Told once of each request that is counted, those of delegates too, also when the run is cancelled. The run waits for
   * it, and fails if it throws.
   */
  onUsage?(ctx: CapabilityContext<Deps>, usage: UsageReport): Awaitable<unknown>;
  /** Told of every `ctx.notify` in the run. A promise that it returns is not awaited, and its rejection is a warning. */
  onNotice?(ctx: CapabilityContext<Deps>, notice: Notice): void;
}

/** A capability, or a class of one that the container builds for each run. */
export type CapabilitySource<Deps = unknown> = Capability<Deps> | Class<Capability<Deps>>;
