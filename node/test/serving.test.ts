import { applyMask, Constraint, fillMasks, Grammar, Vocab } from '@glrmask/node';
import { describe, expect, test } from 'vitest';
import { allowed, coded, detached, stateAfter, vocabOf } from './support';

const END = 40;
const roles = { specialTokens: { '</s>': END }, endTokens: [END] };
const vocab = vocabOf(['[', ']', '1', ',', '1]', 'x'], roles);
const list = Grammar.fromJsonSchema(
  { type: 'array', items: { const: 1 } },
  { whitespace: 'compact' },
);
const constraint = list.compileSync(vocab);

describe('a tokenizer.json', () => {
  const file = {
    model: { vocab: { a: 0, Ġa: 1, Ã: 2 } },
    decoder: { type: 'ByteLevel' },
    added_tokens: ['</s>', '__proto__'].map((content, at) => ({
      id: 3 + at,
      content,
      special: true,
    })),
  };
  const text = JSON.stringify(file, null, 1);

  test.each([
    ['text', text],
    ['bytes as Windows saves them', Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`)],
    ['an object', file],
  ])('is read from %s', async (_, json) => {
    const read = await Vocab.fromTokenizerJson(json, { endTokens: ['</s>', 9] });
    const bytes = [0, 1, 2, 3].map((id) => read.bytesOf(id));
    expect(bytes).toEqual([Buffer.from('a'), Buffer.from(' a'), Buffer.of(0xc3), null]);
    expect(Object.entries(read.specialTokens)).toEqual([
      ['</s>', 3],
      ['__proto__', 4],
    ]);
    expect([read.size, read.extent, read.endTokens]).toEqual([3, 5, Uint32Array.of(3, 9)]);
  });

  test('is refused with the cause', async () => {
    await expect(Vocab.fromTokenizerJson({ ...file, decoder: { type: 'CTC' } })).rejects.toEqual(
      coded('ENGINE_ERROR', { kind: 'unsupported', pointer: '/decoder' }),
    );
    expect(() => Vocab.fromTokenizerJsonSync(text, { endTokens: 'x' })).toThrow('called "x"');
    expect(() => Vocab.fromTokenizerJsonSync(text, { endTokens: -1 })).toThrow(RangeError);
    expect(() => Vocab.fromTokenizerJsonSync(new Map())).toThrow(TypeError);
  });
});

describe('end tokens', () => {
  test("are the vocabulary's unless the constraint or the request has its own", () => {
    const atEnd = (state) => (state.tryCommitTokens([0, 1]) ? allowed(state) : null);
    expect(atEnd(constraint.start())).toEqual([END]);
    expect(atEnd(list.compileSync(vocab, { endTokens: [] }).start())).toEqual([]);
    const state = constraint.start({ endTokens: [5, 70] });
    expect(atEnd(state)).toEqual([5, 70]);
    state.reset();
    expect(atEnd(state)).toEqual([5, 70]);
  });

  test('survive an artifact, as names do', () => {
    const loaded = Constraint.loadSync(constraint.saveSync());
    expect([loaded.endTokens, loaded.vocab.endTokens]).toEqual([
      Uint32Array.of(END),
      Uint32Array.of(END),
    ]);
    expect(loaded.vocab.specialTokens).toEqual(roles.specialTokens);
  });
});

describe('a draft', () => {
  test('is validated without advancing', () => {
    const state = constraint.start();
    const drafts = [[], [5], [0, 2, 5, 1], [0, 4, END, END], Uint32Array.of(0, 999)];
    expect(drafts.map((draft) => state.validateTokens(draft))).toEqual([0, 0, 2, 3, 1]);
    expect(allowed(state)).toEqual([0]);
  });

  test('is committed whole or not at all, and rolled back', () => {
    const state = constraint.start();
    expect([state.tryCommitTokens([0, 2, 5]), allowed(state)]).toEqual([false, [0]]);
    expect([state.tryCommitTokens([0, 4, END]), state.isTerminated()]).toEqual([true, true]);
    expect(() => state.rollback(4)).toThrow('cannot undo 4 commits');
    expect(() => state.rollback(-1)).toThrow(RangeError);
    state.rollback(2);
    expect([state.isTerminated(), allowed(state)]).toEqual([false, [1, 2, 4]]);
  });

  test('that fails says what was expected, and can be undone', () => {
    const state = stateAfter(constraint, 0, 2);
    expect(() => state.commitToken(5)).toThrow('expected `,`, `.0` or `]`, found `x`');
    state.rollback(1);
    expect(state.expected()).toBe('`,`, `.0` or `]`');
  });
});

test('a grammar is checked without a vocabulary', async () => {
  const repeating = (options?) => Grammar.fromJsonSchema({ not: { uniqueItems: true } }, options);
  expect(await list.check()).toEqual([]);
  expect(repeating({ onUnsupported: 'relax' }).checkSync()).toEqual([
    expect.stringMatching(/^.not.uniqueItems/),
  ]);
  await expect(repeating().check()).rejects.toEqual(
    coded('ENGINE_ERROR', { pointer: '/not/uniqueItems' }),
  );
});

test('slots that were read on another thread are not read again', async () => {
  const source = `start s extern token T nt s = ${'('.repeat(300)}T${')'.repeat(300)}`;
  const deep = Grammar.fromGlrm(source);
  expect(() => deep.requirements).toThrow('raise nesting');
  const slots = await deep.readRequirements({ limits: { nesting: 300 } });
  expect([slots.map((slot) => slot.name), deep.requirements]).toEqual([['T'], slots]);
  deep.bind('T', vocab.tokens([0]));
  expect(deep.requirements).toEqual([]);
});

test('a vocabulary is built on another thread', async () => {
  const built = await Vocab.fromEntries([[3, Buffer.from('a')]], roles);
  expect([built.size, built.bytesOf(3), [...built.endTokens]]).toEqual([
    1,
    Buffer.from('a'),
    [END],
  ]);
});

test("a constraint's memory includes its grammar", () => {
  const long = Grammar.fromChoices(['x'.repeat(100_000)]).compileSync(vocab);
  expect(long.memoryBytes - long.cacheBytes).toBeGreaterThan(100_000);
});

describe('a batch', () => {
  test('fills each row and no other', () => {
    const [state, bitmask] = [stateAfter(constraint, 0), new Uint32Array(12).fill(7)];
    fillMasks([state, null, stateAfter(constraint, 0, 1), state], bitmask.subarray(2), 2);
    const all = 2 ** 32 - 1;
    expect([...bitmask]).toEqual([7, 7, 22, 0, all, all, 0, 256, 22, 0, 7, 7]);
  });

  test('names the rows that fail, which allow nothing, and fills the others', () => {
    const strict = list.compileSync(vocab, { optimization: 'fast-build', limits: { stepWork: 1 } });
    const [good, tooWide] = [stateAfter(constraint, 0), constraint.start({ endTokens: [64] })];
    const bitmask = new Uint32Array(8).fill(7);
    expect(() => fillMasks([strict.start(), good, tooWide, good], bitmask, 2)).toThrow(
      coded('ENGINE_ERROR', { kind: 'limit', rows: [0, 2] }),
    );
    expect([...bitmask]).toEqual([0, 0, 22, 0, 0, 0, 22, 0]);
    expect(() => strict.start().fillMask(bitmask)).toThrow(coded('ENGINE_ERROR', { rows: [] }));
    expect([...bitmask]).toEqual(Array(8).fill(0));
  });

  test('that does not fit is left alone', () => {
    const [state, closed, bitmask] = [
      constraint.start(),
      constraint.start(),
      Uint32Array.of(7, 7, 7),
    ];
    closed.dispose();
    expect(() => fillMasks([state, state], bitmask, 2)).toThrow('2 rows of 2 are needed');
    expect(() => fillMasks([state], bitmask, 1)).toThrow('1 rows of 2 are needed');
    expect(() => fillMasks([closed], bitmask, 2)).toThrow(coded('CLOSED'));
    expect(() => fillMasks([constraint as never], bitmask, 2)).toThrow('states[0] must be');
    expect([...bitmask]).toEqual([7, 7, 7]);
  });
});

describe('applying a mask', () => {
  test.each([5, 64, 70])('forbids tokens in a row of %i logits', (width) => {
    const logits = new Float32Array(width + 2).fill(1.5);
    applyMask(logits.subarray(1, -1), Uint32Array.of(0b10110, 2 ** 31));
    const kept = [-1, ...[1, 2, 4, 63].filter((id) => id < width), width];
    expect([...logits]).toEqual(
      [...logits].map((_, at) => (kept.includes(at - 1) ? 1.5 : -Infinity)),
    );
  });

  test('refuses other arrays', () => {
    const mask = Uint32Array.of(1);
    expect(() => applyMask(new Float64Array(1) as never, mask)).toThrow('must be a Float32Array');
    expect(() => applyMask(new Float32Array(1), [1] as never)).toThrow('must be a Uint32Array');
    for (const logits of [
      new Float32Array(new SharedArrayBuffer(4)),
      detached(new Float32Array(1)),
    ]) {
      expect(() => applyMask(logits, mask)).toThrow(coded('INVALID_ARGUMENT'));
    }
  });
});
