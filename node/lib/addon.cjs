// Loads the private addon for this platform. There is no fallback.
'use strict';

const fs = require('node:fs');
const path = require('node:path');
const helpers = require('./helpers.cjs');
const { hostTarget } = require('./platform.cjs');

const NATIVE = path.join(__dirname, '..', 'native');

function load() {
  const target = hostTarget();
  const file = path.join(NATIVE, `${target}.node`);
  if (!fs.existsSync(file)) {
    const files = fs.existsSync(NATIVE) ? fs.readdirSync(NATIVE) : [];
    const held = files.filter((it) => it.endsWith('.node')).map((it) => path.parse(it).name);
    throw new Error(
      `@glrmask/node has no native binary for ${target}; it holds ${held.join(', ') || 'none'}. ` +
        'Install a tarball made for this platform, or run `npm run build` in a source checkout.',
    );
  }
  // Unlike `require`, this gives each copy of the package an addon connected to its own classes.
  const loaded = { exports: /** @type {Record<string, Function>} */ ({}) };
  try {
    process.dlopen(loaded, file);
  } catch (cause) {
    throw new Error(`@glrmask/node cannot load its native binary for ${target}: ${cause}`, {
      cause,
    });
  }
  loaded.exports.connect(helpers);
  return loaded.exports;
}

module.exports = { addon: load() };
