import { exec } from '../support/process.js';
import { BIN } from './project.js';

const typebound = (...args) => exec(process.execPath, [BIN, ...args]);

it.each([
  [['--help'], /schema .*\n.*inspect /],
  [['schema', '-h'], /--check/],
])('prints help for %j', async (args, text) => {
  expect(await typebound(...args)).toEqual({ code: 0, stdout: expect.stringMatching(text), stderr: '' });
});

it.each([
  [[], 'Name a command'],
  [['shema'], 'Did you mean "schema"?'],
  [['\u001b[2J'], 'no command "\\u001b[2J"'],
  [['schema', '--chek'], "Unknown option '--chek'"],
  [['schema', 'tsconfig.json'], 'takes only options'],
  [['schema', '--out', 'types.json'], '--out takes a .ts'],
  [['inspect'], 'takes FILE'],
])('exits with 2 for %j', async (args, message) => {
  const result = await typebound(...args);
  expect(result).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
  expect(result.stderr).toContain('Usage: typebound');
});
