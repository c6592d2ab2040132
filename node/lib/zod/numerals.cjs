// Numbers that are written in strings: the keys of a record, and the input of a coercion. Each has
// the one spelling that `String` gives it, so two keys never stand for the same number.
'use strict';

const { EXACT_DIGITS } = require('./numbers.cjs');

/** `String` writes smaller fractions with an exponent. */
const MOST_DECIMALS = 6;
const MOST_WHOLE = 10 ** (EXACT_DIGITS - MOST_DECIMALS) - 1;
/** Multiples have no short pattern, so they are listed. */
const MOST_MULTIPLES = 1000;

/**
 * The strings that spell numbers which `schema` allows.
 * @param {import('./internals.cjs').Keywords} schema As `numberKeywords` makes it.
 * @param {{ mayPad?: boolean }} [options] Whether a fraction may end in zeros.
 * @returns {import('./internals.cjs').Keywords}
 */
function numeralKeywords(schema, { mayPad = false } = {}) {
  if (schema.not) return { enum: [] };
  const lower = schema.exclusiveMinimum === 0 ? Number.MIN_VALUE : (schema.minimum ?? -Infinity);
  const upper = schema.exclusiveMaximum === 0 ? -Number.MIN_VALUE : (schema.maximum ?? Infinity);
  const least = Math.max(lower, Number.MIN_SAFE_INTEGER);
  const most = Math.min(upper, Number.MAX_SAFE_INTEGER);
  if (schema.multipleOf) return { enum: multiples(schema, least, most).map(String) };

  const whole = integers(BigInt(Math.ceil(least)), BigInt(Math.floor(most)));
  if (schema.type === 'integer') return { type: 'string', pattern: `^${whole}$` };
  const fractions = [...decimals(least, most), ...decimals(-most, -least).map((it) => `-${it}`)];
  const [padding, zeros] = mayPad ? [String.raw`(?:\.0+)?`, '0*'] : ['', ''];
  const pattern = `^(?:${whole}${padding}|${choice(fractions)}${zeros})$`;
  return { type: 'string', pattern };
}

/**
 * The multiples in the range that are nearest to zero.
 * @param {import('./internals.cjs').Keywords} schema
 * @param {number} least
 * @param {number} most
 */
function multiples({ type, multipleOf: step, allOf = [] }, least, most) {
  const centred = Math.min(-MOST_MULTIPLES / 2, Math.floor(most / step) - MOST_MULTIPLES + 1);
  const first = Math.max(Math.floor(least / step), centred);
  const exact = (/** @type {number} */ value) => Number(value.toPrecision(EXACT_DIGITS));
  const steps = [...allOf, { multipleOf: type === 'integer' ? 1 : step }];
  return Array.from({ length: MOST_MULTIPLES + 1 }, (_, index) => exact((first + index) * step))
    .filter((value) => least <= value && value <= most)
    .filter((value) =>
      steps.every(({ multipleOf }) => Number.isInteger(exact(value / multipleOf))),
    );
}

/**
 * A pattern for the integers in a range.
 * @param {bigint} least
 * @param {bigint} most
 */
function integers(least, most) {
  const negative = naturals(-most > 1n ? -most : 1n, -least).map((digits) => `-${digits}`);
  return choice([...naturals(least > 0n ? least : 0n, most), ...negative]);
}

/**
 * @param {bigint} least
 * @param {bigint} most
 * @returns {string[]} Patterns.
 */
function naturals(least, most) {
  if (least > most) return [];
  const [from, to] = [String(least), String(most)];
  if (from.length === to.length) return [between(from, to)];
  const middle = to.length - from.length > 1 ? [`[1-9]\\d{${from.length},${to.length - 2}}`] : [];
  const shortest = between(from, '9'.repeat(from.length));
  return [shortest, ...middle, between('1'.padEnd(to.length, '0'), to)];
}

/**
 * Patterns for the positive numbers in a range that have a fraction.
 * @param {number} least
 * @param {number} most
 */
function decimals(least, most) {
  const [lower, upper] = [Math.max(least, 0), Math.min(most, MOST_WHOLE)];
  if (lower >= upper) return [];
  const [first, last] = [Math.ceil(lower), Math.floor(upper) - 1];
  const anyFraction = String.raw`\.\d{0,${MOST_DECIMALS - 1}}[1-9]`;
  const inner = naturals(BigInt(first), BigInt(last)).map((whole) => whole + anyFraction);
  const edges = [...new Set([first - 1, last + 1])].flatMap((whole) =>
    decimalsAfter(whole, Math.max(lower, whole), Math.min(upper, whole + 1)),
  );
  return [...inner, ...edges];
}

/**
 * Patterns for the numbers in a range that have this whole part, and a fraction.
 * @param {number} whole
 * @param {number} least
 * @param {number} most
 */
function decimalsAfter(whole, least, most) {
  return Array.from({ length: MOST_DECIMALS }, (_, index) => index + 1).flatMap((places) => {
    const scale = 10 ** places;
    const [near, far] = [Math.round(least * scale), Math.round(most * scale)];
    const from = Math.max(near + Number(near / scale < least), whole * scale + 1);
    const to = Math.min(far - Number(far / scale > most), (whole + 1) * scale - 1);
    if (from > to) return [];
    const digits = between((from / scale).toFixed(places), (to / scale).toFixed(places));
    return [String.raw`(?=\d+\.\d{${places - 1}}[1-9])${digits}`];
  });
}

/**
 * A pattern for the texts from `from` to `to`, which have digits in the same places.
 * @param {string} from
 * @param {string} to
 * @returns {string}
 */
function between(from, to) {
  if (from === '') return '';
  const [fromRest, toRest] = [from.slice(1), to.slice(1)];
  if (from[0] === to[0]) return from[0].replace('.', '\\.') + between(fromRest, toRest);

  const [lowest, highest] = [fromRest.replace(/\d/g, '0'), fromRest.replace(/\d/g, '9')];
  const [isFromTight, isToTight] = [fromRest !== lowest, toRest !== highest];
  const [first, last] = [Number(from[0]) + Number(isFromTight), Number(to[0]) - Number(isToTight)];
  const free = lowest.replace('.', '\\.').replace(/0+/g, (run) => `\\d{${run.length}}`);
  return choice([
    ...(isFromTight ? [from[0] + between(fromRest, highest)] : []),
    ...(first <= last ? [`[${first}-${last}]${free}`] : []),
    ...(isToTight ? [to[0] + between(lowest, toRest)] : []),
  ]);
}

/** @param {string[]} patterns */
function choice(patterns) {
  return patterns.length === 0 ? '[]' : `(?:${patterns.join('|')})`;
}

module.exports = { between, integers, numeralKeywords };
