import { Grammar } from '@glrmask/node';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { z as z3 } from 'zod/v3';
import { coded, vocabOf } from './support';
import { allows, compiled, fault, walks } from './walks';
import * as types from './zod-types';

const WALKS = 40;

function check(type, values) {
  const constraint = compiled(type);
  const texts = values.map((value) => JSON.stringify(value));
  expect(texts.map((text) => fault(type, text)).find(Boolean)).toBeUndefined();
  expect(texts.find((text) => !allows(constraint, text))).toBeUndefined();

  const outputs = walks(constraint, WALKS, texts);
  expect(outputs.map((text) => fault(type, text)).find(Boolean)).toBeUndefined();
  expect(outputs.length).toBeGreaterThanOrEqual(WALKS / 10);
}

const { PATTERNS, ...GROUPS } = types;

describe.each(Object.entries(GROUPS))('Zod takes all that the masks allow: %s', (_, group) => {
  test.each(Object.entries(group))('%s', (_, [type, ...values]) => check(type, values));
});

test.each(PATTERNS)('Zod takes all that the masks allow: %s', (regex, ...values) => {
  check(z.string().regex(regex), values);
});

const A = z.object({ a: z.boolean() });

test.each([
  [A, '{"a":true,"b":1}'],
  [z.looseObject({}), '{"__proto__":1}'],
  [z.record(z.string(), z.int()), '{"\\u005f_proto__":1}'],
  [z.record(z.number(), z.int()), '{"1.0":1}'],
  [z.union([A, A.extend({ b: z.int() })]), '{"a":true,"b":1}'],
  [z.int(), '9007199254740992'],
  [z.number().lt(1), '0.99999999999999999'],
  [z.number().gt(0.1), '0.100000000000000001'],
  [z.number().positive(), '1e-400'],
  [z.xor([z.int(), z.number()]), '1.00000000000000001'],
  [z.xor([z.literal(1), z.number()]), '1.00000000000000001'],
  [z.url(), '"http://a.1"'],
  [z.url(), '"http://xn--a.org"'],
  [z.url(), '"http://a.org:65536"'],
  [z.url(), '"file://a:1/"'],
  [z.url({ hostname: /^a\.org$/ }), '"http://b.org/a.org"'],
  [z.url({ hostname: /^a\.org$/ }), '"http://b.org/?http://a.org"'],
  [z.httpUrl(), `"http://${'a'.repeat(64)}.org"`],
  [z.coerce.boolean(), '"false"'],
  [z.coerce.date(), '"2023-02-29"'],
])('what a walk would seldom try is not allowed: %#', (type, text) => {
  expect(allows(compiled(type), text)).toBe(false);
});

describe('errors', () => {
  const endless = () => z.object({ next: z.lazy(() => endless()).optional() });

  test.each([
    [z.date(), 'the Zod type is z.date(), which no JSON value satisfies; use z.iso.datetime()'],
    [z.object({ a: z.array(z.object({ b: z.bigint() })) }), 'type of "a.*.b" is z.bigint()'],
    [z.object({ a: z.set(z.string()).optional() }), '"a" is z.set()'],
    [z.tuple([A, z.union([z.map(A, A), z.undefined()])]), '"1" is z.map()'],
    [z.object({ a: z.instanceof(URL) }), '"a" is z.instanceof(URL)'],
    [z.object({ a: z.literal(1n) }), '"a" is the bigint 1'],
    [z.object({ card: z.creditCard() }), '"card" has the format credit_card, whose checksum'],
    [z.object({ a: z.object({ b: z.never() }) }), '"a.b" is required, and no JSON value'],
    [z.iban(), 'has the format iban'],
    [endless(), 'a recursive type must refer to itself'],
    [z3.object({ a: z3.string() }), "a Zod 3 type cannot be read; import { z } from 'zod/v4'"],
  ])('a type that cannot be read is named: %#', (type, message) => {
    expect(() => Grammar.fromJsonSchema(type)).toThrow(TypeError);
    expect(() => Grammar.fromJsonSchema(type)).toThrow(message);
  });

  test.each([
    [z.string().min(3).max(2), 'unsatisfiable', '"a"'],
    [z.int().gt(1).lt(2), 'unsatisfiable', '"a"'],
    [z.string().regex(/(a+)\1/), 'unsupported', '/properties/a/pattern'],
  ])('compiling names the field that it cannot serve: %#', (a, kind, place) => {
    const message = expect.stringContaining(place);
    expect(() => compiled(z.object({ a }))).toThrow(coded('ENGINE_ERROR', { kind, message }));
  });
});

test('a refinement is not enforced, and not run', () => {
  const type = z.string().refine(() => expect.unreachable());
  expect(allows(compiled(type), '"a"')).toBe(true);
});

test('a type that is used many times is written once', () => {
  let type = z.boolean();
  for (let level = 0; level < 25; level++) type = z.object({ a: type, b: type }).partial();
  expect(allows(compiled(type), '{"b":{"a":{}}}')).toBe(true);
});

test('a long ring of types that refer to each other is read', () => {
  const ring = Array.from({ length: 300 }, (_, index) =>
    z.object({ [`to${index}`]: z.lazy(() => ring[(index + 1) % ring.length]).optional() }),
  );
  const texts = ['{"to0":{"to1":{}}}', '{"to0":{"to2":{}}}'];
  expect(texts.map((text) => allows(compiled(ring[0]), text))).toEqual([true, false]);
});

test('tools and structural tags take types where they take schemas', () => {
  const vocab = vocabOf(Array.from({ length: 256 }, (_, byte) => [byte]));
  const Pair = z.object({ x: A, y: A });
  const good = '{"x": {"a": true}, "y": {"a": true}}';
  const call = (text) => `<tool_call>\n{"name": "f", "arguments": ${text}}\n</tool_call>`;
  const structures = [{ begin: '<f>', schema: Pair, end: '</f>' }];
  const cases = [
    [Grammar.fromTools([{ type: 'function', function: { name: 'f', parameters: Pair } }]), call],
    [Grammar.fromTools([{ name: 'f', inputSchema: Pair }]), call],
    [
      Grammar.fromStructuralTag({ type: 'structural_tag', structures, triggers: ['<f>'] }),
      (text) => `<f>${text}</f>`,
    ],
  ] as const;
  for (const [grammar, framed] of cases) {
    const texts = [good, good.replace('}}', ', "b": 1}}')].map(framed);
    expect(texts.map((text) => allows(grammar.compileSync(vocab), text))).toEqual([true, false]);
  }
  expect(() => Grammar.fromJsonSchema({ properties: { schema: A } })).toThrow(TypeError);
});
