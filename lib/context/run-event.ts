import type { ToolCallPart } from '../messages/message.js';
import type { ToolAnswer } from '../messages/tool-answers.js';
import type { ResponseDelta } from '../models/model.js';
import type { RunResult } from './run-result.js';

/** Something that happens during a run. */
export type ProgressEvent =
  | { readonly kind: 'request-start'; readonly step: number }
  | Exclude<ResponseDelta, { kind: 'usage' }>
  /** A whole call of a function tool, before it runs. */
  | ToolCallPart
  | { readonly kind: 'tool-result'; readonly id: string; readonly name: string; readonly result: ToolAnswer }
  /** The answer that was streamed is void: drop what was shown of it. */
  | { readonly kind: 'output-rejected'; readonly feedback: string };

/** An event of a streamed run. `result` comes last. */
export type RunEvent<Output = unknown> =
  ProgressEvent | { readonly kind: 'result'; readonly result: RunResult<Output> };
