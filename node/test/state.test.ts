import { Grammar, Vocab } from '@glrmask/node';
import { describe, expect, test } from 'vitest';
import { allowed, coded, detached, stateAfter, vocabOf } from './support';

const END = 41;
const spellings = { 0: 'a', 1: 'b', 31: 'ab', 40: 'c' };
const vocab = new Vocab(Object.entries(spellings).map(([id, text]) => [+id, Buffer.from(text)]));
const compile = (body, options?) => Grammar.fromEbnf(`s ::= ${body}`).compileSync(vocab, options);
const constraint = compile('"a" "b" "c"?');

describe('masks', () => {
  test('are unsigned words by original ID, and each is new', () => {
    const state = constraint.start();
    expect([constraint.maskLength, state.maskLength]).toEqual([2, 2]);
    state.mask().fill(0);
    expect(state.mask()).toEqual(Uint32Array.of(2 ** 31 + 1, 0));
  });

  test('are dense however sparse the IDs', () => {
    const sparse = new Vocab([[1_000_000, Buffer.from('a')]]);
    const state = Grammar.fromRegex('a').compileSync(sparse).start();
    expect([state.maskLength, allowed(state)]).toEqual([31_251, [1_000_000]]);
  });

  test('are empty for an empty vocabulary', () => {
    const state = Grammar.fromRegex('a?').compileSync(vocabOf([])).start();
    state.fillMask(new Uint32Array(0));
    expect(state.mask()).toEqual(new Uint32Array(0));
  });

  test('fill a subarray, and zero its surplus', () => {
    const words = new Uint32Array(5).fill(7);
    expect(constraint.start().fillMask(words.subarray(1, 4))).toBeUndefined();
    expect([...words]).toEqual([7, 2 ** 31 + 1, 0, 0, 7]);
  });

  test.each([
    ['short', new Uint32Array(1), coded('BUFFER_TOO_SMALL')],
    ['shared', new Uint32Array(new SharedArrayBuffer(8)), coded('INVALID_ARGUMENT')],
    ['signed', new Int32Array(2), TypeError],
    ['of bytes', new Uint8Array(8), TypeError],
    ['plain', [0, 0], TypeError],
  ])('leave an array that is %s unchanged', (_, array, error) => {
    array.fill(7);
    expect(() => constraint.start().fillMask(array)).toThrow(error);
    expect(array.every((word) => word === 7)).toBe(true);
  });

  test('refuse a DataView, and storage that has been detached or has shrunk', () => {
    const fill = (array) => () => constraint.start().fillMask(array);
    expect(fill(new DataView(new ArrayBuffer(8)))).toThrow(TypeError);
    expect(fill(detached(new Uint32Array(2)))).toThrow(coded('INVALID_ARGUMENT'));
    const shrunk = new Uint32Array(new ArrayBuffer(8, { maxByteLength: 8 }), 0, 2);
    shrunk.buffer.resize(4);
    expect(fill(shrunk)).toThrow(coded('BUFFER_TOO_SMALL'));
  });
});

describe('commits', () => {
  test('advance one state alone, and acceptance need not be the end', () => {
    const [byTokens, byBytes, idle] = [
      stateAfter(constraint, 0),
      constraint.start(),
      constraint.start(),
    ];
    const halfway = byTokens.clone();
    byTokens.commitToken(1);
    byBytes.commitBytes(Buffer.from('ab'));
    for (const state of [byTokens, byBytes]) {
      expect([state.isAccepting(), state.isRejected(), allowed(state)]).toEqual([
        true,
        false,
        [40],
      ]);
    }
    expect([halfway.isAccepting(), allowed(halfway), allowed(idle)]).toEqual([false, [1], [0, 31]]);
  });

  test.each([
    ['commitToken', 1],
    ['commitBytes', Buffer.from('ac')],
  ])('%s of something forbidden rejects for good', (method, argument) => {
    const state = constraint.start();
    expect(() => state[method](argument)).toThrow(coded('ENGINE_ERROR', { kind: 'rejected' }));
    expect([state.isRejected(), state.isAccepting(), allowed(state)]).toEqual([true, false, []]);
    expect(() => state.commitToken(0)).toThrow(coded('ENGINE_ERROR'));
  });

  test.each([
    ['commitToken', 2, coded('ENGINE_ERROR', { kind: 'unknown_token' })],
    ['commitToken', 0.5, RangeError],
    ['commitToken', '0', TypeError],
    ['commitBytes', 'a', TypeError],
    ['commitBytes', new Uint8Array(new SharedArrayBuffer(1)).fill(97), coded('INVALID_ARGUMENT')],
  ])('%s(%o) commits nothing', (method, argument, error) => {
    const state = constraint.start();
    expect(() => state[method](argument)).toThrow(error);
    expect(allowed(state)).toEqual([0, 31]);
  });

  test('an end token is allowed on acceptance, and ends the sequence', () => {
    const ended = compile('"ab" "c"?', { endTokens: [END] });
    expect(allowed(ended.start())).toEqual([0, 31]);
    expect(allowed(stateAfter(ended, 31))).toEqual([40, END]);
    const state = stateAfter(ended, 31, END);
    expect(() => state.commitToken(40)).toThrow(coded('ENGINE_ERROR', { kind: 'terminated' }));
    expect([state.isAccepting(), state.isRejected(), state.isTerminated()]).toEqual([
      true,
      false,
      true,
    ]);
    expect(allowed(state)).toEqual([]);
  });
});

describe('forcing', () => {
  test('looks ahead without advancing', () => {
    const state = compile('"abc" ("a" | "b")').start();
    expect(state.forced()).toEqual(Uint32Array.of(31, 40));
    expect(state.forcedTokens()).toEqual(Uint32Array.of());
    expect(state.forcedBytes()).toEqual(Buffer.from('abc'));
    state.commitToken(0);
    expect(state.forcedTokens()).toEqual(Uint32Array.of(1, 40));
    expect(allowed(state)).toEqual([1]);
  });

  test('is bounded', () => {
    const state = Grammar.fromRegex('c{20000}').compileSync(vocab).start();
    expect(state.forcedTokens()).toHaveLength(10_000);
  });
});

test('marker events are those of the last commit, on every branch', () => {
  const marked = compile('@mark(7) "a" (@mark(3) "b" | @mark(4) "c") "c"');
  const state = marked.start();
  expect(marked.markerIds()).toEqual(Uint32Array.of(3, 4, 7));
  expect(state.markerEvents()).toEqual([{ id: 7, byteOffset: 0n }]);
  state.commitToken(31);
  expect(state.clone().markerEvents()).toEqual([3, 4].map((id) => ({ id, byteOffset: 1n })));
  state.commitToken(40);
  expect(state.markerEvents()).toEqual([]);
});

describe('a token budget', () => {
  const endless = compile('"a"+ "c"', { endTokens: [END] });

  test('ends the text in time, and says so', () => {
    const state = endless.start({ maxTokens: 3 });
    expect(state.completion()).toEqual(Uint32Array.of(0, 40));
    state.commitToken(0);
    expect([allowed(state), state.tokensLeft(), state.wasNarrowed()]).toEqual([[40], 2, false]);
    state.commitToken(40);
    expect([state.wasNarrowed(), state.wasCutShort()]).toEqual([true, true]);
  });

  test('that is too small says what would do', () => {
    expect(() => endless.start({ maxTokens: 2 })).toThrow(/takes 3 tokens/);
  });
});
