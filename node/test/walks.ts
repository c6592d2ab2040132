// Random texts that the masks allow, and what a Zod type makes of them.
import { Grammar } from '@glrmask/node';
import { allowed, vocabOf } from './support';

/** Whole characters that bytes alone would seldom spell, and runs that reach a number's limits. */
const PIECES = [
  ...'😀👍éßİſK\u00a0\u2028',
  '\\n',
  '00000000',
  '99999999',
  '__proto__',
  'constructor',
];
const TOKENS = [
  ...Array.from({ length: 256 }, (_, byte) => Buffer.of(byte)),
  ...PIECES.map((piece) => Buffer.from(piece)),
];
const vocab = vocabOf(TOKENS);
const LONGEST = 400;

export function compiled(schema, options?) {
  return Grammar.fromJsonSchema(schema, options).compileSync(vocab);
}

export function allows(constraint, text) {
  const state = constraint.start();
  return state.tryCommitTokens(Buffer.from(text)) && state.isAccepting();
}

/** A linear congruential generator, with the constants of Numerical Recipes. */
export function seeded(seed) {
  let state = seed;
  const next = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
  return { next, pick: (items) => items[Math.floor(next() * items.length)] };
}

/** A random text, or `undefined` if it ran on. Each walk favours a few tokens, so values recur. */
function walk(constraint, random, start) {
  const weights = TOKENS.map((_, id) => ((id >= 32 && id < 127) || id >= 256 ? 1 : 0.01));
  const favour = (text, weight) => {
    for (const byte of Buffer.from(text)) weights[byte] = weight;
  };
  for (let round = 0; round < 6; round++) weights[32 + Math.floor(random.next() * 95)] = 30;
  for (let round = 0; round < 2; round++)
    weights[256 + Math.floor(random.next() * PIECES.length)] = 30;
  favour('"{[,', random.pick([5, 40, 300]));

  const patience = random.pick([8, 30, 80]);
  const state = constraint.start();
  state.commitBytes(start);
  const written = [start];
  while (written.length < LONGEST) {
    const ids = allowed(state);
    const text = () => Buffer.concat(written).toString();
    if (state.isAccepting() && (ids.length === 0 || random.next() < 0.15)) return text();
    if (ids.length === 0) throw new Error(`dead end after ${text()}`);
    if (written.length === patience) favour('"}]@.:', 2000);
    let left = random.next() * ids.reduce((sum, id) => sum + weights[id], 0);
    const chosen = ids.find((id) => {
      left -= weights[id];
      return left < 0;
    });
    state.commitToken(chosen);
    written.push(TOKENS[chosen]);
  }
}

/**
 * The texts of the walks that ended. Half start part-way into one of `examples`, since chance alone
 * seldom spells the keys that an open object requires.
 */
export function walks(constraint, count, examples = []) {
  const random = seeded(0);
  const start = (index) => {
    const example = Buffer.from((index % 2 && random.pick(examples)) || '');
    return example.subarray(0, Math.floor(Math.sqrt(random.next()) * example.length));
  };
  const texts = Array.from({ length: count }, (_, index) => walk(constraint, random, start(index)));
  return texts.filter(Boolean);
}

/** What a `.catch()` gives in the tests, so that its use can be seen. */
export const CAUGHT = 'caught';

/** Why the type does not take all of the text, or `undefined` if it does. */
export function fault(type, text) {
  const input = JSON.parse(text);
  const keysWritten = [...text.matchAll(/"(?:[^"\\]|\\.)*"(\s*:)?/gs)].filter(([, colon]) => colon);
  if (keysWritten.length > keyCount(input)) return `${text}: a key is repeated`;
  const result = type.safeParse(input);
  if (!result.success) return `${text}: ${result.error.issues[0].message}`;
  return isKept(input, result.data)
    ? undefined
    : `${text}: only ${JSON.stringify(result.data)} is kept`;
}

function keyCount(value) {
  if (typeof value !== 'object' || value === null) return 0;
  const own = Array.isArray(value) ? 0 : Object.keys(value).length;
  return Object.values(value).reduce((sum: number, inner) => sum + keyCount(inner), own);
}

function isKept(input, output) {
  if (typeof input !== 'object' || input === null) return output !== CAUGHT;
  return (
    typeof output === 'object' &&
    Object.keys(input).every((key) => Object.hasOwn(output, key) && isKept(input[key], output[key]))
  );
}
