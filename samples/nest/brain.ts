import type { Brain, StandInReply } from '../support/stand-in.js';
import type { Order } from './orders.service.js';

/** Looks an order up, and refunds it if asked. It first copies the number as typed, so that a retry is seen. */
export const shopBrain: Brain = ({ prompt, results }): StandInReply => {
  const [typed, digits] = /(?:A-)?(\d{4})/i.exec(prompt) ?? [];
  if (!typed) return 'I can look up or refund an order. Which one is it: 1042 or 1057?';
  const found = results.get('findOrder');
  if (found === undefined) return { findOrder: { orderId: typed } };
  if (found.endsWith('try again.')) return { findOrder: { orderId: `A-${digits}` } };

  const order = JSON.parse(found) as Order | { error: string };
  if ('error' in order) return order.error;
  const item = order.item.toLowerCase();
  if (!/refund|money back/i.test(prompt) || order.status === 'refunded') {
    return `Your ${item} (order ${order.id}, $${order.dollars}) has been ${order.status}.`;
  }
  const refund = results.get('refund');
  if (refund === undefined) return { refund: { orderId: order.id } };
  return refund.includes('"error"')
    ? `I have not refunded the ${item}. Is there anything else I can do?`
    : `I have refunded $${order.dollars} for the ${item}. It should reach your card within five days.`;
};
