// The package's `native` folder: a binary for each target, beside a record of how it was made.

import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import path from 'node:path';

export const PACKAGE = path.resolve(import.meta.dirname, '..');
export const NATIVE = path.join(PACKAGE, 'native');

/** @typedef {{ target: string, profile: string, version: string, sha256: string }} BuildRecord */

/** @param {string} file */
export function readJson(file) {
  return JSON.parse(readFileSync(file, 'utf8'));
}

/** @param {string} file */
export function sha256(file) {
  return createHash('sha256').update(readFileSync(file)).digest('hex');
}

/**
 * @param {string} message
 * @returns {never}
 */
export function fail(message) {
  console.error(`error: ${message}`);
  process.exit(1);
}
