import type { Span } from '@opentelemetry/api';
import type { ToolOutcome } from '../context/approval.js';
import type { Capability, CapabilityContext, EmbeddingCall, ModelCall } from '../context/capability.js';
import type { Notice } from '../context/run-event.js';
import type { RunResult } from '../context/run-result.js';
import { brand } from '../errors/brand.js';
import type { ResponseMessage, ToolCallPart } from '../messages/message.js';
import { resultText } from '../messages/tool-results.js';
import type { EmbeddingResponse } from '../models/embeddings/embedding-model.js';
import { type InstrumentationOptions, telemetryLoader } from './telemetry-loader.js';
import type { Operation, OperationPlan, Telemetry } from './telemetry.js';

const keyOf = ({ runId, toolCallId = '' }: { runId: string; toolCallId?: string }) => `${runId} ${toolCallId}`;

/**
 * Traces runs, model requests and tool calls with OpenTelemetry, by the GenAI conventions. Spans hold no prompt or
 * output unless `includeContent` is set.
 */
export class Instrumentation implements Capability {
  static {
    brand(this, 'Instrumentation');
  }

  readonly inherited = true;
  readonly keepsOutput: boolean = true;
  readonly onVoiceCall: Capability['onVoiceCall'] = 'observes';
  readonly #load: () => Promise<Telemetry>;
  #telemetry: Telemetry | undefined;
  /** The spans of the runs and calls that are under way. */
  readonly #open = new Map<string, Span>();
  /** What each run under way has done itself, without its delegates. */
  readonly #counts = new Map<string, { requests: number; toolCalls: number }>();

  constructor(options: InstrumentationOptions = {}) {
    this.#load = telemetryLoader(options);
  }

  async wrapRun(ctx: CapabilityContext, next: () => Promise<RunResult<unknown>>): Promise<RunResult<unknown>> {
    this.#telemetry ??= await this.#load();
    const telemetry = this.#telemetry;
    const counts = { requests: 0, toolCalls: 0 };
    this.#counts.set(ctx.runId, counts);
    const onEnd = ({ span, labels, seconds }: Operation) => {
      this.#counts.delete(ctx.runId);
      // Totals have a prefix of their own, so that a sum over all spans does not count them twice.
      span.setAttributes({
        'gen_ai.aggregated_usage.input_tokens': ctx.usage.inputTokens,
        'gen_ai.aggregated_usage.output_tokens': ctx.usage.outputTokens,
        'gen_ai.aggregated_usage.cost': ctx.usage.costUsd,
      });
      telemetry.metrics.runDuration.record(seconds(), labels);
      telemetry.metrics.runRequests.record(counts.requests, labels);
      telemetry.metrics.runToolCalls.record(counts.toolCalls, labels);
    };
    const plan = {
      name: `invoke_agent ${ctx.agent.name}`,
      parent: ctx.parent && (this.#open.get(keyOf(ctx.parent)) ?? this.#runSpan(ctx.parent)),
      labels: { 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.name': ctx.agent.name },
      attributes: {
        'gen_ai.agent.description': ctx.agent.description,
        'gen_ai.agent.call.id': ctx.runId,
        'gen_ai.conversation.id': ctx.conversationId,
      },
      onEnd,
    };
    return this.#trace(telemetry, ctx, plan, () => next());
  }

  async wrapModelRequest(
    ctx: CapabilityContext,
    request: ModelCall,
    next: (request: ModelCall) => Promise<ResponseMessage>,
  ): Promise<ResponseMessage> {
    this.#count(ctx, 'requests');
    return (await this.#load()).traceRequest(request, this.#runSpan(ctx), next);
  }

  async wrapEmbeddingRequest(
    ctx: CapabilityContext,
    request: EmbeddingCall,
    next: (request: EmbeddingCall) => Promise<EmbeddingResponse>,
  ): Promise<EmbeddingResponse> {
    return (await this.#load()).traceEmbedding(request, this.#open.get(keyOf(ctx)) ?? this.#runSpan(ctx), next);
  }

  async wrapToolCall(
    ctx: CapabilityContext,
    call: ToolCallPart,
    next: (call: ToolCallPart) => Promise<ToolOutcome>,
  ): Promise<ToolOutcome> {
    this.#telemetry ??= await this.#load();
    const telemetry = this.#telemetry;
    this.#count(ctx, 'toolCalls');
    const plan = {
      name: `execute_tool ${call.name}`,
      parent: this.#runSpan(ctx),
      labels: {
        'gen_ai.operation.name': 'execute_tool',
        'gen_ai.agent.name': ctx.agent.name,
        'gen_ai.tool.name': call.name,
        'gen_ai.tool.type': 'function',
      },
      attributes: { 'gen_ai.tool.call.id': call.id },
      onEnd: ({ labels, seconds }: Operation) => telemetry.metrics.toolDuration.record(seconds(), labels),
    };
    return this.#trace(telemetry, ctx, plan, async (operation) => {
      const { span } = operation;
      span.setAttributes(telemetry.content(() => ({ 'gen_ai.tool.call.arguments': call.args })));
      const outcome = await next(call);
      if (outcome.kind === 'waiting') span.setAttribute('typebound.paused', true);
      else {
        const status = outcome.kind === 'tool-return' ? outcome.outcome : 'retry';
        span.setAttributes({
          'typebound.tool.outcome': status,
          ...telemetry.content(() => ({ 'gen_ai.tool.call.result': resultText(outcome) })),
        });
        if (status === 'retry' || status === 'failed') telemetry.fail(operation, status, resultText(outcome));
      }
      return outcome;
    });
  }

  /** Each notice is a span of no duration. */
  onNotice(ctx: CapabilityContext, { name, attributes }: Notice): void {
    const parent = this.#runSpan(ctx);
    const startTime = Date.now();
    const emit = (telemetry: Telemetry) =>
      telemetry.tracer.startSpan(name, { attributes, startTime }, telemetry.parent(parent)).end(startTime);
    if (this.#telemetry) emit(this.#telemetry);
    else void this.#load().then(emit);
  }

  #runSpan({ runId }: { runId: string }): Span | undefined {
    return this.#open.get(keyOf({ runId }));
  }

  #count({ runId }: CapabilityContext, what: 'requests' | 'toolCalls'): void {
    const counts = this.#counts.get(runId);
    if (counts) counts[what]++;
  }

  #trace<T>(
    telemetry: Telemetry,
    ctx: CapabilityContext,
    plan: OperationPlan,
    work: (operation: Operation) => Promise<T>,
  ): Promise<T> {
    return telemetry.trace(plan, (operation) => {
      this.#open.set(keyOf(ctx), operation.span);
      return work(operation).finally(() => this.#open.delete(keyOf(ctx)));
    });
  }
}
