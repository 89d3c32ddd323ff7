import type { Class } from '../shape.js';

/** What `@ApiProperty` of `@nestjs/swagger` recorded. */
export interface ApiProperty {
  readonly description?: string;
  readonly required?: boolean;
  readonly nullable?: boolean;
  readonly readOnly?: boolean;
  readonly additionalProperties?: boolean | { readonly type?: unknown };
  readonly example?: unknown;
  readonly type?: unknown;
  readonly isArray?: boolean;
  readonly enum?: unknown;
  readonly items?: { readonly enum?: unknown; readonly type?: unknown };
}

/** The names of the properties that have `@ApiProperty`. */
export function apiPropertyNames(type: Class): string[] {
  const names = Reflect.getMetadata('swagger/apiModelPropertiesArray', type.prototype as object) as unknown;
  return Array.isArray(names) ? names.map((name: string) => name.slice(1)) : [];
}

/** What `@ApiProperty` says of a property, with a lazy `type` resolved. */
export function apiPropertyOf(type: Class, property: string): ApiProperty | undefined {
  const api = Reflect.getMetadata('swagger/apiModelProperties', type.prototype as object, property) as
    ApiProperty | undefined;
  if (typeof api?.type !== 'function' || api.type.prototype) return api;
  const resolved = (api.type as () => unknown)();
  return Array.isArray(resolved) ? { ...api, isArray: true, type: resolved[0] } : { ...api, type: resolved };
}
