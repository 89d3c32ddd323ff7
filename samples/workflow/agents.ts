import { IsBoolean, IsIn, IsString } from 'class-validator';
import { Agent, BaseAgent } from 'typebound';

export class Triage {
  @IsIn(['billing', 'technical']) team!: 'billing' | 'technical';
}

export class Review {
  @IsBoolean() good!: boolean;
  @IsString() advice!: string;
}

@Agent({ output: Triage, instructions: 'Triage: say which team should answer.' })
export class TriageAgent extends BaseAgent<undefined, Triage> {}

@Agent({ instructions: 'You are the billing team. Write a short reply.' })
export class BillingAgent extends BaseAgent {}

@Agent({ instructions: 'You are the technical team. Write a short reply.' })
export class TechnicalAgent extends BaseAgent {}

@Agent({ output: Review, instructions: 'Review this reply. It is good only if it apologises.' })
export class ReviewAgent extends BaseAgent<undefined, Review> {}
