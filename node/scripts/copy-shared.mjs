// A tarball can hold only what is inside the package, so the repository's shared files are copied in.

import { cpSync } from 'node:fs';
import path from 'node:path';
import { PACKAGE } from './native.mjs';

for (const name of ['types', 'LICENSE-APACHE', 'LICENSE-MIT']) {
  const filter = (/** @type {string} */ file) => !file.endsWith('.pyi');
  cpSync(path.join(PACKAGE, '..', name), path.join(PACKAGE, name), { recursive: true, filter });
}
