import { agentGraph, End, Graph } from 'typebound';

class Count {
  constructor(readonly value) {}
  run(context) {
    context.seen.push(this.value);
    return this.value < context.until ? new Count(this.value + 1) : new Finish();
  }
}
class Finish {
  async run(context) {
    return new End(context.seen.join());
  }
}

describe('Graph', () => {
  const graph = new Graph([
    [Count, [Count, Finish]],
    [Finish, [End]],
  ]);

  it('runs nodes until one ends, and shows each to a visitor first', async () => {
    const visited = [];
    const value = await graph.run(new Count(1), { seen: [], until: 2 }, (step) => visited.push(step.constructor.name));
    expect(value).toBe('1,2');
    expect(visited).toEqual(['Count', 'Count', 'Finish', 'End']);
  });

  it('refuses a transition that was not declared', async () => {
    const narrow = new Graph([[Count, [Count, End]]]);
    await expect(narrow.run(new Count(1), { seen: [], until: 1 })).rejects.toThrow(
      'Count returned Finish, but may lead only to Count, End',
    );
    expect(() => new Graph([[Count, [Finish]]])).toThrow('Count leads to Finish, which is not in the graph');
  });

  it('draws the agent loop as Mermaid', () => {
    expect(agentGraph.toMermaid().split('\n  ')).toEqual([
      'stateDiagram-v2',
      '[*] --> UserPromptNode',
      'UserPromptNode --> ModelRequestNode',
      'ModelRequestNode --> CallToolsNode',
      'CallToolsNode --> ModelRequestNode',
      'CallToolsNode --> [*]',
    ]);
  });
});
