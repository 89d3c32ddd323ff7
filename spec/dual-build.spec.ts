import { exec } from './support/process.js';

it('runs an agent of one build on the runner of the other', async () => {
  const script = `
    const cjs = require('typebound');
    Promise.all([import('typebound'), import('typebound/testing')]).then(async ([esm, { FunctionModel, toolCall }]) => {
      class Subject extends cjs.BaseAgent {
        flaky(ctx) { throw new cjs.ModelRetry('step ' + ctx.step); }
      }
      Reflect.defineMetadata('design:paramtypes', [cjs.RunContext], Subject.prototype, 'flaky');
      cjs.Tool()(Subject.prototype, 'flaky', Object.getOwnPropertyDescriptor(Subject.prototype, 'flaky'));
      cjs.Agent()(Subject);
      const error = await new esm.Runner().run(Subject, 'Go.', { model: new FunctionModel(() => toolCall('flaky')) }).catch((e) => e);
      console.log(cjs.Runner !== esm.Runner, error instanceof cjs.RetriesExhausted, error instanceof cjs.ToolError, error.message.slice(-6));
      console.log(Object.keys(require.cache).some((path) => /node_modules.(openai|ajv|typescript)./.test(path)));
    });`;
  expect(await exec(process.execPath, ['-e', script])).toEqual({
    code: 0,
    stderr: '',
    stdout: 'true true false step 2\nfalse\n',
  });
});

it('has the same exports, under the same names, in both builds of every entry', async () => {
  const script = `
    // inversify minifies its own ES module, so the names of what we pass on from it differ.
    const ours = (key) => !(key in require('inversify'));
    const names = (module) => Object.keys(module).map((key) => key + ':' + (ours(key) && module[key].name)).sort().join();
    (async () => {
      for (const entry of ['', '/testing', '/nestjs', '/ui', '/mcp', '/store', '/temporal']) {
        require('node:assert').equal(names(await import('typebound' + entry)), names(require('typebound' + entry)));
      }
      require('node:fs').accessSync((await import('typebound/temporal')).TemporalWorker.workflowsPath);
    })();`;
  expect(await exec(process.execPath, ['-e', script])).toEqual({ code: 0, stdout: '', stderr: '' });
});
