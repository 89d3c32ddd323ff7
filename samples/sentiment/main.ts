import { Container, Runner } from 'typebound';
import { main, pickModel } from '../support/command-line.js';
import type { Brain, StandInReply } from '../support/stand-in.js';
import { trace } from '../support/trace.js';
import { ReviewStore, SentimentAgent } from './sentiment.agent.js';

const reviews = new Map([
  ['Extract', ['Fast and reliable.', 'Great with messy invoices.', 'The setup was slow.']],
  ['Sync', ['Broken since the update.', 'Slow on large folders.']],
]);

/** Counts good and bad words in the reviews. */
const brain: Brain = ({ prompt, results }): StandInReply => {
  const text = results.get('recentReviews');
  if (text === undefined) return { recentReviews: { product: /(\w+)\W*$/.exec(prompt)?.[1] ?? '' } };
  const [good, bad] = [/fast|reliable|great/gi, /slow|broken/gi].map((words) => text.match(words)?.length ?? 0) as [
    number,
    number,
  ];
  const score = (good - bad) / Math.max(1, good + bad);
  return { final_result: { label: score > 0 ? 'positive' : score < 0 ? 'negative' : 'neutral', score } };
};

main(async (words, named) => {
  const container = new Container();
  container.bind(ReviewStore).toConstantValue({ recent: (product) => reviews.get(product) ?? [] });
  const question = words.join(' ') || 'How do people feel about Extract?';
  const run = new Runner({ container }).iter(SentimentAgent, question, { model: await pickModel(named, brain) });
  console.log('\nOutput:', (await trace(run)).output);
});
