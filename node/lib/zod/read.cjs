// Reads a Zod type as the shape of its input, kind by kind.
'use strict';

const { COERCIONS, coercible } = require('./coercion.cjs');
const { arrayShape, objectShape, recordShape, restOf } = require('./containers.cjs');
const { NotJson, Refusal, checksOf, does, metadataOf } = require('./internals.cjs');
const { intersection } = require('./intersection.cjs');
const { numberKeywords, roundingTo } = require('./numbers.cjs');
const { changesValue, pipeShape } = require('./pipes.cjs');
const { patternOf } = require('./regex.cjs');
const {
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
} = require('./shape.cjs');
const { lengthRange, stringKeywords, unchangedKeywords } = require('./strings.cjs');
const { unionShape } = require('./unions.cjs');
const { verbatim } = require('./verbatim.cjs');

/**
 * @typedef {import('./internals.cjs').Keywords} Keywords
 * @typedef {import('./internals.cjs').Type} Type
 * @typedef {import('./shape.cjs').Shape} Shape
 */

/** A function that makes a new type at each level of a recursion would be followed for ever. */
const MOST_TYPES = 50_000;
/** Containers below this depth are read later, to spare the stack. */
const MOST_DEPTH = 200;
const CONTAINERS = new Set(['array', 'object', 'record', 'tuple']);

/** @type {Record<string, (type: Type, reader: Reader) => Shape>} */
const KINDS = {
  any: () => ANYTHING,
  array: arrayShape,
  boolean: () => leaf({ type: 'boolean' }),
  catch: (type, reader) => (reader.side === 'offered' ? innerShape(type, reader) : DISCARDED),
  custom: () => ANYTHING,
  default: innerShape,
  enum: (type, reader) => valuesShape(enumValues(type), reader),
  intersection: intersectionShape,
  lazy: (type, reader) => reader.read(type._zod.innerType),
  literal: (type, reader) => valuesShape(type._zod.def.values, reader),
  never: () => NOTHING,
  nonoptional: innerShape,
  null: () => leaf({ enum: [null] }),
  nullable: (type, reader) => anyOf([innerShape(type, reader), leaf({ enum: [null] })]),
  number: (type, { side }) =>
    leaf({ type: 'number', ...numberKeywords(type, checksOf(type), side) }),
  object: objectShape,
  optional: innerShape,
  pipe: pipeShape,
  prefault: innerShape,
  readonly: innerShape,
  record: recordShape,
  string: stringShape,
  success: innerShape,
  template_literal: (type, { side }) =>
    leaf({ type: 'string', pattern: patternOf(type._zod.pattern, side) }),
  transform: () => ANYTHING,
  tuple: arrayShape,
  undefined: () => NOTHING,
  union: unionShape,
  unknown: () => ANYTHING,
  void: () => NOTHING,
};

/** These kinds have their checks in their shapes. */
const SELF_CHECKED = new Set(['array', 'bigint', 'date', 'number', 'object', 'string', 'tuple']);

/** Refinements, which are code, and annotations. */
const UNREAD_CHECKS = new Set(['custom', 'describe', 'meta']);

/** @type {Record<string, string>} The kinds that JSON lacks, and what to write instead. */
const NOT_JSON = {
  bigint: '; use z.int() or z.coerce.bigint()',
  date: '; use z.iso.datetime() or z.coerce.date()',
  file: '',
  function: '',
  map: '; use z.record()',
  nan: '',
  promise: '',
  set: '; use z.array().meta({ uniqueItems: true })',
  symbol: '',
};

/** The keywords by which `.meta()` can say what a refinement checks. */
const ASSERTIONS = `const contains dependentRequired enum exclusiveMaximum exclusiveMinimum format
  maxContains maxItems maxLength maxProperties maximum minContains minItems minLength minProperties
  minimum multipleOf pattern uniqueItems`.split(/\s+/);

class Reader {
  /** @type {Map<unknown, Shape>} */
  #shapes = new Map();
  #depth = 0;

  /** @param {import('./internals.cjs').Side} side */
  constructor(side) {
    this.side = side;
    /** @type {Reader} */
    this.tolerated = side === 'tolerated' ? this : new Reader('tolerated');
  }

  /**
   * @param {Type} type
   * @param {string} [step] The key or index under which its values lie, for errors.
   * @returns {Shape}
   */
  read(type, step) {
    const { def } = type._zod;
    // `z.lazy(makeNode)` is a new type at each level, but with the same function.
    const identity = def.type === 'lazy' && !def.checks?.length ? def.getter : type;
    const known = this.#shapes.get(identity);
    if (known) return known;
    if (this.#depth >= MOST_DEPTH && CONTAINERS.has(def.type)) return this.later(type);
    if (this.#shapes.size >= MOST_TYPES) {
      throw new Refusal(
        `has over ${MOST_TYPES} parts; a recursive type must refer to itself, not to a new copy`,
      );
    }
    this.#shapes.set(identity, this.later(type));
    this.#depth++;
    try {
      const shape = narrowed(this.#checked(type), { keywords: this.#assertedKeywords(type) });
      this.#shapes.set(identity, shape);
      return shape;
    } catch (error) {
      this.#shapes.delete(identity);
      if (error instanceof Refusal && step !== undefined) error.path.unshift(step);
      throw error;
    } finally {
      this.#depth--;
    }
  }

  /**
   * The shape of `type`, which is read only if it is needed.
   * @param {Type} type
   */
  later(type) {
    return later(() => this.read(type));
  }

  /** @param {Type} type */
  #shapeOfKind(type) {
    const { def, bag } = type._zod;
    if (def.coerce && this.side === 'tolerated') return coercible(type);
    if (def.coerce && def.type in COERCIONS) return COERCIONS[def.type](type, checksOf(type));
    const className = def.type === 'custom' ? bag.Class?.name : undefined;
    if (className !== undefined || def.type in NOT_JSON) {
      if (this.side === 'tolerated') return NOTHING;
      const what = className === undefined ? `z.${def.type}()` : `z.instanceof(${className})`;
      throw new NotJson(`is ${what}, which no JSON value satisfies${NOT_JSON[def.type] ?? ''}`);
    }
    if (def.type in KINDS) return KINDS[def.type](type, this);
    throw new Refusal(`is of the kind "${def.type}", which this version of glrmask does not know`);
  }

  /**
   * Adds the checks on a kind that has none of its own, as in
   * `z.nullable(z.string()).check(z.minLength(1))`.
   * @param {Type} type
   */
  #checked(type) {
    const shape = this.#shapeOfKind(type);
    if (this.side === 'tolerated' || SELF_CHECKED.has(type._zod.def.type)) return shape;
    const checks = checksOf(type).filter(({ check }) => !UNREAD_CHECKS.has(check));
    if (checks.length === 0 || changesValue(type, false)) return shape;
    const [minItems, maxItems] = lengthRange(checks);
    const keywords = conjoined([
      stringKeywords(type, checks, this.side),
      numberKeywords(type, checks, this.side),
      { ...(minItems > 0 && { minItems }), ...(maxItems < Infinity && { maxItems }) },
    ]);
    return narrowed(verbatim(shape), { keywords });
  }

  /**
   * @param {Type} type
   * @returns {Keywords}
   */
  #assertedKeywords(type) {
    const metadata = this.side === 'offered' ? Object.entries(metadataOf(type)) : [];
    return Object.fromEntries(metadata.filter(([keyword]) => ASSERTIONS.includes(keyword)));
  }
}

/**
 * @param {Type} type
 * @param {Reader} reader
 */
function innerShape(type, reader) {
  return reader.read(type._zod.def.innerType);
}

/**
 * @param {Type} type
 * @param {Reader} reader
 * @returns {Shape}
 */
function stringShape(type, { side }) {
  const checks = checksOf(type);
  const keywords = { type: 'string', ...stringKeywords(type, checks, side) };
  return { ...leaf(keywords), unchanged: () => unchangedKeywords(checks) };
}

/**
 * A TypeScript enum also maps each number back to its name.
 * @param {Type} type
 */
function enumValues(type) {
  const entries = Object.entries(type._zod.def.entries);
  const numbers = entries.map(([, value]) => value).filter((value) => typeof value === 'number');
  return entries.filter(([key]) => !numbers.includes(Number(key))).map(([, value]) => value);
}

/**
 * @param {unknown[]} values
 * @param {Reader} reader
 */
function valuesShape(values, { side }) {
  const numbers = /** @type {number[]} */ (values.filter(Number.isFinite));
  const others = values.filter((it) => it === null || ['string', 'boolean'].includes(typeof it));
  const listed = (/** @type {unknown[]} */ all) =>
    all.length > 0 ? leaf({ enum: [...new Set(all)] }) : NOTHING;
  if (side === 'tolerated') {
    return anyOf([
      listed(others),
      ...numbers.map((it) => leaf({ type: 'number', ...roundingTo(it, it) })),
    ]);
  }
  const lost = values.find((value) => value !== undefined);
  if (numbers.length + others.length === 0 && lost !== undefined) {
    throw new NotJson(`is the ${typeof lost} ${String(lost)}, which no JSON value is`);
  }
  return listed([...others, ...numbers]);
}

/**
 * @param {Type} type
 * @param {Reader} reader
 */
function intersectionShape(type, reader) {
  const sides = [reader.read(type._zod.def.left), reader.read(type._zod.def.right)];
  if (reader.side === 'offered')
    return intersection(sides[0], sides[1], does(type, 'sharesKeysInIntersections'));
  // Each side may let pass the keys of the other.
  const opened = (/** @type {import('./shape.cjs').ObjectShape} */ object) =>
    object.rest?.names.length === 0 ? object : { ...object, rest: restOf(DISCARDED) };
  return allOf(sides.map((side) => mapObjects(side, opened)));
}

module.exports = { Reader };
