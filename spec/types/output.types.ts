import {
  Agent,
  BaseAgent,
  listOf,
  nativeOutput,
  type OutputOf,
  type OutputSpec,
  OutputValidator,
  promptedOutput,
  RunContext,
  structuredDict,
  textOutput,
  Tool,
  toolOutput,
} from 'typebound';
import { z } from 'zod';
import { typeOf } from './same.js';

class City {
  name!: string;
}
class Count {
  total!: number;
}
const Point = z.object({ x: z.string().transform(Number) });

declare function outputOf<const Spec extends OutputSpec>(spec: Spec): OutputOf<Spec>;

typeOf(outputOf(Number)).is<number>(true);
typeOf(outputOf(Boolean)).is<boolean>(true);
typeOf(outputOf(Date)).is<Date>(true);
typeOf(outputOf(listOf(listOf(City)))).is<City[][]>(true);
typeOf(outputOf(listOf([City, String]))).is<(City | string)[]>(true);
typeOf(outputOf([City, Count, String])).is<City | Count | string>(true);
typeOf(outputOf(Point)).is<{ x: number }>(true);
typeOf(outputOf([toolOutput(City), textOutput(async (text) => text.length)])).is<City | number>(true);
typeOf(outputOf(nativeOutput([City, listOf(Count)]))).is<City | Count[]>(true);
typeOf(outputOf(promptedOutput(Point))).is<{ x: number }>(true);
typeOf(outputOf(structuredDict({ type: 'object' }))).is<Record<string, unknown>>(true);
typeOf(outputOf(structuredDict<Count>({ type: 'object' }))).is<Count>(true);
typeOf(outputOf({ type: 'object', properties: {} })).is<unknown>(true);

@Agent({ output: nativeOutput([City, Count]) })
export class Either extends BaseAgent<undefined, City | Count> {
  @Tool({ args: Point }) zod(_point: { x: number }, _ctx: RunContext) {}
  @Tool({ args: { type: 'object', properties: { id: { type: 'string' } } } }) raw(_args: { id?: string }) {}
  // @ts-expect-error the schema gives a number
  @Tool({ args: Point }) wrong(_point: { x: string }) {}
  // @ts-expect-error a validator sees every member
  @OutputValidator() narrow(_city: City) {}
}

@Agent({ output: textOutput((text) => text.split(' ')) })
export class Words extends BaseAgent<undefined, string[]> {}

@Agent({ output: structuredDict({ type: 'object' }) })
export class Dict extends BaseAgent<undefined, Record<string, unknown>> {}

@Agent({ output: [City, String] })
export class CityOrText extends BaseAgent<undefined, City | string> {}

// @ts-expect-error a member is missing
@Agent({ output: [City, Count] })
export class Half extends BaseAgent<undefined, City> {}

// @ts-expect-error a union is not a list
@Agent({ output: [City] })
export class NotAList extends BaseAgent<undefined, City[]> {}
