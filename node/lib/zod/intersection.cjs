// `z.intersection`. Zod parses the value with both sides and merges the results, at every depth. So
// a key is kept if either side keeps it, and the parse throws if the two results differ.
'use strict';

const { NOTHING, allOf, later } = require('./shape.cjs');
const { verbatim } = require('./verbatim.cjs');

/**
 * @typedef {import('./shape.cjs').ArrayShape} ArrayShape
 * @typedef {import('./shape.cjs').ObjectShape} ObjectShape
 * @typedef {import('./shape.cjs').Rest} Rest
 * @typedef {import('./shape.cjs').Shape} Shape
 */

/** @type {WeakMap<Shape, WeakMap<Shape, Shape>>} What lets two recursive types meet in a cycle. */
const merged = new WeakMap();

/**
 * @param {Shape} left
 * @param {Shape} right
 * @param {boolean} sharesKeys Whether a strict side lets pass the keys that the other one takes.
 * @returns {Shape}
 */
function intersection(left, right, sharesKeys) {
  if (left === right) return left;
  if (left === NOTHING || right === NOTHING) return NOTHING;
  if (left.kind === 'later' || right.kind === 'later') {
    return later(() => (sharesKeys ? intersection : inner)(known(left), known(right), sharesKeys));
  }
  return (
    distributed(left, sharesKeys, (option, shares) => intersection(option, right, shares)) ??
    distributed(right, sharesKeys, (option, shares) => intersection(left, option, shares)) ??
    ofPlainShapes(left, right, sharesKeys)
  );
}

/**
 * The intersection for an item or a member's value, where keys are never shared.
 * @param {Shape} left
 * @param {Shape} right
 * @returns {Shape}
 */
function inner(left, right) {
  const byRight = merged.get(left) ?? new WeakMap();
  const shape = byRight.get(right) ?? intersection(left, right, false);
  merged.set(left, byRight.set(right, shape));
  return shape;
}

/** @param {Shape} shape */
function known(shape) {
  return shape.kind === 'later' ? shape.get() : shape;
}

/**
 * @param {Shape} shape
 * @param {boolean} sharesKeys
 * @param {(option: Shape, sharesKeys: boolean) => Shape} meet
 * @returns {Shape | undefined}
 */
function distributed(shape, sharesKeys, meet) {
  if (shape.kind === 'narrowed') return { ...shape, base: meet(shape.base, sharesKeys) };
  if (shape.kind !== 'anyOf') return undefined;
  // A union without a tag fails as a whole, and so hides which keys were refused.
  const shares = sharesKeys && shape.isTagged === true;
  return { ...shape, options: shape.options.map((option) => meet(option, shares)) };
}

/**
 * @param {Shape} left
 * @param {Shape} right
 * @param {boolean} sharesKeys
 * @returns {Shape}
 */
function ofPlainShapes(left, right, sharesKeys) {
  if (left.kind === 'object' && right.kind === 'object') return ofObjects(left, right, sharesKeys);
  if (left.kind === 'array' && right.kind === 'array') return ofArrays(left, right);
  return allOf([verbatim(left), verbatim(right)]);
}

/**
 * @param {ArrayShape} left
 * @param {ArrayShape} right
 * @returns {ArrayShape}
 */
function ofArrays(left, right) {
  const length = Math.max(left.prefix.length, right.prefix.length);
  const prefix = Array.from({ length }, (_, index) =>
    inner(left.prefix[index] ?? left.rest, right.prefix[index] ?? right.rest),
  );
  const minItems = Math.max(left.minItems, left.filledTo, right.minItems, right.filledTo);
  const maxItems = Math.min(left.maxItems, right.maxItems);
  return {
    kind: 'array',
    prefix,
    rest: inner(left.rest, right.rest),
    minItems,
    maxItems,
    filledTo: 0,
  };
}

/**
 * @param {ObjectShape} left
 * @param {ObjectShape} right
 * @param {boolean} sharesKeys
 * @returns {ObjectShape}
 */
function ofObjects(left, right, sharesKeys) {
  const other = (/** @type {string} */ key) => {
    const fates = [left, right].map((side) => side.members.get(key)?.shape ?? side.other(key));
    const refusals = fates.filter((fate) => fate === 'refused').length;
    if (refusals > (sharesKeys ? 1 : 0)) return 'refused';
    const shapes = fates.filter((fate) => typeof fate !== 'string');
    return shapes.length === 0 ? 'stripped' : shapes.reduce((one, two) => inner(one, two));
  };
  const members = new Map();
  for (const key of new Set([...left.members.keys(), ...right.members.keys()])) {
    const [one, two] = [left.members.get(key), right.members.get(key)];
    const mayFillTwice = one?.filledBy && two?.filledBy && one.filledBy !== two.filledBy;
    const fate = other(key);
    members.set(key, {
      shape: typeof fate === 'string' ? NOTHING : fate,
      isRequired: Boolean(one?.isRequired || two?.isRequired || mayFillTwice),
      filledBy: one?.filledBy ?? two?.filledBy,
    });
  }
  return { kind: 'object', members, rest: restOfBoth(left, right, sharesKeys), other };
}

/**
 * @param {ObjectShape} left
 * @param {ObjectShape} right
 * @param {boolean} sharesKeys
 * @returns {Rest | undefined}
 */
function restOfBoth(left, right, sharesKeys) {
  const [one, two] = [left.rest, right.rest];
  if (!one || !two) {
    const closed = one ? right : left;
    return sharesKeys || closed.other('') === 'stripped' ? (one ?? two) : undefined;
  }
  /** @type {(own: Rest, other: Rest) => Rest['patterns']} */
  const patternsOf = (own, other) =>
    own.patterns.map(([pattern, shape]) => [pattern, inner(shape, other.values)]);
  return {
    names: [...one.names, ...two.names],
    patterns: [...patternsOf(one, two), ...patternsOf(two, one)],
    values: inner(one.values, two.values),
  };
}

module.exports = { intersection };
