import { Container, Runner } from 'typebound';
import { main, pickModel } from '../support/command-line.js';
import { trace } from '../support/trace.js';
import { supportBrain } from './brain.js';
import { Accounts, InMemoryAccounts } from './services.js';
import { SupportAgent } from './support.agent.js';

const container = new Container();
container.bind(Accounts).toConstantValue(
  new InMemoryAccounts({
    123: [
      { at: new Date('2026-03-01T08:00:00Z'), payee: 'Salary', amount: 2400, pending: false },
      { at: new Date('2026-03-02T10:15:00Z'), payee: 'Rent', amount: -1100, pending: false },
      { at: new Date('2026-03-04T23:40:00Z'), payee: 'Online electronics', amount: -649.5, pending: true },
    ],
  }),
);

main(async (words, named) => {
  const runner = new Runner({ container, model: await pickModel(named, supportBrain) });
  const question = words.join(' ') || 'I lost my card yesterday. What is my balance?';
  const { output, usage } = await trace(runner.iter(SupportAgent, question, { perRun: { customerId: 123 } }));
  console.log('\nOutput:', output);
  console.log(`Usage: ${usage.requests} requests, ${usage.toolCalls} tool calls, ${usage.totalTokens} tokens`);
});
