// The `signal` option of the methods that return promises.
'use strict';

const { addon } = require('./addon.cjs');
const { describe, isRecord } = require('./helpers.cjs');

/**
 * Starts a job. Once `options.signal` aborts, the promise rejects with its reason, and the job stops
 * soon after.
 * @template T
 * @param {unknown} options
 * @param {(options: unknown, stopper?: object) => Promise<T>} start
 * @returns {Promise<T>}
 */
function abortable(options, start) {
  if (!isRecord(options) || !('signal' in options)) return start(options);
  const { signal, ...others } = options;
  // Inherited options count, as they do without a signal.
  Object.setPrototypeOf(others, options);
  if (signal === undefined || signal === null) return start(others);
  if (!isSignal(signal)) {
    throw new TypeError(`options.signal must be an AbortSignal, not ${describe(signal)}`);
  }
  signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    const stopper = addon.newStopper();
    const job = start(others, stopper);
    const abort = () => {
      addon.stop(stopper);
      reject(signal.reason);
    };
    // Reading the arguments can run the caller's code, which may have aborted.
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort, { once: true });
    job.finally(() => signal.removeEventListener('abort', abort)).then(resolve, reject);
  });
}

/**
 * `instanceof` would refuse one from another realm, such as a test runner's.
 * @param {unknown} value
 * @returns {value is AbortSignal}
 */
function isSignal(value) {
  return Object.prototype.toString.call(value) === '[object AbortSignal]';
}

module.exports = { abortable };
