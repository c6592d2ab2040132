// The values of a shape that Zod parses to themselves: no string is rewritten, and no default is
// added. Only of those can a second type, which sees the parsed value, be asked on the input.
'use strict';

const { byObject } = require('./memo.cjs');
const { allOf, conjoined, later, leaf } = require('./shape.cjs');

/** @typedef {import('./shape.cjs').Shape} Shape */

/**
 * One result for each shape closes the cycle of a recursive type.
 * @type {(shape: Shape) => Shape}
 */
const verbatim = byObject(make);

/**
 * @param {Shape} shape
 * @returns {Shape}
 */
function make(shape) {
  switch (shape.kind) {
    case 'leaf':
      return shape.unchanged ? leaf(conjoined([shape.keywords, shape.unchanged()])) : shape;
    case 'later':
      return later(() => verbatim(shape.get()));
    case 'anyOf':
      return { ...shape, options: shape.options.map(verbatim) };
    case 'allOf':
      return allOf(shape.parts.map(verbatim));
    case 'narrowed':
      return { ...shape, base: verbatim(shape.base) };
    case 'array': {
      const minItems = Math.max(shape.minItems, shape.filledTo);
      return { ...shape, prefix: shape.prefix.map(verbatim), rest: verbatim(shape.rest), minItems };
    }
    case 'object':
      return ofObject(shape);
  }
}

/**
 * @param {import('./shape.cjs').ObjectShape} object
 * @returns {Shape}
 */
function ofObject({ members, rest, other }) {
  const kept = new Map();
  for (const [key, { shape, isRequired, filledBy }] of members) {
    kept.set(key, { shape: verbatim(shape), isRequired: isRequired || filledBy !== undefined });
  }
  return {
    kind: 'object',
    members: kept,
    rest: rest && {
      names: rest.names,
      patterns: rest.patterns.map(([pattern, shape]) => [pattern, verbatim(shape)]),
      values: verbatim(rest.values),
    },
    other,
  };
}

module.exports = { verbatim };
