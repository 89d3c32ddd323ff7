import { randomUUID } from 'node:crypto';
import { Client } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime } from '@temporalio/worker';
import { Container, Runner, UserError } from 'typebound';
import { TemporalRunner, TemporalWorker } from 'typebound/temporal';
import { main, pickModel, printable } from '../support/command-line.js';
import type { Brain, StandInReply } from '../support/stand-in.js';
import { Payments, RefundAgent } from './refund.agent.js';

const brain: Brain = ({ prompt, results }): StandInReply => {
  const amount = Number(/\d+(\.\d+)?/.exec(prompt)?.[0]);
  const reply = amount > 0 ? results.get('refund') : 'How much should I refund?';
  if (reply === undefined) return { refund: { amount } };
  return { final_result: { refunded: reply.startsWith('Refunded'), reply } };
};

main(async (words, model) => {
  Runtime.install({ logger: new DefaultLogger('ERROR') });
  const address = process.env.TEMPORAL_ADDRESS ?? '127.0.0.1:7233';
  const connection = await NativeConnection.connect({ address }).catch((cause: unknown) => {
    const fix = 'Run `temporal server start-dev` in another terminal, or set TEMPORAL_ADDRESS.';
    throw new UserError('invalid-option', `No Temporal server answers at ${address}. ${fix}`, { cause });
  });
  try {
    const container = new Container();
    container.bind(Payments).toConstantValue(new Payments());
    const runner = new Runner({ container, model: await pickModel(model, brain) });
    const taskQueue = `refunds-${randomUUID()}`;
    const newWorker = () => TemporalWorker.create(runner, [RefundAgent], { connection, taskQueue });

    const durable = new TemporalRunner({ client: new Client({ connection }), taskQueue });
    const run = await durable.start(RefundAgent, words.join(' ') || 'Refund my 250 dollars.');
    const pending = await (await newWorker()).runUntil(() => run.untilPaused());
    for (const { name, args } of pending) console.log(printable(`The run waits for: ${name} ${JSON.stringify(args)}`));
    console.log('The first worker has stopped. The run is kept by Temporal, and a second worker takes it up.');

    const second = await newWorker();
    const { output, usage } = await second.runUntil(async () => {
      for (let calls = pending; calls.length > 0; calls = await run.untilPaused())
        for (const { id } of calls) await run.approve(id);
      return run.result();
    });
    console.log(output, `after ${usage.requests} requests`);
  } finally {
    await connection.close();
  }
});
