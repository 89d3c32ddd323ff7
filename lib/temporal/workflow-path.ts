import { extname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The file that Temporal bundles. A call site is the one way to a module's own path in both module formats. */
export function workflowPath(): string {
  const original = Object.getOwnPropertyDescriptor(Error, 'prepareStackTrace');
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 1;
  Error.prepareStackTrace = (_error, [site]) => site?.getFileName();
  const here = new Error().stack!;
  Error.stackTraceLimit = stackTraceLimit;
  if (original) Object.defineProperty(Error, 'prepareStackTrace', original);
  else Reflect.deleteProperty(Error, 'prepareStackTrace');
  // This file is in the folder of the entry point, into which the ES module build merges it.
  const path = here.startsWith('file:') ? fileURLToPath(here) : here;
  return join(path, '../workflow', `run.workflow${extname(path)}`);
}
