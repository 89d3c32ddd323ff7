import { Agent, BaseAgent, RunContext, token, Tool } from 'typebound';

export interface Review {
  product: string;
  stars: number;
  text: string;
}

export interface Deps {
  reviews: readonly Review[];
}

/** Words from one review. */
export interface Quote {
  text: string;
  /** From 1 to 5. */
  stars: number;
}

/** What customers think of a product. */
export class Verdict {
  mood!: 'positive' | 'negative' | 'mixed';
  /** The review that says it best, or null if there are none. */
  quote!: Quote | null;
}

@Agent({ deps: token<Deps>('Deps'), output: Verdict, instructions: 'Judge the mood of the reviews.' })
export class ReviewAgent extends BaseAgent<Deps, Verdict> {
  /**
   * Fetch the latest reviews of a product.
   *
   * @param product The name of the product.
   * @param limit The most reviews to return.
   */
  @Tool()
  recentReviews(ctx: RunContext<Deps>, product: string, limit = 5) {
    return ctx.deps.reviews.filter((review) => review.product === product).slice(0, limit);
  }
}
