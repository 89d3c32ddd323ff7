import type { Span } from '@opentelemetry/api';
import type { EmbeddingCall } from '../context/capability.js';
import type { EmbeddingResponse } from '../models/embeddings/embedding-model.js';
import { recordUsage } from './metrics.js';
import type { Operation, Telemetry } from './telemetry.js';
import { requestLabels } from './trace-request.js';

/** One batch as an `embeddings` span, with its token, cost and duration metrics. A vector never goes into a span. */
export function traceEmbedding(
  telemetry: Telemetry,
  call: EmbeddingCall,
  parent: Span | undefined,
  send: (call: EmbeddingCall) => Promise<EmbeddingResponse>,
): Promise<EmbeddingResponse> {
  const { model, texts } = call;
  const { metrics } = telemetry;
  const plan = {
    name: `embeddings ${model.name}`,
    kind: telemetry.api.SpanKind.CLIENT,
    parent,
    labels: requestLabels(model.provider, model.name, 'embeddings'),
    attributes: {
      'typebound.embeddings.as': call.as,
      'typebound.embeddings.count': texts.length,
      ...telemetry.content(() => ({ 'typebound.embeddings.texts': [...texts] })),
    },
    onEnd: ({ labels, seconds }: Operation) => metrics.requestDuration.record(seconds(), labels),
  };
  return telemetry.trace(plan, async ({ span, labels }) => {
    const response = await send(call);
    span.setAttributes({
      'gen_ai.embeddings.dimension.count': response.vectors[0]?.length,
      'gen_ai.usage.input_tokens': response.usage.inputTokens,
      'operation.cost': response.usage.costUsd,
    });
    recordUsage(metrics, response.usage, labels);
    return response;
  });
}
