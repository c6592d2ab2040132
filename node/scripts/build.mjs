// Builds the addon with Cargo, and copies it and the shared files into the package.
// usage: build.mjs [--dev] [--target TRIPLE]

import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { hostTarget, TARGETS } from '../lib/platform.cjs';
import { fail, NATIVE, PACKAGE, sha256 } from './native.mjs';
import './copy-shared.mjs';

const { values } = parseArgs({ options: { dev: { type: 'boolean' }, target: { type: 'string' } } });
const target = values.target ?? hostTarget();
const profile = values.dev ? 'dev' : 'release';
if (!Object.values(TARGETS).includes(target)) {
  fail(`${target} is not one of the targets: ${Object.values(TARGETS).join(', ')}`);
}

const { library, version } = runCargo();
const binary = path.join(NATIVE, `${target}.node`);
mkdirSync(NATIVE, { recursive: true });
// Overwriting it in place would crash any process that has it loaded.
rmSync(binary, { force: true });
copyFileSync(library, binary);
/** @type {import('./native.mjs').BuildRecord} */
const record = { target, profile, version, sha256: sha256(binary) };
writeFileSync(path.join(NATIVE, `${target}.json`), `${JSON.stringify(record, null, 2)}\n`);
console.log(`Built native/${target}.node (${profile})`);

/** Cargo says where the library is, so its target folder and file name are never guessed. */
function runCargo() {
  const command = ['build', '--locked', '--package', 'glrmask-node', '--profile', profile];
  // Without `--target`, a build for this machine shares its dependencies with other builds.
  if (values.target) command.push('--target', target);
  const cargo = spawnSync('cargo', [...command, '--message-format=json-render-diagnostics'], {
    cwd: PACKAGE,
    encoding: 'utf8',
    maxBuffer: Number.POSITIVE_INFINITY,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  if (cargo.error)
    fail(`a source build needs Rust, and cargo did not start: ${cargo.error.message}`);
  if (cargo.status !== 0) fail('cargo build failed');
  /** @type {{ package_id: string, target?: { name: string }, filenames?: string[] }[]} */
  const messages = cargo.stdout.split('\n').flatMap((line) => (line ? [JSON.parse(line)] : []));
  const artifact = messages.find((it) => it.target?.name === 'glrmask_node');
  const library = artifact?.filenames?.find((it) => /\.(so|dylib|dll)$/.test(it));
  if (!artifact || !library) fail('cargo reported no dynamic library');
  return { library, version: artifact.package_id.replace(/.*[@#]/, '') };
}
