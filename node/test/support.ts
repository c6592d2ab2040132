import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import path from 'node:path';
import { Vocab } from '@glrmask/node';
import { expect, onTestFinished } from 'vitest';

export const PACKAGE = path.resolve(import.meta.dirname, '..');
export const FRAME = 'glrm 1; start root; extern grammar payload; nt root = "[" payload "]";';
export const CONTROLLED = 'glrm 1; start root; extern token CONTROL; nt root = CONTROL;';

export function vocabOf(pieces, options?) {
  return new Vocab(
    pieces.map((piece, id) => [id, Buffer.from(piece)]),
    options,
  );
}

/** Every word of four letters from `a` to `t`: 160,000 of them. */
export function manyWords() {
  const letters = [...'abcdefghijklmnopqrst'];
  const pairs = letters.flatMap((first) => letters.map((second) => first + second));
  return pairs.flatMap((first) => pairs.map((second) => first + second));
}

export function allowed(state) {
  const bits = [...Array(32).keys()];
  return [...state.mask()].flatMap((word, index) =>
    word === 0 ? [] : bits.filter((bit) => word & (1 << bit)).map((bit) => index * 32 + bit),
  );
}

export function stateAfter(constraint, ...tokens) {
  const state = constraint.start();
  for (const token of tokens) state.commitToken(token);
  return state;
}

/** Matches a `GlrMaskError` whose code is `GLRMASK_` and then `name`. */
export function coded(name, details = {}) {
  return expect.objectContaining({ name: 'GlrMaskError', code: `GLRMASK_${name}`, ...details });
}

export function detached(array) {
  structuredClone(array.buffer, { transfer: [array.buffer] });
  return array;
}

/** A folder inside the package, where the package's own name resolves. */
export function scratchFolder() {
  mkdirSync(path.join(PACKAGE, '.scratch'), { recursive: true });
  const folder = mkdtempSync(path.join(PACKAGE, '.scratch', 'test-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

export function runNode(args, options = {}) {
  return spawnSync(process.execPath, args, { cwd: PACKAGE, encoding: 'utf8', ...options });
}

export function printed(stdout) {
  return expect.objectContaining({ status: 0, stdout, stderr: '' });
}
