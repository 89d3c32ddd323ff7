import { Controller, Post, Req } from '@nestjs/common';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { Test } from '@nestjs/testing';
import { Runner } from 'typebound';
import { TypeboundModule } from 'typebound/nestjs';
import { FunctionModel, toolCall } from 'typebound/testing';

const apps = [];
afterEach(() => Promise.all(apps.splice(0).map((app) => app.close())));

/** A model that calls one tool, and answers with its result. */
export const relay = (tool) =>
  new FunctionModel((messages) => {
    const result = messages.at(-1).parts.find((part) => part.kind === 'tool-return');
    return result ? String(result.content) : toolCall(tool);
  });

/** A started application with no server. */
export async function boot({ options = {}, imports = [], ...metadata }, override = (builder) => builder) {
  const builder = Test.createTestingModule({ imports: [TypeboundModule.forRoot(options), ...imports], ...metadata });
  const app = await (await override(builder).compile()).init();
  return { app, runner: app.get(Runner) };
}

/** A listening application whose one route calls `handle(runner, request)`. A guard reads the user from the body. */
export async function listen(platform, { options = {}, providers = [], inject }, handle) {
  @Controller()
  class Route {
    constructor(
      readonly runner: Runner,
      readonly injected: unknown,
    ) {}

    @Post() async post(@Req() request) {
      return { answer: await handle(this.runner, request, this.injected) };
    }
  }
  Reflect.defineMetadata('design:paramtypes', [Runner, inject ?? Runner], Route);
  const imports = [TypeboundModule.forRoot(options)];
  const module = await Test.createTestingModule({ imports, providers, controllers: [Route] }).compile();
  const app =
    platform === 'fastify'
      ? module.createNestApplication(new FastifyAdapter(), { logger: false })
      : module.createNestApplication({ logger: false });
  app.useGlobalGuards({
    canActivate(context) {
      const request = context.switchToHttp().getRequest();
      request.user = request.body.user;
      return true;
    },
  });
  apps.push(app);
  await app.listen(0, '127.0.0.1');
  const url = await app.getUrl();
  return async (body = {}) => {
    const headers = { 'content-type': 'application/json' };
    const response = await fetch(url, { method: 'POST', headers, body: JSON.stringify(body) });
    return { status: response.status, headers: response.headers, body: await response.json() };
  };
}
