/** A DTO class from `{ key: [type, ...decorators] }`, as the compiler would emit it. */
export function dto(fields) {
  class Dto {}
  for (const [key, [type, ...decorators]] of Object.entries(fields)) {
    Reflect.decorate([...decorators, Reflect.metadata('design:type', type)], Dto.prototype, key);
  }
  return Dto;
}
