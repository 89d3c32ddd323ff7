export type { DurableRun, DurableRunStatus } from './durable-run.js';
export type { DurableRunOptions } from './start-options.js';
export { TemporalRunner, type TemporalRunnerOptions } from './temporal-runner.js';
export { TemporalWorker } from './worker/temporal-worker.js';
