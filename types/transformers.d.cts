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
}

/** The options of `createLogitsProcessor`. */
export interface LogitsProcessorOptions {
  /** The IDs on which `generate` stops, if they are not the constraint's. */
  endTokens?: Iterable<number> | undefined;
}

/**
 * A processor to push on a `LogitsProcessorList`, which holds each sequence to the constraint from
 * the end of its prompt. It serves any number of `generate` calls, in turn or at once.
 */
export declare function createLogitsProcessor(
  constraint: Constraint,
  options?: LogitsProcessorOptions,
): LogitsProcessor;
