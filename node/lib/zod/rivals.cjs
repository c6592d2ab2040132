// Which options of a union must be kept apart. Zod parses a value with the first option that takes
// it, even if that one strips a key which a later one would keep. Keeping options apart costs
// compile time, so the plain cases are ruled out here. In doubt, each answer is yes.
'use strict';

const { byObject } = require('./memo.cjs');
const { ANYTHING, NOTHING } = require('./shape.cjs');

/**
 * @typedef {import('./shape.cjs').ArrayShape} ArrayShape
 * @typedef {import('./shape.cjs').ObjectShape} ObjectShape
 * @typedef {import('./shape.cjs').Shape} Shape
 */

/** Tags lie near the top, and the search must end on recursive types. */
const MOST_DEPTH = 4;
const JSON_TYPES = ['array', 'boolean', 'null', 'number', 'object', 'string'];

// Each option is compared with every other.
const partsOf = byObject((/** @type {Shape} */ shape) => plainShapes(shape, new Set()));
const requiredKeys = byObject((/** @type {ObjectShape} */ { members }) =>
  [...members].filter(([, member]) => member.isRequired).map(([key]) => key),
);

/**
 * The rivals that could take a value from the shape, and do harm by it.
 * @param {import('./shape.cjs').Narrowed} shape
 */
function harmfulRivals({ base, rivals, isExclusive }) {
  return rivals.filter(
    (rival) =>
      mayOverlap(rival, base, MOST_DEPTH) && (isExclusive || mayLose(rival, base, MOST_DEPTH)),
  );
}

/**
 * @param {Shape} rival
 * @param {Shape} shape
 * @param {number} depth
 * @returns {boolean}
 */
function mayOverlap(rival, shape, depth) {
  if (depth === 0) return true;
  return somePair(rival, shape, (one, two) => {
    if (one.kind === 'object' && two.kind === 'object') {
      const agrees = (/** @type {string} */ key) =>
        mayOverlap(valueAt(one, key), valueAt(two, key), depth - 1);
      return requiredKeys(one).every(agrees) && requiredKeys(two).every(agrees);
    }
    if (one.kind === 'leaf' && two.kind === 'leaf' && one.keywords.enum && two.keywords.enum) {
      return one.keywords.enum.some((/** @type {unknown} */ it) => two.keywords.enum.includes(it));
    }
    return typesOf(one).some((type) => typesOf(two).includes(type));
  });
}

/**
 * Whether the rival, parsing a value of `shape`, may drop some of it.
 * @param {Shape} rival
 * @param {Shape} shape
 * @param {number} depth
 * @returns {boolean}
 */
function mayLose(rival, shape, depth) {
  if (depth === 0) return true;
  const loses = (/** @type {Shape} */ one, /** @type {Shape} */ two) =>
    mayLose(one, two, depth - 1);
  return somePair(rival, shape, (one, two) => {
    if (!typesOf(one).some((type) => typesOf(two).includes(type))) return false;
    if (one.kind === 'leaf') return one.discards === true;
    if (one.kind === 'object' && two.kind === 'object') {
      const keys = [...one.members.keys(), ...two.members.keys()];
      const losesOthers = one.rest && two.rest && loses(one.rest.values, restValues(two));
      return losesOthers || keys.some((key) => loses(valueAt(one, key), valueAt(two, key)));
    }
    if (one.kind === 'array' && two.kind === 'array') {
      const length = Math.max(one.prefix.length, two.prefix.length) + 1;
      const indices = Array.from({ length }, (_, index) => index);
      return indices.some((index) => loses(itemAt(one, index), itemAt(two, index)));
    }
    return true;
  });
}

/**
 * Whether `test` holds for some leaf, object or array that each of the two is made of.
 * @param {Shape} rival
 * @param {Shape} shape
 * @param {(rival: Shape, shape: Shape) => boolean} test
 */
function somePair(rival, shape, test) {
  const others = partsOf(shape);
  return partsOf(rival).some((one) => others.some((two) => test(one, two)));
}

/**
 * @param {Shape} shape
 * @param {Set<Shape>} seen
 * @returns {Shape[]}
 */
function plainShapes(shape, seen) {
  if (seen.has(shape)) return [];
  seen.add(shape);
  if (shape.kind === 'later') return plainShapes(shape.get(), seen);
  if (shape.kind === 'narrowed') return plainShapes(shape.base, seen);
  if (shape.kind === 'anyOf') return shape.options.flatMap((it) => plainShapes(it, seen));
  return shape.kind === 'allOf' ? shape.parts.flatMap((it) => plainShapes(it, seen)) : [shape];
}

/**
 * @param {Shape} shape
 * @returns {string[]}
 */
function typesOf(shape) {
  if (shape.kind !== 'leaf') return [shape.kind];
  const { type = JSON_TYPES, enum: values } = shape.keywords;
  if (values) return values.map((/** @type {unknown} */ it) => (it === null ? 'null' : typeof it));
  return type === 'integer' ? ['number'] : [type].flat();
}

/**
 * @param {ObjectShape} object
 * @param {string} key
 */
function valueAt(object, key) {
  return object.members.get(key)?.shape ?? restValues(object);
}

/** @param {ObjectShape} object */
function restValues({ rest }) {
  if (!rest) return NOTHING;
  return rest.patterns.length > 0 ? ANYTHING : rest.values;
}

/**
 * @param {ArrayShape} array
 * @param {number} index
 */
function itemAt(array, index) {
  return array.prefix[index] ?? array.rest;
}

module.exports = { harmfulRivals };
