// The form between a Zod type and its JSON Schema. It keeps what a schema cannot say, and what
// intersections and unions depend on: whether an object strips other keys or refuses them.
'use strict';

const { once } = require('./memo.cjs');

/** @typedef {import('./internals.cjs').Keywords} Keywords */

/**
 * @typedef {Leaf | ObjectShape | ArrayShape | AnyOf | AllOf | Narrowed | Later} Shape
 * @typedef {{ kind: 'anyOf', options: Shape[], isTagged?: boolean }} AnyOf
 * @typedef {{ kind: 'allOf', parts: Shape[] }} AllOf
 * @typedef {{ kind: 'later', get: () => Shape }} Later A part of a cycle, known once all is read.
 */

/**
 * @typedef {object} ArrayShape
 * @property {'array'} kind
 * @property {Shape[]} prefix
 * @property {Shape} rest
 * @property {number} minItems
 * @property {number} maxItems
 * @property {number} filledTo The length to which defaults bring a shorter array.
 */

/**
 * @typedef {object} Leaf Values that have no Zod types inside them.
 * @property {'leaf'} kind
 * @property {Keywords} keywords
 * @property {() => Keywords} [unchanged] What a value must also meet to be parsed as itself.
 * @property {boolean} [discards] Whether parsing may put something else in the value's place.
 */

/**
 * @typedef {object} ObjectShape
 * @property {'object'} kind
 * @property {Map<string, Member>} members
 * @property {Rest} [rest] The other keys that it may have.
 * @property {(key: string) => Shape | 'stripped' | 'refused'} other What Zod does with another key.
 * @typedef {{ shape: Shape, isRequired: boolean, filledBy?: unknown }} Member
 *   `filledBy` is its type, if that supplies a value for an absent key.
 * @typedef {{ names: Keywords[], patterns: [string, Shape][], values: Shape }} Rest
 *   Each key meets all of `names`. Its value has the shape of each pattern that the key matches,
 *   or else `values`.
 */

/**
 * @typedef {object} Narrowed The values of `base` that meet `keywords` and that no rival gets.
 * @property {'narrowed'} kind
 * @property {Shape} base
 * @property {Keywords} keywords
 * @property {Shape[]} rivals What other options of a union tolerate.
 * @property {boolean} isExclusive Whether a rival matters even if it would lose nothing.
 */

/**
 * @typedef {object} Reader What gives a type the shapes of the types inside it.
 * @property {import('./internals.cjs').Side} side
 * @property {Reader} tolerated
 * @property {(type: import('./internals.cjs').Type, step?: string) => Shape} read
 * @property {(type: import('./internals.cjs').Type) => Shape} later
 */

const ANYTHING = leaf({});
const NOTHING = leaf({ enum: [] });
/** @type {Leaf} */
const DISCARDED = { ...ANYTHING, discards: true };

/** @type {Record<string, (...values: number[]) => number>} */
const TIGHTER = { maxLength: Math.min, maximum: Math.min, minLength: Math.max, minimum: Math.max };

/**
 * @param {Keywords} keywords
 * @returns {Leaf}
 */
function leaf(keywords) {
  return { kind: 'leaf', keywords };
}

/**
 * @param {Shape[]} shapes
 * @returns {Shape}
 */
function anyOf(shapes) {
  const options = shapes.filter((shape) => shape !== NOTHING);
  return options.length > 1 ? { kind: 'anyOf', options } : (options[0] ?? NOTHING);
}

/**
 * @param {Shape[]} shapes
 * @returns {Shape}
 */
function allOf(shapes) {
  const parts = shapes.filter((shape) => shape !== ANYTHING);
  return parts.length > 1 ? { kind: 'allOf', parts } : (parts[0] ?? ANYTHING);
}

/**
 * @param {Shape} base
 * @param {Partial<Pick<Narrowed, 'keywords' | 'rivals' | 'isExclusive'>>} conditions
 * @returns {Shape}
 */
function narrowed(base, { keywords = {}, rivals = [], isExclusive = false }) {
  const isSame = base === NOTHING || Object.keys(keywords).length + rivals.length === 0;
  return isSame ? base : { kind: 'narrowed', base, keywords, rivals, isExclusive };
}

/**
 * @param {() => Shape} make
 * @returns {Later}
 */
function later(make) {
  return { kind: 'later', get: once(make) };
}

/**
 * Changes each object that the value itself may be.
 * @param {Shape} shape
 * @param {(object: ObjectShape) => Shape} change
 * @returns {Shape}
 */
function mapObjects(shape, change) {
  const map = (/** @type {Shape} */ inner) => mapObjects(inner, change);
  switch (shape.kind) {
    case 'object':
      return change(shape);
    case 'anyOf':
      return { ...shape, options: shape.options.map(map) };
    case 'allOf':
      return allOf(shape.parts.map(map));
    case 'narrowed':
      return { ...shape, base: map(shape.base) };
    case 'later':
      return later(() => map(shape.get()));
    default:
      return shape;
  }
}

/**
 * One schema for all of `parts`, whose keywords do not depend on those beside them.
 * @param {Keywords[]} parts
 * @returns {Keywords}
 */
function conjoined(parts) {
  /** @type {Keywords} */
  const all = {};
  for (const [keyword, value] of parts.flatMap(Object.entries)) {
    if (!(keyword in all)) all[keyword] = value;
    else if (keyword in TIGHTER) all[keyword] = TIGHTER[keyword](all[keyword], value);
    else if (all[keyword] !== value) all.allOf = [...(all.allOf ?? []), { [keyword]: value }];
  }
  return all;
}

module.exports = {
  ANYTHING,
  DISCARDED,
  NOTHING,
  allOf,
  anyOf,
  conjoined,
  later,
  leaf,
  mapObjects,
  narrowed,
};
