import { checkProviderTools } from '../models/choose-provider-tools.js';
import type { EmbeddingModel, EmbeddingModelSource } from '../models/embeddings/embedding-model.js';
import { resolveEmbeddingModel } from '../models/embeddings/resolve-embedding-model.js';
import type { Model, ModelSource } from '../models/model.js';
import { resolveModel } from '../models/resolve-model.js';
import { type InstrumentationOptions, telemetryLoader } from './telemetry-loader.js';

/** One model with its requests traced, for `requestModel` or an agent that has no `Instrumentation`. */
export function instrumentModel(source: ModelSource, options: InstrumentationOptions = {}): Model {
  const model = resolveModel(source);
  const load = telemetryLoader(options);
  return {
    provider: model.provider,
    name: model.name,
    testDouble: model.testDouble,
    knowsPrice: () => model.knowsPrice?.() ?? false,
    costOf: (usage) => model.costOf?.(usage),
    checkProviderTools: (request) => checkProviderTools(model, request),
    request: async (request) =>
      (await load()).traceRequest({ ...request, model }, undefined, ({ onDelta }) =>
        model.request({ ...request, onDelta }),
      ),
  };
}

/** One embedding model with its requests traced, for `embed` outside a run. */
export function instrumentEmbeddingModel(
  source: EmbeddingModelSource,
  options: InstrumentationOptions = {},
): EmbeddingModel {
  const model = resolveEmbeddingModel(source);
  const load = telemetryLoader(options);
  return {
    provider: model.provider,
    name: model.name,
    limits: model.limits,
    knowsPrice: () => model.knowsPrice?.() ?? false,
    costOf: (usage) => model.costOf?.(usage),
    embedBatch: async (request) =>
      (await load()).traceEmbedding({ ...request, model }, undefined, () => model.embedBatch(request)),
  };
}
