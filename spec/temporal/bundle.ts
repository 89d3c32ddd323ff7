import { DefaultLogger, Runtime } from '@temporalio/worker';
import { TemporalWorker } from 'typebound/temporal';
import { exec } from '../support/process.js';

const SCRIPT = `
  const { bundleWorkflowCode, DefaultLogger } = require('@temporalio/worker');
  bundleWorkflowCode({ workflowsPath: process.argv[1], logger: new DefaultLogger('ERROR') })
    .then(({ code }) => process.stdout.write(code));`;

/** Quietens Temporal and bundles the workflow. That takes a process of its own, since jest cannot load the bundler. */
export async function prepareWorkflow() {
  const filter = { core: 'ERROR', other: 'ERROR' };
  Runtime.install({ logger: new DefaultLogger('ERROR'), telemetryOptions: { logging: { filter, forward: {} } } });
  const { code, stdout, stderr } = await exec(process.execPath, ['-e', SCRIPT, TemporalWorker.workflowsPath]);
  if (code !== 0) throw new Error(stderr);
  return { code: stdout };
}
