import { getEventListeners } from 'node:events';
import { Constraint, Grammar, PreparedGrammar, Vocab } from '@glrmask/node';
import { expect, test } from 'vitest';
import { allowed, coded, printed, runNode, vocabOf } from './support';

const vocab = vocabOf(['a', 'b']);
const grammar = Grammar.fromRegex('a+');
const [constraint, prepared] = [grammar.compileSync(vocab), grammar.prepareSync(vocab)];
const tokenizer = { model: { type: 'BPE', vocab: { a: 0 } }, decoder: { type: 'ByteLevel' } };
const calls = Object.entries({
  fromTokenizerJson: (options) => Vocab.fromTokenizerJson(tokenizer, options),
  fromEntries: (options) => Vocab.fromEntries([[0, Buffer.from('a')]], options),
  readRequirements: (options) => grammar.readRequirements(options),
  check: (options) => grammar.check(options),
  compile: (options) => grammar.compile(vocab, options),
  prepare: (options) => grammar.prepare(vocab, options),
  link: (options) => prepared.link(options),
  'prepared save': (options) => prepared.save(options),
  'prepared load': (options) => PreparedGrammar.load(prepared.saveSync(), vocab, options),
  save: (options) => constraint.save(options),
  load: (options) => Constraint.load(constraint.saveSync(), null, options),
});

test.each(calls)('%s rejects with the reason, early or late', async (_, call) => {
  const reason = new Error('the client left');
  await expect(call({ signal: AbortSignal.abort(reason) })).rejects.toBe(reason);
  const controller = new AbortController();
  const promise = call({ signal: controller.signal });
  controller.abort(reason);
  await expect(promise).rejects.toBe(reason);
});

test.each(calls)('%s lets go of a signal that never aborts', async (_, call) => {
  const { signal } = new AbortController();
  await expect(call({ signal })).resolves.toBeDefined();
  expect(getEventListeners(signal, 'abort')).toEqual([]);
  await expect(call({ signal: undefined })).resolves.toBeDefined();
  await expect(call({ signal, sginal: 1 })).rejects.toThrow('unknown key "sginal"');
  await expect(call({ signal: true })).rejects.toThrow('must be an AbortSignal, not true');
});

test('the other options and errors are as without a signal', async () => {
  const { signal } = new AbortController();
  const inherited = Object.assign(Object.create({ endTokens: [1] }), { signal });
  const state = (await grammar.compile(vocab, inherited)).start();
  state.commitToken(0);
  expect(allowed(state)).toEqual([0, 1]);
  await expect(grammar.compile(vocab, { signal, limits: { grammarBytes: 1 } })).rejects.toEqual(
    coded('ENGINE_ERROR', { kind: 'limit' }),
  );
  expect(() => grammar.compileSync(vocab, { signal })).toThrow('unknown key "signal"');
});

test('an aborted job frees its thread, and one that was waiting never holds it', () => {
  const script = `
    const { Grammar } = require('@glrmask/node');
    const endless = Grammar.fromJsonSchema({
      type: 'string', pattern: '^[ab]*a[ab]{40}$', not: { pattern: '^[ab]*(a[ab]{40}|c)$' },
    });
    const options = { signal: AbortSignal.timeout(100), limits: { compileWork: 2 ** 50 } };
    for (const job of [endless.check(options), endless.check(options)]) {
      job.catch((error) => console.log(error.name));
    }
    Grammar.fromRegex('a').check().then(() => console.log('done'));`;
  const env = { ...process.env, UV_THREADPOOL_SIZE: '1' };
  expect(runNode(['-e', script], { env, timeout: 30_000 })).toEqual(
    printed('TimeoutError\nTimeoutError\ndone\n'),
  );
});
