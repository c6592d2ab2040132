// Runs before packing, and refuses binaries that are missing, altered or not release builds.

import { existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { fail, NATIVE, PACKAGE, readJson, sha256 } from './native.mjs';

const files = existsSync(NATIVE) ? readdirSync(NATIVE) : [];
const targets = new Set(files.map((file) => path.parse(file).name));
const { version } = readJson(path.join(PACKAGE, 'package.json'));
if (targets.size === 0) fail('there is no native binary to pack: run `npm run build`');

for (const target of targets) {
  const [binary, recordFile] = ['node', 'json'].map((it) => path.join(NATIVE, `${target}.${it}`));
  if (!existsSync(binary)) fail(`the binary for ${target} is missing`);
  if (!existsSync(recordFile)) fail(`the binary for ${target} has no build record`);
  /** @type {import('./native.mjs').BuildRecord} */
  const record = readJson(recordFile);
  if (record.target !== target) fail(`the binary named ${target} was built for ${record.target}`);
  if (record.sha256 !== sha256(binary))
    fail(`the binary for ${target} does not match its checksum`);
  if (record.version !== version) {
    fail(`the binary for ${target} is version ${record.version}, and the package is ${version}`);
  }
  if (record.profile !== 'release' && process.env.GLRMASK_ALLOW_DEV_ARTIFACTS !== '1') {
    fail(
      `the binary for ${target} is a ${record.profile} build: run \`npm run build\`, ` +
        'or set GLRMASK_ALLOW_DEV_ARTIFACTS=1 for a local test',
    );
  }
}
