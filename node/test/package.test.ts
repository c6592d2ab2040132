import { spawnSync } from 'node:child_process';
import { appendFileSync, cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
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
  ['tool-definitions.md', 1, ''],
  ['vocabularies.md', 1, ''],
  ['zod.md', 3, ''],
])('the examples of %s run, in order', (page, least, output) => {
  const guide = readFileSync(path.join(PACKAGE, '../docs', page), 'utf8');
  const examples = [...guide.matchAll(/```js\n(.*?)```/gs)].map((match) => match[1]);
  const script = path.join(scratchFolder(), 'guide.mjs');
  writeFileSync(script, examples.join('\n'));
  expect(examples.length).toBeGreaterThanOrEqual(least);
  expect(runNode([script])).toEqual(printed(output));
});

function copyOfPackage() {
  const cwd = scratchFolder();
  for (const name of ['lib', 'package.json', `native/${target}.node`, `native/${target}.json`]) {
    cpSync(path.join(PACKAGE, name), path.join(cwd, name), { recursive: true });
  }
  return { cwd, binary: path.join(cwd, `native/${target}.node`) };
}

const failure = (message) => ({ status: 1, stderr: expect.stringContaining(message) });

describe('the loader', () => {
  const GLIBC = { glibcVersionRuntime: '2.35' };
  const PLATFORMS = [
    ['darwin', 'arm64', {}, 'aarch64-apple-darwin'],
    ['darwin', 'x64', {}, 'x86_64-apple-darwin'],
    ['linux', 'arm64', GLIBC, 'aarch64-unknown-linux-gnu'],
    ['linux', 'arm64', {}, 'aarch64-unknown-linux-musl'],
    ['linux', 'x64', GLIBC, 'x86_64-unknown-linux-gnu'],
    ['linux', 'x64', {}, 'x86_64-unknown-linux-musl'],
    ['win32', 'arm64', {}, 'aarch64-pc-windows-msvc'],
    ['win32', 'x64', {}, 'x86_64-pc-windows-msvc'],
  ] as const;

  /** Prints the file that a package with binaries for `triples` opens, on a pretended platform. */
  function loadAs(platform, arch, header, triples) {
    const cwd = scratchFolder();
    cpSync(path.join(PACKAGE, 'lib'), path.join(cwd, 'lib'), { recursive: true });
    mkdirSync(path.join(cwd, 'native'));
    for (const name of triples) writeFileSync(path.join(cwd, 'native', `${name}.node`), '');
    const script = `
      Object.defineProperty(process, 'platform', { value: '${platform}' });
      Object.defineProperty(process, 'arch', { value: '${arch}' });
      process.report.getReport = () => (${JSON.stringify({ header })});
      process.dlopen = (module, file) => {
        module.exports.connect = () => console.log(require('node:path').basename(file));
      };
      require('./lib/addon.cjs');`;
    return runNode(['-e', script], { cwd });
  }

  test.each(PLATFORMS)('on %s %s %j opens %s', (platform, arch, header, triple) => {
    const all = PLATFORMS.map((it) => it[3]);
    expect(loadAs(platform, arch, header, all)).toEqual(printed(`${triple}.node\n`));
  });

  test.each([
    ['linux', 'x64', {}, 'x86_64-unknown-linux-musl'],
    ['linux', 'arm64', GLIBC, 'aarch64-unknown-linux-gnu'],
    ['linux', 'riscv64', GLIBC, 'linux-riscv64-glibc'],
    ['freebsd', 'x64', {}, 'freebsd-x64'],
  ])('on %s %s %j takes no other binary, and lists them', (platform, arch, header, name) => {
    const held = ['x86_64-apple-darwin', 'x86_64-unknown-linux-gnu'];
    expect(loadAs(platform, arch, header, held)).toMatchObject(
      failure(`has no native binary for ${name}; it holds ${held.join(', ')}. `),
    );
  });

  test('says so when its binary is damaged, or when there is none', () => {
    const { cwd, binary } = copyOfPackage();
    const load = () => runNode(['-e', 'require("./")'], { cwd });
    expect(load()).toEqual(printed(''));
    writeFileSync(binary, 'not a library');
    expect(load()).toMatchObject(failure(`cannot load its native binary for ${target}: `));
    rmSync(path.dirname(binary), { recursive: true });
    expect(load()).toMatchObject(failure(`has no native binary for ${target}; it holds none`));
  });
});

// The tests in `xtask/src/dist` have every refusal. This one shows that npm obeys them.
test('`npm pack` refuses a dev build unless it is allowed, and an altered one always', () => {
  const { cwd, binary } = copyOfPackage();
  const record = { ...require(`../native/${target}.json`), profile: 'dev' };
  writeFileSync(path.join(cwd, `native/${target}.json`), JSON.stringify(record));
  const pack = (allowed) => {
    const env = { ...process.env, GLRMASK_ALLOW_DEV_ARTIFACTS: allowed };
    return spawnSync('npm pack --dry-run', { cwd, encoding: 'utf8', env, shell: true });
  };
  expect(pack('')).toMatchObject(failure('it is a dev build'));
  expect(pack('1').status).toBe(0);
  appendFileSync(binary, '\0');
  expect(pack('1')).toMatchObject(failure('it does not match its checksum'));
});
