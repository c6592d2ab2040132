import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { inspect } from 'node:util';
import { GCProfiler } from 'node:v8';
import { Worker } from 'node:worker_threads';
import { Constraint, Grammar, PreparedGrammar, Token } from '@glrmask/node';
import { describe, expect, test } from 'vitest';
import {
  allowed,
  coded,
  detached,
  FRAME,
  manyWords,
  PACKAGE,
  stateAfter,
  vocabOf,
} from './support';

const words = manyWords();

function oneOfEach() {
  const vocab = vocabOf(['[', ']']);
  const grammar = Grammar.fromChoices(['[]']);
  const constraint = grammar.compileSync(vocab);
  const [tokens, prepared] = [vocab.tokens([1]), grammar.prepareSync(vocab)];
  return { vocab, tokens, grammar, prepared, constraint, state: constraint.start() };
}

async function collectGarbage() {
  // Finalizers run on a later turn of the event loop.
  for (let turn = 0; turn < 5; turn++) {
    globalThis.gc();
    await setImmediate();
  }
}

describe('disposal', () => {
  test.each(Object.keys(oneOfEach()))('of a %s is final, repeatable and its own', (name) => {
    const object = oneOfEach()[name];
    const [clone, description] = [object.clone(), inspect(object)];
    object.dispose();
    object.dispose();
    expect(() => object.clone()).toThrow(coded('CLOSED'));
    expect(inspect(object)).toBe(`<${object.constructor.name}: disposed>`);
    expect(inspect(clone.clone())).toBe(description);
    {
      using _ = clone;
    }
    expect(() => clone.clone()).toThrow(coded('CLOSED'));
  });

  test('of an argument is reported too, as a rejection where there is a promise', async () => {
    const { vocab, tokens, grammar } = oneOfEach();
    vocab.dispose();
    tokens.dispose();
    expect(() => Grammar.fromGlrm(FRAME).bind('payload', tokens)).toThrow(coded('CLOSED'));
    await expect(grammar.compile(vocab)).rejects.toEqual(
      coded('CLOSED', { message: 'this Vocab has been disposed' }),
    );
  });

  test('leaves states and arrays usable', () => {
    const { state, ...sources } = oneOfEach();
    const ids = sources.tokens.ids;
    for (const source of Object.values(sources)) source.dispose();
    state.commitToken(0);
    const mask = state.mask();
    state.dispose();
    expect([...ids, ...mask]).toEqual([1, 0b10]);
  });

  test('by a getter in the middle of a call does no harm', () => {
    const { vocab, grammar } = oneOfEach();
    const options = {
      get endTokens() {
        grammar.dispose();
        vocab.dispose();
        return [5];
      },
    };
    expect(allowed(stateAfter(grammar.compileSync(vocab, options), 0, 1))).toEqual([5]);
  });
});

describe('garbage collection', () => {
  test('takes a constraint but not its state', async () => {
    const [state, reference] = (({ state, constraint }) => [state, new WeakRef(constraint)])(
      oneOfEach(),
    );
    await collectGarbage();
    expect(reference.deref()).toBeUndefined();
    state.commitToken(0);
    expect(allowed(state)).toEqual([1]);
  });

  test('is hastened by large native objects, unless they are disposed', async () => {
    async function fullCollectionsDuring(action) {
      await collectGarbage();
      const profiler = new GCProfiler();
      profiler.start();
      for (let count = 0; count < 2000; count++) action();
      return profiler.stop().statistics.filter((it) => it.gcType === 'MarkSweepCompact').length;
    }
    const [small, large] = [vocabOf(['a']), vocabOf(words)];
    expect(await fullCollectionsDuring(() => small.clone())).toBe(0);
    expect(await fullCollectionsDuring(() => large.clone().dispose())).toBe(0);
    expect(await fullCollectionsDuring(() => large.clone())).toBeGreaterThan(0);
  });
});

describe('promises', () => {
  test('let the event loop run during a compile, unlike the Sync twin', async () => {
    // This takes longer than the system lets one thread keep another waiting.
    const keys = words.slice(0, 400).map((word) => [word, { type: 'integer' }]);
    const grammar = Grammar.fromJsonSchema({ properties: Object.fromEntries(keys) });
    const vocab = vocabOf(words);
    async function turnsDuring(compile) {
      let [turns, isDone] = [0, false];
      const compiled = Promise.resolve(grammar[compile](vocab, { optimization: 'fast-runtime' }));
      const finished = compiled.finally(() => {
        isDone = true;
      });
      for (await setImmediate(); !isDone; await setImmediate()) turns++;
      await finished;
      return turns;
    }
    expect(await turnsDuring('compileSync')).toBe(0);
    expect(await turnsDuring('compile')).toBeGreaterThan(10);
  });

  test('work on what their inputs were at the call', async () => {
    const { vocab, constraint } = oneOfEach();
    const [source, prepared] = [
      Grammar.fromGlrm(FRAME),
      Grammar.fromGlrm(FRAME).prepareSync(vocab),
    ];
    const [overwritten, moved, endTokens] = [constraint.saveSync(), constraint.saveSync(), [5]];
    // These fill the thread pool, so that the jobs below start only after the changes.
    const slow = Grammar.fromChoices([...words.slice(0, 20_000), '[]']);
    const busy = Array.from({ length: 4 }, () => slow.compile(vocab));
    const jobs = Promise.all([
      source.prepare(vocab),
      prepared.save().then(PreparedGrammar.load),
      Constraint.load(overwritten, vocab),
      Constraint.load(moved),
      Grammar.fromChoices(['[]']).compile(vocab, { endTokens }),
    ]);
    for (const grammar of [source, prepared]) grammar.bind('payload', new Token(0));
    for (const object of [source, prepared, vocab]) object.dispose();
    overwritten.fill(0);
    detached(moved);
    endTokens[0] = 6;

    const [fromSource, fromPrepared, ...constraints] = await jobs;
    expect([fromSource.requirements.length, fromPrepared.requirements.length]).toEqual([1, 1]);
    expect(constraints.map((it) => allowed(stateAfter(it, 0, 1)))).toEqual([[], [], [5]]);
    await Promise.all(busy);
  });

  test('reject shared and detached bytes', async () => {
    for (const data of [new Uint8Array(new SharedArrayBuffer(9)), detached(new Uint8Array(9))]) {
      await expect(Constraint.load(data)).rejects.toEqual(coded('INVALID_ARGUMENT'));
    }
  });
});

describe('worker threads', () => {
  function startWorker(body, workerData?) {
    const prelude = `const { parentPort, workerData } = require('node:worker_threads');
      const { Constraint, Grammar, Vocab } = require(${JSON.stringify(PACKAGE)});`;
    return new Worker(prelude + body, { eval: true, workerData });
  }

  test('load the package side by side, and share artifacts', async () => {
    const body =
      'Constraint.load(workerData).then((it) => parentPort.postMessage(it.start().mask()));';
    const artifact = oneOfEach().constraint.saveSync();
    const replies = await Promise.all(
      [1, 2, 3].map(() => once(startWorker(body, artifact), 'message')),
    );
    expect(replies.flat()).toEqual(Array(3).fill(Uint32Array.of(1)));
  });

  test('can be stopped with jobs pending', async () => {
    const { state } = oneOfEach();
    const body = `const grammar = Grammar.fromChoices(workerData);
      const vocab = new Vocab([[0, Buffer.from(workerData[0])]]);
      for (let job = 0; job < 6; job++) grammar.compile(vocab);
      parentPort.postMessage('started');`;
    const worker = startWorker(body, words.slice(0, 20_000));
    await once(worker, 'message');
    await worker.terminate();
    expect(allowed(state)).toEqual([0]);
  });
});
