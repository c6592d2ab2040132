import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import * as imported from '@glrmask/node';
import { describe, expect, test } from 'vitest';
import { PACKAGE, printed, runNode, scratchFolder } from './support';

const require = createRequire(import.meta.url);
const manifest = require('../package.json');
const target = require('../lib/platform.cjs').hostTarget();

test('both module systems export the same objects, and no default', () => {
  const required = require('@glrmask/node');
  expect(Object.keys(imported).sort()).toEqual(Object.keys(required).sort());
  for (const [name, value] of Object.entries(imported)) expect(value).toBe(required[name]);
  expect(
    runNode(['--input-type=module', '-e', 'import all from "@glrmask/node"']).stderr,
  ).toContain("does not provide an export named 'default'");
});

test('the binary has the version of the package, which has no dependencies', () => {
  expect(imported.version).toBe(manifest.version);
  expect(Object.keys(manifest).filter((key) => /dependencies/i.test(key))).toEqual([
    'devDependencies',
  ]);
});

test('TypeScript consumers of both kinds compile together and run', () => {
  const outDir = scratchFolder();
  const compile = ['--project', 'test/consumers', '--noEmit', 'false', '--outDir', outDir];
  expect(runNode(['node_modules/typescript/bin/tsc', ...compile])).toEqual(printed(''));
  const report =
    'import("./module.mjs").then((it) => console.log(...it.mask, it.codeAfterUsing()))';
  expect(runNode(['-e', report], { cwd: outDir })).toEqual(printed('2 GLRMASK_CLOSED\n'));
});

test('the examples run', () => {
  expect(runNode(['examples/quick-start.mjs']).stdout).toMatch(/^\{"ok":(true|false)\}\n$/);
  expect(runNode(['examples/compose.cjs'])).toEqual(printed('<ping>\n<pong>\n'));
});

test.each([
  ['node.md', 10, 'true\n'],
  ['serving.md', 1, ''],
  ['vocabularies.md', 1, ''],
])('the examples of %s run, in order', (page, least, output) => {
  const guide = readFileSync(path.join(PACKAGE, '../docs', page), 'utf8');
  const examples = [...guide.matchAll(/```js\n(.*?)```/gs)].map((match) => match[1]);
  const script = path.join(scratchFolder(), 'guide.mjs');
  writeFileSync(script, examples.join('\n'));
  expect(examples.length).toBeGreaterThanOrEqual(least);
  expect(runNode([script])).toEqual(printed(output));
});

describe('a damaged package', () => {
  function copyOfPackage(changeRecord = {}) {
    const cwd = scratchFolder();
    for (const name of ['lib', 'scripts', 'package.json', `native/${target}.node`]) {
      cpSync(path.join(PACKAGE, name), path.join(cwd, name), { recursive: true });
    }
    const record = { ...require(`../native/${target}.json`), profile: 'release', ...changeRecord };
    writeFileSync(path.join(cwd, `native/${target}.json`), JSON.stringify(record));
    return {
      binary: path.join(cwd, `native/${target}.node`),
      load: () => runNode(['-e', 'require("./")'], { cwd }),
      verify: (env = {}) => runNode(['scripts/verify.mjs'], { cwd, env }),
    };
  }

  const failure = (message) => ({ status: 1, stderr: expect.stringContaining(message) });

  test('without its binary neither loads nor packs', () => {
    const { binary, load, verify } = copyOfPackage();
    expect([load(), verify()]).toEqual([printed(''), printed('')]);
    rmSync(binary);
    expect(load()).toMatchObject(failure(`has no native binary for ${target}; it holds none`));
    expect(verify()).toMatchObject(failure('is missing'));
    rmSync(path.dirname(binary), { recursive: true });
    expect(verify()).toMatchObject(failure('there is no native binary to pack'));
  });

  test('with an altered binary neither loads nor packs', () => {
    const { binary, load, verify } = copyOfPackage();
    writeFileSync(binary, 'not a library');
    expect(load()).toMatchObject(failure('cannot load its native binary'));
    expect(verify()).toMatchObject(failure('does not match its checksum'));
  });

  test.each([
    [{ version: '0.0.0' }, 'is version 0.0.0'],
    [{ target: 'other' }, 'was built for other'],
  ])('with the record %j does not pack', (change, message) => {
    expect(copyOfPackage(change).verify()).toMatchObject(failure(message));
  });

  test('with a development build packs only on request', () => {
    const { verify } = copyOfPackage({ profile: 'dev' });
    expect(verify()).toMatchObject(failure('is a dev build'));
    expect(verify({ GLRMASK_ALLOW_DEV_ARTIFACTS: '1' })).toEqual(printed(''));
  });
});
