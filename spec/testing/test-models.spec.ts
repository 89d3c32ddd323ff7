import { Type } from 'class-transformer';
import { ArrayMinSize, ArrayUnique, IsEmail, IsInt, IsOptional, Matches, Min, ValidateNested } from 'class-validator';
import { ModelRetry, nativeOutput, Runner } from 'typebound';
import { TestModel } from 'typebound/testing';
import { agentWith, dtoWith, generated, partsOf, run } from '../support/agents.js';

class Contact {
  @IsEmail({}, { each: true }) @ArrayMinSize(3) @ArrayUnique() emails!: string[];
  @Matches(/^[A-Z]{3}-\d{4}$/) code!: string;
  @IsInt() @Min(18) age!: number;
  @IsOptional() @ValidateNested() @Type(() => Contact) deputy?: Contact;
}
const runOn = (agent, options) => new Runner().run(agent, 'Go.', { model: new TestModel(options) });

describe('TestModel', () => {
  it('calls every tool, then answers with their results', async () => {
    const agent = agentWith({}, { age: [{ args: Contact }, (contact) => contact.age], ping: () => 'pong' });
    expect((await runOn(agent)).output).toBe('{"age":18,"ping":"pong"}');
    expect((await runOn(agent, { callTools: ['ping'] })).output).toBe('{"ping":"pong"}');
    await expect(runOn(agent, { callTools: ['pign'] })).rejects.toThrow('no tool "pign"');
  });

  it.each([0, 1, 2, 3])('generates valid data, the same for seed %i', async (seed) => {
    const { output } = await generated(Contact, seed);
    expect(output).toBeInstanceOf(Contact);
    expect((await generated(nativeOutput(Contact), seed)).output).toEqual(output);
  });

  it('tries other data after feedback', async () => {
    const picky = (contact) => (contact.age > 18 ? 'ok' : Promise.reject(new ModelRetry('Older.')));
    const { messages } = await runOn(agentWith({}, { picky: [{ args: Contact }, picky] }));
    expect(partsOf(messages, 'tool-return').map((part) => part.content)).toEqual(['ok']);
  });

  it('takes given arguments and a given output', async () => {
    const Value = dtoWith(Number, IsInt());
    const echo = jest.fn();
    const { output } = await runOn(agentWith({ output: Value }, { echo: [{ args: Value }, echo] }), {
      args: { echo: { value: 7 } },
      output: { value: 8 },
    });
    expect([echo.mock.calls[0][0].value, output.value]).toEqual([7, 8]);
  });

  it('says so when it can find no valid data', async () => {
    await expect(generated(dtoWith(String, Matches(/^a$/), Matches(/^b$/)))).rejects.toThrow(
      /no valid data for "final_result".*new TestModel/,
    );
  });
});

describe('FunctionModel', () => {
  it('says when its script runs out, or holds no reply', async () => {
    await expect(run(agentWith(), [''])).rejects.toThrow(/script has no reply 2/);
    await expect(run(agentWith(), [{ value: 1 }])).rejects.toThrow(/cannot reply with an object.*toolCall/);
  });
});
