// What the conversion reads of a Zod 4 type. Classic and mini types share the `_zod` property, which
// Zod documents for libraries, so the package needs no copy of Zod.
'use strict';

/**
 * @typedef {{ _zod: any }} Type
 * @typedef {Record<string, any>} Check The definition of a check.
 * @typedef {Record<string, any>} Keywords A JSON Schema that is an object.
 */

/**
 * Where no schema has a type's exact language, `offered` asks for a subset of it, which the masks
 * may allow, and `tolerated` for a superset, which another option of a union must keep clear of.
 * @typedef {'offered' | 'tolerated'} Side
 */

/** The minor version of Zod 4 that first behaved in each of these ways. */
const SINCE = {
  takesConstructorKey: 2,
  takesNumberKeys: 3,
  sharesKeysInIntersections: 3,
  requiresUndefinedKeys: 4,
  dividesToFindMultiples: 4,
  countsCodePoints: 5,
  sharesKeysOfRecords: 5,
  loosensListedKeys: 5,
};

/** A part of a type that cannot be converted. The reader adds where it lies. */
class Refusal extends Error {
  /** @type {string[]} */
  path = [];
}

/** A part of a type that no JSON value satisfies, so a union can do without it. */
class NotJson extends Refusal {}

/**
 * @param {any} value
 * @returns {value is Type}
 */
function isZod4(value) {
  return value?._zod?.traits?.has?.('$ZodType') === true;
}

/** @param {any} value */
function isZod3(value) {
  return typeof value?._def?.typeName === 'string' && typeof value.safeParse === 'function';
}

/**
 * Whether the version of Zod that made `type` has this behaviour.
 * @param {Type} type
 * @param {keyof typeof SINCE} behaviour
 */
function does(type, behaviour) {
  const { major, minor } = type._zod.version;
  return major > 4 || minor >= SINCE[behaviour];
}

/**
 * The checks in the order that they run. A format, such as `z.email()`, is its own first check.
 * @param {Type} type
 * @returns {Check[]}
 */
function checksOf(type) {
  const { def } = type._zod;
  const added = (def.checks ?? []).map((/** @type {Type} */ check) => check._zod.def);
  return def.check ? [def, ...added] : added;
}

/**
 * @param {Type} type
 * @param {unknown} value
 */
function accepts(type, value) {
  try {
    return type._zod.run({ value, issues: [] }, { async: false }).issues.length === 0;
  } catch {
    return false;
  }
}

/**
 * Whether a key or a last item of this type may be left out.
 * @param {Type} type
 * @param {Side} side
 */
function mayBeAbsent(type, side) {
  const { def, optin } = type._zod;
  if (side === 'tolerated') {
    return (
      optin !== undefined || (!does(type, 'requiresUndefinedKeys') && accepts(type, undefined))
    );
  }
  if (optin === undefined) {
    return !does(type, 'requiresUndefinedKeys') && ['undefined', 'void'].includes(def.type);
  }
  const isPlain = ['optional', 'default'].includes(def.type) && !def.checks?.length;
  // A pipe or a `prefault` may be marked as optional, and still fail on what it then gets.
  return isPlain || accepts(type, undefined);
}

/**
 * Whether the type may put a value where there was none.
 * @param {Type} type
 * @returns {boolean}
 */
function fillsAbsence(type) {
  const { def, optin } = type._zod;
  if (['nullable', 'optional', 'readonly'].includes(def.type)) return fillsAbsence(def.innerType);
  return def.options?.some(fillsAbsence) ?? optin !== undefined;
}

/**
 * What `.meta()` has recorded.
 * @param {any} type
 * @returns {Keywords}
 */
function metadataOf(type) {
  const registry = /** @type {any} */ (globalThis).__zod_globalRegistry;
  return registry?.get(type) ?? type.meta?.() ?? {};
}

module.exports = {
  NotJson,
  Refusal,
  accepts,
  checksOf,
  does,
  fillsAbsence,
  isZod3,
  isZod4,
  mayBeAbsent,
  metadataOf,
};
