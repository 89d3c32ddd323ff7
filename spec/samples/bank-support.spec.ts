// How to test an agent: bind fakes in a container, and swap the model.
import { Container, ModelRetry, Runner } from 'typebound';
import { allowModelRequests, createRunContext, FunctionModel, TestModel, toolCall } from 'typebound/testing';
import { Accounts, InMemoryAccounts, RiskPolicy } from '../../samples/bank-support/services.js';
import { SupportAgent, SupportAnswer } from '../../samples/bank-support/support.agent.js';

allowModelRequests(false);

const accounts = new InMemoryAccounts({
  7: [
    { at: new Date(0), payee: 'Salary', amount: 100, pending: false },
    { at: new Date(1), payee: 'Shop', amount: -30, pending: true },
  ],
});
const perRun = { customerId: 7 };
let container;

beforeEach(() => {
  container = new Container();
  container.bind(Accounts).toConstantValue(accounts);
});

it('is wired up: every tool runs, and the output is valid', async () => {
  const { output, usage } = await new Runner({ container, model: new TestModel() }).run(SupportAgent, 'Hello', {
    perRun,
  });
  expect(output).toBeInstanceOf(SupportAnswer);
  expect(usage.toolCalls).toBe(2);
});

it('holds the model to the injected policy', async () => {
  container.bind(RiskPolicy).toConstantValue({ blockFrom: 2 });
  const answer = (blockCard) => toolCall('final_result', { advice: 'Take care.', risk: 3, blockCard });
  const model = new FunctionModel([answer(false), answer(true)]);
  const { output } = await new Runner({ container, model }).run(SupportAgent, 'I lost my card', { perRun });
  expect(output.blockCard).toBe(true);
  expect(model.requests[0].instructions).toContain('customer 7');
});

it('has tools and validators that are plain methods', async () => {
  const agent = new SupportAgent(new RiskPolicy());
  const ctx = createRunContext({ deps: { accounts, customerId: 7 } });
  expect(await agent.balance({ includePending: true }, ctx)).toBe(70);
  expect(() => agent.highRiskBlocksCard({ advice: '', risk: 9, blockCard: false })).toThrow(ModelRetry);
});
