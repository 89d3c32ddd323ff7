// A programmatic hand-off, then a write-and-review loop, as a graph.
import { type AgentSource, End, Graph, type GraphNode, type Message, Runner } from 'typebound';
import { main, pickModel, printable } from '../support/command-line.js';
import type { Brain } from '../support/stand-in.js';
import { BillingAgent, ReviewAgent, TechnicalAgent, TriageAgent } from './agents.js';

interface Ticket {
  readonly runner: Runner;
  readonly text: string;
  drafts: number;
}

type Writer = AgentSource<undefined, string>;

class Route implements GraphNode<Ticket, string> {
  async run({ runner, text }: Ticket): Promise<Write> {
    const { output } = await runner.run(TriageAgent, text);
    console.log(`Handed to the ${output.team} team.`);
    return new Write(output.team === 'billing' ? BillingAgent : TechnicalAgent, text, []);
  }
}

class Write implements GraphNode<Ticket, string> {
  constructor(
    readonly writer: Writer,
    readonly prompt: string,
    readonly history: Message[],
  ) {}

  async run(ticket: Ticket): Promise<Check> {
    const { output, messages } = await ticket.runner.run(this.writer, this.prompt, { history: this.history });
    console.log(`Draft ${++ticket.drafts}: ${printable(output)}`);
    return new Check(this.writer, output, messages);
  }
}

class Check implements GraphNode<Ticket, string> {
  constructor(
    readonly writer: Writer,
    readonly draft: string,
    readonly history: Message[],
  ) {}

  async run({ runner, drafts }: Ticket): Promise<Write | End<string>> {
    const { output } = await runner.run(ReviewAgent, this.draft);
    return output.good || drafts === 3 ? new End(this.draft) : new Write(this.writer, output.advice, this.history);
  }
}

const graph = new Graph<Ticket, string>([
  [Route, [Write]],
  [Write, [Check]],
  [Check, [Write, End]],
]);

const brain: Brain = ({ system, prompt }) => {
  if (system.startsWith('Triage'))
    return { final_result: { team: /charge|invoice|refund/i.test(prompt) ? 'billing' : 'technical' } };
  if (system.startsWith('Review')) return { final_result: { good: /sorry/i.test(prompt), advice: 'Apologise first.' } };
  return `${/apologise/i.test(prompt) ? 'We are sorry. ' : ''}Our ${/the (\w+) team/.exec(system)?.[1]} team is on it.`;
};

main(async (words, named) => {
  const runner = new Runner({ model: await pickModel(named, brain) });
  console.log(`${graph.toMermaid()}\n`);
  const reply = await graph.run(new Route(), { runner, text: words.join(' ') || 'I was charged twice.', drafts: 0 });
  console.log(`\nReply: ${printable(reply)}`);
});
