import { IsInt, IsString, Max } from 'class-validator';
import {
  Agent,
  Arg,
  BaseAgent,
  Describe,
  Instructions,
  listOf,
  OutputValidator,
  RunContext,
  Runner,
  SystemPrompt,
  Tool,
  UserError,
} from 'typebound';
import { FunctionModel, toolCall } from 'typebound/testing';
import { agentWith, partsOf, requestOf, run } from '../support/agents.js';

class Query {
  @IsString() @Describe('What to find') text!: string;
}

describe('tool parameters', () => {
  @Agent()
  class Tools extends BaseAgent {
    @Tool('Takes a DTO.')
    dto(ctx: RunContext, query: Query) {
      return [query instanceof Query, query.text, ctx.toolName];
    }

    @Tool({ name: 'named_args' })
    named(
      @Arg('text') @Describe('Words') text: string,
      ctx: RunContext,
      @Arg('tags', { type: listOf(String) }) tags: string[],
      @Arg('limit', { optional: true, constraints: [IsInt(), Max(9)] }) limit: number = 5,
    ) {
      return [text, ctx.step, tags, limit];
    }

    @Tool()
    none() {
      return 'none';
    }
  }

  it('describes a DTO, named arguments and no arguments', async () => {
    const closed = { type: 'object', additionalProperties: false };
    expect((await requestOf(Tools)).tools).toEqual([
      {
        name: 'dto',
        description: 'Takes a DTO.',
        parameters: {
          ...closed,
          required: ['text'],
          properties: { text: { type: 'string', description: 'What to find' } },
        },
      },
      {
        name: 'named_args',
        parameters: {
          ...closed,
          required: ['text', 'tags'],
          properties: {
            text: { type: 'string', description: 'Words' },
            tags: { type: 'array', items: { type: 'string' } },
            limit: { type: 'integer', maximum: 9 },
          },
        },
      },
      { name: 'none', parameters: { ...closed, required: [], properties: {} } },
    ]);
  });

  it('puts each argument and the context in its place', async () => {
    const calls = [
      toolCall('dto', { text: 'a' }),
      toolCall('named_args', { text: 'b', tags: ['c'], limit: null }),
      toolCall('none', ''),
    ];
    const { messages } = await run(Tools, [calls, 'done']);
    expect(partsOf(messages, 'tool-return').map((part) => part.content)).toEqual([
      [true, 'a', 'dto'],
      ['b', 1, ['c'], 5],
      'none',
    ]);
  });

  it('enforces the constraints of a named argument', async () => {
    const { messages } = await run(Tools, [toolCall('named_args', { text: 'b', tags: [], limit: 10 }), 'done']);
    expect(partsOf(messages, 'retry-feedback')[0].content).toContain('limit must not be greater than 9 (got 10)');
  });
});

describe('prompts', () => {
  it('computes instructions for every request, and system prompts once', async () => {
    @Agent({ instructions: 'Fixed.', systemPrompt: 'Standing.' })
    class Prompted extends BaseAgent {
      @Instructions() async step(ctx: RunContext) {
        return `Step ${ctx.step}.`;
      }
      @Instructions() nothing() {
        return undefined;
      }
      @SystemPrompt() opening(ctx: RunContext) {
        return `Began at ${ctx.step}.`;
      }
      @Tool() ping() {}
    }
    const model = new FunctionModel([toolCall('ping'), 'done']);
    const { messages } = await new Runner().run(Prompted, 'Go.', { model, instructions: 'Extra.' });
    expect(model.requests.map((request) => request.instructions)).toEqual([
      'Fixed.\n\nExtra.\n\nStep 1.',
      'Fixed.\n\nExtra.\n\nStep 2.',
    ]);
    expect(partsOf(messages, 'system-prompt').map((part) => part.content)).toEqual(['Standing.', 'Began at 0.']);
    expect(JSON.stringify(messages)).not.toContain('Fixed.');
  });
});

describe('inheritance', () => {
  @Agent({ instructions: 'Parent.', settings: { temperature: 1, seed: 2 } })
  class Parent extends BaseAgent {
    @Tool('kept') kept() {
      return 'parent';
    }
    @Tool('old') redeclared() {
      return 'parent';
    }
    @OutputValidator() first(text: string) {
      return `${text} first`;
    }
  }
  @Agent({ settings: { seed: 3 } })
  class Child extends Parent {
    override kept() {
      return 'child';
    }
    @Tool('new') override redeclared() {
      return 'child';
    }
    @Tool('added') added() {}
    @OutputValidator() second(text: string) {
      return `${text} second`;
    }
  }

  it('inherits, overrides and adds members and options', async () => {
    const request = await requestOf(Child);
    expect(request.tools.map((tool) => tool.description)).toEqual(['kept', 'new', 'added']);
    expect(request).toMatchObject({ instructions: 'Parent.', settings: { temperature: 1, seed: 3 } });
    const { output, messages } = await run(Child, [toolCall('kept'), 'text']);
    expect(output).toBe('text first second');
    expect(partsOf(messages, 'tool-return')[0].content).toBe('child');
  });

  it('leaves the parent as it was', async () => {
    expect((await requestOf(Parent)).tools.map((tool) => tool.description)).toEqual(['kept', 'old']);
    expect((await run(Parent, ['text'])).output).toBe('text first');
  });
});

describe('declaration mistakes', () => {
  /** A tool `find` whose parameters have these emitted types. */
  function withParameters(types, options = {}) {
    class Finder extends BaseAgent {
      find(query) {
        return query;
      }
    }
    if (types) Reflect.defineMetadata('design:paramtypes', types, Finder.prototype, 'find');
    Tool(options)(Finder.prototype, 'find', Object.getOwnPropertyDescriptor(Finder.prototype, 'find'));
    Agent()(Finder);
    return Finder;
  }
  class Bare {
    name!: string;
  }
  class Tags {
    @Describe('Labels') tags!: string[];
  }
  class Vague {
    @Describe('Anything') data!: object;
  }
  class Demanding {
    @IsString() name: string;
    constructor(source) {
      this.name = source.name;
    }
  }

  it.each([
    [
      'no metadata',
      () => withParameters(undefined),
      /Finder\.find: parameter 1 has no type.*tsx and esbuild.*args: YourDto/,
    ],
    [
      'import type',
      () => withParameters([Function]),
      /Finder\.find: parameter 1 has lost its type.*"import type".*plain import/,
    ],
    ['an interface', () => withParameters([Object]), /Finder\.find: parameter 1 has lost its type: it is an interface/],
    [
      'a plain parameter',
      () => withParameters([String]),
      /Finder\.find: parameter 1 has no name.*@Arg\('name'\).*typebound schema/,
    ],
    ['two DTOs', () => withParameters([Query, Query]), /take one DTO/],
    ['scalar args', () => withParameters([String], { args: String }), /arguments must be an object/],
    ['a refused name', () => withParameters([Query], { name: 'a b' }), /refuse the tool name "a b"/],
    ['a wrong timeout', () => withParameters([Query], { timeoutMs: 0 }), /@Tool on Finder\.find: "timeoutMs" must be/],
    [
      'a duplicate name',
      () => agentWith({}, { a: [{ name: 'b' }, () => 1], b: () => 1 }),
      /Subject\.a and Subject\.b both use/,
    ],
    [
      'the output name',
      () => agentWith({ output: Query }, { final_result: () => 1 }),
      /both use the tool name "final_result"/,
    ],
    ['an undecorated field', () => agentWith({ output: Bare }), /Bare\.name: its type is unknown.*@IsString\(\)/],
    ['an untyped list', () => agentWith({ output: Tags }), /Tags\.tags: the type of its items is unknown.*@Type/],
    ['an untyped object', () => agentWith({ output: Vague }), /Vague\.data: .*@IsObject\(\) for an open record/],
    ['a demanding constructor', () => agentWith({ output: Demanding }), /Demanding cannot be a DTO/],
    ['a list of one', () => agentWith({ output: [Query] }), /listOf\(Query\)/],
    ['an undefined output', () => agentWith({ output: undefined }), /"output" is undefined.*import cycle/],
    ['Object as a type', () => agentWith({ output: Object }), /does not state a type/],
    [
      'a misspelt option',
      () => agentWith({ instruction: 'x' }),
      /unknown option "instruction". Did you mean "instructions"/,
    ],
    ['a misspelt setting', () => agentWith({ settings: { max_tokens: 1 } }), /Did you mean "maxTokens"/],
    ['negative retries', () => agentWith({ retries: -1 }), /"retries" must be a whole number/],
    ['a bare model name', () => agentWith({ model: 'gpt-5' }), /provider:name/],
    ['an unknown provider', () => agentWith({ model: 'opnai:gpt-5' }), /Did you mean "openai"/],
    ['no decorator', () => class Plain extends BaseAgent {}, /Plain is not an agent/],
  ])('check() refuses %s', (_, declare, message) => {
    expect(() => new Runner().check(declare())).toThrow(UserError);
    expect(() => new Runner().check(declare())).toThrow(message);
  });

  it('fails a run before any request', async () => {
    const model = new FunctionModel(['never']);
    await expect(new Runner().run(withParameters(undefined), 'Go.', { model })).rejects.toThrow(UserError);
    expect(model.requests).toEqual([]);
  });

  it('takes explicit args where no metadata is emitted', async () => {
    const { messages } = await run(withParameters(undefined, { args: Query }), [
      toolCall('find', { text: 'a' }),
      'done',
    ]);
    expect(partsOf(messages, 'tool-return')[0].content).toEqual({ text: 'a' });
  });

  it.each([Agent(), Tool(), Describe('x')])('recognises a standard decorator', (decorate) => {
    expect(() => decorate(class {}, { kind: 'method', name: 'find' })).toThrow(/find .*"experimentalDecorators"/);
  });

  it('refuses options beside a description', () => {
    expect(() => Tool('Pays.', { requiresApproval: true })).toThrow('@Tool({ description, ...options })');
  });

  it('refuses a static tool', () => {
    expect(() => Tool()(Query, 'make', { value: () => 1 })).toThrow('@Tool on Query.make needs an ordinary method');
  });

  it('names the places that can give a model', async () => {
    await expect(new Runner().run(agentWith(), 'Go.')).rejects.toThrow(/Subject has no model.*@Agent\(\{ model/);
  });
});
