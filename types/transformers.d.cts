// The types of `@glrmask/node/transformers`. They fit those of transformers.js without naming them.

import type { Constraint } from './generated/index.cjs';

/** A float32 `Tensor` of transformers.js, with a row for each sequence. */
export interface Logits {
  readonly data: ArrayLike<unknown>;
  readonly dims: readonly number[];
}

/** Sets to minus infinity each logit whose token may not come next, in place. */
export interface LogitsProcessor {
  <T extends Logits>(inputIds: bigint[][], logits: T): T;
  _call<T extends Logits>(inputIds: bigint[][], logits: T): T;
  /** What `maxTokens` did to each sequence of the `generate` that called the processor last. */
  reports(): BudgetReport[];
}

/** What `maxTokens` did to one output. */
export interface BudgetReport {
  /** It took tokens out of some mask. */
  wasNarrowed: boolean;
  /** It forced the ending. The output is valid, but the model may have had more to say. */
  wasCutShort: boolean;
}

/** The options of `createLogitsProcessor`. */
export interface LogitsProcessorOptions {
  /** The IDs on which `generate` stops, if they are not the constraint's. */
  endTokens?: Iterable<number> | undefined;
  /**
   * Each output ends within this many tokens, the end token counted. Give `generate` a
   * `max_new_tokens` that is at least as large.
   */
  maxTokens?: number | undefined;
}

/**
 * A processor to push on a `LogitsProcessorList`, which holds each sequence to the constraint from
 * the end of its prompt. It serves any number of `generate` calls, in turn or at once.
 */
export declare function createLogitsProcessor(
  constraint: Constraint,
  options?: LogitsProcessorOptions,
): LogitsProcessor;
