import type { FunctionTool } from '../context/function-tool.js';
import type { RunContext } from '../context/run-context.js';
import { ModelRetry, ToolFailed } from '../errors/signals.js';
import type { FilePart, ToolCallPart } from '../messages/message.js';
import { isFile } from '../messages/prompt.js';
import { RunCancelled, ToolError } from '../messages/run-errors.js';
import { type ToolAnswer, toolFeedback, toolReturn } from '../messages/tool-answers.js';
import { onAbort } from '../models/abort.js';
import { toJson } from '../schema/to-json.js';
import type { ValidationScope } from '../schema/validation/check-constraints.js';
import { validateJson } from '../schema/validation/validate.js';

/** What one call needs from its run. */
export interface CallScope extends ValidationScope {
  readonly runContext: RunContext;
  /** The same context with another signal. */
  withSignal(signal: AbortSignal): RunContext;
}

/** Validates a call's arguments, runs the tool and words the outcome. Any other exception is a {@link ToolError}. */
export async function callTool(tool: FunctionTool, call: ToolCallPart, scope: CallScope): Promise<ToolAnswer> {
  try {
    const args = await validateJson(tool.shape, call.args, scope);
    if (!args.ok) return toolFeedback(call, args.feedback);
    if (scope.runContext.signal.aborted) throw new RunCancelled();
    const execute = (ctx: RunContext) => tool.execute(args.value, ctx);
    const result = await (tool.timeoutMs ? withTimeout(tool.timeoutMs, scope, execute) : execute(scope.runContext));
    return successOf(call, result);
  } catch (error) {
    if (error instanceof ModelRetry) return toolFeedback(call, error.message);
    if (error instanceof ToolFailed) return toolReturn(call, 'failed', error.message);
    throw new ToolError(call.name, error);
  }
}

/** The answer that carries a result. Files in it are lifted out, and a numbered reference stays in their place. */
export function successOf(call: ToolCallPart, result: unknown): ToolAnswer {
  const files: FilePart[] = [];
  const content = toJson(result, (value) => (isFile(value) ? `[file ${files.push(value)}]` : undefined));
  const answer = toolReturn(call, 'success', content);
  return files.length > 0 ? { ...answer, files } : answer;
}

async function withTimeout(ms: number, scope: CallScope, execute: (ctx: RunContext) => unknown): Promise<unknown> {
  const controller = new AbortController();
  const { signal } = scope.runContext;
  let timer: NodeJS.Timeout | undefined;
  let unwatch: (() => void) | undefined;
  try {
    return await new Promise((resolve, reject) => {
      const stop = (error: Error, reason: unknown) => {
        reject(error);
        controller.abort(reason);
      };
      const message = `The tool timed out after ${ms} ms.`;
      timer = setTimeout(() => stop(new ModelRetry(message), new DOMException(message, 'TimeoutError')), ms);
      unwatch = onAbort(signal, () => stop(new RunCancelled(signal.reason), signal.reason));
      Promise.resolve(execute(scope.withSignal(controller.signal))).then(resolve, reject);
    });
  } finally {
    clearTimeout(timer);
    unwatch?.();
  }
}
