// The checks of a number, as JSON Schema keywords. The engine compares exact decimals, and Zod the
// doubles that they round to.
'use strict';

const { does } = require('./internals.cjs');
const { conjoined } = require('./shape.cjs');

/**
 * @typedef {import('./internals.cjs').Check} Check
 * @typedef {import('./internals.cjs').Keywords} Keywords
 */

/** @type {Record<string, [least: number, most: number]>} */
const FORMAT_RANGES = {
  float32: [-3.4028234663852886e38, 3.4028234663852886e38],
  int32: [-(2 ** 31), 2 ** 31 - 1],
  safeint: [Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER],
  uint32: [0, 2 ** 32 - 1],
};

/** A double holds every decimal of this many digits. */
const EXACT_DIGITS = 15;

/** Numbers too short to pass for an integer or a multiple by rounding. */
const SHORT_NUMBER = { minimum: -1e8, maximum: 1e8, multipleOf: 1e-6 };

/**
 * @param {import('./internals.cjs').Type} type
 * @param {Check[]} checks
 * @param {import('./internals.cjs').Side} side
 * @returns {Keywords}
 */
function numberKeywords(type, checks, side) {
  const isInteger = isIntegral(checks);
  const steps = checks.filter((it) => it.check === 'multiple_of').map((it) => Math.abs(it.value));
  const [least, most] = isInteger && side === 'offered' ? integerRange(checks) : rangeOf(checks);
  const isPossible = least <= most && least < Infinity && most > -Infinity && !steps.includes(0);
  if (!isPossible) return { not: { type: 'number' } };

  const multiples = steps.map((multipleOf) => ({ multipleOf }));
  if (side === 'tolerated') {
    const exact = conjoined(isInteger ? [{ multipleOf: 1 }, ...multiples] : multiples);
    const rounded = isInteger || steps.length > 0 ? { anyOf: [exact, { not: SHORT_NUMBER }] } : {};
    return { ...roundingTo(least, most), ...rounded };
  }
  const limits = does(type, 'dividesToFindMultiples') ? [] : steps.map(scalableBy);
  return conjoined([
    isInteger ? { type: 'integer' } : {},
    within(least, most),
    ...multiples,
    ...limits,
  ]);
}

/** @param {Check[]} checks */
function isIntegral(checks) {
  return checks.some(({ check, format }) => check === 'number_format' && format.includes('int'));
}

/**
 * The least and the most double that the checks allow. A date counts in milliseconds.
 * @param {Check[]} checks
 * @returns {[least: number, most: number]}
 */
function rangeOf(checks) {
  const ranges = checks.map(({ check, format, value, inclusive }) => {
    if (check === 'greater_than')
      return [inclusive ? Number(value) : after(Number(value)), Infinity];
    if (check === 'less_than')
      return [-Infinity, inclusive ? Number(value) : before(Number(value))];
    return (check === 'number_format' && FORMAT_RANGES[format]) || [-Infinity, Infinity];
  });
  return [Math.max(...ranges.map(([least]) => least)), Math.min(...ranges.map(([, most]) => most))];
}

/**
 * @param {Check[]} checks
 * @returns {[least: number, most: number]}
 */
function integerRange(checks) {
  const [least, most] = rangeOf(checks);
  return [Math.ceil(least), Math.floor(most)];
}

/**
 * Decimals that round to a double in the range. The engine offers none that rounds to zero beside
 * a bound of zero, which is far cheaper than one of `5e-324`.
 * @param {number} least
 * @param {number} most
 * @returns {Keywords}
 */
function within(least, most) {
  const lower = least === Number.MIN_VALUE ? { exclusiveMinimum: 0 } : { minimum: least };
  const upper = most === -Number.MIN_VALUE ? { exclusiveMaximum: 0 } : { maximum: most };
  return { ...(least > -Number.MAX_VALUE && lower), ...(most < Number.MAX_VALUE && upper) };
}

/**
 * All decimals that round to a double in the range, and a few more.
 * @param {number} least
 * @param {number} most
 * @returns {Keywords}
 */
function roundingTo(least, most) {
  const lower = least === 0 ? { minimum: 0 } : { exclusiveMinimum: before(least) };
  const upper = most === 0 ? { maximum: 0 } : { exclusiveMaximum: after(most) };
  return { ...(least > -Number.MAX_VALUE && lower), ...(most < Number.MAX_VALUE && upper) };
}

/**
 * Older versions of Zod shift the point until the step is whole, and then take a remainder.
 * @param {number} step
 */
function scalableBy(step) {
  const [digits, power] = step.toExponential().split('e');
  const decimals = Math.max(0, digits.replace('.', '').length - 1 - Number(power));
  const most = Number(`1e${EXACT_DIGITS - decimals}`);
  return within(-most, most);
}

/**
 * The next double.
 * @param {number} value
 */
function after(value) {
  if (value === 0) return Number.MIN_VALUE;
  if (value === Infinity) return value;
  const double = Float64Array.of(value);
  new BigInt64Array(double.buffer)[0] += value > 0 ? 1n : -1n;
  return double[0];
}

/** @param {number} value */
function before(value) {
  return -after(-value);
}

module.exports = { EXACT_DIGITS, integerRange, numberKeywords, rangeOf, roundingTo };
