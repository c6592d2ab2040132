// Types as people write them, each with ordinary values that the masks must allow.
import { z } from 'zod';
import * as mini from 'zod/mini';
import { CAUGHT } from './walks';

const UUID = '3f2b8c1e-5d4a-4b6f-9a7c-0e1d2c3b4a59';
const JWT = 'eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.eyJzdWIiOiIxIn0.c2ln-_';

const [text, flag, number] = [z.string(), z.boolean(), z.number()];
const digit = z.int().min(0).max(9);
const A = z.object({ a: flag });
const B = z.object({ b: flag });
const AB = z.object({ a: flag, b: flag });
const Cat = z.object({ kind: z.literal('cat').default('cat'), lives: digit.default(9) });
const Dog = z.object({ kind: z.literal('dog').default('dog'), good: flag.optional() });
const Eel = z.object({ kind: z.enum(['eel', 'ray']) });
const Tree = z.object({
  leaf: flag,
  get children() {
    return z.array(Tree).max(2).optional();
  },
});
const Sum = z.lazy(() => z.union([digit, z.object({ of: Sum }), z.object({ of: Sum, and: Sum })]));
const Labelled = z.object({ leaf: flag, next: z.lazy(() => Labelled.and(B)).optional() });
const Chain = z.object({ b: flag, children: z.array(z.lazy(() => Chain)).optional() });
const makeList = () => z.object({ next: z.lazy(makeList).nullable() });

enum Tier {
  Free = 1,
  Paid = 2,
}

export const OBJECTS = {
  object: [z.object({ name: text, phone: text.optional() }), { name: 'a', phone: '1' }],
  empty: [z.object({}), {}],
  strict: [z.strictObject({ a: flag }), { a: true }],
  loose: [z.looseObject({ a: flag }), { a: true, more: [{ x: 1 }] }],
  catchall: [A.catchall(digit), { a: true, b: 1 }],
  'declared __proto__': [z.object({ ['__proto__']: flag.optional(), a: flag }), { a: true }],
  'inherited names': [z.object({ valueOf: flag.optional() }), { valueOf: true }],
  'odd keys': [
    z.object({ 'a/b~%41 é': Tree, c: Tree }),
    { 'a/b~%41 é': { leaf: true }, c: { leaf: true } },
  ],
  absent: [
    z.object({
      a: flag.default(true),
      b: flag.nullish(),
      c: flag.prefault(true),
      d: flag.exactOptional(),
    }),
    {},
    { b: null },
  ],
  catch: [z.object({ a: text.max(2).catch(CAUGHT) }), { a: 'b' }],
  'only seemingly optional': [
    z.object({
      a: text.optional().pipe(text),
      b: A.prefault({} as never),
      c: z.preprocess((value) => value, flag),
      d: flag.optional().nonoptional(),
      e: z.unknown(),
    }),
    { a: '', b: { a: true }, c: true, d: true, e: 1 },
  ],
  never: [z.object({ a: z.never().optional(), b: z.union([flag, z.undefined()]) }), { b: true }],
  derived: [AB.partial().extend({ c: digit }).omit({ a: true }).readonly(), { c: 1 }],
  'property check': [z.object({ a: text }).check(z.property('a', text.max(1))), { a: 'b' }],
  tree: [Tree, { leaf: false, children: [{ leaf: true, children: [] }] }],
  factory: [makeList(), { next: { next: null } }],
  json: [z.json(), { a: [1, null, { b: 'c' }] }],
  mini: [
    mini.object({
      a: mini.optional(mini.string().check(mini.trim(), mini.minLength(2))),
      b: mini.int(),
    }),
    { a: 'ab', b: 1 },
  ],
};

export const UNIONS = {
  scalars: [z.union([z.url(), text.max(2), digit, z.date()]), 'ab', 1, 'https://a.org'],
  'the smaller first': [z.union([A, AB]), { a: true }],
  'the larger first': [z.union([AB, A]), { a: true }, { a: true, b: true }],
  'a strict one first': [z.union([A.strict(), AB]), { a: true, b: true }],
  nested: [
    z.union([z.array(z.object({ x: A })), z.array(z.object({ x: A.loose() }))]),
    [{ x: { a: true } }],
  ],
  'same keys': [z.union([z.object({ a: z.url() }), z.object({ a: text })]), { a: 'b:' }],
  'optional overlap': [z.union([A, B.extend({ a: z.json().optional() })]), { b: true, a: 1 }],
  'after a catch': [z.union([z.object({ a: text.catch(CAUGHT) }), A]), { a: 'b' }],
  'after a coercion': [z.union([z.coerce.number(), z.array(digit), A]), 1, [1, 2], { a: true }],
  recursive: [Sum, { of: { of: 1 } }],
  'tags with defaults': [z.discriminatedUnion('kind', [Cat, Dog]), { kind: 'dog' }],
  'one tag with a default': [z.discriminatedUnion('kind', [Cat, Eel]), {}, { kind: 'ray' }],
  'nested tags': [
    z.discriminatedUnion('kind', [z.discriminatedUnion('kind', [Cat, Dog]), Eel]),
    { kind: 'cat' },
  ],
  'numbers as tags': [
    z.union([A.extend({ v: z.literal(1) }), AB.extend({ v: z.literal(2) })]),
    { a: true, b: true, v: 2 },
  ],
  'xor of objects': [z.xor([A, B, AB.extend({ c: flag })]), { a: true }, { b: true }],
  'xor of strings': [z.xor([text.regex(/^.{2}$/), text.max(2), z.email()]), 'a', 'a@b.co'],
  'xor of ranges': [z.xor([number.max(5), number.min(5), z.literal(1)]), 4.5, 6],
  'xor with integers': [z.xor([z.int(), number]), 1.5],
  'xor of multiples': [z.xor([z.int().multipleOf(2), z.int().multipleOf(3)]), 4, 9],
};

export const INTERSECTIONS = {
  objects: [A.and(B), { a: true, b: true }],
  three: [A.and(B).and(z.object({ c: digit.optional() })), { a: true, b: true, c: 1 }],
  strict: [A.strict().and(B.strict()), { a: true, b: true }],
  nested: [z.object({ x: A }).and(z.object({ x: B })), { x: { a: true, b: true } }],
  'nested and strict': [
    z.object({ x: A.strict() }).and(z.object({ x: B.partial() })),
    { x: { a: true } },
  ],
  loose: [A.and(z.looseObject({})), { a: true, c: 1 }],
  catchall: [z.object({ n: number }).and(A.catchall(digit)), { n: 1, a: true, c: 2 }],
  record: [A.and(z.record(text.startsWith('x-'), digit)), { a: true, 'x-b': 1 }],
  'loose record': [A.and(z.looseRecord(text.regex(/x$/), digit)), { a: true, ax: 1, b: 'c' }],
  'tagged union': [
    z.discriminatedUnion('kind', [Cat.strict(), Dog]).and(A),
    { kind: 'cat', a: true },
  ],
  union: [z.union([A, B]).and(A.partial()), { b: true }, { a: true }],
  arrays: [z.array(A).and(z.array(B).max(2)), [{ a: true, b: true }]],
  scalars: [text.min(2).and(text.trim().max(4)), 'abc'],
  'rewritten on one side': [z.object({ a: text.toLowerCase() }).and(z.looseObject({})), { a: 'b' }],
  'two defaults': [
    z.object({ a: digit.default(1) }).and(z.object({ a: digit.default(2) })),
    { a: 3 },
  ],
  'within a cycle': [Labelled, { leaf: true, next: { leaf: true, b: true } }],
  'of two cycles': [Tree.and(Chain), { leaf: true, children: [{ leaf: true, b: true }], b: true }],
};

export const COLLECTIONS = {
  array: [z.array(A).min(1).max(3), [{ a: true }]],
  tuple: [z.tuple([digit, flag]), [1, true]],
  'optional items': [z.tuple([digit, flag.optional(), digit.default(1)]), [1], [1, true, 2]],
  'optional before required': [z.tuple([flag.optional(), digit]), [true, 1]],
  'rest items': [z.tuple([digit], flag).check(z.maxLength(3)), [1], [1, true, false]],
  record: [z.record(text, flag), { nut: true, nuts: false }],
  'enum keys': [z.record(z.enum(['a', 'b']), flag), { a: true, b: false }],
  'enum keys, optional values': [z.record(z.enum(['a', 'b']), flag.optional()), { b: false }],
  'partial record': [z.partialRecord(z.enum(['a', 'b']), flag), {}, { b: true }],
  'listed number keys': [z.record(z.enum(Tier), flag), { 1: true, 2: true }],
  'number keys': [z.record(number, flag), { 1: true, '-2.5': false }],
  'bounded keys': [
    z.record(number.gt(-1.25).lt(12.5), flag),
    { '-1.2': true, 12.49: true, 0: true },
  ],
  'integer keys': [z.record(z.int().min(-20).max(345), flag), { '-20': true, 345: true }],
  'multiples as keys': [z.record(z.int().min(3).multipleOf(5), flag), { 5: true, 100: true }],
  'template keys': [z.record(z.templateLiteral(['id-', z.int()]), flag), { 'id-12': true }],
  'pattern keys': [z.record(text.regex(/^[a-z]{3}$/i), flag), { EUR: true }],
  'rewritten keys': [z.record(text.trim().toLowerCase(), flag), { 'a b': true }],
  'mixed keys': [
    z.record(z.union([z.literal('all'), digit, z.uuid()]), flag),
    { all: true, 1: true },
  ],
  'loose record': [z.looseRecord(text.startsWith('n'), digit), { n: 1, other: 'a' }],
};

export const NUMBERS = {
  number: [number, -1.5, 1e21],
  int: [z.int(), Number.MAX_SAFE_INTEGER, -3],
  widths: [
    z.tuple([z.int32(), z.uint32(), z.float32(), z.float64()]),
    [-(2 ** 31), 2 ** 32 - 1, 1.5, 1e300],
  ],
  positive: [number.positive(), 0.001, 1e-9],
  negative: [number.negative(), -0.001],
  exclusive: [number.gt(0.1).lt(1), 0.5, 0.9999999999999999],
  'exclusive integers': [z.int().gt(-1.5).lt(3), -1, 2],
  'several bounds': [number.min(1).min(2).max(Infinity).lt(1e17), 2],
  cents: [number.multipleOf(0.01).nonnegative(), 19.99, 0],
  multiples: [z.int().multipleOf(3).multipleOf(-2), 6, -12],
  literals: [z.literal([1, -0.5, 1e21, 'a', null, true, undefined, 2n]), 1, 1e21, 'a', null],
  enum: [z.enum(Tier), 2],
};

export const STRINGS = {
  lengths: [text.min(2).max(3), 'ab', '😀😀😀'],
  'exact length': [text.length(2), 'é😀'],
  'length as a property': [text.check(z.property('length', z.int().min(1).max(3))), 'abc'],
  affixes: [
    text.startsWith('a.').endsWith('[😀').includes('\n', { position: 3 }).max(9),
    'a.b\n[😀',
  ],
  cases: [z.tuple([text.lowercase(), text.uppercase()]), ['é a 😀', 'A1']],
  trim: [text.trim().min(1).max(5), ' a ', 'a b'],
  'trim, then a length': [text.trim().length(3), 'a b'],
  'trim, then a pattern': [text.trim().regex(/^.{2}/), 'ab c'],
  'lower case, then a format': [text.trim().toLowerCase().pipe(z.email()), 'a@b.co'],
  'lower case, then a pattern': [
    text
      .toLowerCase()
      .regex(/[A-Z1]/)
      .max(4),
    'a1',
  ],
  'upper case, then a length': [text.toUpperCase().max(2), 'us', 'US'],
  'a pattern, then lower case': [
    text
      .regex(/^[A-Zİ]+$/)
      .toLowerCase()
      .max(3),
    'ABC',
  ],
  'case, then trim': [text.toUpperCase().trim().length(2), 'us'],
  normalize: [text.normalize('NFD').max(3), 'abc'],
  slugify: [text.slugify().min(3), 'a-b'],
  template: [z.templateLiteral([number, z.enum(['px', 'em']), text.max(2).optional()]), '1.5px'],
  'checks on a wrapper': [text.trim().nullable().check(z.length(2)), 'ab', null],
  'a pattern beside a format': [z.email().regex(/^a/).endsWith('.org').max(12), 'ab@c.org'],
  'keywords in metadata': [
    z
      .array(digit)
      .refine((it) => new Set(it).size === it.length)
      .meta({ uniqueItems: true }),
    [1, 2],
  ],
};

export const PATTERNS = [
  [/^[a-z]+\d$/i, 'aB1'],
  [/^[^k-s]{2}$/i, 'aſ'],
  [/^[k-s]\b.$/iu, 'S!'],
  [/^\W+$/iu, '!😀'],
  [/^é+$/i, 'éÉ'],
  [/^a.b$/s, 'a\nb'],
  [/^a.b$/u, 'a😀b'],
  [/^.{2,4}$/, 'abcd', 'a😀'],
  [/^[^<>]+$/, 'a😀'],
  [/^\S\D$/, 'ab'],
  [/^(?!.{3}).*$/, 'ab'],
  [/^(?!.*a).+$/, 'b😀'],
  [/^(?=.*\d)(?=.*[A-Z]).{4,}$/, 'aB1😀'],
  [/^[^a]{2,}$/m, '12', 'a\n12\na'],
  [/^(?![\s\S]*^a)[ab\n]+$/m, 'ba'],
  [/a|b/gy, 'bc'],
  // biome-ignore lint/suspicious/noMisleadingCharacterClass: people do write this without `u`.
  [/^😀+[😀👍]*$/, '😀👍'],
  [/^\ud83d[\ude00-\ude4f]$/, '😀'],
  [/^[😀-😏]\u{1f44d}?$/u, '😀👍'],
  [/^\p{Lu}\P{L}[^\p{L}\p{N}]$/u, 'É1😀'],
  [/^[\p{L}--[a-z]]+$/v, 'Éß'],
  [/^[\p{RGI_Emoji}\q{ab|c}]$/v, '😀', 'c'],
  [/^(?<year>\d{2}?)+?\/\cJ\0$/, '12/\n\0'],
  [/^[a-z-]+(?<!-)$/, 'a-b'],
  [/^(?<quote>['"])[a-z]*\k<quote>$/, '"ab"'],
  [/^(a|b)-\1$/i, 'a-A'],
  // What other dialects read otherwise.
  // biome-ignore lint/complexity/noUselessEscapeInRegex: JavaScript takes these as letters.
  [/^\A\pL\u{2}a{,2}[[:alpha:]]$/, 'ApLuua{,2}:]'],
];

export const FORMATS = {
  email: [z.email(), "first.o'last+tag@example.org"],
  'email by another pattern': [z.email({ pattern: z.regexes.unicodeEmail }), 'é@é'],
  'email as a check': [text.email().max(20), 'a@b.co'],
  url: [
    z.url(),
    'https://Example.org:8080/a/é?b=c%20d#e',
    'postgres://me:secret@127.0.0.1:5432/db',
    'http://[::1]/',
    'http://localhost',
    'mailto:a@b.co',
    'file:///tmp/a',
  ],
  'url with a length': [z.url().max(16), 'http://a.org'],
  httpUrl: [z.httpUrl(), 'https://www.example.org/a?b=c#d', 'http://a-b.co:80'],
  protocol: [z.url({ protocol: /^(wss?|my\+app)$/ }), 'wss://a.org', 'my+app://open'],
  host: [z.url({ hostname: /(^|\.)ab\.org$/ }).max(24), 'https://ab.org', 'ftp://c.ab.org/d'],
  'host with a ban': [z.url({ hostname: /^(?!a)/, protocol: /^https$/ }), 'https://b.org/a'],
  'normalized url': [z.url({ normalize: true }).max(12), 'http://a.b/'],
  uuid: [z.uuid(), UUID, UUID.toUpperCase()],
  'uuid versions': [z.union([z.uuidv4(), z.uuidv7()]), UUID],
  guid: [z.guid(), UUID],
  datetime: [z.iso.datetime(), '2024-02-29T09:30:00Z', '2031-04-05T09:30:00.123Z'],
  'datetime with options': [
    z.iso.datetime({ offset: true, local: true }),
    '2031-04-05T09:30',
    '2031-04-05T09:30:00+02:00',
  ],
  'datetime with a precision': [z.iso.datetime({ precision: 3 }), '2031-04-05T09:30:00.000Z'],
  date: [z.iso.date(), '2024-02-29'],
  time: [z.iso.time(), '09:30', '09:30:00.5'],
  'time in minutes': [z.iso.time({ precision: -1 }), '09:30'],
  duration: [z.iso.duration(), 'P3D', 'PT1H30.5S', 'P2W'],
  base64: [z.base64(), 'aGk=', ''],
  base64url: [z.base64url(), 'aGk', '-_-_'],
  jwt: [z.jwt(), JWT],
  'jwt with an algorithm': [z.jwt({ alg: 'HS256' }), JWT],
  ipv4: [z.ipv4(), '192.0.2.1'],
  ipv6: [z.ipv6(), '2001:db8::1', '::ffff:192.0.2.1'],
  cidr: [z.union([z.cidrv4(), z.cidrv6()]), '192.0.2.0/24', '2001:db8::/32'],
  mac: [z.mac({ delimiter: '-' }), '00-1A-2B-3C-4D-5E'],
  e164: [z.e164(), '+14155552671'],
  emoji: [z.emoji(), '😀', '👩‍👧🇳🇴'],
  hostname: [z.hostname(), 'a-b.example.org'],
  identifiers: [
    z.union([z.ulid(), z.nanoid(), z.cuid(), z.xid(), z.ksuid()]),
    '01ARZ3NDEKTSV4RRFFQ69G5FAV',
  ],
  cuid2: [z.cuid2(), 'tz4a98xxat96iws9zmbrgj3a'],
  hashes: [
    z.union([z.hex().max(4), z.hash('md5', { enc: 'base64' })]),
    'fF',
    '1B2M2Y8AsgTpgAmY7PhCfg==',
  ],
  currency: [z.currencyCode(), 'EUR'],
  'a format of its own': [z.stringFormat('url', /^a+$/i), 'aA'],
};

export const PIPES = {
  transform: [
    text
      .max(3)
      .transform((it) => it.length)
      .pipe(number),
    'abc',
  ],
  'within a pipe': [
    z.object({ n: text.transform((it) => it.length) }).pipe(z.object({ n: number })),
    { n: 'a' },
  ],
  strings: [text.min(8).pipe(z.email()), 'abc@d.org'],
  objects: [AB.partial().pipe(A), { a: true }],
  'after a default': [
    z.object({ a: digit.default(1) }).pipe(z.strictObject({ a: z.literal(2).optional() })),
    { a: 2 },
  ],
  'into an enum': [text.toUpperCase().pipe(z.enum(['a', 'B'])), 'B'],
  'from anything': [z.unknown().pipe(A), { a: true }],
  preprocess: [z.preprocess((it) => it, A), { a: true }],
  codec: [
    z.codec(z.iso.date(), z.date(), { decode: (it) => new Date(it), encode: String }),
    '2024-02-29',
  ],
  stringbool: [z.stringbool(), 'yes', 'FALSE'],
  'stringbool with words': [
    z.stringbool({ truthy: ['Ja'], falsy: ['nei'], case: 'sensitive' }),
    'Ja',
  ],
  'coerced number': [z.coerce.number().gt(0).max(2.5), 1.5, '1.50', '2'],
  'coerced integer': [text.pipe(z.coerce.number()).pipe(z.int().min(1).max(100)), '42'],
  'coerced, then checked': [z.coerce.number().pipe(z.union([digit, z.literal(20)])), 20],
  'coerced scalars': [
    z.tuple([z.coerce.string().min(1), z.coerce.boolean(), digit.pipe(z.coerce.string())]),
    ['a', false, 1],
  ],
  'coerced bigint': [
    z.coerce
      .bigint()
      .gt(-5n)
      .max(10n ** 20n),
    12,
    '100000000000000000000',
  ],
  'coerced date': [z.coerce.date(), '2024-02-29', '2031-04-05T09:30:00+02:00'],
  'bounded date': [
    z.coerce.date().min(new Date('2020-03-01')).max(new Date('2020-03-09T12:00:00Z')),
    '2020-03-01',
    '2020-03-09T12:00:00Z',
    '2020-03-05T09:30:00-08:00',
  ],
  timestamp: [number.pipe(z.coerce.date()), 1700000000000],
};
