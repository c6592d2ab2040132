// What can be known of the processor with no host. `cargo xtask test-hosts` runs the real one.

import { Grammar } from '@glrmask/node';
import { createLogitsProcessor } from '@glrmask/node/transformers';
import { expect, test } from 'vitest';
import { coded, vocabOf } from './support';

const [A, B, C, END] = [0, 1, 2, 3];
const WIDTH = 40;
const vocab = vocabOf(['a', 'b', 'c'], { exactOnlyIds: [END], endTokens: [END] });
const processorOf = (pattern, options?) =>
  createLogitsProcessor(Grammar.fromRegex(pattern).compileSync(vocab), options);
const rowsOf = (...rows) => rows.map((row) => row.map(BigInt));

function finite(processor, ids, score = 1) {
  const logits = {
    data: new Float32Array(ids.length * WIDTH).fill(score),
    dims: [ids.length, WIDTH],
  };
  expect(processor(ids, logits)).toBe(logits);
  const all = [...Array(WIDTH).keys()];
  return ids.map((_, row) => all.filter((id) => logits.data[row * WIDTH + id] > -Infinity));
}

test('a finished row keeps its end token, and another prompt starts afresh', () => {
  const processor = processorOf('a|bbc');
  expect(finite(processor, rowsOf([C], [C]))).toEqual([
    [A, B],
    [A, B],
  ]);
  expect(finite(processor, rowsOf([C, A], [C, B]))).toEqual([[END], [B]]);
  expect(finite(processor, rowsOf([C, A, END], [C, B, B]))).toEqual([[END], [C]]);
  expect(finite(processor, rowsOf([C, A, END, END], [C, B, B, C]))).toEqual([[END], [END]]);
  expect(finite(processor, rowsOf([C, C, C, C, C], [C, B, B, C, END]))).toEqual([
    [A, B],
    [A, B],
  ]);
});

test('concurrent generations are told apart by their arrays', () => {
  const [processor, first, second] = [processorOf('ab|bc'), rowsOf([C]), rowsOf([C])];
  for (const ids of [first, second]) expect(finite(processor, ids)).toEqual([[A, B]]);
  first[0].push(BigInt(A));
  second[0].push(BigInt(B));
  expect([finite(processor, first), finite(processor, second)]).toEqual([[[B]], [[C]]]);
});

test('the constraint outranks options that leave nothing', () => {
  expect(finite(processorOf('a?', { endTokens: [35] }), rowsOf([C]), -Infinity)).toEqual([[A, 35]]);
});

test('each row ends within maxTokens, and has a report', () => {
  const processor = processorOf('a|b+', { maxTokens: 3 });
  expect(processor.reports()).toEqual([]);
  finite(processor, rowsOf([C], [C]));
  expect(finite(processor, rowsOf([C, A], [C, B]))).toEqual([[END], [B, END]]);
  expect(finite(processor, rowsOf([C, A, END], [C, B, B]))).toEqual([[END], [END]]);
  expect(processor.reports()).toEqual([
    { wasNarrowed: false, wasCutShort: false },
    { wasNarrowed: true, wasCutShort: true },
  ]);
  expect(() => processorOf('abc', { maxTokens: 3 })).toThrow('takes 4 tokens');
});

test('failures are thrown', () => {
  const rejected = coded('ENGINE_ERROR', { kind: 'rejected' });
  // Here `d` is in a token, but no tokens spell it alone.
  const gapped = vocabOf(['a', 'b', 'c', 'dd'], { exactOnlyIds: [4], endTokens: [4] });
  const stuckOn = (pattern) =>
    createLogitsProcessor(Grammar.fromRegex(pattern).compileSync(gapped));
  expect(() => finite(stuckOn('d'), rowsOf([C]))).toThrow(rejected);
  const processor = processorOf('a');
  finite(processor, rowsOf([C]));
  expect(() => finite(processor, rowsOf([C, B]))).toThrow(rejected);
  const stuckAfterB = stuckOn('ac|bd');
  finite(stuckAfterB, rowsOf([C], [C]));
  expect(() => finite(stuckAfterB, rowsOf([C, A], [C, B]))).toThrow(
    coded('ENGINE_ERROR', { kind: 'rejected', rows: [1] }),
  );
  expect(() => processorOf('a', { endTokens: [] })).toThrow('no end tokens');
  expect(() => processorOf('a', { endToken: [END] })).toThrow(TypeError);
  expect(() => createLogitsProcessor(vocab)).toThrow(TypeError);
});
