import { context, SpanKind, SpanStatusCode } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import {
  EscalateOnOutputRetry,
  FallbackModel,
  Instrumentation,
  instrumentModel,
  ModelApiError,
  requestModel,
  Runner,
} from 'typebound';
import { FunctionModel, toolCall } from 'typebound/testing';
import { agentWith, collect, failure, run, settle } from '../support/agents.js';

class Reader extends MetricReader {
  async onForceFlush() {}
  async onShutdown() {}
}

function sdk(options = {}) {
  const exporter = new InMemorySpanExporter();
  const reader = new Reader();
  const providers = {
    tracerProvider: new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }),
    meterProvider: new MeterProvider({ readers: [reader] }),
  };
  const spans = () => exporter.getFinishedSpans();
  const pathOf = (span) =>
    span
      ? `${pathOf(spans().find((other) => other.spanContext().spanId === span.parentSpanContext?.spanId))}/${span.name}`
      : '';
  const recorded = () =>
    JSON.stringify(spans().map(({ name, attributes, status, events }) => [name, attributes, status, events]));
  return {
    providers,
    reader,
    spans,
    recorded,
    paths: () => spans().map(pathOf).sort(),
    tracing: new Instrumentation({ ...providers, ...options }),
  };
}

afterEach(() => context.disable());

describe.each([true, false])('with a context manager: %s', (managed) => {
  it('nests runs, requests, tools and delegates, through overlapping streams', async () => {
    if (managed) context.setGlobalContextManager(new AsyncLocalStorageContextManager());
    const { tracing, paths, spans } = sdk();
    const Child = agentWith({
      name: 'child',
      model: new FunctionModel(() => settle().then(() => 'inner'), { name: 'small' }),
    });
    const Parent = agentWith(
      { name: 'parent', capabilities: [tracing] },
      { ask: (_, ctx) => ctx.delegate(Child, 'Hi.').then(() => 1) },
    );
    await Promise.all(
      [1, 2].map(() =>
        collect(
          new Runner().stream(Parent, 'Go.', { model: new FunctionModel([toolCall('ask'), 'done'], { name: 'big' }) }),
        ),
      ),
    );
    const tool = '/invoke_agent parent/execute_tool ask';
    const one = [
      '/invoke_agent parent',
      '/invoke_agent parent/chat big',
      '/invoke_agent parent/chat big',
      tool,
      `${tool}/invoke_agent child`,
      `${tool}/invoke_agent child/chat small`,
    ];
    expect(paths()).toEqual([...one, ...one].sort());
    const traces = spans().map((span) => span.spanContext().traceId);
    expect(traces.filter((id) => id === traces[0])).toHaveLength(6);
  });
});

it('records the model that answered, with tokens and cost', async () => {
  const { tracing, spans, reader } = sdk();
  const down = new FunctionModel(() =>
    Promise.reject(new ModelApiError('model-timeout', 'Slow.', { provider: 'p', model: 'm' })),
  );
  const spare = new FunctionModel([{ parts: ['Hi.'], usage: { inputTokens: 7, outputTokens: 2, costUsd: 0.5 } }], {
    name: 'spare',
  });
  await new Runner({ capabilities: [tracing] }).run(agentWith(), 'Go.', {
    model: new FallbackModel([down, spare]),
    settings: { temperature: 0 },
  });
  expect(spans()).toMatchObject([
    {
      name: 'chat spare',
      kind: SpanKind.CLIENT,
      attributes: {
        'gen_ai.provider.name': 'test',
        'gen_ai.request.temperature': 0,
        'gen_ai.usage.input_tokens': 7,
        'operation.cost': 0.5,
      },
    },
    { attributes: { 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.aggregated_usage.output_tokens': 2 } },
  ]);
  const { metrics } = (await reader.collect()).resourceMetrics.scopeMetrics[0];
  const sums = (name) =>
    metrics
      .find(({ descriptor }) => descriptor.name === name)
      .dataPoints.map((point) => [point.attributes['gen_ai.token.type'], point.value.sum]);
  expect([sums('gen_ai.client.token.usage'), sums('operation.cost')]).toEqual([
    [
      ['input', 7],
      ['output', 2],
    ],
    [[undefined, 0.5]],
  ]);
});

it.each([undefined, true])('holds content only if asked: %s', async (includeContent) => {
  const { tracing, recorded, spans } = sdk({ includeContent });
  const agent = agentWith(
    { instructions: 'secret1', capabilities: [tracing] },
    { look: () => 'secret2', fail: () => Promise.reject(new Error('secret3')) },
  );
  await failure(
    new Runner().run(agent, 'secret4', {
      model: new FunctionModel([['secret5', toolCall('look', { a: 'secret6' })], toolCall('fail')]),
    }),
  );
  expect(new Set(recorded().match(/secret\d/g)).size).toBe(includeContent ? 6 : 0);
  expect(spans().at(-1)).toMatchObject({
    status: { code: SpanStatusCode.ERROR },
    attributes: { 'error.type': 'tool-error' },
  });
});

it('marks each escalation with one span of no duration', async () => {
  const { tracing, spans, paths } = sdk();
  const levels = [
    { model: new FunctionModel(['', '']), outputRetries: 1 },
    { model: new FunctionModel(['', 'done'], { name: 'large' }), outputRetries: 1 },
  ];
  await new Runner().run(agentWith({ capabilities: [new EscalateOnOutputRetry({ levels }), tracing] }), 'Go.');
  expect(
    spans()
      .filter((span) => span.name === 'escalate_on_output_retry')
      .map(({ attributes, duration }) => [attributes, duration]),
  ).toEqual([[{ 'escalation.from_level': 0, 'escalation.to_level': 1, 'escalation.model': 'test:large' }, [0, 0]]]);
  expect(paths()).toContain('/invoke_agent Subject/escalate_on_output_retry');
});

it("ends the run's span when it is cancelled", async () => {
  const { tracing, spans } = sdk();
  const controller = new AbortController();
  await failure(
    run(
      agentWith({ capabilities: [tracing] }, { hang: () => new Promise(() => controller.abort()) }),
      [toolCall('hang')],
      { signal: controller.signal },
    ),
  );
  await settle();
  expect(
    spans()
      .slice(1)
      .map(({ name, attributes }) => [name, attributes['error.type']])
      .sort(),
  ).toEqual([
    ['execute_tool hang', 'run-cancelled'],
    ['invoke_agent Subject', 'run-cancelled'],
  ]);
});

it('instruments a single model', async () => {
  const { providers, paths } = sdk();
  await requestModel(instrumentModel(new FunctionModel(['Hi.']), providers), 'Go.');
  expect(paths()).toEqual(['/chat function']);
});
