// After a change to the agent: npx typebound schema --project samples/signatures
import './typebound.generated.js';
import { Runner } from 'typebound';
import { main, pickModel } from '../support/command-line.js';
import type { Brain, StandInReply } from '../support/stand-in.js';
import { trace } from '../support/trace.js';
import { type Review, ReviewAgent } from './review.agent.js';

const reviews: Review[] = [
  { product: 'Extract', stars: 5, text: 'Great with messy invoices.' },
  { product: 'Extract', stars: 4, text: 'Fast, once it is set up.' },
  { product: 'Sync', stars: 1, text: 'Broken since the update.' },
];

/** Averages the stars, and quotes the first review. */
const brain: Brain = ({ prompt, results }): StandInReply => {
  const result = results.get('recentReviews');
  if (result === undefined) return { recentReviews: { product: prompt.match(/\w+/g)?.at(-1) ?? '' } };
  const found = JSON.parse(result) as Review[];
  const average = found.reduce((sum, { stars }) => sum + stars, 0) / found.length;
  const quote = found[0] ? { text: found[0].text, stars: found[0].stars } : null;
  return { final_result: { mood: average >= 4 ? 'positive' : average <= 2 ? 'negative' : 'mixed', quote } };
};

main(async (words, named) => {
  const options = { deps: { reviews }, model: await pickModel(named, brain) };
  const run = new Runner().iter(ReviewAgent, words.join(' ') || 'What do people say of Extract?', options);
  console.log('\nOutput:', (await trace(run)).output);
});
