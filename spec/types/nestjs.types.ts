import { Agent, BaseAgent, type RunContext, type Runner } from 'typebound';
import { TypeboundModule } from 'typebound/nestjs';

@Agent()
class Chat extends BaseAgent {}
declare const runner: Runner;
declare const ctx: RunContext;

void runner.run(Chat, 'Hello', { request: { user: 'a' } });
void runner.resume(Chat, 'id', {}, { request: {} });
// @ts-expect-error a request is an object
void runner.run(Chat, 'Hello', { request: 'a' });
// @ts-expect-error a delegate has its parent's request
void ctx.delegate(Chat, 'Hello', { request: {} });

TypeboundModule.forRootAsync({ inject: ['MODEL'], useFactory: (model: string) => Promise.resolve({ model }) });
// @ts-expect-error Nest is the container
TypeboundModule.forRoot({ container: undefined });
// @ts-expect-error the factory returns the options
TypeboundModule.forRootAsync({ useFactory: () => ({ drainMs: '1s' }) });
