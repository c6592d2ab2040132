// An ES module consumer. It is type-checked, then compiled and run.

import type * as api from '@glrmask/node';
import { GlrMaskError, Grammar, LarkProfile, Optimization, Vocab } from '@glrmask/node';
import { firstMask, token } from './common.cjs';

const vocabOptions: api.VocabOptions = { exactOnlyIds: new Set([1]) };
const lark: api.LarkOptions = { profile: LarkProfile.Llm, tokenNames: { one: 0, many: [0, 1] } };
const prepare: api.PrepareOptions = { boundaryTrigger: 'tokens' };
const build: api.BuildOptions = { optimization: Optimization.Balanced, limits: { nesting: 9 } };
const save: api.SaveOptions & api.Abortable = { externalVocab: true };
const range: api.TokenRange = { start: 0, end: 1 };

const vocab = new Vocab(new Map([[0, Uint8Array.of(97)]]), vocabOptions);
const grammar = Grammar.fromLark('start: @slot', lark);
const slot: api.Requirement | undefined = grammar.requirements[0];
export const span: api.SourceSpan | null | undefined = slot?.sourceSpan;
grammar.bind('slot', token);
export const mask = firstMask(grammar, vocab);

let disposed: api.Constraint;
{
  await using constraint = await (await grammar.prepare(vocab, prepare)).link(build);
  const events: api.MarkerEvent[] = constraint.start().markerEvents();
  events.map((event): bigint => event.byteOffset);
  (await constraint.save(save)) satisfies Uint8Array;
  disposed = constraint;
}

export function codeAfterUsing(): api.ErrorCode | undefined {
  try {
    disposed.start();
  } catch (error) {
    if (error instanceof GlrMaskError) return error.code;
  }
}

export function mistakes(prepared: api.PreparedGrammar, state: api.ConstraintState) {
  // @ts-expect-error: only a prepared grammar fills a prepared grammar's slot.
  prepared.bind('slot', grammar);
  // @ts-expect-error: an object of the same shape is not a token.
  grammar.bind('slot', { id: 1 });
  // @ts-expect-error: the value is misspelled.
  grammar.compile(vocab, { optimization: 'fast' });
  // @ts-expect-error: end tokens belong to the final step.
  grammar.prepare(vocab, { endTokens: [1] });
  // @ts-expect-error: a blocking call cannot be aborted.
  grammar.compileSync(vocab, { signal: undefined });
  // @ts-expect-error: masks are unsigned.
  state.fillMask(new Int32Array(1));
  // @ts-expect-error: there is no public constructor.
  new Grammar();
  // @ts-expect-error: records are read-only.
  range.end = 2;
}
