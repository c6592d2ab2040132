// Checks that rewrite a string, such as `trim()`. Later checks see the result, and a pattern sees
// the input, so the input is kept to strings on which the two agree.
'use strict';

const { BASIC, classOf, filtered, matchedBy, membersOf } = require('./characters.cjs');
const { once } = require('./memo.cjs');

/**
 * @typedef {object} Overwrite
 * @property {(text: string) => string} apply
 * @property {() => string} unchanged A pattern for strings that it leaves as they are.
 * @property {(least: number) => string} [keepsLength]
 *   A looser one, for strings that it leaves no longer, and with at least `least` characters if
 *   they had as many.
 */

/** Each overwrite makes something else of this. Zod keeps only the function, not its name. */
const SAMPLE = ' Ab_ e\u0301 \u00c9 \ufb01 ';
/** @type {import('./characters.cjs').Ranges} */
const EMOJI = [[0x1f300, 0x1faff]];
/** Marks and Hangul jamo join with the character before them, or change places with it. */
const COMBINING = /[\p{M}\u1100-\u11ff]/u;

/** @type {Overwrite[]} */
const OVERWRITES = [
  {
    apply: (text) => text.trim(),
    unchanged: () => String.raw`^(?:\S(?:[\s\S]*\S)?)?$`,
    keepsLength: (least) =>
      ['', String.raw`^\s*\S`][least] ?? String.raw`^\s*\S[\s\S]{${least - 2},}\S`,
  },
  caseChange((text) => text.toLowerCase(), String.raw`\p{Changes_When_Lowercased}`),
  caseChange((text) => text.toUpperCase(), String.raw`\p{Changes_When_Uppercased}`),
  ...['NFC', 'NFD', 'NFKC', 'NFKD'].map(normalization),
  { apply: () => 'ab-e', unchanged: () => '^(?:[a-z0-9]+(?:-[a-z0-9]+)*)?$' }, // slugify
];

/** @type {Omit<Overwrite, 'apply'>} */
const URL_NORMALIZATION = {
  unchanged: () => String.raw`^[a-z]+://[a-z0-9.-]+/(?:[\w~-][\w.~-]*/?)*(?:\?[\w.~=&%+-]+)?$`,
};

/**
 * How a check rewrites strings, unless it does not, or does so by the user's own code.
 * @param {import('./internals.cjs').Check} check
 * @returns {Omit<Overwrite, 'apply'> | undefined}
 */
function overwriteOf(check) {
  if (check.format === 'url' && check.normalize) return URL_NORMALIZATION;
  if (check.check !== 'overwrite') return undefined;
  try {
    const result = check.tx(SAMPLE);
    return OVERWRITES.find(({ apply }) => apply(SAMPLE) === result);
  } catch {
    return undefined;
  }
}

/**
 * @param {(text: string) => string} apply
 * @param {string} changed A class of the characters that it changes.
 * @returns {Overwrite}
 */
function caseChange(apply, changed) {
  const all = () => matchedBy(changed, 'u');
  const growing = () => filtered(all(), (it) => apply(it).length !== it.length);
  return {
    apply,
    unchanged: once(() => `^[^${membersOf(all())}]*$`),
    keepsLength: once(() => `^[^${membersOf(growing())}]*$`),
  };
}

/**
 * @param {string} form
 * @returns {Overwrite}
 */
function normalization(form) {
  const apply = (/** @type {string} */ text) => text.normalize(form);
  const isStable = (/** @type {string} */ it) => apply(it) === it && !COMBINING.test(it);
  return {
    apply,
    unchanged: once(() => `^${classOf(filtered([...BASIC, ...EMOJI], isStable))}*$`),
  };
}

module.exports = { overwriteOf };
