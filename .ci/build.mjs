// Builds dist/cjs, dist/esm and the schema of agent specs.
import { execFile } from 'node:child_process';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { promisify } from 'node:util';
import { build, transform } from 'esbuild';

const require = createRequire(import.meta.url);
const { exports, bin } = JSON.parse(await readFile('package.json', 'utf8'));

function compile(outDir, module, ...flags) {
  const options = ['--module', module, '--moduleResolution', 'bundler', '--outDir', outDir, ...flags];
  return promisify(execFile)(process.execPath, [require.resolve('typescript/bin/tsc'), ...options]);
}

/** Merging renames a class that is decorated or names itself. Keeping names everywhere would slow each closure of a run. */
const keepClassNames = {
  name: 'keep-class-names',
  setup: (bundler) =>
    bundler.onLoad({ filter: /modules[\\/](nestjs|temporal[\\/]worker)[\\/]/ }, async ({ path }) => ({
      contents: (await transform(await readFile(path, 'utf8'), { keepNames: true })).code,
    })),
};

/** Node pays for each ES module that it loads, so the many small files are merged into a few shared chunks. */
async function merge(from) {
  const entries = [...Object.values(exports).flatMap((entry) => entry.import ?? []), bin.typebound];
  const options = {
    bundle: true,
    format: 'esm',
    platform: 'node',
    packages: 'external',
    plugins: [keepClassNames],
    outbase: from,
    outdir: 'dist/esm',
  };
  const entryPoints = entries.map((path) => path.replace('./dist/esm', from));
  await build({ ...options, entryPoints, splitting: true, chunkNames: 'chunks/[name]-[hash]' });
  // It runs in Temporal's sandbox, so it shares no chunk.
  await build({ ...options, entryPoints: [`${from}/temporal/workflow/run.workflow.js`] });
  await rm(from, { recursive: true });
}

await rm('dist', { recursive: true, force: true });
try {
  await Promise.all([
    // This pass also turns `import()` into `require`, which a default jest can run.
    compile('dist/cjs', 'commonjs'),
    compile('dist/modules', 'esnext', '--noCheck', '--declarationDir', 'dist/esm'),
  ]);
  await merge('dist/modules');
  await writeFile('dist/esm/package.json', '{"type":"module"}\n');
  await writeFile('dist/cjs/package.json', '{"type":"commonjs"}\n');
  const { EDITOR_SCHEMA } = require('../dist/cjs/agent-spec/spec-table.js');
  await writeFile('dist/agent-spec.schema.json', `${JSON.stringify(EDITOR_SCHEMA, null, 2)}\n`);
} catch (error) {
  console.error(error.stdout || error);
  process.exitCode = 1;
}
