import type { Brain, StandInReply } from '../support/stand-in.js';

/** Asks for the refund that the prompt names, then repeats what came of it. */
export const refundBrain: Brain = ({ prompt, results }): StandInReply => {
  const outcome = results.get('refund');
  if (outcome !== undefined) return outcome;
  const order = /order\s+#?([\w-]+)/i.exec(prompt)?.[1];
  const dollars = Number(/\$?(\d[\d,]*(?:\.\d+)?)/.exec(prompt.replace(/order\s+\S+/i, ''))?.[1]?.replaceAll(',', ''));
  return order && dollars
    ? { refund: { order, dollars } }
    : 'Name an amount and an order: Refund 120 for order A-1001.';
};
