import { Inject, Injectable, Scope } from '@nestjs/common';
import { REQUEST } from '@nestjs/core';
import { Agent, BaseAgent, PerRun, RunContext, Runner, Tool } from 'typebound';
import { collect, failure, gate } from '../support/agents.js';
import { boot, listen, relay } from './app.js';

@Injectable({ scope: Scope.REQUEST })
class Session {
  note = '';
  constructor(@Inject(REQUEST) readonly request) {}
}

@Injectable()
class Deps {
  @PerRun() ticket!: number;
  constructor(readonly session: Session) {}
}

@Agent({ deps: Deps })
class Desk extends BaseAgent<Deps> {
  @Tool('Who asks.') who(ctx: RunContext<Deps>) {
    return `${ctx.deps.session.request.user} ${ctx.deps.ticket}${ctx.deps.session.note}`;
  }
}

@Agent()
class Front extends BaseAgent {
  constructor(readonly runner: Runner) {
    super();
  }

  @Tool('Asks the desk.') async who(ctx: RunContext) {
    const nested = await this.runner.run(Desk, 'Go.', { perRun: { ticket: 2 } });
    return `${(await ctx.delegate(Desk, 'Go.')).output}, ${nested.output}`;
  }
}

const setup = () => ({ options: { model: relay('who') }, providers: [Session, Deps, Desk, Front] });
const perRun = { ticket: 1 };

describe.each(['express', 'fastify'])('on %s', (platform) => {
  it('keeps 500 overlapping requests apart', async () => {
    const all = gate();
    let arrived = 0;
    const meet = {
      async wrapModelRequest(request, next) {
        if (++arrived === 500) all.open();
        await all.opened;
        return next(request);
      },
    };
    const post = await listen(platform, setup(), async (runner, { body }) => {
      return (await runner.run(Desk, 'Go.', { perRun: { ticket: body.ticket }, capabilities: [meet] })).output;
    });
    const tickets = Array.from({ length: 500 }, (_, at) => at);
    const replies = await Promise.all(tickets.map((ticket) => post({ user: `user${ticket}`, ticket })));
    expect(replies.map(({ body }) => body.answer)).toEqual(tickets.map((ticket) => `user${ticket} ${ticket}`));
  });

  it("shares a request-scoped controller's instances, but not one run's deps with another", async () => {
    const post = await listen(platform, { ...setup(), inject: Session }, (runner, _, session) => {
      session.note = '!';
      return Promise.all([1, 2].map(async (ticket) => (await runner.run(Desk, 'Go.', { perRun: { ticket } })).output));
    });
    expect((await post({ user: 'a' })).body.answer).toEqual(['a 1!', 'a 2!']);
  });

  it('keeps the request that made a run, when another consumes it', async () => {
    let stream, steps;
    const post = await listen(platform, setup(), async (runner) => {
      if (steps) return collect(steps).then(async () => [steps.result.output, (await stream.result).output]);
      stream = runner.stream(Desk, 'Go.', { perRun });
      steps = runner.iter(Front, 'Go.', { perRun });
    });
    await post({ user: 'first' });
    expect((await post({ user: 'second' })).body.answer).toEqual(['first 1, first 2', 'first 1']);
  });
});

it('gives the request option to the run, its delegates and the runs that its tools start', async () => {
  const { runner } = await boot(setup());
  expect((await runner.run(Front, 'Go.', { perRun, request: { user: 'job' } })).output).toBe('job 1, job 2');
});

it('asks for a request where there is none, and refuses one that is no object', async () => {
  const { runner } = await boot(setup());
  expect((await failure(runner.run(Desk, 'Go.', { perRun }))).message).toMatch(/Deps is request-scoped.*\{ request \}/);
  expect((await failure(runner.run(Desk, 'Go.', { perRun, request: 'a' }))).message).toMatch(/"request" must be an obj/);
});
