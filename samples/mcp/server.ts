import { Arg, ModelRetry, Tool, Toolset } from 'typebound';
import { McpToolServer } from 'typebound/mcp';

const stock = new Map([
  ['bolts', 120],
  ['hinges', 8],
]);

@Toolset()
class Warehouse {
  @Tool('How many of an item are in stock.')
  count(@Arg('item') item: string) {
    const count = stock.get(item.toLowerCase());
    if (count === undefined) throw new ModelRetry(`No such item. There are: ${[...stock.keys()].join(', ')}.`);
    return { item, count };
  }
}

void new McpToolServer({ name: 'warehouse', toolsets: [Warehouse] }).serveStdio();
