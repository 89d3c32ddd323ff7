import { IsBoolean, IsInt, IsString, Max, Min } from 'class-validator';
import {
  Agent,
  Arg,
  BaseAgent,
  Describe,
  inject,
  injectable,
  Instructions,
  ModelRetry,
  OutputValidator,
  PerRun,
  RunContext,
  Tool,
} from 'typebound';
import { Accounts, RiskPolicy } from './services.js';

export class SupportAnswer {
  @IsString() @Describe('What to tell the customer') advice!: string;
  @IsBoolean() blockCard!: boolean;
  @IsInt() @Min(0) @Max(10) @Describe('The risk of fraud') risk!: number;
}

export class BalanceQuery {
  @IsBoolean() @Describe('Whether to count payments that have not cleared') includePending = false;
}

@injectable()
export class SupportDeps {
  @PerRun() customerId!: number;

  constructor(@inject(Accounts) readonly accounts: Accounts) {}
}

@Agent({
  deps: SupportDeps,
  output: SupportAnswer,
  instructions: "You are a bank's first-line support. Help the customer, and judge the risk of fraud.",
})
export class SupportAgent extends BaseAgent<SupportDeps, SupportAnswer> {
  constructor(@inject(RiskPolicy) private readonly policy: RiskPolicy) {
    super();
  }

  @Instructions()
  customer(ctx: RunContext<SupportDeps>) {
    return `You are talking to customer ${ctx.deps.customerId}.`;
  }

  @Tool("The customer's balance, in dollars.")
  async balance(query: BalanceQuery, { deps }: RunContext<SupportDeps>) {
    const all = await deps.accounts.transactions(deps.customerId);
    return all.filter(({ pending }) => query.includePending || !pending).reduce((sum, { amount }) => sum + amount, 0);
  }

  @Tool("The customer's latest transactions, newest first.")
  async recentTransactions(
    @Arg('count', { constraints: [IsInt(), Min(1), Max(20)] }) count: number,
    { deps }: RunContext<SupportDeps>,
  ) {
    const all = await deps.accounts.transactions(deps.customerId);
    return all.toSorted((a, b) => b.at.getTime() - a.at.getTime()).slice(0, count);
  }

  @OutputValidator()
  highRiskBlocksCard(answer: SupportAnswer) {
    if (answer.risk >= this.policy.blockFrom && !answer.blockCard) {
      throw new ModelRetry(`At a risk of ${this.policy.blockFrom} or more, the card must be blocked.`);
    }
  }
}
