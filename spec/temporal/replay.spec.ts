import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Worker } from '@temporalio/worker';
import { prepareWorkflow } from './bundle.js';

// These stand for runs in flight, so they are never recorded again. A change that breaks one needs Temporal's
// `patched()`. To add one: RECORD_HISTORY=name npm run test:services -- temporal -t "makes an activity"
const folder = join(__dirname, 'fixtures');
const textOf = (name) => readFileSync(join(folder, name), 'utf8');
let workflowBundle;

const replay = (text) => Worker.runReplayHistory({ workflowBundle }, JSON.parse(text));

beforeAll(async () => {
  workflowBundle = await prepareWorkflow();
});

it.each(readdirSync(folder))('replays %s, and would notice other steps', async (name) => {
  await replay(textOf(name));
  await expect(replay(textOf(name).replace('typebound.deliver', 'typebound.other'))).rejects.toThrow(/determinism/i);
});

it('keeps decorators and validation out of the sandbox', () => {
  expect(workflowBundle.code).toContain('lib/run/loop/nodes.ts');
  expect(workflowBundle.code).not.toMatch(/node_modules\/(class-validator|reflect-metadata|inversify)/);
});
