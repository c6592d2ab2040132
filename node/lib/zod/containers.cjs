// Objects, records, arrays and tuples.
'use strict';

const { NotJson, accepts, checksOf, does, fillsAbsence, mayBeAbsent } = require('./internals.cjs');
const { numeralKeywords } = require('./numerals.cjs');
const { ANYTHING, DISCARDED, NOTHING, allOf, conjoined } = require('./shape.cjs');
const { lengthRange } = require('./strings.cjs');

/**
 * @typedef {import('./internals.cjs').Keywords} Keywords
 * @typedef {import('./internals.cjs').Type} Type
 * @typedef {import('./shape.cjs').Reader} Reader
 * @typedef {import('./shape.cjs').Member} Member
 * @typedef {import('./shape.cjs').ObjectShape} ObjectShape
 * @typedef {import('./shape.cjs').Shape} Shape
 */

/**
 * @param {Type} type
 * @param {Reader} reader
 * @returns {ObjectShape}
 */
function objectShape(type, reader) {
  const { shape, catchall } = type._zod.def;
  const members = membersOf(Object.entries(shape), reader);
  for (const [key, check] of propertyChecks(type)) {
    const member = members.get(key);
    if (!member || reader.side === 'tolerated') continue;
    member.shape = allOf([member.shape, reader.read(check, key)]);
    member.isRequired ||= !mayBeAbsent(check, reader.side);
  }
  if (!catchall) {
    const rest = reader.side === 'tolerated' ? restOf(DISCARDED) : undefined;
    return { kind: 'object', members, rest, other: () => 'stripped' };
  }
  if (catchall._zod.def.type === 'never')
    return { kind: 'object', members, other: () => 'refused' };
  const values = reader.read(catchall, '*');
  return { kind: 'object', members, rest: restOf(values), other: () => values };
}

/**
 * The keys and types of `z.property` and `z.properties`.
 * @param {Type} type
 * @returns {[string, Type][]}
 */
function propertyChecks(type) {
  return checksOf(type).flatMap(({ check, property, schema, shape }) => {
    if (check === 'property') return [[property, schema]];
    return check === 'properties' ? Object.entries(shape) : [];
  });
}

/**
 * @param {[string, Type][]} fields
 * @param {Reader} reader
 * @returns {Map<string, Member>}
 */
function membersOf(fields, reader) {
  const kept = fields.filter(([key]) => key !== '__proto__');
  return new Map(kept.map(([key, type]) => [key, memberOf(key, type, reader)]));
}

/**
 * @param {string} key
 * @param {Type} type
 * @param {Reader} reader
 * @returns {Member}
 */
function memberOf(key, type, reader) {
  const shape = reader.read(type, key);
  // In place of an absent `constructor` or `toString`, Zod finds the inherited one.
  const isInherited = reader.side === 'offered' && key in Object.prototype;
  const isRequired = isInherited || !mayBeAbsent(type, reader.side);
  if (isRequired && shape === NOTHING && reader.side === 'offered') {
    throw Object.assign(new NotJson('is required, and no JSON value satisfies it'), {
      path: [key],
    });
  }
  return { shape, isRequired, filledBy: fillsAbsence(type) ? type : undefined };
}

/**
 * @param {Shape} values
 * @param {Keywords[]} [names]
 * @returns {import('./shape.cjs').Rest}
 */
function restOf(values, names = []) {
  return { names, patterns: [], values };
}

/**
 * @param {Type} type
 * @param {Reader} reader
 * @returns {ObjectShape}
 */
function recordShape(type, reader) {
  const { keyType, valueType, mode, partial } = type._zod.def;
  const isLoose = mode === 'loose' && (!keyType._zod.values || does(type, 'loosensListedKeys'));
  const refusal = does(type, 'sharesKeysOfRecords') ? 'refused' : NOTHING;
  const foreign = isLoose ? ANYTHING : refusal;
  if (keyType._zod.values) {
    const keys = [...keyType._zod.values].filter((key) =>
      ['string', 'number'].includes(typeof key),
    );
    const members = membersOf(
      keys.map((key) => [String(key), valueType]),
      reader,
    );
    const isOptional = partial || (reader.side === 'tolerated' && accepts(valueType, undefined));
    for (const member of members.values()) {
      if (isOptional) member.isRequired = false;
      // Even an optional value is given its key, which a later stage of a pipe then sees.
      member.filledBy = partial ? undefined : valueType;
    }
    return {
      kind: 'object',
      members,
      rest: isLoose ? restOf(ANYTHING) : undefined,
      other: () => foreign,
    };
  }
  const values = reader.read(valueType, '*');
  const other = (/** @type {string} */ key) =>
    accepts(keyType, key) || (/^-?\d+(\.\d+)?$/.test(key) && accepts(keyType, Number(key)))
      ? values
      : foreign;
  const rest = isLoose ? looseRest(type, values, reader) : strictRest(type, values, reader);
  return { kind: 'object', members: new Map(), rest, other };
}

/**
 * @param {Type} type
 * @param {Shape} values
 * @param {Reader} reader
 */
function strictRest(type, values, reader) {
  const keys = reader.read(type._zod.def.keyType, '*');
  if (reader.side === 'tolerated') return restOf(values, isString(keys) ? [keys.keywords] : []);
  const names = [keyKeywords(keys, does(type, 'takesNumberKeys'))];
  if (!does(type, 'takesConstructorKey')) names.push({ not: { const: 'constructor' } });
  const limitsKeys = (/** @type {Keywords} */ it) =>
    Object.keys(it).some((keyword) => keyword !== 'type');
  return restOf(values, names.filter(limitsKeys));
}

/**
 * A key that fails the key type keeps any value. In doubt, it must have a value of the value type.
 * @param {Type} type
 * @param {Shape} values
 * @param {Reader} reader
 * @returns {import('./shape.cjs').Rest}
 */
function looseRest(type, values, reader) {
  if (reader.side === 'tolerated') return restOf(values.kind === 'leaf' ? ANYTHING : DISCARDED);
  const keys = reader.tolerated.read(type._zod.def.keyType, '*');
  const offered = reader.read(type._zod.def.keyType, '*');
  const unchanged = offered.kind === 'leaf' ? (offered.unchanged?.() ?? {}) : {};
  const names = Object.keys(unchanged).length > 0 ? [unchanged] : [];
  const pattern = isString(keys) ? keys.keywords.pattern : undefined;
  return pattern
    ? { names, patterns: [[pattern, values]], values: ANYTHING }
    : restOf(values, names);
}

/**
 * @param {Shape} shape
 * @returns {shape is import('./shape.cjs').Leaf}
 */
function isString(shape) {
  return shape.kind === 'leaf' && shape.keywords.type === 'string';
}

/**
 * The keys that a key type takes and leaves as they are, so that no two of them become one.
 * @param {Shape} shape
 * @param {boolean} takesNumbers
 * @returns {Keywords}
 */
function keyKeywords(shape, takesNumbers) {
  const of = (/** @type {Shape} */ inner) => keyKeywords(inner, takesNumbers);
  if (shape.kind === 'anyOf') return { anyOf: shape.options.map(of) };
  if (shape.kind === 'allOf') return { allOf: shape.parts.map(of) };
  if (shape.kind === 'narrowed') return { allOf: [of(shape.base), shape.keywords] };
  if (shape.kind !== 'leaf') return { not: {} };

  const { keywords } = shape;
  if (keywords.enum) {
    const isKey = (/** @type {unknown} */ it) =>
      typeof it === 'string' || (takesNumbers && typeof it === 'number');
    return { enum: keywords.enum.filter(isKey).map(String) };
  }
  if (['number', 'integer'].includes(keywords.type)) {
    return takesNumbers ? numeralKeywords(keywords) : { not: {} };
  }
  return isString(shape) || shape === ANYTHING
    ? conjoined([keywords, shape.unchanged?.() ?? {}])
    : { not: {} };
}

/**
 * An array or a tuple.
 * @param {Type} type
 * @param {Reader} reader
 * @returns {Shape}
 */
function arrayShape(type, reader) {
  /** @type {{ items?: Type[], rest?: Type, element?: Type }} */
  const { items = [], rest, element = rest } = type._zod.def;
  const [least, maxItems] = lengthRange(checksOf(type));
  const required = items.findLastIndex((item) => !mayBeAbsent(item, reader.side)) + 1;
  // The checks see the items that defaults have added.
  const filledTo = items.findLastIndex(fillsAbsence) + 1;
  if (maxItems < Math.max(least, filledTo)) return NOTHING;
  return {
    kind: 'array',
    prefix: items.map((item, index) => reader.read(item, String(index))),
    rest: element ? reader.read(element, '*') : NOTHING,
    minItems: Math.max(least, required),
    maxItems,
    filledTo,
  };
}

module.exports = { arrayShape, objectShape, recordShape, restOf };
