import type { PGlite } from '@electric-sql/pglite';
import { IsInt, IsString, Min } from 'class-validator';
import { Agent, BaseAgent, Describe, inject, Tool } from 'typebound';

const APPROVAL_FROM_DOLLARS = 50;

export class Refund {
  @IsString() @Describe('The order number') order!: string;
  @IsInt() @Min(1) dollars!: number;
}

/** Stands for a payment provider. It shares the store's database, so that what was paid outlives the process. */
export class Ledger {
  constructor(private readonly database: PGlite) {}

  static async open(database: PGlite): Promise<Ledger> {
    await database.query('CREATE TABLE IF NOT EXISTS refunds (order_number text, dollars numeric)');
    return new Ledger(database);
  }

  async pay({ order, dollars }: Refund): Promise<void> {
    await this.database.query('INSERT INTO refunds VALUES ($1, $2)', [order, dollars]);
  }

  async paid(): Promise<string[]> {
    const { rows } = await this.database.query<Refund>('SELECT order_number AS order, dollars FROM refunds');
    return rows.map(({ order, dollars }) => `$${dollars} for order ${order}`);
  }
}

@Agent({ instructions: "You handle a shop's refunds. Make the refund that is asked for, and say what came of it." })
export class RefundAgent extends BaseAgent {
  constructor(@inject(Ledger) private readonly ledger: Ledger) {
    super();
  }

  @Tool({
    description: 'Pays money back to the customer.',
    requiresApproval: ({ dollars }: Refund) => dollars >= APPROVAL_FROM_DOLLARS,
  })
  async refund(refund: Refund) {
    await this.ledger.pay(refund);
    return `Refunded $${refund.dollars} for order ${refund.order}.`;
  }
}
