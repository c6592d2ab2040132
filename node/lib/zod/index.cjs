// A Zod type as a JSON Schema that allows only what the type parses with nothing dropped. Zod's own
// `toJSONSchema` is looser: it leaves objects open, and loses flags, options and most formats' rules.
//
// `read` turns the type into a `shape`, and `write` turns that into the schema.
'use strict';

const { Refusal, isZod3, isZod4 } = require('./internals.cjs');
const { byObject } = require('./memo.cjs');
const { Reader } = require('./read.cjs');
const { schemaOf } = require('./write.cjs');

/** The end of a longer path only repeats its start. */
const MOST_STEPS_SHOWN = 12;

/** A type never changes, and a server passes the same one with each request. */
const converted = byObject((/** @type {import('./internals.cjs').Type} */ type) =>
  schemaOf(new Reader('offered').read(type)),
);

/** @param {unknown} value */
function isZodType(value) {
  return isZod4(value) || isZod3(value);
}

/** @param {unknown} type */
function zodSchema(type) {
  if (!isZod4(type)) {
    throw new TypeError(
      "a Zod 3 type cannot be read; import { z } from 'zod/v4', or pass its JSON Schema",
    );
  }
  try {
    return converted(type);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const path = error.path.slice(0, MOST_STEPS_SHOWN).join('.');
    throw new TypeError(`the Zod type ${path && `of "${path}" `}${error.message}`);
  }
}

module.exports = { isZodType, zodSchema };
