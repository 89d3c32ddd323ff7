#!/usr/bin/env node
import { parseArgs } from 'node:util';
import { messageOf } from '../errors/typebound-error.js';
import { didYouMean } from '../errors/wording.js';
import { ModelApiError, RunCancelled, RunError } from '../messages/run-errors.js';
import { type Command, UsageError } from './command.js';
import { flushed, print, report } from './terminal.js';

const COMMANDS = new Map<string, { readonly summary: string; load(): Promise<{ command: Command }> }>([
  [
    'schema',
    { summary: 'write the types of signatures and DTOs to a module', load: () => import('./schema.command.js') },
  ],
  [
    'inspect',
    { summary: 'print what the model sees of each agent in a file', load: () => import('./inspect.command.js') },
  ],
  ['chat', { summary: 'talk to an agent from a spec or a module', load: () => import('./chat.command.js') }],
]);

const HELP = [
  'Usage: typebound <command> [options]',
  '',
  ...Array.from(COMMANDS, ([name, { summary }]) => `  ${name.padEnd(10)}${summary}`),
  '',
  'For the options of a command: typebound <command> --help',
].join('\n');

async function dispatch([name, ...args]: readonly string[]): Promise<void> {
  if (name === undefined) throw new UsageError('Name a command.');
  if (name === '--help' || name === '-h') return print(HELP);
  const entry = COMMANDS.get(name);
  if (!entry) throw new UsageError(`There is no command "${name}".${didYouMean(name, COMMANDS.keys())}`);
  const { command } = await entry.load();
  const { values, positionals } = parse(command, args);
  if (values.help) return print(command.help);
  const required = command.operands.filter((operand) => !operand.startsWith('['));
  if (
    positionals.length < required.length ||
    (required.length === command.operands.length && positionals.length > required.length)
  ) {
    const wanted = command.operands.join(' ') || 'only options';
    throw new UsageError(`"typebound ${name}" takes ${wanted}.`, command.help);
  }
  await command.run(values, positionals);
}

function parse({ options, help }: Command, args: string[]) {
  try {
    return parseArgs({ args, options: { ...options, help: { type: 'boolean', short: 'h' } }, allowPositionals: true });
  } catch (error) {
    throw new UsageError(messageOf(error), help);
  }
}

function exitCodeOf(error: unknown): number {
  if (error instanceof UsageError) return 2;
  if (error instanceof RunCancelled) return 130;
  if (error instanceof ModelApiError) return 3;
  return error instanceof RunError ? 4 : 1;
}

async function main(): Promise<void> {
  let code = 0;
  try {
    await dispatch(process.argv.slice(2));
  } catch (error) {
    const isUsage = error instanceof UsageError;
    report(`error: ${messageOf(error)}${isUsage ? `\n\n${error.help ?? HELP}` : ''}`);
    code = exitCodeOf(error);
  }
  await flushed();
  // A module of the user's may have left a timer or a connection open.
  process.exit(code);
}

void main();
