import 'reflect-metadata';
import {
  type ExposeOptions,
  type TransformFnParams,
  type TransformOptions,
  Type,
  type TypeOptions,
} from 'class-transformer';
import { defaultMetadataStorage } from 'class-transformer/cjs/storage.js';
import { shared } from '../../errors/brand.js';
import { UserError } from '../../errors/typebound-error.js';
import type { Class } from '../shape.js';

/** What `@Type` recorded. */
export interface TypeMetadata {
  readonly typeFunction?: (options: object) => unknown;
  readonly options?: TypeOptions;
}

/** The part of class-transformer's storage that we read. It has no public accessor. */
interface Storage {
  getMetadata(entries: unknown, type: Class): { propertyName: string }[];
  readonly _typeMetadatas: ReadonlyMap<unknown, unknown>;
  readonly _transformMetadatas: ReadonlyMap<unknown, unknown>;
  readonly _exposeMetadatas: ReadonlyMap<unknown, unknown>;
  readonly _excludeMetadatas: ReadonlyMap<unknown, unknown>;
  findTypeMetadata(type: Class, property: string): TypeMetadata | undefined;
  findExposeMetadata(type: Class, property: string): { options?: ExposeOptions } | undefined;
  findTransformMetadatas(
    type: Class,
    property: string,
    direction: number,
  ): { transformFn: (params: TransformFnParams) => unknown; options?: TransformOptions }[];
  getStrategy(type: Class): 'none' | 'excludeAll' | 'exposeAll';
  getExposedProperties(type: Class, direction: number): string[];
  getExcludedProperties(type: Class, direction: number): string[];
}

/** class-transformer's `TransformationType`. */
const DIRECTIONS = { toClass: 0, toPlain: 1 } as const;

/** What class-transformer's decorators say about one class, in one direction. */
export interface TransformerView {
  readonly exposed: readonly string[];
  /** The properties that have `@Type`. */
  readonly typed: readonly string[];
  hides(property: string): boolean;
  keyOf(property: string): string;
  typeOf(property: string): TypeMetadata | undefined;
  transformOf(property: string): ((value: unknown, source: object) => unknown) | undefined;
  /** Whether the property's transforms may be parsers of text: each takes the value, and also runs on input. */
  mayParse(property: string): boolean;
}

/** The storage of each loaded copy of class-transformer. `jest.resetModules()` makes a new copy, which knows no earlier class. */
const storages = shared('transformer-storages', () => new Set<Storage>());
storages.add(defaultMetadataStorage as Storage);

function storageOf(type: Class): Storage {
  const own = storage();
  return [own, ...storages].find((candidate) => knows(candidate, type)) ?? own;
}

function knows(store: Storage, type: Class): boolean {
  const tables = [store._typeMetadatas, store._transformMetadatas, store._exposeMetadatas, store._excludeMetadatas];
  const parent = Object.getPrototypeOf(type) as Class;
  return tables.some((table) => table.has(type)) || (parent.prototype !== undefined && knows(store, parent));
}

let verified: Storage | undefined;

function storage(): Storage {
  if (verified) return verified;
  class Probe {}
  Type()(Probe.prototype, 'probe');
  const candidate = defaultMetadataStorage as Storage;
  if (candidate.findTypeMetadata(Probe, 'probe')) {
    verified = candidate;
    return candidate;
  }
  throw new UserError(
    'missing-metadata',
    "class-transformer's decorators cannot be read, because the bundle holds its ES module build. Mark " +
      'class-transformer as external, or have the bundler prefer the "main" field (esbuild: --main-fields=main).',
  );
}

/** Reads `@Type`, `@Transform`, `@Expose` and `@Exclude` as class-transformer does when given no groups. */
export function transformerView(type: Class, towards: keyof typeof DIRECTIONS): TransformerView {
  const store = storageOf(type);
  const direction = DIRECTIONS[towards];
  const exposed = store.getExposedProperties(type, direction);
  const excluded = store.getExcludedProperties(type, direction);
  const excludesAll = store.getStrategy(type) === 'excludeAll' || inheritsExcludeAll(type);
  const exposure = (property: string) => store.findExposeMetadata(type, property)?.options;
  return {
    exposed,
    typed: store.getMetadata(store._typeMetadatas, type).map((entry) => entry.propertyName),
    hides: (property) =>
      excluded.includes(property) ||
      (excludesAll && !exposed.includes(property)) ||
      Boolean(exposure(property)?.groups?.length),
    keyOf: (property) => (exposed.includes(property) && exposure(property)?.name) || property,
    typeOf: (property) => store.findTypeMetadata(type, property),
    transformOf(key) {
      const steps = store.findTransformMetadatas(type, key, direction).filter((step) => !step.options?.groups?.length);
      if (steps.length === 0) return undefined;
      return (initial, obj) =>
        steps.reduce((value, step) => step.transformFn({ value, key, obj, type: direction, options: {} }), initial);
    },
    mayParse: (key) =>
      store
        .findTransformMetadatas(type, key, direction)
        .every(({ transformFn, options }) => transformFn.length > 0 && !options?.toPlainOnly),
  };

  // class-transformer forgets a class-level @Exclude() in subclasses. On the way out, that would leak fields.
  function inheritsExcludeAll(child: Class): boolean {
    const parent = Object.getPrototypeOf(child) as Class;
    if (towards === 'toClass' || store.getStrategy(child) !== 'none' || !parent.prototype) return false;
    return store.getStrategy(parent) === 'excludeAll' || inheritsExcludeAll(parent);
  }
}
