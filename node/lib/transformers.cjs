// Holds transformers.js to a constraint. That library only calls a processor, so it is never loaded.
'use strict';

const { applyMask, Constraint, ErrorCode, GlrMaskError } = require('@glrmask/node');

/** @import { ConstraintState } from '@glrmask/node' */
/** @typedef {{ ids: bigint[][], length: number, states: ConstraintState[] }} Generation */

/** @type {typeof import('../types/transformers.cjs').createLogitsProcessor} */
function createLogitsProcessor(constraint, options = {}) {
  if (!(constraint instanceof Constraint)) throw new TypeError('constraint must be a Constraint');
  const endTokens = [...(options.endTokens ?? constraint.endTokens)];
  if (endTokens.length === 0) {
    throw new TypeError("the constraint has no end tokens: pass the model's as endTokens");
  }
  const start = constraint.start({ ...options, endTokens });
  const mask = new Uint32Array(start.maskLength);
  const ending = new Uint32Array(start.maskLength);
  for (const id of endTokens) ending[id >>> 5] |= 1 << (id & 31);

  // One `generate` passes the same array at each step, which tells concurrent ones apart.
  /** @type {WeakMap<bigint[][], Generation>} */
  const generations = new WeakMap();
  /** @type {Generation | undefined} */
  let latest;

  /** @param {bigint[][]} ids */
  function follow(ids) {
    const known = generations.get(ids) ?? latest;
    const goesOn = known !== undefined && continues(known, ids);
    const states = goesOn ? known.states : ids.map(() => start.clone());
    for (const [row, state] of states.entries()) {
      if (goesOn && !state.isTerminated()) state.commitToken(Number(ids[row].at(-1)));
    }
    latest = { ids, length: ids[0].length, states };
    generations.set(ids, latest);
    return states;
  }

  /**
   * @param {ConstraintState} state
   * @param {Float32Array} scores
   */
  function restrictTo(state, scores) {
    // Generation ends only when every row gives an end token in the same step.
    if (!state.isTerminated()) state.fillMask(mask);
    if (!restrict(scores, state.isTerminated() ? ending : mask)) {
      const message = `no token of the model can continue the output: expected ${state.expected()}`;
      throw new GlrMaskError(ErrorCode.EngineError, message, { kind: 'rejected' });
    }
  }

  /** @type {import('../types/transformers.cjs').LogitsProcessor['_call']} */
  function processor(inputIds, logits) {
    const width = logits.dims[logits.dims.length - 1];
    for (const [row, state] of follow(inputIds).entries()) {
      const scores = /** @type {Float32Array} */ (logits.data).subarray(
        row * width,
        (row + 1) * width,
      );
      try {
        restrictTo(state, scores);
      } catch (error) {
        // `generate` cannot drop one row, so a failure ends it, and says which row it was.
        if (!(error instanceof GlrMaskError)) throw error;
        const details = { kind: error.kind, rows: [row] };
        throw new GlrMaskError(error.code, `in row ${row}: ${error.message}`, details);
      }
    }
    return logits;
  }

  const reports = () => (latest?.states ?? []).map((state) => reportOn(state, endTokens));
  return Object.assign(processor, { _call: processor, reports });
}

/**
 * A processor is not told of the last end token, though that may be the step that was forced.
 * @param {ConstraintState} state
 * @param {number[]} endTokens
 */
function reportOn(state, endTokens) {
  const ended = state.clone();
  endTokens.some((id) => ended.isTerminated() || ended.tryCommitTokens([id]));
  return { wasNarrowed: ended.wasNarrowed(), wasCutShort: ended.wasCutShort() };
}

/**
 * Whether each row is as it was, and one token longer.
 * @param {Generation} generation
 * @param {bigint[][]} ids
 */
function continues({ ids: before, length, states }, ids) {
  if (ids.length !== states.length || ids[0].length !== length + 1) return false;
  return ids === before || before.every((row, at) => row.every((id, to) => id === ids[at][to]));
}

/**
 * Applies a mask, and returns whether any score is left.
 * @param {Float32Array} scores
 * @param {Uint32Array} mask
 */
function restrict(scores, mask) {
  const isAnyLeft = () => {
    applyMask(scores, mask);
    for (let id = 0; id < scores.length; id++) if (scores[id] > -Infinity) return true;
    return false;
  };
  if (isAnyLeft()) return true;
  // An option such as `min_new_tokens` may have banned all that is allowed. It gives way.
  scores.fill(0);
  return isAnyLeft();
}

module.exports = { createLogitsProcessor };
