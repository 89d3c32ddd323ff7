import { Type } from 'class-transformer';
import { ArrayNotEmpty, IsInt, IsPositive, IsString, ValidateNested } from 'class-validator';
import { Agent, BaseAgent, type DeepPartial, Describe, Runner } from 'typebound';
import { main, pickModel, printable } from '../support/command-line.js';
import type { Brain } from '../support/stand-in.js';

class Item {
  @IsString() name!: string;
  @IsInt() @IsPositive() quantity!: number;
  @IsString() @Describe('The words of the order that ask for it') quote!: string;
}

class Order {
  @ArrayNotEmpty() @ValidateNested({ each: true }) @Type(() => Item) items!: Item[];
}

@Agent({ output: Order, instructions: 'Turn the order into a list of items.' })
class OrderAgent extends BaseAgent<undefined, Order> {}

/** Makes an item of each number and the words after it. */
const brain: Brain = ({ prompt }) => {
  const found = [...prompt.matchAll(/(\d+) ([^,.]+?)(?=,|\.| and |$)/g)];
  return { final_result: { items: found.map(([quote, count, name]) => ({ name, quantity: Number(count), quote })) } };
};

function table({ items = [] }: DeepPartial<Order>): string[] {
  const cell = (text: string, width: number) => printable(text).replace(/\s/g, ' ').slice(0, width).padEnd(width);
  const line = (name = '', quantity: number | string = '', quote = '') =>
    `${cell(name, 24)} ${String(quantity).padStart(8)}  ${cell(quote, 32)}`.trimEnd();
  return [line('Item', 'Quantity', 'From'), ...items.map((item) => line(item.name, item.quantity, item.quote))];
}

main(async (words, named) => {
  const order = words.join(' ') || 'Please send 12 oak planks, 200 brass screws, 3 tins of varnish and 1 spirit level.';
  const live = process.stdout.isTTY;
  const stream = new Runner({ model: await pickModel(named, brain, live ? 60 : 0) }).stream(OrderAgent, order);
  let lines: string[] = [];
  for await (const partial of stream.partials()) {
    if (live) process.stdout.moveCursor(0, -lines.length);
    lines = table(partial);
    if (!live) continue;
    process.stdout.clearScreenDown();
    console.log(lines.join('\n'));
  }
  if (!live) console.log(lines.join('\n'));
  console.log(`\n${(await stream.result).output.items.length} items, validated.`);
});
