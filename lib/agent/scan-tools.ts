import { type FunctionTool, TOOL_POLICY } from '../context/function-tool.js';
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
  ...TOOL_POLICY,
};

const scanned = new WeakMap<Class, readonly ToolMethod[]>();

/** The `@Tool` methods of a class, read once. */
export function scanTools(type: Class): readonly ToolMethod[] {
  if (!scanned.has(type)) scanned.set(type, scan(type));
  return scanned.get(type)!;
}

function scan(type: Class): ToolMethod[] {
  return membersOf(type)
    .filter((member) => member.kind === 'Tool')
    .map((member) => {
      const source = `${member.prototype.constructor.name}.${member.key}`;
      const options: ToolOptions = member.options;
      checkOptions(`@Tool on ${source}`, options, TOOL_OPTIONS);
      const { name = member.key, description, args: _, ...policy } = options;
      const signature = toolSignature(member, source);
      const { shape } = signature;
      const definition = defineTool(source, name, description ?? signature.description, shape);
      const tool = { ...policy, definition, source, shape };
      const bind = (instance: object): FunctionTool => ({
        ...tool,
        execute: (args, ctx) => invoke(instance, member.key, signature.arrange(args, ctx)),
      });
      return { definition, source, shape, bind };
    });
}
