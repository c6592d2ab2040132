import {
  BoundaryTriggerDetail,
  Constraint,
  GlrMaskError,
  Grammar,
  LarkProfile,
  Optimization,
  PreparedGrammar,
  Token,
} from '@glrmask/node';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { allowed, CONTROLLED, coded, FRAME, stateAfter, vocabOf } from './support';

const vocab = vocabOf(['[', '1', ']', '[1]'], { exactOnlyIds: [99] });
const bytes = vocabOf(Array.from({ length: 256 }, (_, byte) => [byte]));

describe('formats', () => {
  test.each([
    ['fromEbnf', 'start ::= "[" "1" "]"'],
    ['fromGlrm', 'glrm 1; start s; nt s = "[" "1" "]";'],
    ['fromLark', 'start: "[" "1" "]"'],
    ['fromGbnf', 'root ::= "[" "1" "]"'],
    ['fromRegex', '\\[1\\]'],
    ['fromChoices', new Set(['[1]'])],
    ['fromJsonSchema', '{"const": [1]}'],
    ['fromJsonSchema', { const: [1] }],
  ])('%s(%j)', async (format, source) => {
    const constraint = await Grammar[format](source).compile(vocab);
    expect(allowed(constraint.start())).toEqual([0, 3]);
    expect(stateAfter(constraint, 0, 1, 2).isAccepting()).toBe(true);
  });

  test('Lark imports from the sources that are passed', async () => {
    const imports = { parts: 'list: "[" "1" "]"' };
    const grammar = Grammar.fromLark('start: list\n%import parts.list', { imports });
    expect(allowed((await grammar.compile(vocab)).start())).toEqual([0, 3]);
  });

  test('a string is not a list of choices', () => {
    expect(() => Grammar.fromChoices('abc')).toThrow(TypeError);
  });

  test('an error waits until the source is needed, and has its place', async () => {
    const grammar = Grammar.fromGlrm('start s;\nnt s = ?;');
    const syntax = coded('ENGINE_ERROR', { kind: 'syntax', line: 2, column: 8, pointer: null });
    expect(() => grammar.requirements).toThrow(syntax);
    expect(() => grammar.bind('x', new Token(0))).toThrow(syntax);
    await expect(grammar.prepare(vocab)).rejects.toEqual(syntax);
    await expect(grammar.compile(vocab)).rejects.toBeInstanceOf(GlrMaskError);
  });

  test('Lark names tokens only under the llm profile, and only from the map', () => {
    const start = (options) => Grammar.fromLark('start: <|1|>', options).compileSync(vocab).start();
    const profile = LarkProfile.Llm;
    expect(allowed(start({ profile, tokenNames: { 1: 99 } }))).toEqual([99]);
    expect(allowed(start({ profile, tokenNames: new Map([['1', [0, 2].values()]]) }))).toEqual([
      0, 2,
    ]);
    expect(() => start({ profile })).toThrow(coded('ENGINE_ERROR'));
    expect(() => start({ tokenNames: { 1: 99 } })).toThrow(coded('ENGINE_ERROR'));
  });

  test('Lark and GLRM bound ignored text', () => {
    const grammars = [
      Grammar.fromLark('start: "]"\n%ignore "1"', { maxIgnored: 2 }),
      Grammar.fromGlrm('start s ignore ONE t ONE = "1" nt s = "]"', { maxIgnored: 2 }),
    ];
    for (const grammar of grammars) {
      expect(allowed(stateAfter(grammar.compileSync(vocab), 1))).toContain(1);
      expect(allowed(stateAfter(grammar.compileSync(vocab), 1, 1))).not.toContain(1);
    }
  });

  test('Lark and EBNF take a lexing', () => {
    const formats = [
      (lexing) => Grammar.fromLark('start: /1+/ "1"', { lexing }),
      (lexing) => Grammar.fromEbnf('s ::= N "1"\nN ::= "1"+', { lexing }),
    ];
    for (const read of formats) {
      for (const lexing of ['any', 'auto', undefined]) {
        expect(stateAfter(read(lexing).compileSync(vocab), 1, 1).isAccepting()).toBe(true);
      }
      expect(() => read('longest').compileSync(vocab)).toThrow(/no text matches/);
    }
    const keyword = Grammar.fromLark('start: "1" | /1+/ "]"', { lexing: 'contextual' });
    expect(allowed(stateAfter(keyword.compileSync(vocab), 1))).not.toContain(2);
  });
});

describe('JSON Schema', () => {
  function matches(schema, text, options?) {
    const state = Grammar.fromJsonSchema(schema, options).compileSync(bytes).start();
    for (const byte of Buffer.from(text)) {
      if (!allowed(state).includes(byte)) return false;
      state.commitToken(byte);
    }
    return state.isAccepting();
  }

  test.each([
    [{ whitespace: 'compact' }, true, '[ 1 ]', false],
    [
      { keyOrder: 'any' },
      { properties: { a: {}, b: {} }, required: ['a', 'b'] },
      '{"b":1,"a":1}',
      true,
    ],
    [{ additionalProperties: false }, { properties: { a: {} } }, '{"b":1}', false],
    [{ checkFormats: false }, { format: 'date' }, '"soon"', true],
    [{ maxDigits: 2 }, { type: 'integer' }, '123', false],
  ])('%j changes the language', (options, schema, text, expected) => {
    expect([matches(schema, text, options), matches(schema, text)]).toEqual([expected, !expected]);
  });

  test('resources take every form of schema', () => {
    const schema = { anyOf: [{ $ref: 'urn:a' }, { $ref: 'urn:b' }] };
    const resources = { 'urn:a': '{"const": 1}', 'urn:b': z.null() };
    const results = ['1', 'null', '2'].map((text) => matches(schema, text, { resources }));
    expect(results).toEqual([true, true, false]);
  });

  test('what cannot be enforced is an error with a pointer, or a warning on request', () => {
    const schema = { type: 'array', not: { uniqueItems: true } };
    const pointer = '/not/uniqueItems';
    expect(() => matches(schema, '')).toThrow(coded('ENGINE_ERROR', { pointer }));
    const relaxed = Grammar.fromJsonSchema(schema, { onUnsupported: 'relax' }).compileSync(bytes);
    expect(relaxed.warnings).toEqual([expect.stringContaining('uniqueItems')]);
  });

  const Pet = z.object({ name: z.string().max(3), age: z.int().min(0).max(30) });

  test.each([
    ['a Zod type', Pet],
    ['the output of Zod', z.toJSONSchema(Pet)],
    ['Standard JSON Schema alone', { '~standard': Pet['~standard'] }],
    ['toJSONSchema alone', { toJSONSchema: () => Pet.toJSONSchema() }],
  ])('takes %s', (_, schema) => {
    expect(matches(schema, '{"name":"Rex","age":3}')).toBe(true);
    expect(matches(schema, '{"name":"Rexy","age":3}')).toBe(false);
    expect(matches(schema, '{"name":"Rex","age":31}')).toBe(false);
  });

  test("a Zod type stands for its input, and Zod's output for itself", () => {
    const length = z.string().transform((text) => text.length);
    expect([matches(length, '"a"'), matches(length, '1')]).toEqual([true, false]);
    const extra = '{"name":"Rex","age":3,"x":1}';
    const schemas = [Pet, z.toJSONSchema(Pet), z.toJSONSchema(Pet, { io: 'input' })];
    expect(schemas.map((schema) => matches(schema, extra))).toEqual([false, false, true]);
  });

  test.each([
    undefined,
    null,
    3,
    [[]],
    new Map(),
    new (class Validator {})(),
    { maximum: Number.NaN },
    { pattern: /a/ },
    { properties: { name: z.string() } },
  ])('refuses %o, which JSON would misstate', (schema) => {
    expect(() => Grammar.fromJsonSchema(schema)).toThrow(TypeError);
  });
});

describe('options', () => {
  const grammar = Grammar.fromRegex('1+');

  test('the constants have their documented values', () => {
    expect(Optimization).toEqual({
      Auto: 'auto',
      FastBuild: 'fast-build',
      Balanced: 'balanced',
      FastRuntime: 'fast-runtime',
    });
    expect(BoundaryTriggerDetail).toEqual({ None: 'none', Tokens: 'tokens', Exact: 'exact' });
    expect(LarkProfile).toEqual({ Recognition: 'recognition', Llm: 'llm' });
  });

  test.each(Object.values(Optimization))('%s gives the same masks', async (optimization) => {
    const parent = await Grammar.fromGlrm(FRAME).prepare(vocab);
    parent.bind('payload', await grammar.prepare(vocab));
    for (const boundaryTrigger of [undefined, ...Object.values(BoundaryTriggerDetail)]) {
      const constraint = await parent.link({ optimization, boundaryTrigger });
      expect(allowed(constraint.start())).toEqual([0, 3]);
      expect(allowed(stateAfter(constraint, 0, 1))).toEqual([1, 2]);
    }
  });

  test('link keeps a prepared boundary request unless told otherwise', () => {
    const parent = Grammar.fromGlrm(FRAME);
    parent.bind('payload', grammar);
    const prepared = parent.prepareSync(vocab, { boundaryTrigger: 'tokens' });
    const artifact = (boundaryTrigger) => prepared.linkSync({ boundaryTrigger }).saveSync();
    expect(artifact(undefined)).toEqual(artifact('tokens'));
    expect(artifact(undefined)).not.toEqual(artifact('none'));
  });

  test.each([
    ['compile', { optimisation: 'auto' }, 'options has the unknown key "optimisation"'],
    ['compile', { optimization: 'fast' }, 'options.optimization must be one of ["auto", '],
    ['compile', { endTokens: 99 }, 'options.endTokens must be an array or another iterable'],
    ['compile', { limits: { depth: 1 } }, 'options.limits has the unknown key "depth"'],
    ['compile', 'auto', "options must be an object, not 'auto'"],
    ['prepare', { optimization: 'auto' }, 'unknown key "optimization"'],
    ['prepare', { endTokens: [] }, 'unknown key "endTokens"'],
  ])('%s refuses %j', async (method, options, message) => {
    const refusal = { name: 'TypeError', message: expect.stringContaining(message) };
    await expect(grammar[method](vocab, options)).rejects.toMatchObject(refusal);
    expect(() => grammar[`${method}Sync`](vocab, options)).toThrow(message);
  });

  test('an unsupported combination is an error', async () => {
    const options = { optimization: 'fast-build', boundaryTrigger: 'exact' };
    await expect(grammar.compile(vocab, options)).rejects.toEqual(coded('ENGINE_ERROR'));
  });

  test('limits bound compiling, preparing and the states of a link', () => {
    const limit = coded('ENGINE_ERROR', { kind: 'limit' });
    expect(() => grammar.compileSync(vocab, { limits: { sourceBytes: 1 } })).toThrow(limit);
    expect(() => grammar.prepareSync(vocab, { limits: { sourceBytes: 1 } })).toThrow(limit);
    const prepared = grammar.prepareSync(vocab);
    const linked = prepared.linkSync({ optimization: 'fast-build', limits: { stepWork: 0 } });
    expect(() => linked.start().mask()).toThrow(limit);
    expect(() => linked.start().forcedTokens()).toThrow(limit);
  });
});

describe.each([
  ['Grammar', (source) => Grammar.fromGlrm(source), (it) => it.compile(vocab)],
  ['PreparedGrammar', (source) => Grammar.fromGlrm(source).prepareSync(vocab), (it) => it.link()],
])('%s.bind', (name, make, finish) => {
  const slotsOf = (grammar) => grammar.requirements.map((slot) => slot.name);

  test('fills slots in place, down to those of children', async () => {
    const parent = make(FRAME);
    await expect(finish(parent)).rejects.toEqual(coded('ENGINE_ERROR', { kind: 'unbound_slot' }));
    expect(parent.bind('payload', make(CONTROLLED))).toBeUndefined();
    expect(parent.requirements).toMatchObject([{ path: ['payload', 'CONTROL'], kind: 'token' }]);
    parent.bind('payload::CONTROL', new Token(99));
    expect(stateAfter(await finish(parent), 0, 99, 2).isAccepting()).toBe(true);
  });

  test('reports frozen requirements, with byte offsets and scalar columns', () => {
    const grammar = make(`\n/*🦉*/${FRAME}`);
    const [slot] = grammar.requirements;
    const sourceSpan = { startByte: 44, endByte: 51, line: 2, column: 41 };
    expect(slot).toEqual({ name: 'payload', path: ['payload'], kind: 'grammar', sourceSpan });
    expect([slot, slot.path, slot.sourceSpan].every(Object.isFrozen)).toBe(true);
    grammar.requirements.pop();
    expect(slotsOf(grammar)).toEqual(['payload']);
  });

  test('snapshots clones and children', () => {
    const [parent, child] = [make(FRAME), make(CONTROLLED)];
    const untouched = parent.clone();
    parent.bind('payload', child);
    child.bind('CONTROL', vocab.tokens([0]));
    expect([untouched, parent, child].map(slotsOf)).toEqual([
      ['payload'],
      ['payload::CONTROL'],
      [],
    ]);
  });

  test('changes nothing when it fails', () => {
    const grammar = make(CONTROLLED);
    const source = Grammar.fromRegex('1');
    const otherKind = name === 'Grammar' ? source.prepareSync(vocab) : source;
    for (const value of [otherKind, source.compileSync(vocab), 99, { id: 99 }]) {
      expect(() => grammar.bind('CONTROL', value)).toThrow(TypeError);
    }
    expect(() => grammar.bind('CONTROL', make(FRAME))).toThrow(coded('ENGINE_ERROR'));
    expect(() => grammar.bind('OTHER', new Token(0))).toThrow('the open slots are CONTROL');
    expect(slotsOf(grammar)).toEqual(['CONTROL']);
  });
});

describe.each(['', 'Sync'])('save%s and load', (suffix) => {
  const save = async (object, options?) => object[`save${suffix}`](options);
  const load = async (Class, data, against?) => Class[`load${suffix}`](data, against);
  const constraint = Grammar.fromRegex('1').compileSync(vocab, { endTokens: [99] });

  test('a constraint comes back with or without its vocabulary', async () => {
    const [embedded, external] = [
      await save(constraint),
      await save(constraint, { externalVocab: true }),
    ];
    expect(Buffer.isBuffer(embedded)).toBe(true);
    for (const [data, against] of [[embedded], [embedded, vocab], [external, vocab]]) {
      expect(allowed(stateAfter(await load(Constraint, data, against), 1))).toEqual([99]);
    }

    const sameSize = vocabOf(['[', '2', ']', '[1]'], { exactOnlyIds: [99] });
    const mismatch = coded('ENGINE_ERROR', { kind: 'vocab_mismatch' });
    for (const [data, against] of [[external], [external, sameSize], [embedded, sameSize]]) {
      await expect(load(Constraint, data, against)).rejects.toEqual(mismatch);
    }
  });

  test('a prepared grammar keeps its open slots', async () => {
    const data = await save(Grammar.fromGlrm(FRAME).prepareSync(vocab));
    const loaded = await load(PreparedGrammar, data, vocab);
    loaded.bind('payload', new Token(99));
    expect(allowed(stateAfter(loaded.linkSync(), 0))).toEqual([99]);
  });

  test('damaged bytes, and those of the other kind, are refused', async () => {
    const data = await save(constraint);
    const invalid = coded('ENGINE_ERROR', { kind: 'invalid_artifact' });
    await expect(load(Constraint, data.subarray(1))).rejects.toEqual(invalid);
    await expect(load(PreparedGrammar, data)).rejects.toEqual(invalid);
  });
});
