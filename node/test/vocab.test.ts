import { Grammar, Token, Vocab } from '@glrmask/node';
import { describe, expect, test } from 'vitest';
import { allowed, CONTROLLED, coded, detached, stateAfter, vocabOf } from './support';

const A = Buffer.from('a');
const LAST_ID = 2 ** 32 - 1;

describe('Vocab', () => {
  test('takes any iterable of pairs, and copies the bytes', () => {
    const spelling = Uint8Array.of(0, 97, 0).subarray(1, 2);
    const pairs = [[3, spelling]];
    const vocabs = [pairs, new Map(pairs), pairs.values()].map((entries) => new Vocab(entries));
    spelling.fill(98);
    for (const vocab of vocabs) {
      expect(allowed(Grammar.fromRegex('a').compileSync(vocab).start())).toEqual([3]);
    }
  });

  test('holds partial characters, NUL and shared spellings', () => {
    const vocab = vocabOf([[0xc3], [0xa9], 'é', 'é', '\0']);
    const constraint = Grammar.fromChoices(['é\0']).compileSync(vocab);
    expect(allowed(constraint.start())).toEqual([0, 2, 3]);
    expect(stateAfter(constraint, 0, 1, 4).isAccepting()).toBe(true);
  });

  test('counts only tokens with bytes', () => {
    const vocab = vocabOf(['a', 'b'], { exactOnlyIds: Uint32Array.of(99), cacheBytes: 0 });
    expect(vocab.size).toBe(2);
    expect(Grammar.fromRegex('a').compileSync(vocab).maskLength).toBe(4);
  });

  test.each([
    ['an ID', [0, 0], []],
    ['an exact-only ID', [0], [5, 5]],
    ['an ID in both domains', [0], [0]],
  ])('refuses %s twice', (_, ids, exactOnlyIds) => {
    const entries = ids.map((id) => [id, A]);
    expect(() => new Vocab(entries, { exactOnlyIds })).toThrow(
      coded('ENGINE_ERROR', { kind: 'invalid_vocab' }),
    );
  });

  test.each([
    [undefined, 'entries must be an array or another iterable, not undefined'],
    [[[0]], 'entries[0] must be an [id, bytes] pair, not an instance of Array'],
    [[[0, 'a']], "entries[0][1] must be a Uint8Array, not 'a'"],
    [[[0, Int8Array.of(1)]], 'entries[0][1] must be a Uint8Array, not an instance of Int8Array'],
  ])('names what is wrong with %j', (entries, message) => {
    expect(() => new Vocab(entries)).toThrow(new TypeError(message));
  });

  test('refuses shared and detached bytes', () => {
    for (const bytes of [new Uint8Array(new SharedArrayBuffer(1)), detached(new Uint8Array(1))]) {
      expect(() => new Vocab([[0, bytes]])).toThrow(coded('INVALID_ARGUMENT'));
    }
  });

  test("lets the caller's own exception through", () => {
    const mine = new SyntaxError('mine');
    const entries = {
      [Symbol.iterator]() {
        throw mine;
      },
    };
    expect(() => new Vocab(entries)).toThrow(expect.toSatisfy((error) => error === mine));
  });
});

describe.each([
  ['a vocabulary', (id) => new Vocab([[id, A]])],
  ['exact-only IDs', (id) => new Vocab([], { exactOnlyIds: [id] })],
  ['a token', (id) => new Token(id)],
  ['a set', (id) => vocabOf(['a']).tokens([id])],
  ['a range', (id) => vocabOf(['a']).tokenRanges([{ start: id, end: 1 }])],
  ['a token name', (id) => Grammar.fromLark('', { tokenNames: { name: id } })],
  ['end tokens', (id) => Grammar.fromRegex('').compileSync(vocabOf([]), { endTokens: [id] })],
])('an ID in %s', (_, use) => {
  test.each([-1, 0.5, 2 ** 32, Number.NaN, Number.POSITIVE_INFINITY])('cannot be %d', (id) => {
    expect(() => use(id)).toThrow(RangeError);
  });

  test.each(['0', 0n, null, true])('cannot be %o', (id) => {
    expect(() => use(id)).toThrow(TypeError);
  });
});

describe('ExactTokens', () => {
  const vocab = vocabOf([...'aabcde', ''], { exactOnlyIds: [99] });

  test('merges half-open ranges, up to the last ID', () => {
    const wide = vocabOf([...'abcdef'], { exactOnlyIds: [LAST_ID] });
    const last = { start: LAST_ID, end: 2 ** 32 };
    const overlapping = [1, 2, 4].map((start) => ({ start, end: start + 2 }));
    const tokens = wide.tokenRanges([last, ...overlapping]);
    expect(tokens.ranges).toEqual([{ start: 1, end: 6 }, last]);
    expect(tokens.ids).toEqual(Uint32Array.of(1, 2, 3, 4, 5, LAST_ID));
    expect(tokens.size).toBe(6);
    expect(new Token(LAST_ID).id).toBe(LAST_ID);
  });

  test('refuses empty, reversed and foreign ranges', () => {
    const range = (start, end) => () => vocab.tokenRanges([{ start, end }]);
    expect(range(1, 1)).toThrow(coded('INVALID_ARGUMENT'));
    expect(range(2, 1)).toThrow(coded('INVALID_ARGUMENT'));
    expect(range(0, 2 ** 32 + 1)).toThrow(RangeError);
    expect(range(0, 8)).toThrow('token 7 is not in the vocabulary');
    expect(() => vocab.tokens([98])).toThrow(coded('ENGINE_ERROR'));
  });

  test('matches one token by ID, and never by bytes', () => {
    const constraint = Grammar.exact(vocab.tokens([1, 6, 99])).compileSync(vocab);
    expect(allowed(constraint.start())).toEqual([1, 6, 99]);
    for (const state of [1, 6, 99].map((id) => stateAfter(constraint, id))) {
      expect([state.isAccepting(), allowed(state)]).toEqual([true, []]);
    }
    expect(() => constraint.start().commitBytes(A)).toThrow(coded('ENGINE_ERROR'));
  });

  test('matches nothing when empty', () => {
    const grammar = Grammar.exact(vocab.tokens([]));
    expect(() => grammar.compileSync(vocab)).toThrow(/no text matches/);
  });

  test('is tied to its vocabulary, unlike a Token', () => {
    const other = vocabOf(['x', 'y']);
    const [bySet, byToken] = [Grammar.fromGlrm(CONTROLLED), Grammar.fromGlrm(CONTROLLED)];
    bySet.bind('CONTROL', vocab.tokens([1]));
    byToken.bind('CONTROL', new Token(1));
    expect(() => bySet.compileSync(other)).toThrow('another vocabulary');
    expect(allowed(byToken.compileSync(other).start())).toEqual([1]);
  });
});
