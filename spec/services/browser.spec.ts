import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { ROOT } from '../support/process.js';
import { chunk, openStream, serve, sse } from '../support/server.js';
import { startService } from '../support/service.js';

let browser, app, page, problems;

beforeAll(async () => {
  const executablePath = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, 'chromium'))
    .find(existsSync);
  if (!executablePath) throw new Error('chromium is not on the PATH. .ci/run shows how to install it.');
  browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
});
afterAll(() => browser?.close());
afterEach(async () => {
  await page?.close();
  await app?.stop();
  expect(problems).toEqual([]);
});

async function open(args = [], env = {}) {
  problems = [];
  const main = join(ROOT, 'build/samples/nest/main.js');
  const ready = (log) => /Open \S+\n/.test(log);
  app = await startService(process.execPath, [main, ...args], ready, { env: { PORT: '0', ...env } });
  const [, url] = /Open (\S+)/.exec(app.log());
  page = await browser.newPage({ viewport: { width: 820, height: 700 } });
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('console', (message) => message.type() === 'error' && problems.push(message.text()));
  page.on('request', (request) => request.url().startsWith(url) || problems.push(request.url()));
  await page.goto(url);
}

async function openOn(...replies) {
  const server = await serve(...replies);
  await open(['--model', 'openai-chat:gpt-5'], { OPENAI_API_KEY: 'key', OPENAI_BASE_URL: server.baseURL });
  return server;
}

const press = (name) => page.getByRole('button', { name }).click();
const see = (text) => page.locator('#log').getByText(text).waitFor();
const idle = () => page.locator('#send').waitFor();
const states = () => page.locator('.state').allTextContents();
async function say(text) {
  await idle();
  await page.getByLabel('Message').fill(text);
  await press('Send');
}

it('shows a retry, tool calls, and a refund that waits for its approval across a reload', async () => {
  await open();
  expect(app.log()).toContain('not a language model');
  await press('My lamp arrived broken');
  await see('Needs your approval');
  await see('asked to correct it');
  await page.reload();
  await press('Approve');
  await see('I have refunded $89');
  expect(await states()).toEqual(['Failed', 'Done', 'Done']);

  await say('Please refund A-1057 too.');
  await see('Needs your approval');
  await idle();
  if (process.env.WRITE_SCREENSHOT) {
    await page.setViewportSize({ width: 820, height: 790 });
    await page.screenshot({ path: join(ROOT, 'docs/chat.png') });
  }
  await press('Deny');
  await see('I have not refunded the bookshelf');
  expect((await states()).at(-1)).toBe('Denied');

  await idle();
  await press('New chat');
  await say('Where is A-1042?');
  await see('has been refunded');
  await say('Where is A-1057?');
  await see('has been shipped');
});

it("streams a named model's text as text, and keeps the conversation on the server", async () => {
  const markup = '<img src=x onerror=alert(1)><b>Hi</b>';
  let first;
  const server = await openOn(
    (response) => openStream((first = response), chunk({ content: markup })),
    (response) => (openStream(response, chunk({ content: 'Again.' }, 'stop')), response.end()),
  );
  await say('<i>Hello</i>');
  await see(markup);
  expect(await page.locator('#log :is(img, b, i)').count()).toBe(0);
  first.end(sse(chunk({ content: '!' }, 'stop')));
  await say('More');
  await see('Again.');
  const history = server.requests[1].body.messages.slice(1).map(({ content }) => content);
  expect(history).toEqual(['<i>Hello</i>', `${markup}!`, 'More']);
});

it("closes the model's request on Stop, and shows a failure without its detail", async () => {
  let closed;
  await openOn(
    (response) => ((closed = once(response, 'close')), openStream(response, chunk({ content: 'Well' }))),
    (response) => response.writeHead(401).end('{"error":{"message":"Bad key"}}'),
  );
  await say('Hello');
  await see('Well');
  await press('Stop');
  await closed;
  await say('Hello?');
  await see('The model gave no usable answer');
  expect(await page.locator('#log').textContent()).not.toContain('Bad key');
});
