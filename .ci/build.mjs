// Builds dist/cjs, dist/esm and the schema of agent specs.
// The CommonJS pass turns `import()` into `require`, which a default jest can run.
import { execFile } from 'node:child_process';
import { rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { promisify } from 'node:util';

const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');

async function build(folder, module, type, ...flags) {
  const outDir = `dist/${folder}`;
  const options = ['--module', module, '--moduleResolution', 'bundler', '--outDir', outDir, ...flags];
  await promisify(execFile)(process.execPath, [tsc, ...options]);
  await writeFile(`${outDir}/package.json`, `${JSON.stringify({ type })}\n`);
}

await rm('dist', { recursive: true, force: true });
try {
  await Promise.all([build('cjs', 'commonjs', 'commonjs'), build('esm', 'esnext', 'module', '--noCheck')]);
  const { EDITOR_SCHEMA } = await import('../dist/esm/agent-spec/spec-table.js');
  await writeFile('dist/agent-spec.schema.json', `${JSON.stringify(EDITOR_SCHEMA, null, 2)}\n`);
} catch (error) {
  console.error(error.stdout || error);
  process.exitCode = 1;
}
