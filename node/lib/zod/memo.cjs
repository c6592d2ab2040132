// Remembering what a pure function gave.
'use strict';

/** A program has few distinct expressions, unless it makes them from its users' input. */
const MOST_TEXTS = 1024;

/**
 * @template {object} Key
 * @template Value
 * @param {(key: Key) => Value} make
 * @returns {(key: Key) => Value} It runs `make` once for each object.
 */
function byObject(make) {
  /** @type {WeakMap<Key, Value>} */
  const made = new WeakMap();
  return (key) => {
    const value = made.get(key) ?? make(key);
    made.set(key, value);
    return value;
  };
}

/**
 * @template Value
 * @param {(source: string, flags: string) => Value} make
 * @returns {(source: string, flags: string) => Value} It seldom runs `make` again for an expression.
 */
function byExpression(make) {
  /** @type {Map<string, Value>} */
  const made = new Map();
  return (source, flags) => {
    const key = `${flags}/${source}`;
    const value = made.get(key) ?? make(source, flags);
    if (made.size === MOST_TEXTS) made.clear();
    made.set(key, value);
    return value;
  };
}

/**
 * @template Value
 * @param {() => Value} make
 * @returns {() => Value}
 */
function once(make) {
  /** @type {Value | undefined} */
  let made;
  return () => (made ??= make());
}

module.exports = { byExpression, byObject, once };
