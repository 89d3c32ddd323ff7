import type { Attributes, Span, SpanKind, Tracer } from '@opentelemetry/api';
import type { EmbeddingCall, ModelCall } from '../context/capability.js';
import { messageOf } from '../errors/typebound-error.js';
import type { ResponseMessage } from '../messages/message.js';
import { RunPaused } from '../messages/run-errors.js';
import type { EmbeddingResponse } from '../models/embeddings/embedding-model.js';
import { createMetrics, type Metrics } from './metrics.js';
import type { InstrumentationOptions } from './telemetry-loader.js';
import { traceEmbedding } from './trace-embedding.js';
import { traceRequest } from './trace-request.js';

const loadApi = () => import('@opentelemetry/api');

type Api = Awaited<ReturnType<typeof loadApi>>;

const SCOPE = 'typebound';

/** A run, a request or a tool call that is under way. */
export interface Operation {
  readonly span: Span;
  /** The attributes of its metrics. They have few distinct values, so they hold no id. */
  readonly labels: Attributes;
  /** How long it has taken so far. */
  readonly seconds: () => number;
}

/** How an operation starts, and what is measured when it ends. */
export interface OperationPlan {
  readonly name: string;
  readonly kind?: SpanKind;
  /** Used where no context manager gives an active span. */
  readonly parent: Span | undefined;
  /** For the span and the metrics. */
  readonly labels: Attributes;
  /** For the span alone. */
  readonly attributes: Attributes;
  /** Called however the operation ends, while its span is still open. */
  readonly onEnd: (operation: Operation) => void;
}

/** The OpenTelemetry API, loaded, with the tracer and the instruments of one set of options. */
export class Telemetry {
  readonly tracer: Tracer;
  readonly metrics: Metrics;

  private constructor(
    readonly api: Api,
    readonly options: InstrumentationOptions,
  ) {
    this.tracer = (options.tracerProvider ?? api.trace).getTracer(SCOPE);
    this.metrics = createMetrics((options.meterProvider ?? api.metrics).getMeter(SCOPE));
  }

  static async load(options: InstrumentationOptions): Promise<Telemetry> {
    return new Telemetry(await loadApi(), options);
  }

  /** The attributes, computed only if content was asked for. */
  content(attributes: () => Attributes): Attributes {
    return this.options.includeContent ? attributes() : {};
  }

  /** The active context. With no context manager there is none, and `fallback` keeps the spans nested. */
  parent(fallback: Span | undefined) {
    const { context, trace } = this.api;
    const active = context.active();
    return fallback && !trace.getSpan(active) ? trace.setSpan(active, fallback) : active;
  }

  /** Runs `work` inside a span, which records how it failed. A pause is not a failure. */
  trace<T>(plan: OperationPlan, work: (operation: Operation) => Promise<T>): Promise<T> {
    const start = { kind: plan.kind, attributes: { ...plan.labels, ...plan.attributes } };
    return this.tracer.startActiveSpan(plan.name, start, this.parent(plan.parent), async (span) => {
      const started = performance.now();
      const operation = { span, labels: { ...plan.labels }, seconds: () => (performance.now() - started) / 1000 };
      try {
        return await work(operation);
      } catch (error) {
        if (error instanceof RunPaused) span.setAttribute('typebound.paused', true);
        else this.fail(operation, (error as { code?: unknown } | null)?.code, messageOf(error));
        throw error;
      } finally {
        plan.onEnd(operation);
        span.end();
      }
    });
  }

  traceRequest(call: ModelCall, parent: Span | undefined, send: (call: ModelCall) => Promise<ResponseMessage>) {
    return traceRequest(this, call, parent, send);
  }

  traceEmbedding(
    call: EmbeddingCall,
    parent: Span | undefined,
    send: (call: EmbeddingCall) => Promise<EmbeddingResponse>,
  ) {
    return traceEmbedding(this, call, parent, send);
  }

  /** An error's text may quote a prompt or an output, so it counts as content. */
  fail({ span, labels }: Operation, code: unknown, message: string): void {
    const type = typeof code === 'string' ? code : '_OTHER';
    labels['error.type'] = type;
    span.setAttribute('error.type', type);
    span.setStatus({ code: this.api.SpanStatusCode.ERROR, message: this.options.includeContent ? message : undefined });
  }
}
