import { isRecord } from '../../messages/json.js';
import type { JsonSchema, Shape } from '../shape.js';

/** What one of class-validator's constraints tells about a value. */
export interface ConstraintMeaning {
  /** The only kind of value that can pass it. */
  readonly kind?: 'string' | 'number' | 'integer' | 'boolean' | 'date' | 'list' | 'record';
  /** Keywords that mean the same. Undefined sends the constraint to the description instead. */
  readonly keywords?: (parameters: readonly unknown[], shape: Shape) => JsonSchema | undefined;
  /** What to tell the model where class-validator's message leaves out what a value needs. */
  readonly phrase?: (parameters: readonly unknown[]) => string;
}

const implied = (): JsonSchema => ({});
const hasOptions = (options: unknown): boolean => isRecord(options) && Object.keys(options).length > 0;
const bound =
  (keyword: string) =>
  ([limit]: readonly unknown[]): JsonSchema | undefined =>
    Number.isFinite(limit) ? { [keyword]: limit } : undefined;
const dateBound = (limit: unknown): string => (limit instanceof Date ? limit.toISOString() : 'a limit that moves');

/** JSON Schema patterns have no flags and are read as Unicode, which must not change what they match. */
function pattern([source, modifiers]: readonly unknown[]): JsonSchema | undefined {
  try {
    const regex = typeof source === 'string' ? new RegExp(source, modifiers as string | undefined) : (source as RegExp);
    const changes = !regex.unicode && /\\[pP]\{|\\u\{|\\ud[89a-f]|[\ud800-\udfff]/i.test(regex.source);
    return changes || /[^gud]/.test(regex.flags) ? undefined : { pattern: new RegExp(regex.source, 'u').source };
  } catch {
    return undefined;
  }
}

const STRING_ONLY =
  `contains notContains isAlpha isAlphanumeric isAscii isBIC isBase32 isBase58 isBase64 isBooleanString
  isBtcAddress isByteLength isCreditCard isCurrency isDataURI isDateString isEAN isEthereumAddress isFqdn
  IsFirebasePushId isFullWidth isHSL isHalfWidth isHash isHexColor isHexadecimal isIBAN isIsbn isIsin isISO31661Alpha2
  isISO31661Alpha3 isISO31661Numeric isIso8601 isISRC isISSN isIdentityCard isJson isJwt isLatLong isLocale isLowercase
  isMacAddress isMagnetURI isMilitaryTime isMimeType isMobilePhone isMongoId isMultibyte isNumberString isOctal
  isPassportNumber isPhoneNumber isPort isPostalCode isRgbColor isSemVer isSurrogatePair isTimeZone isUppercase isUrl
  isVariableWidth isISO4217CurrencyCode isTaxId isISO6391`.split(/\s+/);

const MEANINGS = new Map<string, ConstraintMeaning>([
  ...STRING_ONLY.map((name) => [name, { kind: 'string' }] as const),
  ...Object.entries<ConstraintMeaning>({
    isString: { kind: 'string', keywords: implied },
    isBoolean: { kind: 'boolean', keywords: implied },
    isInt: { kind: 'integer', keywords: implied },
    isDate: { kind: 'date', keywords: implied },
    isArray: { kind: 'list', keywords: implied },
    isObject: { kind: 'record', keywords: implied },
    isInstance: { keywords: implied },
    isDefined: { keywords: implied },
    isNumber: {
      kind: 'number',
      keywords: ([options]) => (isRecord(options) && options.maxDecimalPlaces !== undefined ? undefined : {}),
      phrase: ([options]) => `must have at most ${String((options as JsonSchema).maxDecimalPlaces)} decimal places`,
    },

    isEnum: { keywords: (_, shape) => (shape.kind === 'enum' ? {} : undefined) },
    isIn: { keywords: (_, shape) => (shape.kind === 'enum' ? {} : undefined) },
    equals: { keywords: (_, shape) => (shape.kind === 'enum' ? {} : undefined) },
    isNotIn: {},
    notEquals: {},
    isEmpty: {},
    isNotEmpty: { keywords: (_, shape) => (shape.kind === 'string' ? { minLength: 1 } : {}) },
    isNotEmptyObject: { kind: 'record', phrase: () => 'must not be empty' },

    min: { kind: 'number', keywords: bound('minimum') },
    max: { kind: 'number', keywords: bound('maximum') },
    isPositive: { kind: 'number', keywords: () => ({ exclusiveMinimum: 0 }) },
    isNegative: { kind: 'number', keywords: () => ({ exclusiveMaximum: 0 }) },
    isDivisibleBy: {
      kind: 'number',
      keywords: ([by]) => (Number.isInteger(by) && (by as number) > 0 ? { multipleOf: by } : undefined),
    },
    isLatitude: {
      keywords: (_, shape) => (shape.kind === 'number' ? { minimum: -90, maximum: 90 } : undefined),
    },
    isLongitude: {
      keywords: (_, shape) => (shape.kind === 'number' ? { minimum: -180, maximum: 180 } : undefined),
    },
    minDate: { kind: 'date', phrase: ([limit]) => `must not be before ${dateBound(limit)}` },
    maxDate: { kind: 'date', phrase: ([limit]) => `must not be after ${dateBound(limit)}` },

    minLength: { kind: 'string', keywords: bound('minLength') },
    maxLength: { kind: 'string', keywords: bound('maxLength') },
    isLength: {
      kind: 'string',
      keywords: ([min, max]) => ({ ...bound('minLength')([min]), ...bound('maxLength')([max]) }),
    },
    matches: {
      kind: 'string',
      keywords: pattern,
      phrase: ([source, flags]) =>
        `must match ${typeof source === 'string' ? `/${source}/${(flags as string) ?? ''}` : String(source)}`,
    },
    isEmail: { kind: 'string', keywords: ([options]) => (hasOptions(options) ? undefined : { format: 'email' }) },
    isUuid: {
      kind: 'string',
      keywords: ([version]) => (version && version !== 'all' ? undefined : { format: 'uuid' }),
    },
    isIp: {
      kind: 'string',
      keywords: ([version]) => (version ? { format: `ipv${version as number}` } : undefined),
    },
    isDecimal: {
      kind: 'string',
      phrase: ([options]) => `must be a decimal number${hasOptions(options) ? ` (${JSON.stringify(options)})` : ''}`,
    },
    isRFC3339: { kind: 'string', keywords: () => ({ format: 'date-time' }) },
    isStrongPassword: {
      kind: 'string',
      phrase: ([options]) =>
        'must be a strong password: ' +
        JSON.stringify({
          ...{ minLength: 8, minLowercase: 1, minUppercase: 1, minNumbers: 1, minSymbols: 1 },
          ...(options as object),
        }),
    },

    arrayMinSize: { kind: 'list', keywords: bound('minItems') },
    arrayMaxSize: { kind: 'list', keywords: bound('maxItems') },
    arrayNotEmpty: { kind: 'list', keywords: () => ({ minItems: 1 }) },
    arrayContains: { kind: 'list' },
    arrayNotContains: { kind: 'list' },
    arrayUnique: {
      kind: 'list',
      // It compares objects by identity, so uniqueItems would say more than it does.
      keywords: (_, shape) =>
        'item' in shape && ['string', 'number', 'integer', 'boolean', 'enum'].includes(shape.item.kind)
          ? { uniqueItems: true }
          : undefined,
      phrase: () => 'must not hold duplicates',
    },
  }),
]);

/** Whether class-validator ships a constraint of this name. */
export function isBuiltInConstraint(name: string): boolean {
  return MEANINGS.has(name);
}

/** What a built-in constraint tells about a value. */
export function meaningOf(name: string): ConstraintMeaning {
  return MEANINGS.get(name) ?? {};
}
