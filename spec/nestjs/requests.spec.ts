import { collect, failure } from '../support/agents.js';
import { boot, listen } from './app.js';
import { Desk, expectApart, Front, Session, setup } from './desk.js';

const perRun = { ticket: 1 };

describe.each(['express', 'fastify'])('on %s', (platform) => {
  it('keeps overlapping requests apart', () => expectApart(platform, 10));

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

it('takes one request object in two applications', async () => {
  const request = { user: 'job' };
  for (const { runner } of [await boot(setup()), await boot(setup())]) {
    expect((await runner.run(Front, 'Go.', { perRun, request })).output).toBe('job 1, job 2');
  }
});

it('asks for a request where there is none, and refuses one that is no object', async () => {
  const { runner } = await boot(setup());
  expect((await failure(runner.run(Desk, 'Go.', { perRun }))).message).toMatch(/Deps is request-scoped.*\{ request \}/);
  expect((await failure(runner.run(Desk, 'Go.', { perRun, request: 'a' }))).message).toMatch(
    /"request" must be an obj/,
  );
});
