// A JavaScript regular expression, with its flags, as a JSON Schema pattern, which has none.
//
// Without `u`, an expression counts an emoji as two characters, and under `m`, a `^` looks behind.
// A pattern cannot always say the same, so the translation notes the *doubtful* characters: the two
// agree on every string that has none of them.
'use strict';

const {
  ASTRAL,
  BASIC,
  classOf,
  common,
  matchedBy,
  membersOf,
  paired,
} = require('./characters.cjs');
const { byExpression } = require('./memo.cjs');

/**
 * @typedef {import('./characters.cjs').Ranges} Ranges
 * @typedef {{ text: string, quantifier: string }} Token
 * @typedef {{ flags: string, isNegated: boolean, isLeading: boolean }} Group
 * @typedef {{ start: string, end: string, alphabet: Ranges }} Part
 *   A part of a string that an expression is run on: patterns for its ends, and its characters.
 */

const LINE_BREAKS = String.raw`\n\r\u2028\u2029`;
const EVERY_CHARACTER = String.raw`\s\S`;
const BEYOND_ASCII = String.raw`\x80-\u{10ffff}`;
/** Under `i` and `u`, these are word characters, as they fold to `s` and `k`. */
const FOLDED_INTO_WORDS = String.raw`\u017f\u212a`;

const OPENING = String.raw`\((?:\?(?:<?[=!]|<[^>]*>|[a-z-]*:))?`;
const ESCAPE = String.raw`\\(?:c[A-Za-z]|x[\da-fA-F]{2}|u[\da-fA-F]{4}|0[0-7]{0,2}|[1-9]\d*|k<[^>]*>|[^])`;
const UNICODE_ESCAPE = String.raw`\\[pPu]\{[^}]*\}|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w`;
const UNIT_TOKEN = new RegExp(`${OPENING}|${ESCAPE}|[^]`, 'y');
const UNICODE_TOKEN = new RegExp(`${OPENING}|${UNICODE_ESCAPE}|${ESCAPE}|[^]`, 'yu');
const REFERENCE = /^\\(?:[1-9]|k<)/;
const QUANTIFIER = /(?:[*+?]|\{\d+(?:,\d*)?\})\??|/y;

const translated = byExpression((source, flags) => new Translation(new RegExp(source, flags)));

/**
 * A pattern for strings that `regex` matches, or for all of them and perhaps more.
 * @param {RegExp} regex
 * @param {import('./internals.cjs').Side} side
 */
function patternOf(regex, side) {
  const { pattern, doubtful, isSubset } = translated(regex.source, regex.flags);
  if (doubtful === '') return pattern;
  if (side === 'tolerated') return `${pattern}|[${doubtful}]`;
  return isSubset ? pattern : String.raw`^(?=[^${doubtful}]*$)[\s\S]*(?:${pattern})`;
}

/**
 * A pattern for `regex` where it is run on one part of a string.
 * @param {RegExp} regex
 * @param {Part} part
 */
function patternWithin(regex, part) {
  return new Translation(regex, part).pattern;
}

class Translation {
  /** The members of a class. */
  doubtful = '';
  /** Whether the pattern matches only what the expression does, doubtful characters or not. */
  isSubset = true;
  pattern = '';
  /** @type {Group[]} Those that are open, within one for the whole expression. */
  #groups;
  #part;
  #rest;

  /**
   * @param {RegExp} regex
   * @param {Part} [part]
   */
  constructor(regex, part) {
    const flags = regex.flags.replace(/[dgy]/g, '');
    this.#groups = [{ flags, isNegated: false, isLeading: !regex.sticky }];
    this.#part = part;
    this.#rest = tokensOf(regex).reverse();
    let isLeading = this.#group.isLeading;
    for (let token = this.#rest.pop(); token; token = this.#rest.pop()) {
      this.pattern += this.#translate(token, isLeading);
      isLeading = /^[(|]/.test(token.text) && this.#group.isLeading;
    }
    if (regex.sticky) this.pattern = `${part?.start ?? '^'}(?:${this.pattern})`;
  }

  get #group() {
    return this.#groups[this.#groups.length - 1];
  }

  /**
   * @param {Token} token
   * @param {boolean} isLeading Whether nothing of the match can come before it.
   */
  #translate(token, isLeading) {
    const { text, quantifier } = token;
    const { flags } = this.#group;
    if (text.startsWith('(')) return this.#open(text, isLeading);
    if (text === ')') this.#groups.pop();
    if (text === '^') return this.#part?.start ?? this.#start(isLeading);
    if (text === '$')
      return this.#part?.end ?? (flags.includes('m') ? `(?![^${LINE_BREAKS}])` : '$');
    if (/^\\[bB]/.test(text) && /i.*[uv]/.test(flags)) {
      this.#doubt(FOLDED_INTO_WORDS);
      this.isSubset = false;
    }
    if (REFERENCE.test(text) && flags.includes('i')) return this.#foldedReference(token);
    const isStructure = /^(?:[)|]|\\[bB1-9]|\\k<)/.test(text);
    return isStructure ? text + quantifier : this.#characters(token);
  }

  /**
   * @param {string} opening
   * @param {boolean} isLeading
   */
  #open(opening, isLeading) {
    const isAssertion = /^\(\?<?[=!]/.test(opening);
    const [, added = '', removed = ''] = /^\(\?([a-z]*)-?([a-z]*):$/.exec(opening) ?? [];
    const flags = [...new Set(this.#group.flags + added)].filter((it) => !removed.includes(it));
    this.#groups.push({
      flags: flags.sort().join(''),
      isNegated: this.#group.isNegated || opening.endsWith('!'),
      isLeading: isLeading && !isAssertion && this.#closingQuantifier() === '',
    });
    // Groups keep their numbers and names, for back-references.
    return opening.endsWith(':') ? '(?:' : opening;
  }

  /**
   * Without `u`, JavaScript folds fewer letters together than a pattern does, but all in ASCII.
   * @param {Token} token
   */
  #foldedReference({ text, quantifier }) {
    if (!/[uv]/.test(this.#group.flags)) {
      this.#doubt(BEYOND_ASCII);
      this.isSubset = false;
    }
    return `(?i:${text})${quantifier}`;
  }

  /** The quantifier of the group that has just been opened. */
  #closingQuantifier() {
    let depth = 1;
    const closes = (/** @type {Token} */ { text }) => {
      depth += Number(text.startsWith('(')) - Number(text === ')');
      return depth === 0;
    };
    return this.#rest.findLast(closes)?.quantifier;
  }

  /** @param {boolean} isLeading */
  #start(isLeading) {
    if (!this.#group.flags.includes('m')) return '^';
    if (isLeading) return `(?:^|[${LINE_BREAKS}])`;
    this.#doubt(LINE_BREAKS);
    return '^';
  }

  /** @param {Token} token */
  #characters({ text, quantifier }) {
    const { flags } = this.#group;
    if (/^\w$/.test(text) && !flags.includes('i') && !this.#part) return text + quantifier;
    const holdsStrings = flags.includes('v') && mayMatchStrings(text);
    if (holdsStrings) this.#doubt(EVERY_CHARACTER);
    const ranges = matchedBy(holdsStrings ? String.raw`[${text}&&\p{Any}]` : text, flags);
    if (this.#part) return classOf(common(ranges, this.#part.alphabet)) + quantifier;
    return /[uv]/.test(flags) ? classOf(ranges) + quantifier : this.#units(ranges, quantifier);
  }

  /**
   * A repeat of code units, of which an astral character takes two.
   * @param {Ranges} units
   * @param {string} quantifier
   */
  #units(units, quantifier) {
    const basic = common(units, BASIC);
    const hasSurrogates = common(units, [[0xd800, 0xdfff]]).length > 0;
    if (!hasSurrogates) return classOf(basic) + quantifier;

    const astral = paired(units, units);
    const any = classOf([...basic, ...astral]);
    const [least, most] = countsOf(quantifier);
    const isExact = quantifier === '*' && membersOf(astral) === membersOf(ASTRAL);
    if (!isExact) this.#doubt(membersOf(ASTRAL));
    if (most === Infinity) return any + quantifier;
    if (basic.length + astral.length === 0 && quantifier === '') return this.#pair(units);

    const mostPairs = Math.floor(most / 2);
    const plain = classOf(basic) + quantifier;
    return mostPairs < Math.max(least, 1) ? plain : `(?:${plain}|${any}{${least},${mostPairs}})`;
  }

  /**
   * High surrogates and the low ones that come next, as in `\ud83d[\ude00-\ude4f]`.
   * @param {Ranges} highs
   */
  #pair(highs) {
    const next = this.#rest.at(-1);
    if (!next || /^(?:[()|^$]|\\[bB1-9k])/.test(next.text)) return classOf([]);
    this.#rest.pop();
    const [least, most] = countsOf(next.quantifier);
    const lows = least <= 1 && most >= 1 ? matchedBy(next.text, this.#group.flags) : [];
    return classOf(paired(highs, lows));
  }

  /**
   * Notes that the pattern misses some matches here, in strings with these characters.
   * @param {string} characters
   */
  #doubt(characters) {
    if (!this.doubtful.includes(characters)) this.doubtful += characters;
    if (this.#group.isNegated) this.isSubset = false;
  }
}

/** @param {RegExp} regex */
function tokensOf({ source, flags }) {
  const token = /[uv]/.test(flags) ? UNICODE_TOKEN : UNIT_TOKEN;
  const read = (/** @type {RegExp} */ kind, /** @type {number} */ at) => {
    kind.lastIndex = at;
    return kind.exec(source)?.[0] ?? '';
  };
  /** @type {Token[]} */
  const tokens = [];
  for (let at = 0; at < source.length; ) {
    const text = source[at] === '[' ? classAt(source, at, flags.includes('v')) : read(token, at);
    const quantifier = read(QUANTIFIER, at + text.length);
    // A lazy quantifier changes which match is found, not whether there is one.
    tokens.push({ text, quantifier: quantifier.replace(/(.)\?$/, '$1') });
    at += text.length + quantifier.length;
  }
  return tokens;
}

/**
 * @param {string} source
 * @param {number} start
 * @param {boolean} mayNest
 */
function classAt(source, start, mayNest) {
  let end = start + 1;
  for (let depth = 1; depth > 0; end++) {
    if (source[end] === '\\') end++;
    else if (source[end] === ']') depth--;
    else if (source[end] === '[' && mayNest) depth++;
  }
  return source.slice(start, end);
}

/**
 * Whether a class under `v` holds more than single characters. Only then can it not be negated.
 * @param {string} atom
 */
function mayMatchStrings(atom) {
  if (!/\\[pq]\{/.test(atom)) return false;
  try {
    new RegExp(`[^${atom}]`, 'v');
    return false;
  } catch {
    return true;
  }
}

/**
 * @param {string} quantifier
 * @returns {[least: number, most: number]}
 */
function countsOf(quantifier) {
  const braced = { '': '{1}', '?': '{0,1}', '*': '{0,}', '+': '{1,}' }[quantifier] ?? quantifier;
  const [least, most = least] = braced.slice(1, -1).split(',');
  return [Number(least), most === '' ? Infinity : Number(most)];
}

module.exports = { patternOf, patternWithin };
