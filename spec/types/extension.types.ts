import {
  Agent,
  Arg,
  BaseAgent,
  type Capability,
  EscalateOnOutputRetry,
  functionTool,
  RunContext,
  Runner,
  Tool,
  Toolset,
  TrimHistory,
} from 'typebound';
import { z } from 'zod';
import { typeOf } from './same.js';

class Refund {
  amount!: number;
}
class Deps {
  limit!: number;
}
class Other {
  name!: string;
}

@Toolset()
class Shared {
  @Tool() any(_ctx: RunContext<Deps>) {}
}

@Agent({ output: Refund })
class Child extends BaseAgent<undefined, Refund> {}

const needsOther: Capability<Other> = { instructions: (ctx) => ctx.deps.name };

@Agent({
  deps: Deps,
  toolsets: [Shared],
  capabilities: [
    new EscalateOnOutputRetry({ levels: [] }),
    new TrimHistory({}),
    { instructions: (ctx) => `${ctx.deps.limit}` },
  ],
})
export class Guarded extends BaseAgent<Deps> {
  @Tool({ requiresApproval: (args: Refund, ctx: RunContext<Deps>) => args.amount > ctx.deps.limit }) annotated(
    _args: Refund,
  ) {}
  @Tool({ args: Refund, requiresApproval: (args) => (typeOf(args).is<Refund>(true), true) }) inferred(_args: Refund) {}
  @Tool({ requiresApproval: (args) => (typeOf(args).is<unknown>(true), true) }) neverAny(_args: Refund) {}
  @Tool({ requiresApproval: (args: { amount: number }) => args.amount > 1 }) named(@Arg('amount') _amount: number) {}
  @Tool() async delegates(ctx: RunContext<Deps>) {
    typeOf((await ctx.delegate(Child, '')).output).is<Refund>(true);
  }

  // @ts-expect-error the method takes another DTO
  @Tool({ requiresApproval: (args: Other) => args.name === '' }) wrongArgs(_args: Refund) {}
  // @ts-expect-error the agent has other deps
  @Tool({ prepare: (_ctx: RunContext<Other>, definition) => definition }) wrongDeps() {}
}

functionTool({
  name: 'add',
  args: z.object({ a: z.number() }),
  execute: (args) => typeOf(args).is<{ a: number }>(true),
});

export async function resuming(runner: Runner) {
  typeOf(
    (await runner.resume(Child, 'id', { approvals: { a: true, b: { approved: false, reason: '' } } })).output,
  ).is<Refund>(true);
  // @ts-expect-error a decision is not text
  await runner.resume(Child, 'id', { approvals: { a: 'yes' } });
  // @ts-expect-error the capability needs other deps
  await runner.run(Guarded, '', { capabilities: [needsOther] });
}
