// The checks of a string, as JSON Schema keywords.
'use strict';

const { BASIC, classOf } = require('./characters.cjs');
const { formatPatterns } = require('./formats.cjs');
const { checksOf, does } = require('./internals.cjs');
const { integerRange } = require('./numbers.cjs');
const { overwriteOf } = require('./overwrites.cjs');
const { conjoined } = require('./shape.cjs');

/**
 * @typedef {import('./internals.cjs').Check} Check
 * @typedef {import('./internals.cjs').Keywords} Keywords
 */

/**
 * @param {import('./internals.cjs').Type} type
 * @param {Check[]} checks
 * @param {import('./internals.cjs').Side} side
 * @returns {Keywords}
 */
function stringKeywords(type, checks, side) {
  const firstOverwrite = checks.findIndex(({ check }) => check === 'overwrite');
  const known =
    side === 'tolerated' && firstOverwrite >= 0 ? checks.slice(0, firstOverwrite) : checks;
  const patterns = known.flatMap((check, index) => [
    ...(check.check === 'string_format' ? formatPatterns(check, side) : []),
    side === 'offered' ? agreementPattern(check, known.slice(index + 1)) : '',
  ]);
  const countsUnits = !does(type, 'countsCodePoints') || known.some(isLengthProperty);
  return conjoined([lengthKeywords(known, countsUnits, side), ...patternKeywords(patterns)]);
}

/**
 * What keeps the checks from rewriting a string at all.
 * @param {Check[]} checks
 */
function unchangedKeywords(checks) {
  return conjoined(patternKeywords(checks.map((check) => overwriteOf(check)?.unchanged() ?? '')));
}

/** @param {string[]} patterns */
function patternKeywords(patterns) {
  return patterns.filter((pattern) => pattern !== '').map((pattern) => ({ pattern }));
}

/**
 * A pattern for strings that, if they pass the `later` checks, still do once `check` has run.
 * @param {Check} check
 * @param {Check[]} later
 */
function agreementPattern(check, later) {
  const overwrite = overwriteOf(check);
  const [least, most] = lengthRange(later);
  const looksAtText = later.some((it) => it.check === 'string_format');
  if (!overwrite || !(looksAtText || least > 0 || most < Infinity)) return '';
  const isLengthEnough =
    !looksAtText && later.every((it) => overwriteOf(it)?.keepsLength ?? !it.tx);
  return isLengthEnough && overwrite.keepsLength
    ? overwrite.keepsLength(least)
    : overwrite.unchanged();
}

/**
 * @param {Check[]} checks
 * @param {boolean} countsUnits Whether an astral character counts twice.
 * @param {import('./internals.cjs').Side} side
 * @returns {Keywords}
 */
function lengthKeywords(checks, countsUnits, side) {
  const [least, most] = lengthRange(checks);
  if (most < least) return { not: { type: 'string' } };
  const minLength = countsUnits && side === 'tolerated' ? Math.ceil(least / 2) : least;
  const keywords = {
    ...(minLength > 0 && { minLength }),
    ...(most < Infinity && { maxLength: most }),
  };
  if (!countsUnits || side === 'tolerated' || most === Infinity) return keywords;
  const basic = { pattern: `^${classOf(BASIC)}*$` };
  return { ...keywords, anyOf: [basic, { maxLength: Math.floor(most / 2) }] };
}

/**
 * The least and the most that the checks allow of a string's or an array's length.
 * @param {Check[]} checks
 * @returns {[least: number, most: number]}
 */
function lengthRange(checks) {
  const ranges = checks.map((check) => {
    if (check.check === 'min_length') return [check.minimum, Infinity];
    if (check.check === 'max_length') return [0, check.maximum];
    if (check.check === 'length_equals') return [check.length, check.length];
    return isLengthProperty(check) ? allowedLengths(check.schema) : [0, Infinity];
  });
  return [
    Math.ceil(Math.max(0, ...ranges.map(([least]) => least))),
    Math.floor(Math.min(...ranges.map(([, most]) => most))),
  ];
}

/** @param {Check} check */
function isLengthProperty({ check, property }) {
  return check === 'property' && property === 'length';
}

/** @param {import('./internals.cjs').Type} type */
function allowedLengths(type) {
  const [only] = type._zod.values ?? [];
  return only === undefined ? integerRange(checksOf(type)) : [only, only];
}

module.exports = { isLengthProperty, lengthRange, stringKeywords, unchangedKeywords };
