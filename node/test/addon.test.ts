// The private addon defends itself, without the classes in front of it.

import { createRequire } from 'node:module';
import { ConstraintState, Grammar, Vocab } from '@glrmask/node';
import { expect, test } from 'vitest';
import { allowed, coded, detached } from './support';

const require = createRequire(import.meta.url);
const { addon } = require('../lib/addon.cjs');
const { unwrap } = require('../lib/handles.cjs');

const vocab = new Vocab([0, 1, 2 ** 5].map((id) => [id, Buffer.from('a')]));
const state = Grammar.fromRegex('a').compileSync(vocab).start();
const handle = unwrap('ConstraintState', state);

test.each([-1, 1.5, 2 ** 32, 2 ** 64, Number.NaN])('%d is not truncated into an ID', (id) => {
  expect(() => addon.ConstraintState_commitToken(handle, id)).toThrow(RangeError);
  expect(() => addon.Token_new(id)).toThrow(RangeError);
  expect(allowed(state)).toEqual([0, 1, 32]);
});

test.each([
  ['ConstraintState_fillMask', Uint32Array],
  ['ConstraintState_commitBytes', Uint8Array],
])('%s refuses shared and detached storage', (name, View) => {
  for (const array of [new View(new SharedArrayBuffer(8)), detached(new View(8))]) {
    expect(() => addon[name](handle, array)).toThrow(coded('INVALID_ARGUMENT'));
  }
});

test('a handle of another class, or none, is refused', () => {
  for (const wrong of [unwrap('Vocab', vocab), {}, 0, undefined]) {
    expect(() => addon.ConstraintState_isAccepting(wrong)).toThrow(TypeError);
  }
  expect(() => addon.dispose({})).toThrow(TypeError);
  expect(addon.ConstraintState_isAccepting(handle)).toBe(false);
});

test('objects cannot be forged', () => {
  expect(() => new ConstraintState(handle)).toThrow('ConstraintState has no public constructor');
  expect(() => ConstraintState.prototype.mask.call(vocab)).toThrow(TypeError);
  expect(() => Grammar.fromRegex('a').compileSync(Object.create(Vocab.prototype))).toThrow(
    'vocab must be an instance of Vocab',
  );
});
