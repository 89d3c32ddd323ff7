import type { Attributes, Histogram, MeterProvider, Span, Tracer, TracerProvider } from '@opentelemetry/api';
import { messageOf } from '../errors/typebound-error.js';
import { RunPaused } from '../messages/run-errors.js';

/** Where spans and metrics go, and what they may hold. */
export interface InstrumentationOptions {
  /** Default: the global one. */
  readonly tracerProvider?: TracerProvider;
  /** Default: the global one. */
  readonly meterProvider?: MeterProvider;
  /** Records prompts, outputs, tool arguments and results, and the text of errors. Default false. */
  readonly includeContent?: boolean;
}

const loadApi = () => import('@opentelemetry/api');

type Api = Awaited<ReturnType<typeof loadApi>>;

const SCOPE = 'typebound';
const TOKEN_BUCKETS = Array.from({ length: 14 }, (_, power) => 4 ** power);

/** The OpenTelemetry API, loaded, with the tracer and the instruments of one set of options. */
export class Telemetry {
  readonly tracer: Tracer;
  readonly tokens: Histogram;
  readonly duration: Histogram;
  readonly cost: Histogram;

  private constructor(
    readonly api: Api,
    readonly options: InstrumentationOptions,
  ) {
    this.tracer = (options.tracerProvider ?? api.trace).getTracer(SCOPE);
    const meter = (options.meterProvider ?? api.metrics).getMeter(SCOPE);
    this.tokens = meter.createHistogram('gen_ai.client.token.usage', {
      unit: '{token}',
      advice: { explicitBucketBoundaries: TOKEN_BUCKETS },
    });
    this.duration = meter.createHistogram('gen_ai.client.operation.duration', { unit: 's' });
    this.cost = meter.createHistogram('operation.cost', { unit: '{USD}' });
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
  span<T>(
    name: string,
    start: { attributes: Attributes; kind?: number },
    fallback: Span | undefined,
    work: (span: Span) => Promise<T>,
  ): Promise<T> {
    return this.tracer.startActiveSpan(name, start, this.parent(fallback), async (span) => {
      try {
        return await work(span);
      } catch (error) {
        if (error instanceof RunPaused) span.setAttribute('typebound.paused', true);
        else this.fail(span, (error as { code?: unknown } | null)?.code, messageOf(error));
        throw error;
      } finally {
        span.end();
      }
    });
  }

  /** An error's text may quote a prompt or an output, so it counts as content. */
  fail(span: Span, type: unknown, message: string): void {
    span.setAttribute('error.type', typeof type === 'string' ? type : '_OTHER');
    span.setStatus({ code: this.api.SpanStatusCode.ERROR, message: this.options.includeContent ? message : undefined });
  }
}
