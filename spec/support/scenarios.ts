import { Type } from 'class-transformer';
import {
  ArrayMaxSize,
  ArrayMinSize,
  IsBoolean,
  IsIn,
  IsInt,
  IsOptional,
  Max,
  Min,
  ValidateNested,
} from 'class-validator';
import { nativeOutput, Runner, toolOutput } from 'typebound';
import { agentWith, collect, expectContinuable } from './agents.js';

class Throw {
  @IsIn(['red', 'blue']) die!: string;
  @IsInt() @Min(1) @Max(6) face!: number;
  @IsOptional() @IsBoolean() lucky?: boolean;
}
class Game {
  @ArrayMinSize(1) @ArrayMaxSize(2) @ValidateNested({ each: true }) @Type(() => Throw) throws!: Throw[];
  @IsBoolean() won!: boolean;
}

const PROMPT = 'Record one throw with the tool, if you have it: the red die, showing 4. Then report the game as won.';

async function finish(agent, options, streamed) {
  const runner = new Runner();
  if (!streamed) return runner.run(agent, PROMPT, options);
  const stream = runner.stream(agent, PROMPT, options);
  const partials = await collect(stream.partials());
  const result = await stream.result;
  expect(partials.at(-1)).toEqual(result.output);
  return result;
}

/** Whole agents that any real server must be able to run. Each resolves to its result, after checking it. */
export const scenarios = [false, true].flatMap((streamed) =>
  Object.entries({ tools: toolOutput(Game), 'native output': nativeOutput(Game) }).map(([name, output]) => ({
    name: streamed ? `${name}, streamed` : name,
    async run(options) {
      const record = [
        { args: Throw, description: 'Records a throw.' },
        (one) => `Recorded ${one instanceof Throw && one.face}.`,
      ];
      const result = await finish(agentWith({ output }, name === 'tools' ? { record } : {}), options, streamed);
      expect(result.output).toBeInstanceOf(Game);
      expect(result.usage.outputTokens).toBeGreaterThan(0);
      expectContinuable(result.messages);
      return result;
    },
  })),
);
