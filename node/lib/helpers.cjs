// What the addon calls for the things that JavaScript does better. A conversion gives `undefined`
// for a value of the wrong type, and the addon words the error.
'use strict';

const { inspect, types } = require('node:util');
const { GlrMaskError } = require('./error.cjs');
const { unwrap, wrap } = require('./handles.cjs');
const { isZodType, zodSchema } = require('./zod/index.cjs');

/** The keys under which a tool, a structural tag or a response format holds a schema. */
const SCHEMA_KEYS = new Set([
  'inputSchema',
  'input_schema',
  'json',
  'json_schema',
  'parameters',
  'parametersJsonSchema',
  'schema',
]);
/** The keywords of a schema under which those same words are only names. */
const NAMING_KEYWORDS = new Set(['$defs', 'definitions', 'patternProperties', 'properties']);

/**
 * Whether it is an object, and not an array, a map or another built-in container.
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
function isRecord(value) {
  return Object.prototype.toString.call(value) === '[object Object]';
}

/**
 * Whether it is an object that no class made, in this realm or another.
 * @param {unknown} value
 */
function isPlain(value) {
  return isRecord(value) && Object.getPrototypeOf(Object.getPrototypeOf(value) ?? value) === null;
}

/** @param {any} value */
function itemsOf(value) {
  const isIterable = typeof value === 'object' && typeof value?.[Symbol.iterator] === 'function';
  return isIterable ? Array.from(value) : undefined;
}

/** @param {unknown} value */
function keysOf(value) {
  return isRecord(value) ? Object.keys(value) : undefined;
}

/** @param {unknown} value */
function entriesOf(value) {
  if (types.isMap(value)) return [...value];
  return isRecord(value) ? Object.entries(value) : undefined;
}

/**
 * @param {unknown} schema
 * @returns {string | undefined}
 */
function schemaText(schema) {
  if (typeof schema === 'string') return schema;
  return isZodType(schema) ? JSON.stringify(zodSchema(schema)) : jsonText(jsonSchemaOf(schema));
}

/**
 * A schema library's type describes what a model should write, which is that type's input.
 * @param {any} schema
 * @returns {unknown} Anything else is returned as it is.
 */
function jsonSchemaOf(schema) {
  if (isZodType(schema)) return zodSchema(schema);
  const standard = schema?.['~standard']?.jsonSchema;
  if (typeof standard?.input === 'function' && !isJsonSchemaOutput(schema)) {
    return standard.input({ target: 'draft-2020-12' });
  }
  return typeof schema?.toJSONSchema === 'function' ? schema.toJSONSchema() : schema;
}

/**
 * Zod hides a `~standard` on the JSON Schemas that it makes. Such a schema is meant as it stands.
 * @param {object} schema
 */
function isJsonSchemaOutput(schema) {
  return isPlain(schema) && !Object.prototype.propertyIsEnumerable.call(schema, '~standard');
}

/** @param {unknown} schema */
function jsonText(schema) {
  return typeof schema === 'boolean' || isPlain(schema) ? stringify(schema) : undefined;
}

/** @param {unknown} document */
function documentText(document) {
  if (typeof document === 'string') return document;
  return Array.isArray(document) || isPlain(document) ? stringify(document) : undefined;
}

/**
 * Tools by their names, as the AI SDK has them, become a list. Each is a type or a definition.
 * @param {any} tools
 * @returns {unknown} Anything else is returned as it is.
 */
function toolDefinitions(tools) {
  const entries = isPlain(tools) ? Object.entries(tools) : [];
  if (entries.length === 0 || !entries.every(([, tool]) => isType(tool) || hasSchema(tool))) {
    return tools;
  }
  return entries.map(([name, tool]) => ({
    name,
    parameters: isType(tool) ? tool : (tool.inputSchema ?? tool.parameters),
  }));
}

/** @param {any} value */
function isType(value) {
  return isZodType(value) || value?.['~standard'] !== undefined;
}

/** @param {any} tool */
function hasSchema(tool) {
  return (tool?.inputSchema ?? tool?.parameters) !== undefined && tool.name === undefined;
}

/** @param {unknown} json */
function stringify(json) {
  const namings = new WeakSet();
  return JSON.stringify(json, function (key, given) {
    const value = SCHEMA_KEYS.has(key) && !namings.has(this) ? jsonSchemaOf(this[key]) : given;
    if (NAMING_KEYWORDS.has(key) && isRecord(value)) namings.add(value);
    // `JSON.stringify` would write `null` or `{}` for these, and so change the schema's meaning.
    const isLost =
      typeof value === 'number'
        ? !Number.isFinite(value)
        : typeof value === 'object' && value !== null && !Array.isArray(value) && !isPlain(value);
    if (isLost) throw new TypeError(`a schema cannot hold ${describe(value)}, as "${key}" does`);
    return value;
  });
}

/** @param {unknown} json */
function jsonBytes(json) {
  if (types.isUint8Array(json)) return json;
  if (typeof json === 'string') return Buffer.from(json);
  return isPlain(json) ? Buffer.from(JSON.stringify(json)) : undefined;
}

/**
 * Bytes are text, although they are numbers too. transformers.js gives IDs as `bigint`s.
 * @param {unknown} reply
 * @returns {unknown} Anything but a collection is returned as it is.
 */
function textOrTokens(reply) {
  if (types.isUint8Array(reply)) return new TextDecoder('utf-8', { fatal: true }).decode(reply);
  if (typeof reply === 'string') return reply;
  return itemsOf(reply)?.map((id) => (typeof id === 'bigint' ? Number(id) : id)) ?? reply;
}

/**
 * A few words for a value, to end "must be ..., not ...".
 * @param {unknown} value
 */
function describe(value) {
  if (typeof value === 'function') return 'a function';
  if (typeof value !== 'object' || value === null) return inspect(value, { maxStringLength: 40 });
  return `an instance of ${value.constructor?.name ?? 'Object'}`;
}

/**
 * @param {string} code
 * @param {string} message
 * @param {string} kind
 * @param {string | null} pointer
 * @param {number | null} line
 * @param {number | null} column
 * @param {number[]} rows
 */
function glrMaskError(code, message, kind, pointer, line, column, rows) {
  return new GlrMaskError(code, message, { kind, pointer, line, column, rows });
}

module.exports = {
  describe,
  documentText,
  entriesOf,
  error: Error,
  fromEntries: Object.fromEntries,
  glrMaskError,
  isRecord,
  itemsOf,
  jsonBytes,
  keysOf,
  parseJson: JSON.parse,
  rangeError: RangeError,
  schemaText,
  textOrTokens,
  toolDefinitions,
  typeError: TypeError,
  unwrap,
  wrap,
};
