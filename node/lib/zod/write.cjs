// A shape as a JSON Schema. A shape that is met again becomes a reference to its first place, so
// that the pointer in an error reads like the path to the field.
'use strict';

const { Refusal } = require('./internals.cjs');
const { harmfulRivals } = require('./rivals.cjs');
const { NOTHING } = require('./shape.cjs');

/**
 * @typedef {import('./internals.cjs').Keywords} Keywords
 * @typedef {import('./shape.cjs').Shape} Shape
 */

/** What lies deeper goes into `$defs`, to stay within the engine's limit on nesting. */
const MOST_DEPTH = 16;
/** Only an intersection of a recursive type with itself, made anew at each level, has more. */
const MOST_SHAPES = 200_000;

class Writer {
  /** @type {Map<Shape, string>} */
  #places = new Map();
  /** @type {Exclude<Shape, import('./shape.cjs').Leaf>[]} */
  #definitions = [];
  #depth = 0;

  /** @param {Shape} shape */
  document(shape) {
    const root = this.write(shape, '#');
    const $defs = [];
    // Writing a definition may add more.
    for (const [index, definition] of this.#definitions.entries()) {
      $defs.push(this.#compound(definition, `#/$defs/${index}`));
    }
    return $defs.length === 0 ? root : Object.assign({}, root, { $defs: { ...$defs } });
  }

  /**
   * @param {Shape} shape
   * @param {string} place A URI fragment.
   * @returns {Keywords | boolean}
   */
  write(shape, place) {
    if (shape.kind === 'leaf') return shape.keywords.enum?.length === 0 ? false : shape.keywords;
    const earlier = this.#places.get(shape);
    if (earlier) return { $ref: earlier };
    if (this.#places.size === MOST_SHAPES) throw new Refusal('has an intersection without end');
    if (this.#depth === MOST_DEPTH) {
      const $ref = `#/$defs/${this.#definitions.push(shape) - 1}`;
      this.#places.set(shape, $ref);
      return { $ref };
    }
    this.#places.set(shape, place);
    this.#depth++;
    const schema = this.#compound(shape, place);
    this.#depth--;
    return schema;
  }

  /**
   * @param {Exclude<Shape, import('./shape.cjs').Leaf>} shape
   * @param {string} place
   */
  #compound(shape, place) {
    switch (shape.kind) {
      case 'later':
        return this.write(shape.get(), place);
      case 'anyOf':
        return { anyOf: this.#list(shape.options, `${place}/anyOf`) };
      case 'allOf':
        return { allOf: this.#list(shape.parts, `${place}/allOf`) };
      case 'narrowed':
        return this.#narrowed(shape, place);
      case 'array':
        return this.#array(shape, place);
      case 'object':
        return this.#object(shape, place);
    }
  }

  /**
   * @param {import('./shape.cjs').Narrowed} shape
   * @param {string} place
   */
  #narrowed(shape, place) {
    const rivals = harmfulRivals(shape);
    if (rivals.length + Object.keys(shape.keywords).length === 0)
      return this.write(shape.base, place);
    return {
      allOf: [this.write(shape.base, `${place}/allOf/0`), shape.keywords],
      ...(rivals.length > 0 && { not: { anyOf: this.#list(rivals, `${place}/not/anyOf`) } }),
    };
  }

  /**
   * @param {import('./shape.cjs').ArrayShape} shape
   * @param {string} place
   */
  #array({ prefix, rest, minItems, maxItems }, place) {
    return {
      type: 'array',
      ...(prefix.length > 0 && { prefixItems: this.#list(prefix, `${place}/prefixItems`) }),
      items: this.write(rest, `${place}/items`),
      ...(minItems > 0 && { minItems }),
      ...(maxItems < Infinity && { maxItems }),
    };
  }

  /**
   * @param {import('./shape.cjs').ObjectShape} shape
   * @param {string} place
   */
  #object({ members, rest }, place) {
    /** @type {[string, Shape][]} */
    const properties = [...members].map(([key, { shape }]) => [key, shape]);
    // Zod never copies this key.
    if (rest) properties.push(['__proto__', NOTHING]);
    const schema = {
      type: 'object',
      properties: this.#map(properties, `${place}/properties`),
      required: [...members].filter(([, { isRequired }]) => isRequired).map(([key]) => key),
      additionalProperties: rest ? this.write(rest.values, `${place}/additionalProperties`) : false,
    };
    if (!rest) return schema;
    const patterns = rest.patterns.map(
      // Two rules may have one pattern, and an object's keys must differ.
      /** @returns {[string, Shape]} */ ([pattern, shape], index) => [
        pattern + '()'.repeat(index),
        shape,
      ],
    );
    const names = { allOf: rest.names };
    return {
      ...schema,
      ...(patterns.length > 0 && {
        patternProperties: this.#map(patterns, `${place}/patternProperties`),
      }),
      ...(rest.names.length > 0 && {
        propertyNames: members.size > 0 ? { anyOf: [{ enum: [...members.keys()] }, names] } : names,
      }),
    };
  }

  /**
   * @param {Shape[]} shapes
   * @param {string} place
   */
  #list(shapes, place) {
    return shapes.map((shape, index) => this.write(shape, `${place}/${index}`));
  }

  /**
   * @param {[string, Shape][]} entries
   * @param {string} place
   */
  #map(entries, place) {
    const step = (/** @type {string} */ key) =>
      key.replaceAll('~', '~0').replaceAll('/', '~1').replaceAll('%', '%25');
    return Object.fromEntries(
      entries.map(([key, shape]) => [key, this.write(shape, `${place}/${step(key)}`)]),
    );
  }
}

/** @param {Shape} shape */
function schemaOf(shape) {
  return new Writer().document(shape);
}

module.exports = { schemaOf };
