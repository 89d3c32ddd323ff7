import { Agent, Arg, BaseAgent, Runner, Tool } from 'typebound';
import { FunctionModel, toolCall } from 'typebound/testing';

/** An agent whose refunds need approval. Its model refunds when asked to, then reports the call's outcome. */
export function openShop(store, pay, leaseMs?) {
  @Agent({})
  class Shop extends BaseAgent {
    @Tool({ description: 'Refunds an order.', requiresApproval: true })
    async refund(@Arg('order', { type: String }) order: string) {
      await pay(order);
      return 'paid';
    }
  }
  const model = new FunctionModel((messages) => {
    const last = messages.at(-1).parts.at(-1);
    if (last.kind === 'tool-return') return last.outcome;
    return last.content === 'refund' ? toolCall('refund', { order: 'A\0\ud800' }, 'call_1') : 'noted';
  });
  const runner = new Runner({ store, model, leaseMs });
  return {
    say: (prompt, options = {}) => runner.run(Shop, prompt, options),
    approve: (id, options = {}) => runner.resume(Shop, id, { approvals: { call_1: true } }, options),
  };
}
