import { Grammar } from '@glrmask/node';
import { expect, test } from 'vitest';
import { coded } from './support';

const pet = () => Grammar.fromJsonSchema({ properties: { age: { maximum: 30 } } });

test('a mismatch names the value and the keyword', async () => {
  expect(await pet().explain('{"age": 41}')).toEqual([
    { pointer: '/age', message: '41 is over maximum 30', schemaPointer: '/properties/age/maximum' },
  ]);
  expect(pet().explainSync('{"age": 4')).toEqual([
    { pointer: '', message: 'the text ends before the object is closed', schemaPointer: null },
  ]);
  expect(pet().explainSync('{"age": 4}')).toEqual([]);
});

test('it needs a schema, and keeps to its limits', async () => {
  await expect(Grammar.fromRegex('a').explain('b')).rejects.toThrow('from a JSON Schema');
  await expect(pet().explain('[[[[[[[[', { limits: { nesting: 4 } })).rejects.toEqual(
    coded('ENGINE_ERROR', { kind: 'limit' }),
  );
});
