import { clip } from '../../errors/wording.js';
import { type ResponseMessage, textOf } from '../../messages/message.js';
import { type RunError, UnexpectedModelBehavior } from '../../messages/run-errors.js';
import type { RunRules } from './run-state.js';

/** Why a response is not looked into, and the error to end with if no retry is left. */
export interface Unusable {
  readonly feedback: string;
  readonly finalError?: RunError;
}

const truncated = (when: string) =>
  new UnexpectedModelBehavior('truncated', `The response reached the token limit ${when}. Raise settings.maxTokens.`);

/** Finds a response that is empty, cut off, refused or filtered. It throws where another try would not help. */
export function judgeResponse(response: ResponseMessage, rules: RunRules): Unusable | undefined {
  const { finishReason, finishDetail } = response;
  const detail = finishDetail ? `: ${clip(finishDetail, 1000)}` : '.';
  const empty = textOf(response) === '' && !response.parts.some((part) => part.kind === 'tool-call');
  switch (finishReason) {
    case 'refusal':
      throw new UnexpectedModelBehavior('refused', `The model refused to answer${detail}`);
    case 'content-filter': {
      const finalError = new UnexpectedModelBehavior(
        'content-filtered',
        `The provider's content filter stopped the response${detail}`,
      );
      const onlyThought = empty && response.parts.some((part) => part.kind === 'thinking');
      if (!onlyThought) throw finalError;
      return { feedback: `A content filter stopped the response before any answer. ${rules.howToAnswer}`, finalError };
    }
    case 'length':
      if (empty) throw truncated('before any answer');
      return {
        feedback: 'The response was cut off by the token limit, so none of it was used or run. Be more brief.',
        finalError: truncated('before it was complete'),
      };
    case 'invalid-tool-call':
      return { feedback: `The tool call was rejected${detail}` };
    default:
      return empty ? { feedback: `The response held no answer. ${rules.howToAnswer}` } : undefined;
  }
}
