import { Exclude, Type } from 'class-transformer';
import { IsString, ValidateNested } from 'class-validator';
import { End, MemoryStore, ModelRequestNode, Runner } from 'typebound';
import { allowModelRequests, FunctionModel, toolCall } from 'typebound/testing';
import { agentWith, answer, collect, failure } from './support/agents.js';
import { exec } from './support/process.js';
import { serve } from './support/server.js';

it('runs an agent of one copy of the package on the runner of another', async () => {
  const script = `
    const first = require('typebound');
    for (const path of Object.keys(require.cache)) if (!path.includes('node_modules')) delete require.cache[path];
    Promise.all([import('typebound'), import('typebound/testing')]).then(async ([second, { FunctionModel, toolCall }]) => {
      class Subject extends first.BaseAgent {
        flaky(ctx) { throw new first.ModelRetry('step ' + ctx.step); }
      }
      Reflect.defineMetadata('design:paramtypes', [first.RunContext], Subject.prototype, 'flaky');
      first.Tool()(Subject.prototype, 'flaky', Object.getOwnPropertyDescriptor(Subject.prototype, 'flaky'));
      first.Agent()(Subject);
      const error = await new second.Runner().run(Subject, 'Go.', { model: new FunctionModel(() => toolCall('flaky')) }).catch((e) => e);
      console.log(first.Runner !== second.Runner, error instanceof first.RetriesExhausted, error instanceof first.ToolError, error.message.slice(-6));
      console.log(Object.keys(require.cache).some((path) => /node_modules.(openai|ajv|typescript)./.test(path)));
    });`;
  expect(await exec(process.execPath, ['-e', script])).toEqual({
    code: 0,
    stderr: '',
    stdout: 'true true false step 2\nfalse\n',
  });
});

it('gives import and require the very same exports, in every entry', async () => {
  const script = `
    const entries = Object.entries(require('typebound/package.json').exports).filter(([, entry]) => entry.import);
    (async () => {
      for (const [path] of entries) {
        const name = 'typebound' + path.slice(1);
        require('node:assert').deepStrictEqual({ ...(await import(name)) }, { ...require(name) });
      }
      require('node:fs').accessSync((await import('typebound/temporal')).TemporalWorker.workflowsPath);
    })();`;
  expect(await exec(process.execPath, ['-e', script])).toEqual({ code: 0, stdout: '', stderr: '' });
});

it('loads no feature that a program does not use', async () => {
  const script = `
    const { Agent, BaseAgent, resolveModel, Runner } = require('typebound');
    class Subject extends BaseAgent {}
    Agent()(Subject);
    const fetch = async () => Response.json({ choices: [{ message: { content: 'Hello.' } }] });
    new Runner().run(Subject, 'Go.', { model: resolveModel('ollama:m', { fetch }) }).then(() => {
      console.log(JSON.stringify(Object.keys(require.cache).filter((path) => !path.includes('node_modules'))));
    });`;
  const loaded = JSON.parse((await exec(process.execPath, ['-e', script])).stdout).map(
    (path) => path.split('/dist/')[1],
  );
  const features =
    /^(agent-spec|journal|evals|realtime|mcp|temporal|ui|nestjs|store|cli)\/|embed|run-many|partial|format\.js|trace-|metrics|request-log|transcript|(anthropic|google|openai|openrouter)-profile|output-function-step|approved-args|kept-delegate|repair-json/;
  // What is left of a feature declares the names that the root exports.
  expect(loaded.filter((path) => features.test(path)).sort()).toEqual([
    'agent-spec/load-agent.js',
    'journal/guard-store.js',
    'journal/memory-store.js',
    'journal/store.js',
    'models/embeddings/embed.js',
    'models/embeddings/resolve-embedding-model.js',
    'models/formats/openai-chat/format.js',
    'models/formats/wire-format.js',
  ]);
});

it('steps through a stored run whose journal loads after jest has reset its modules', async () => {
  const runner = new Runner({ store: new MemoryStore(), model: new FunctionModel(['Hello.']) });
  jest.resetModules();
  const nodes = await collect(runner.iter(agentWith(), 'Go.', { conversationId: 'chat' }));
  expect(nodes[1]).toBeInstanceOf(ModelRequestNode);
  expect(nodes.at(-1)).toBeInstanceOf(End);
});

it("keeps class-transformer's decorators through a pause in a delegate, after jest has reset its modules", async () => {
  class Line {
    @IsString() sku!: string;
  }
  class Order {
    @ValidateNested({ each: true }) @Type(() => Line) lines!: Line[];
    @Exclude() margin = 'secret';
  }
  const Reader = agentWith({ output: Order, model: new FunctionModel([answer({ lines: [{ sku: 'A' }] })]) });
  const Payer = agentWith(
    { model: new FunctionModel([toolCall('pay'), 'Paid.']) },
    { pay: [{ requiresApproval: true }, () => 1] },
  );
  let order;
  const both = async (_, ctx) => {
    order = (await ctx.delegate(Reader, 'Read.')).output;
    await ctx.delegate(Payer, 'Pay.');
    return order;
  };
  const Outer = agentWith({ output: Order }, { both });
  const store = new MemoryStore();
  const runner = new Runner({ store, model: new FunctionModel([toolCall('both'), answer({ lines: [] })]) });
  jest.resetModules();

  const { id, pending } = await failure(runner.run(Outer, 'Go.', { conversationId: 'chat' }));
  await runner.resume(Outer, id, { approvals: { [pending[0].id]: true } });
  expect(order.lines[0]).toBeInstanceOf(Line);
  expect((await store.readConversation('chat'))[0].output).toEqual({ lines: [] });
});

it('still forbids requests after jest has reset its modules', async () => {
  allowModelRequests(false);
  jest.resetModules();
  const reloaded = await import('typebound');
  const server = await serve();
  const model = reloaded.resolveModel('openai:m', { apiKey: 'key', baseURL: server.baseURL });
  await expect(reloaded.requestModel(model, 'Hi')).rejects.toThrow('allowModelRequests');
  expect(server.requests).toEqual([]);
});
