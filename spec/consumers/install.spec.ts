import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ROOT } from '../support/process.js';
import { completion, serve } from '../support/server.js';
import { pack, project, sh } from './project.js';

jest.setTimeout(600_000);

const TSC = 'typescript@~6.0.3';
let tarball;

beforeAll(async () => {
  tarball = await pack();
});

/** The command must run the sentiment agent over HTTP: a tool call, a rejected output, then a valid one. */
async function expectExample(cwd, command) {
  const server = await serve(
    completion(null, ['recentReviews', { product: 'Extract' }]),
    completion(null, ['final_result', { label: 'positive', score: -1 }]),
    completion(null, ['final_result', { label: 'positive', score: 1 }]),
  );
  expect(await sh(cwd, command, { OPENAI_API_KEY: 'key', OPENAI_BASE_URL: server.baseURL })).toBe(
    'Sentiment positive 1\n',
  );
  expect(server.requests[1].body.messages.at(-1).content).toBe('["Extract is great"]');
}

describe.each(['commonjs', 'module'])('a %s project', (type) => {
  it.each(['a tarball', 'a git URL'])('runs the example, installed from %s', async (source) => {
    const cwd = await project({ type, packages: [source === 'a tarball' ? tarball : `git+file://${ROOT}`, TSC] });
    await sh(cwd, 'npx tsc');
    await expectExample(cwd, 'node out/main.js');
  });
});

it("works with the user's own inversify 8", async () => {
  const cwd = await project({
    type: 'module',
    packages: [tarball, TSC, 'inversify@8'],
    fixtures: ['own-inversify.ts'],
  });
  await sh(cwd, 'npx tsc');
  await expectExample(cwd, 'node out/own-inversify.js');
});

it('explains missing metadata under tsx, and runs there with explicit args', async () => {
  const cwd = await project({ type: 'module', packages: [tarball, 'tsx'] });
  await expect(sh(cwd, 'npx tsx src/main.ts')).rejects.toThrow(
    /SentimentAgent\.recentReviews.*tsx and esbuild.*args: YourDto/,
  );
  const file = join(cwd, 'src/sentiment.agent.ts');
  await writeFile(file, (await readFile(file, 'utf8')).replace(/@Tool\(.*\)/, '@Tool({ args: ReviewQuery })'));
  await expectExample(cwd, 'npx tsx src/main.ts');
});
