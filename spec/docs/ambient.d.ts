// What the snippets in the docs may use without declaring it.
import type * as sentiment from '../../samples/sentiment/sentiment.agent.js';
import type * as support from '../../samples/bank-support/support.agent.js';
import type * as services from '../../samples/bank-support/services.js';
import type * as typebound from 'typebound';

declare global {
  const runner: typebound.Runner;
  const container: typebound.Container;
  const apiKey: string;
  const signal: AbortSignal;

  const ReviewStore: typeof sentiment.ReviewStore;
  type ReviewStore = sentiment.ReviewStore;
  const store: ReviewStore;
  const Sentiment: typeof sentiment.Sentiment;
  type Sentiment = sentiment.Sentiment;
  const SentimentAgent: typeof sentiment.SentimentAgent;

  const Accounts: typeof services.Accounts;
  type Accounts = services.Accounts;
  const accounts: Accounts;
  const SupportAgent: typeof support.SupportAgent;
}
