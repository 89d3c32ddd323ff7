import { outlineOf } from '../models/formats/schema-instructions.js';
import type { OutputRequest } from '../models/model.js';

/** How the model may answer, for feedback on a response that did not. */
export function howToAnswer(request: OutputRequest): string {
  const call = `call ${request.tools.map((tool) => tool.name).join(' or ')}`;
  if (request.allowImage) {
    const ways = ['generate an image', request.tools.length > 0 && call, request.allowText && 'write text'];
    return `To answer, ${ways.filter(Boolean).join(', or ')}.`;
  }
  if (request.mode === 'text') return 'Answer with text.';
  if (request.mode === 'tool') return `To answer, ${call}${request.allowText ? ', or write text' : ''}.`;
  const json = `respond only with a JSON object of the form ${outlineOf(request.schema!)}`;
  return request.mode === 'auto'
    ? `To answer, ${call} if you have that tool; otherwise ${json}.`
    : `To answer, ${json}.`;
}
