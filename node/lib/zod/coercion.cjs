// The input of `z.coerce`. It takes nearly anything, and turns `"false"` into `true` and `null`
// into 1970, so only what plainly means a value of its type is offered.
'use strict';

const { integerRange, numberKeywords } = require('./numbers.cjs');
const { between, integers, numeralKeywords } = require('./numerals.cjs');
const { anyOf, leaf } = require('./shape.cjs');

/**
 * @typedef {import('./internals.cjs').Check} Check
 * @typedef {import('./internals.cjs').Type} Type
 * @typedef {import('./shape.cjs').Shape} Shape
 */

const SECOND = 1000;
const DAY = 86_400 * SECOND;
/** A `Date` reaches this many milliseconds to either side of 1970. */
const MOST_TIME = 8.64e15;
const FOUR_DIGIT_YEARS = ['0001-01-01T00:00:00Z', '9999-12-31T23:59:59Z'].map(Date.parse);

const BY_FOUR = '(?:0[48]|[2468][048]|[13579][26])';
const MONTH_DAY = String.raw`(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31`;
const DATE = String.raw`(?:\d{4}-(?:${MONTH_DAY})|(?:\d\d${BY_FOUR}|${BY_FOUR}00)-02-29)`;
const CLOCK = String.raw`(?:[01]\d|2[0-3]):[0-5]\d`;
const SECONDS = String.raw`:[0-5]\d`;
const FRACTION = String.raw`\.\d{1,9}`;

/**
 * The forms of a date. Each is compared with the bounds by its first `digits` characters, which
 * count in `unit`s, and may mean a time up to `early` before them or `late` after them.
 */
const DATE_FORMS = [
  { rest: '', digits: 10, unit: DAY, early: 0, late: 0 },
  {
    rest: String.raw`T${CLOCK}${SECONDS}(?:\.0{1,9})?Z`,
    digits: 19,
    unit: SECOND,
    early: 0,
    late: 0,
  },
  { rest: `T${CLOCK}${SECONDS}${FRACTION}Z`, digits: 19, unit: SECOND, early: 0, late: SECOND - 1 },
  {
    rest: `T${CLOCK}(?:${SECONDS}(?:${FRACTION})?)?(?:Z|[+-]${CLOCK})?`,
    digits: 10,
    unit: DAY,
    early: DAY,
    late: 2 * DAY,
  },
];

/** @type {Record<string, [least: bigint, most: bigint]>} */
const BIGINT_RANGES = { int64: [-(2n ** 63n), 2n ** 63n - 1n], uint64: [0n, 2n ** 64n - 1n] };
/** As many digits as the engine gives a number by default. */
const MOST_BIGINT = 10n ** 100n - 1n;

/** @type {Record<string, (type: Type, checks: Check[]) => Shape>} */
const COERCIONS = { bigint: coercedBigint, date: coercedDate, number: coercedNumber };

/**
 * @param {Type} type
 * @param {Check[]} checks
 */
function coercedNumber(type, checks) {
  const number = { type: 'number', ...numberKeywords(type, checks, 'offered') };
  return anyOf([leaf(number), leaf(numeralKeywords(number, { mayPad: true }))]);
}

/**
 * @param {Type} _type
 * @param {Check[]} checks
 */
function coercedBigint(_type, checks) {
  const [least, most] = bigintRange(checks);
  const steps = checks.filter(({ check }) => check === 'multiple_of');
  const safe = {
    type: 'integer',
    minimum: Math.max(Number(least), Number.MIN_SAFE_INTEGER),
    maximum: Math.min(Number(most), Number.MAX_SAFE_INTEGER),
  };
  if (steps.length === 0) {
    return anyOf([leaf(safe), leaf({ type: 'string', pattern: `^${integers(least, most)}$` })]);
  }
  return leaf({
    ...safe,
    allOf: steps.map(({ value }) => ({ multipleOf: Math.abs(Number(value)) })),
  });
}

/** @param {Check[]} checks */
function bigintRange(checks) {
  let [least, most] = [-MOST_BIGINT, MOST_BIGINT];
  for (const { check, format, value, inclusive } of checks) {
    let [from, to] = BIGINT_RANGES[format] ?? [least, most];
    if (check === 'greater_than') from = BigInt(value) + (inclusive ? 0n : 1n);
    if (check === 'less_than') to = BigInt(value) - (inclusive ? 0n : 1n);
    [least, most] = [from > least ? from : least, to < most ? to : most];
  }
  return [least, most];
}

/**
 * @param {Type} _type
 * @param {Check[]} checks
 */
function coercedDate(_type, checks) {
  const [least, most] = integerRange(checks);
  const isBounded = least > -Infinity || most < Infinity;
  const forms = DATE_FORMS.flatMap(({ rest, digits, unit, early, late }) => {
    if (!isBounded) return [rest];
    const from = Math.ceil(Math.max(least + early, FOUR_DIGIT_YEARS[0]) / unit) * unit;
    const to = Math.floor(Math.min(most - late, FOUR_DIGIT_YEARS[1]) / unit) * unit;
    const spell = (/** @type {number} */ time) => new Date(time).toISOString().slice(0, digits);
    return from <= to ? [`(?=${between(spell(from), spell(to))})${DATE}${rest}`] : [];
  });
  const choice = `(?:${forms.join('|') || '[]'})`;
  return leaf({ type: 'string', pattern: isBounded ? `^${choice}$` : `^${DATE}${choice}$` });
}

/**
 * The numbers that a coerced date takes, for where a pipe gives it numbers.
 * @param {Check[]} checks
 */
function timestamps(checks) {
  const [least, most] = integerRange(checks);
  const [minimum, maximum] = [Math.max(least, -MOST_TIME), Math.min(most, MOST_TIME)];
  return leaf({ type: 'integer', minimum, maximum });
}

/**
 * All that a coercion may take. It leaves nothing of an array or an object.
 * @param {Type} type
 */
function coercible(type) {
  const scalars = leaf({ type: ['string', 'number', 'boolean', 'null'] });
  const kind = type._zod.def.type;
  const containers = ['string', 'boolean'].includes(kind)
    ? { type: ['array', 'object'] }
    : { type: 'array', ...(kind !== 'date' && { maxItems: 1 }) };
  return anyOf([scalars, { ...leaf(containers), discards: true }]);
}

module.exports = { COERCIONS, coercible, timestamps };
