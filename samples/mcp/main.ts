import { join } from 'node:path';
import { Agent, BaseAgent, Runner } from 'typebound';
import { McpToolset } from 'typebound/mcp';
import { main, pickModel } from '../support/command-line.js';
import type { Brain, StandInReply } from '../support/stand-in.js';
import { trace } from '../support/trace.js';

/** The server is a process of its own, which starts with the run and ends with it. */
const warehouse = new McpToolset({
  command: process.execPath,
  args: [join(__dirname, 'server.js')],
  prefix: 'warehouse',
});

@Agent({ instructions: 'Answer questions about the stock.', toolsets: [warehouse] })
class StockAgent extends BaseAgent {}

/** Looks up the last word of the question. */
const brain: Brain = ({ prompt, results }): StandInReply => {
  const result = results.get('warehouse_count');
  if (result === undefined) return { warehouse_count: { item: /(\w+)\W*$/.exec(prompt)?.[1] ?? '' } };
  const count = /"count":(\d+)/.exec(result)?.[1];
  return count ? `There are ${count} in stock.` : 'We do not stock that.';
};

main(async (words, named) => {
  const question = words.join(' ') || 'Do we have hinges?';
  await trace(new Runner().iter(StockAgent, question, { model: await pickModel(named, brain) }));
});
