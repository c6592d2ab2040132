// How the addon's handles get into and out of the private fields of the public classes.
'use strict';

/** @typedef {object} Handle */
/** @typedef {new (adoption: Adoption) => object} Class */

/** A handle on its way into a constructor. Callers cannot make one, so they cannot forge objects. */
class Adoption {
  /** @param {Handle} handle */
  constructor(handle) {
    this.handle = handle;
  }

  /** @param {unknown} argument */
  static offered(argument) {
    return argument instanceof Adoption ? argument.handle : undefined;
  }

  /**
   * @param {unknown} argument
   * @param {string} name
   */
  static required(argument, name) {
    if (argument instanceof Adoption) return argument.handle;
    throw new TypeError(`${name} has no public constructor`);
  }
}

/** @type {Record<string, { Class: Class, handleOf: (instance: object) => Handle | undefined }>} */
const classes = {};

/**
 * @param {string} name
 * @param {Class} Class
 * @param {(instance: object) => Handle | undefined} handleOf
 */
function register(name, Class, handleOf) {
  classes[name] = { Class, handleOf };
}

/**
 * @param {string} name
 * @param {Handle} handle
 */
function wrap(name, handle) {
  return new classes[name].Class(new Adoption(handle));
}

/**
 * @param {string} name
 * @param {unknown} value
 */
function unwrap(name, value) {
  return typeof value === 'object' && value !== null ? classes[name].handleOf(value) : undefined;
}

module.exports = { Adoption, register, unwrap, wrap };
