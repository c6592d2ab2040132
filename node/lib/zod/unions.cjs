// Unions: plain, discriminated and exclusive.
'use strict';

const { NotJson } = require('./internals.cjs');
const { NOTHING, anyOf, mapObjects, narrowed } = require('./shape.cjs');

/**
 * @typedef {import('./internals.cjs').Type} Type
 * @typedef {import('./shape.cjs').Reader} Reader
 * @typedef {import('./shape.cjs').Shape} Shape
 */

/**
 * @param {Type} type
 * @param {Reader} reader
 * @returns {Shape}
 */
function unionShape(type, reader) {
  const { options, discriminator, inclusive } = type._zod.def;
  const shapes = optionShapes(options, reader);
  if (reader.side === 'tolerated') return anyOf(shapes);
  if (discriminator !== undefined) return tagged(options, shapes, discriminator);

  const isExclusive = inclusive === false;
  const isListed = (/** @type {Type} */ option) =>
    ['enum', 'literal'].includes(option._zod.def.type);
  if (!isExclusive && options.every(isListed)) return anyOf(shapes);
  /** @type {Shape[]} */
  const tolerated = options.map((/** @type {Type} */ option) => reader.tolerated.later(option));
  const rivalsOf = (/** @type {number} */ index) =>
    isExclusive ? tolerated.toSpliced(index, 1) : tolerated.slice(0, index);
  return anyOf(
    shapes.map((shape, index) => narrowed(shape, { rivals: rivalsOf(index), isExclusive })),
  );
}

/**
 * An option that JSON cannot hold is left out, as long as another remains.
 * @param {Type[]} options
 * @param {Reader} reader
 */
function optionShapes(options, reader) {
  /** @type {Error[]} */
  const faults = [];
  const shapes = options.map((option) => {
    try {
      return reader.read(option);
    } catch (error) {
      if (!(error instanceof NotJson)) throw error;
      faults.push(error);
      return NOTHING;
    }
  });
  if (faults.length > 0 && shapes.every((shape) => shape === NOTHING)) throw faults[0];
  return shapes;
}

/**
 * Zod looks at the tag before it applies a default. So the tag may be absent only where one option
 * alone lays claim to that.
 * @param {Type[]} options
 * @param {Shape[]} shapes
 * @param {string} tag
 * @returns {Shape}
 */
function tagged(options, shapes, tag) {
  const untagged = options.filter((option) => option._zod.propValues?.[tag]?.has(undefined));
  const isDefault = (/** @type {Type} */ option) => untagged.length === 1 && untagged[0] === option;
  const branches = shapes.map((shape, index) =>
    isDefault(options[index]) ? shape : requiring(shape, tag),
  );
  const union = anyOf(branches);
  return union.kind === 'anyOf' ? { ...union, isTagged: true } : union;
}

/**
 * @param {Shape} shape
 * @param {string} key
 */
function requiring(shape, key) {
  return mapObjects(shape, (object) => {
    const member = object.members.get(key);
    if (!member || member.isRequired) return object;
    return {
      ...object,
      members: new Map(object.members).set(key, { ...member, isRequired: true }),
    };
  });
}

module.exports = { unionShape };
