import { Grammar } from '@glrmask/node';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { allowed, coded, vocabOf } from './support';

const vocab = vocabOf(
  Array.from({ length: 256 }, (_, byte) => [byte]),
  { specialTokens: { '<pad>': 256 } },
);
const schema = { type: 'object', properties: { n: { type: 'integer' } }, required: ['n'] };
const tools = [
  { type: 'function', function: { name: 'add', parameters: schema } },
  { name: 'drop', inputSchema: schema },
];
const add = '<tool_call>\n{"name": "add", "arguments": {"n": 1}}\n</tool_call>';
const drop = add.replace('add', 'drop');

function matches(grammar, text) {
  const state = grammar.compileSync(vocab).start();
  return state.tryCommitTokens(Buffer.from(text)) && state.isAccepting();
}

test.each([
  [{}, `Hm. ${add}\n${drop}`, add.replace('1', 'true')],
  [{ toolChoice: { type: 'function', function: { name: 'add' } } }, add, drop],
  [{ parallel: false }, add, `${add}\n${drop}`],
  [{ reasoning: 'started' }, `Hm.</think>${add}`, add],
  [{ style: 'llama3', toolChoice: 'required' }, '{"name": "add", "parameters": {"n": 1}}', add],
] as const)('tools take the options %j', (options, good, bad) => {
  for (const given of [tools, JSON.stringify(tools)]) {
    const grammar = Grammar.fromTools(given, options);
    expect([matches(grammar, good), matches(grammar, bad)]).toEqual([true, false]);
  }
});

test("a structural tag takes its own options, and its schemas'", () => {
  const structures = [{ begin: '<f>', schema, end: '</f>' }];
  const tag = { type: 'structural_tag', structures, triggers: ['<f>'] };
  const plain = Grammar.fromStructuralTag(JSON.stringify(tag));
  const other = Grammar.fromStructuralTag(
    tag,
    { allowSpecialTokens: true },
    { whitespace: 'compact' },
  );
  expect([plain, other].map((it) => matches(it, 'Hm. <f>{"n": 1}</f>'))).toEqual([true, false]);
  expect([plain, other].map((it) => allowed(it.compileSync(vocab).start()).includes(256))).toEqual([
    false,
    true,
  ]);
});

const Add = z.object({ n: z.int() });

test.each([
  [{ add: Add }],
  [{ add: { description: 'Adds.', inputSchema: Add, execute: () => 0 } }],
  [{ add: { inputSchema: { jsonSchema: schema } } }],
  [[{ toolSpec: { name: 'add', inputSchema: { json: Add } } }]],
  [{ functionDeclarations: [{ name: 'add', parametersJsonSchema: Add }] }],
])('a type is the schema of a tool in shape %#', (given) => {
  const grammar = Grammar.fromTools(given, { toolChoice: { type: 'any' } });
  const texts = [add, add.replace('1', 'true'), add.replace('1', '1, "m": 2'), 'Hm.'];
  expect(texts.map((it) => matches(grammar, it))).toEqual([true, false, false, false]);
});

test('a loose type takes other arguments', () => {
  const grammar = Grammar.fromTools({ add: Add.loose() });
  expect(matches(grammar, add.replace('1', '1, "m": 2'))).toBe(true);
});

test('a reply is parsed from its text or its tokens, in the style of the chat template', () => {
  const chatTemplate = [{ name: 'default', template: "{{ '<tool_call><arg_key>' }}" }];
  const glm = vocabOf(
    Array.from({ length: 256 }, (_, byte) => [byte]),
    { chatTemplate },
  );
  expect([glm.toolStyle(), vocab.toolStyle(), vocab.chatTemplate]).toEqual(['glm', 'hermes', null]);
  const constraint = Grammar.fromTools(tools, { reasoning: 'started' }).compileSync(glm);
  const text = 'Hm.</think><tool_call>add<arg_key>n</arg_key><arg_value>1</arg_value></tool_call>';
  const call = { id: expect.any(String), type: 'function' };
  for (const reply of [text, Buffer.from(text), Array.from(Buffer.from(text), BigInt)]) {
    expect(constraint.parseReply(reply)).toEqual({
      role: 'assistant',
      content: null,
      reasoning_content: 'Hm.',
      tool_calls: [{ ...call, function: { name: 'add', arguments: { n: 1 } } }],
    });
  }
  const { tool_calls } = constraint.parseReply(text, { argumentsAsText: true });
  expect(tool_calls?.[0].function.arguments).toBe('{"n": 1}');
  expect(() => constraint.parseReply(text.slice(0, -1))).toThrow('the reply is cut short');
  expect(() => constraint.parseReply(Uint8Array.of(0xff))).toThrow('not valid for encoding utf-8');
  expect(() => constraint.parseReply(7 as never)).toThrow(TypeError);
});

test('any grammar can follow reasoning', async () => {
  const options = { reasoning: 'required', style: 'mistral-v13' } as const;
  const constraint = await Grammar.fromRegex('[0-9]+').compile(vocab, options);
  expect(constraint.parseReply('[THINK]Hm.[/THINK]42').content).toBe('42');
});

test('bad input is named', () => {
  expect(() => Grammar.fromTools(new Set(tools))).toThrow('tools must be text, a plain object or');
  expect(() => Grammar.fromTools(tools, { toolChoice: 'add' as never })).toThrow(
    coded('INVALID_ARGUMENT'),
  );
  expect(() => Grammar.fromTools([...tools, ...tools]).checkSync()).toThrow('/2/function/name');
});
