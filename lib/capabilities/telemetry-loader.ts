import type { MeterProvider, TracerProvider } from '@opentelemetry/api';
import { checkOptions, must } from '../errors/check-options.js';
import type { Telemetry } from './telemetry.js';

/** Where spans and metrics go, and what they may hold. */
export interface InstrumentationOptions {
  /** Default: the global one. */
  readonly tracerProvider?: TracerProvider;
  /** Default: the global one. */
  readonly meterProvider?: MeterProvider;
  /** Records prompts, outputs, tool arguments and results, and the text of errors. Default false. */
  readonly includeContent?: boolean;
}

/** Checks the options now, and loads the tracing code when it is first needed. */
export function telemetryLoader(options: InstrumentationOptions): () => Promise<Telemetry> {
  checkOptions('Instrumentation', options, {
    tracerProvider: must.object,
    meterProvider: must.object,
    includeContent: must.boolean,
  });
  let loading: Promise<Telemetry> | undefined;
  return () => {
    loading ??= import('./telemetry.js').then(({ Telemetry }) => Telemetry.load(options));
    return loading;
  };
}
