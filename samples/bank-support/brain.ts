import type { Brain, StandInReply } from '../support/stand-in.js';

/** Looks up the account, then answers. Its first answer is wrong on purpose, so that the retry is seen. */
export const supportBrain: Brain = ({ prompt, results }): StandInReply => {
  if (!results.has('balance')) return { balance: { includePending: true }, recentTransactions: { count: 1 } };
  const corrected = results.has('final_result');
  const [latest] = JSON.parse(results.get('recentTransactions') ?? '[]') as { payee: string; amount: number }[];
  const payment = latest ? ` The latest payment was $${Math.abs(latest.amount)} to ${latest.payee}.` : '';
  const advice = `Your balance is $${results.get('balance')}.${payment}`;
  if (!/lost|stolen|fraud/i.test(prompt))
    return { final_result: { advice, blockCard: false, risk: corrected ? 1 : 'low' } };
  return {
    final_result: {
      advice: corrected ? `We are blocking your card. ${advice}` : advice,
      blockCard: corrected,
      risk: 8,
    },
  };
};
