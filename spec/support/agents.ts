import { Agent, BaseAgent, Runner, Tool } from 'typebound';
import { FunctionModel, TestModel, toolCall } from 'typebound/testing';

/** An agent class with these options and, from `tools`, methods of `(args, ctx)`: a function or `[options, function]`. */
export function agentWith(options = {}, tools = {}) {
  class Subject extends BaseAgent {}
  for (const [name, tool] of Object.entries(tools)) {
    const [toolOptions, method] = Array.isArray(tool) ? tool : [{}, tool];
    Object.defineProperty(Subject.prototype, name, { value: method, writable: true, configurable: true });
    const args = { type: 'object', properties: {} };
    Tool({ args, ...toolOptions })(Subject.prototype, name, Object.getOwnPropertyDescriptor(Subject.prototype, name));
  }
  Agent(options)(Subject);
  return Subject;
}

/** Runs an agent against scripted replies. */
export function run(agent, script, options = {}) {
  return new Runner().run(agent, 'Go.', { model: new FunctionModel(script), ...options });
}

/** The error that a promise rejects with. */
export function failure(promise) {
  return promise.then(
    (value) => Promise.reject(new Error(`Expected a rejection, got ${JSON.stringify(value)}`)),
    (error) => error,
  );
}

/** The parts of one kind in a history. */
export function partsOf(messages, kind) {
  return messages.flatMap((message) => message.parts).filter((part) => part.kind === kind);
}

/** A call to the default output tool. */
export const answer = (args) => toolCall('final_result', args);

/** What comes of one answer for an output type: `{ output }` or `{ feedback }`. */
export async function read(output, args, runnerOptions = {}) {
  const model = new FunctionModel([answer(args)]);
  try {
    const result = await new Runner(runnerOptions).run(agentWith({ output, retries: 0 }), 'Go.', { model });
    return { output: result.output };
  } catch (error) {
    if (error.code !== 'retries-exhausted') throw error;
    return { feedback: partsOf(error.messages, 'retry-feedback')[0].content };
  }
}

/** The first request that an agent makes. */
export async function requestOf(agent, options = {}) {
  const model = new FunctionModel([{ parts: [], finishReason: 'refusal' }]);
  const error = await failure(new Runner().run(agent, 'Go.', { model, ...options }));
  if (error.code !== 'refused') throw error;
  return model.requests[0];
}

/** The JSON Schema of an output type. */
export async function schemaOf(output) {
  return (await requestOf(agentWith({ output }))).output.tools[0].parameters;
}

/** A run on generated data. */
export function generated(output, seed = 0) {
  return new Runner().run(agentWith({ output, retries: 0 }), 'Go.', { model: new TestModel({ seed }) });
}

/** A DTO class with one property, `value`. */
export function dtoWith(designType, ...decorators) {
  class Dto {}
  Reflect.defineMetadata('design:type', designType, Dto.prototype, 'value');
  for (const decorate of decorators.toReversed()) decorate(Dto.prototype, 'value');
  return Dto;
}

/** A promise with its resolver. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}

/** Fails unless each call is answered exactly once, in the message after it. */
export function expectContinuable(messages) {
  messages.forEach((message, at) => {
    const calls = message.parts.filter((part) => part.kind === 'tool-call').map((call) => call.id);
    const answers = (messages[at + 1]?.parts ?? []).flatMap((part) => part.toolCallId ?? []);
    expect(answers).toEqual(calls);
  });
  expect(JSON.parse(JSON.stringify(messages))).toEqual(messages);
}

/** Everything that an async iterable yields. */
export async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

/** Lets pending callbacks run, `turns` times over. */
export async function settle(turns = 5) {
  for (let turn = 0; turn < turns; turn++) await new Promise(setImmediate);
}
