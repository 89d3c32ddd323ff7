import 'reflect-metadata';
import { injectable } from 'inversify';
import type { Class } from '../schema/shape.js';

// inversify 7 and 8 keep their metadata under the same keys, in the same form.
const CLASS_METADATA = '@inversifyjs/core/classMetadataReflectKey';
const INJECTABLE = '@inversifyjs/core/classIsInjectableFlagReflectKey';
const MANAGED = Symbol.for('typebound.injectable');

/** One constructor parameter or property that inversify would fill. */
export interface Injection {
  /** inversify's `ClassElementMetadataKind`. */
  readonly kind: (typeof INJECTION)[keyof typeof INJECTION];
  readonly value?: unknown;
  readonly name?: PropertyKey;
  readonly optional?: boolean;
  readonly chained?: boolean;
  readonly tags?: ReadonlyMap<PropertyKey, unknown>;
}

/** The kinds of {@link Injection}. */
export const INJECTION = { multiple: 0, single: 1, unmanaged: 2 } as const;

interface ClassMetadata {
  readonly constructorArguments: readonly (Injection | undefined)[];
  readonly properties: ReadonlyMap<PropertyKey, Injection>;
  readonly lifecycle: { readonly postConstructMethodNames: ReadonlySet<PropertyKey> };
  readonly scope?: string;
}

/** What a class needs, with what it inherits. */
export interface Injections extends ClassMetadata {
  /** How many arguments the constructor that will run declares. */
  readonly arity: number;
}

/** Whether the runner may build the class with no binding. */
export function isInjectable(type: unknown): type is Class {
  return typeof type === 'function' && (Reflect.hasOwnMetadata(INJECTABLE, type) || Reflect.hasMetadata(MANAGED, type));
}

/** Does what `@injectable()` does, but tolerates that decorator beside it, and inherits the parent's injections. */
export function makeInjectable(type: Class): void {
  if (!Reflect.hasOwnMetadata(INJECTABLE, type)) {
    injectable()(type);
    Reflect.deleteMetadata(INJECTABLE, type);
  }
  Reflect.defineMetadata(MANAGED, true, type);
  const own = Reflect.getOwnMetadata(CLASS_METADATA, type) as ClassMetadata | undefined;
  const { arity, lifecycle, ...all } = injectionsOf(type);
  const hooks = { preDestroyMethodNames: new Set(), ...own?.lifecycle, ...lifecycle };
  Reflect.defineMetadata(CLASS_METADATA, { ...all, lifecycle: hooks }, type);
}

/** inversify forgets a parent's injections, so a subclass with no constructor would get undefined for each. */
export function injectionsOf(type: Class): Injections {
  const parent = Object.getPrototypeOf(type) as Class;
  const inherited = parent.prototype ? injectionsOf(parent) : undefined;
  const own = Reflect.getOwnMetadata(CLASS_METADATA, type) as ClassMetadata | undefined;
  const hasConstructor = type.length > 0 || Reflect.hasOwnMetadata('design:paramtypes', type);
  const ownArguments = own?.constructorArguments ?? [];
  const inherits = inherited && !hasConstructor && ownArguments.length === 0;
  const hooks = [inherited, own].flatMap((metadata) => [...(metadata?.lifecycle.postConstructMethodNames ?? [])]);
  return {
    constructorArguments: inherits ? inherited.constructorArguments : ownArguments,
    arity: inherits ? inherited.arity : type.length,
    properties: new Map([...(inherited?.properties ?? []), ...(own?.properties ?? [])]),
    lifecycle: { postConstructMethodNames: new Set(hooks) },
    scope: own?.scope,
  };
}
