import { injectable } from 'typebound';

export interface Transaction {
  readonly at: Date;
  readonly payee: string;
  readonly amount: number;
  readonly pending: boolean;
}

/** Abstract, so the container must be told what implements it. */
export abstract class Accounts {
  abstract transactions(customerId: number): Promise<Transaction[]>;
}

export class InMemoryAccounts extends Accounts {
  constructor(private readonly byCustomer: Readonly<Record<number, Transaction[]>>) {
    super();
  }

  transactions(customerId: number): Promise<Transaction[]> {
    return Promise.resolve(this.byCustomer[customerId] ?? []);
  }
}

@injectable()
export class RiskPolicy {
  /** From this risk on, the card must be blocked. */
  readonly blockFrom = 7;
}
