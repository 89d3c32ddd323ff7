// Validates 1,000 nested items from JSON text: a whole typebound run, against plainToInstance and validate.
import assert from 'node:assert/strict';
import { Agent, BaseAgent, Runner } from 'typebound';
import { plainToInstance, Type } from 'class-transformer';
import * as v from 'class-validator';
import { dto } from './dto.mjs';
import { sample } from './measure.mjs';

const text = JSON.stringify({
  items: Array.from({ length: 1000 }, (_, id) => ({
    id,
    name: `Item ${id}`,
    state: 'open',
    price: { amount: id / 4, taxed: true },
  })),
});

async function compare(label) {
  const Price = dto({ amount: [Number, v.IsNumber(), v.Min(0)], taxed: [Boolean, v.IsBoolean()] });
  const Item = dto({
    id: [Number, v.IsInt()],
    name: [String, v.IsString(), v.MaxLength(40)],
    state: [String, v.IsIn(['open', 'done'])],
    price: [Price, v.ValidateNested(), Type(() => Price)],
  });
  const Order = dto({ items: [Array, v.IsArray(), v.ValidateNested({ each: true }), Type(() => Item)] });
  const parts = [{ kind: 'tool-call', id: 'call', name: 'final_result', args: text }];
  class Subject extends BaseAgent {}
  Agent({
    output: Order,
    model: { provider: 'bench', name: 'fixed', request: async () => ({ kind: 'response', parts }) },
  })(Subject);
  const runner = new Runner();

  const tenTimes = (work) => async () => {
    for (let round = 0; round < 10; round++) assert.ok((await work()).items[999].price instanceof Price);
  };
  const ours = await sample(tenTimes(async () => (await runner.run(Subject, 'Go.')).output));
  const stock = await sample(
    tenTimes(async () => {
      const order = plainToInstance(Order, JSON.parse(text));
      assert.equal((await v.validate(order)).length, 0);
      return order;
    }),
  );
  console.log(
    `| ${label} | ${(ours / 10).toFixed(2)} ms | ${(stock / 10).toFixed(2)} ms | ${(stock / ours).toFixed(1)}× |`,
  );
}

console.log('| Other classes | typebound | plainToInstance + validate | Faster by |\n|---|---|---|---|');
await compare('0');
for (let count = 0; count < 500; count++) dto({ name: [String, v.IsString()], at: [Date, Type(() => Date)] });
await compare('500');
