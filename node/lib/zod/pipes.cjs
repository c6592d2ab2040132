// Pipes, transforms and codecs. A model writes the input, so a stage constrains it only as long as
// no code of the user's has changed the value.
'use strict';

const { timestamps } = require('./coercion.cjs');
const { checksOf } = require('./internals.cjs');
const { ANYTHING, allOf, anyOf, leaf } = require('./shape.cjs');
const { verbatim } = require('./verbatim.cjs');

/**
 * @typedef {import('./internals.cjs').Type} Type
 * @typedef {import('./shape.cjs').Reader} Reader
 * @typedef {import('./shape.cjs').Shape} Shape
 */

/** Two stages of one of these kinds are one stage with the checks of both. */
const SCALARS = ['bigint', 'date', 'number', 'string'];

/**
 * @param {Type} type
 * @param {Reader} reader
 * @returns {Shape}
 */
function pipeShape(type, reader) {
  const all = fused(stagesOf(type));
  // `z.preprocess` is taken to leave valid values as they are.
  const stages = all.slice(
    Math.max(
      all.findIndex((stage) => !isTransform(stage)),
      0,
    ),
  );
  if (reader.side === 'tolerated') return reader.read(stages[0]);

  const firstToChange = stages.findIndex((stage, index) => changesValue(stage, index > 0));
  const bearing = firstToChange < 0 ? stages : stages.slice(0, firstToChange + 1);
  const shapes = bearing.map((stage, index) =>
    index === 0 ? reader.read(stage) : received(stage, reader),
  );
  const lastToCheck = shapes.findLastIndex((shape) => shape !== ANYTHING);
  return allOf(shapes.map((shape, index) => (index < lastToCheck ? verbatim(shape) : shape)));
}

/**
 * @param {Type} type
 * @returns {Type[]}
 */
function stagesOf(type) {
  const { def, version } = type._zod;
  const split = (/** @type {Type} */ side) =>
    side._zod.def.type === 'pipe' && checksOf(side).length === 0 ? stagesOf(side) : [side];
  const decoder = { _zod: { def: { type: 'transform', transform: def.transform }, version } };
  return [...split(def.in), ...(def.transform ? [decoder] : []), ...split(def.out)];
}

/** @param {Type[]} stages */
function fused(stages) {
  /** @type {Type[]} */
  const result = [];
  for (const stage of stages) {
    const { def, version } = result.at(-1)?._zod ?? {};
    if (def?.type === stage._zod.def.type && SCALARS.includes(def.type)) {
      const added = checksOf(stage).map((check) => ({ _zod: { def: check } }));
      const checks = [...(def.checks ?? []), ...added];
      result[result.length - 1] = { _zod: { def: { ...def, checks }, version } };
    } else {
      result.push(stage);
    }
  }
  return result;
}

/**
 * What a later stage takes. The stage before it has chosen the kind of value to be coerced.
 * @param {Type} stage
 * @param {Reader} reader
 */
function received(stage, reader) {
  const { type: kind, coerce, transform } = stage._zod.def;
  if (kind === 'transform') return stringboolWords(transform) ?? ANYTHING;
  const checks = checksOf(stage);
  if (coerce && kind === 'date') return anyOf([reader.read(stage), timestamps(checks)]);
  const takesAll = coerce && ['boolean', 'string'].includes(kind) && checks.length === 0;
  return takesAll ? leaf({ type: ['string', 'number', 'boolean', 'null'] }) : reader.read(stage);
}

/**
 * `z.stringbool()` keeps its words in a function, which lists them when it is given another.
 * @param {Function} transform
 */
function stringboolWords(transform) {
  if (!/expected:\s*["'`]stringbool/.test(String(transform))) return undefined;
  const issuesOf = (/** @type {string} */ value) => {
    const payload = { value, issues: /** @type {{ values: string[] }[]} */ ([]) };
    transform(value, payload);
    return payload.issues;
  };
  const spellings = issuesOf('\0')[0].values.flatMap((word) => [
    word,
    word.toUpperCase(),
    word.charAt(0).toUpperCase() + word.slice(1),
  ]);
  return leaf({ enum: [...new Set(spellings)].filter((word) => issuesOf(word).length === 0) });
}

/** @param {Type} type */
function isTransform(type) {
  return type._zod.def.type === 'transform';
}

/**
 * Whether some part of the output may be of another kind than the input.
 * @param {Type} type
 * @param {boolean} isPiped Whether an earlier stage chooses the input, so that a coercion must act.
 * @param {Set<Type>} [seen]
 * @returns {boolean}
 */
function changesValue(type, isPiped, seen = new Set()) {
  if (seen.has(type)) return false;
  seen.add(type);
  const { def, innerType } = type._zod;
  const isCoerced = def.coerce && (isPiped || ['bigint', 'date'].includes(def.type));
  if (isCoerced || def.transform || def.type === 'success') return true;
  const inside = [
    [def.innerType ?? innerType, def.in, def.element, def.rest, def.catchall, def.valueType],
    [def.left, def.right, ...(def.options ?? []), ...(def.items ?? [])],
    Object.values(def.shape ?? {}),
  ].flat();
  return (
    inside.some((inner) => inner && changesValue(inner, isPiped, seen)) ||
    (def.out !== undefined && changesValue(def.out, true, seen))
  );
}

module.exports = { changesValue, pipeShape };
