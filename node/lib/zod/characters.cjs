// Sets of characters. JavaScript itself is asked what a class matches, so that its flags, its old
// syntax and its version of Unicode all count just as they will when Zod runs the expression.
'use strict';

const { byExpression, once } = require('./memo.cjs');

/** @typedef {[first: number, last: number][]} Ranges Code points or code units, in order. */

/** @type {Ranges} */
const BASIC = [
  [0, 0xd7ff],
  [0xe000, 0xffff],
];
/** @type {Ranges} The characters that take two code units. */
const ASTRAL = [[0x10000, 0x10ffff]];
/** @type {Ranges} */
const HIGH_SURROGATES = [[0xd800, 0xdbff]];
/** @type {Ranges} */
const LOW_SURROGATES = [[0xdc00, 0xdfff]];

const PLANE = 0x10000;
const NAMES_ASTRAL = /\\u[{dD]|[\ud800-\udfff]/;
const NAMES_PROPERTY = /\\[pP]/;
/** The other astral planes are unassigned or private, so a property holds for all of one or none. */
const ASSIGNED_PLANES = [1, 2, 3, 14];

const allUnits = once(() => textOf(new Uint16Array(PLANE).map((_, unit) => unit)));

/**
 * What an expression for one character matches: code points under `u` or `v`, or else code units.
 * A scan takes 0.1 ms, or some 20 ms with a Unicode property.
 */
const matchedBy = byExpression(scan);

/**
 * @param {string} atom
 * @param {string} flags
 */
function scan(atom, flags) {
  const run = new RegExp(`(?:${atom})+`, `g${flags}`);
  const units = allUnits();
  if (!/[uv]/.test(flags)) return runsIn(units, run, 0, 1);

  const ranges = BASIC.flatMap(([first, last]) =>
    runsIn(units.slice(first, last + 1), run, first, 1),
  );
  for (let plane = 1; plane <= 16; plane++) {
    const first = plane * PLANE;
    const isMixed =
      NAMES_ASTRAL.test(atom) || (NAMES_PROPERTY.test(atom) && ASSIGNED_PLANES.includes(plane));
    if (isMixed) ranges.push(...runsIn(planeFrom(first), run, first, 2));
    else if (String.fromCodePoint(first).search(run) === 0) ranges.push([first, first + PLANE - 1]);
  }
  return joined(ranges);
}

/**
 * @param {string} text Consecutive characters from `first` on, each of `width` units.
 * @param {RegExp} run
 * @param {number} first
 * @param {number} width
 * @returns {Ranges}
 */
function runsIn(text, run, first, width) {
  return Array.from(text.matchAll(run), ({ 0: matched, index }) => [
    first + index / width,
    first + (index + matched.length) / width - 1,
  ]);
}

/** @param {number} first */
function planeFrom(first) {
  const units = new Uint16Array(2 * PLANE);
  for (let index = 0; index < PLANE; index++) {
    units[2 * index] = 0xd800 + ((first - PLANE + index) >> 10);
    units[2 * index + 1] = 0xdc00 + (index & 0x3ff);
  }
  return textOf(units);
}

/** @param {Uint16Array} units */
function textOf(units) {
  return Buffer.from(units.buffer).toString('utf16le');
}

/**
 * Makes one range of those that touch.
 * @param {Ranges} ranges
 */
function joined(ranges) {
  /** @type {Ranges} */
  const result = [];
  for (const [first, last] of ranges) {
    const previous = result.at(-1);
    if (previous?.[1] === first - 1) previous[1] = last;
    else result.push([first, last]);
  }
  return result;
}

/**
 * @param {Ranges} left
 * @param {Ranges} right
 * @returns {Ranges}
 */
function common(left, right) {
  /** @type {Ranges} */
  const overlaps = left.flatMap(([first, last]) =>
    right.map(
      ([from, to]) => /** @type {[number, number]} */ ([Math.max(first, from), Math.min(last, to)]),
    ),
  );
  return overlaps.filter(([first, last]) => first <= last);
}

/**
 * The characters of `ranges` that pass `test`.
 * @param {Ranges} ranges
 * @param {(character: string) => boolean} test
 */
function filtered(ranges, test) {
  /** @type {Ranges} */
  const passed = [];
  for (const [first, last] of ranges) {
    for (let code = first; code <= last; code++) {
      if (test(String.fromCodePoint(code))) passed.push([code, code]);
    }
  }
  return joined(passed);
}

/**
 * The characters that a high surrogate of `leading` and a low one of `trailing` spell.
 * @param {Ranges} leading
 * @param {Ranges} trailing
 */
function paired(leading, trailing) {
  const lows = common(trailing, LOW_SURROGATES);
  /** @type {Ranges} */
  const ranges = [];
  for (const [first, last] of common(leading, HIGH_SURROGATES)) {
    for (let high = first; high <= last; high++) {
      const offset = PLANE + ((high - 0xd800) << 10) - 0xdc00;
      for (const [from, to] of lows) ranges.push([offset + from, offset + to]);
    }
  }
  return joined(ranges);
}

/**
 * A pattern for one character of the ranges.
 * @param {Ranges} ranges
 */
function classOf(ranges) {
  const isSingle = ranges.length === 1 && ranges[0][0] === ranges[0][1];
  return isSingle ? membersOf(ranges) : `[${membersOf(ranges)}]`;
}

/**
 * What stands between the brackets of a class.
 * @param {Ranges} ranges
 */
function membersOf(ranges) {
  const spell = (/** @type {number} */ code) => escaped(String.fromCodePoint(code));
  return ranges
    .map(([first, last]) => (first === last ? spell(first) : `${spell(first)}-${spell(last)}`))
    .join('');
}

/**
 * A pattern for just this text.
 * @param {string} text
 */
function escaped(text) {
  return text.replace(/\W/gu, (sign) => `\\u{${sign.codePointAt(0)?.toString(16)}}`);
}

module.exports = {
  ASTRAL,
  BASIC,
  classOf,
  common,
  escaped,
  filtered,
  matchedBy,
  membersOf,
  paired,
};
