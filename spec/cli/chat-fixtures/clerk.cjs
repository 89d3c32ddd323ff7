const { Agent, BaseAgent, functionTool, Runner } = require('typebound');

const refund = functionTool({
  name: 'refund',
  args: { type: 'object', properties: { amount: { type: 'number' } } },
  requiresApproval: true,
  execute: ({ amount }) => `Paid ${amount}.`,
});

class Clerk extends BaseAgent {}
Agent({ toolsets: [refund] })(Clerk);
class Greeter extends BaseAgent {}
Agent()(Greeter);

module.exports = { Clerk, Greeter, runner: new Runner({ model: 'openai:from-the-runner' }) };
