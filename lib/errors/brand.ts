/**
 * Makes `instanceof type` hold for instances of the same class from another copy of this package: the CommonJS and
 * ES module builds can be loaded in one process. Unbranded subclasses keep the ordinary test.
 */
export function brand(type: { readonly prototype: object }, name: string): void {
  const mark = Symbol.for(`typebound.${name}`);
  Object.defineProperty(type.prototype, mark, { value: true });
  Object.defineProperty(type, Symbol.hasInstance, {
    value(this: unknown, value: unknown): boolean {
      if (this !== type) return Function.prototype[Symbol.hasInstance].call(this, value);
      return typeof value === 'object' && value !== null && mark in value;
    },
  });
}

/** Brands an error class and gives it a `name` that survives minification. */
export function brandError(type: { readonly prototype: Error }, name: string): void {
  brand(type, name);
  Object.defineProperty(type.prototype, 'name', { value: name, writable: true, configurable: true });
}

/** State that every copy of this package in the process shares. */
export function shared<T>(name: string, create: () => T): T {
  const registry = globalThis as Record<symbol, T | undefined>;
  return (registry[Symbol.for(`typebound.${name}`)] ??= create());
}
