import type { FunctionTool } from '../context/function-tool.js';
import { checkOptions, type Expectations, must } from '../errors/check-options.js';
import type { Class } from '../schema/shape.js';
import { defineTool } from '../tools/tool-definition.js';
import { invoke, membersOf } from './records.js';
import type { ToolOptions } from './tool.decorator.js';
import { toolSignature } from './tool-signature.js';

/** A `@Tool` method, waiting for the instance to call it on. */
export interface ToolMethod extends Pick<FunctionTool, 'definition' | 'source' | 'shape'> {
  bind(instance: object): FunctionTool;
}

const TOOL_OPTIONS: Expectations<ToolOptions> = {
  name: must.string,
  description: must.string,
  args: must.anything,
  retries: must.count,
  timeoutMs: must.duration,
  sequential: must.boolean,
};

/** The `@Tool` methods of a class. */
export function scanTools(type: Class): ToolMethod[] {
  return membersOf(type)
    .filter((member) => member.kind === 'Tool')
    .map((member) => {
      const source = `${member.prototype.constructor.name}.${member.key}`;
      const options: ToolOptions = member.options;
      checkOptions(`@Tool on ${source}`, options, TOOL_OPTIONS);
      const { name = member.key, description, retries, timeoutMs, sequential } = options;
      const signature = toolSignature(member, source);
      const { shape } = signature;
      const definition = defineTool(source, name, description ?? signature.description, shape);
      const bind = (instance: object): FunctionTool => ({
        definition,
        source,
        shape,
        retries,
        timeoutMs,
        sequential,
        execute: (args, ctx) => invoke(instance, member.key, signature.arrange(args, ctx)),
      });
      return { definition, source, shape, bind };
    });
}
