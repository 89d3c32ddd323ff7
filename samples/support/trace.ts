import type { AgentRun, Message, RunResult } from 'typebound';
import { printable } from './command-line.js';

/** Steps through a run, and prints each message as it is added. */
export async function trace<Output>(run: AgentRun<Output>): Promise<RunResult<Output>> {
  for await (const node of run) {
    if (node.kind === 'model-request') print(node.request);
    if (node.kind === 'call-tools') print(node.response);
  }
  return run.result!;
}

function print({ parts }: Message): void {
  const line = (label: string, text: string) =>
    console.log(`${label.padEnd(7)} ${printable(text).replaceAll('\n', '\n        ')}`);
  for (const part of parts) {
    if (part.kind === 'user-prompt') line('user', part.content);
    if (part.kind === 'text') line('model', part.text);
    if (part.kind === 'tool-call') line('call', `${part.name} ${part.args}`);
    if (part.kind === 'tool-return') line('result', `${part.toolName} ${JSON.stringify(part.content)}`);
    if (part.kind === 'retry-feedback') line('retry', part.content);
  }
}
