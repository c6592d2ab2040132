// The targets that the addon can be built for, and which of them this process is.
'use strict';

/** @type {Record<string, string | undefined>} */
const TARGETS = {
  'darwin-arm64': 'aarch64-apple-darwin',
  'darwin-x64': 'x86_64-apple-darwin',
  'linux-arm64-glibc': 'aarch64-unknown-linux-gnu',
  'linux-arm64-musl': 'aarch64-unknown-linux-musl',
  'linux-x64-glibc': 'x86_64-unknown-linux-gnu',
  'linux-x64-musl': 'x86_64-unknown-linux-musl',
  'win32-arm64': 'aarch64-pc-windows-msvc',
  'win32-x64': 'x86_64-pc-windows-msvc',
};

/** The Rust target of this process. On a platform that has none, Node's name for the platform. */
function hostTarget() {
  const { platform, arch } = process;
  const name = platform === 'linux' ? `${platform}-${arch}-${libc()}` : `${platform}-${arch}`;
  return TARGETS[name] ?? name;
}

function libc() {
  const report = /** @type {any} */ (process.report);
  // A report would otherwise look up the name of each open socket's peer.
  const { excludeNetwork } = report;
  report.excludeNetwork = true;
  const { header } = report.getReport();
  report.excludeNetwork = excludeNetwork;
  return header.glibcVersionRuntime ? 'glibc' : 'musl';
}

module.exports = { TARGETS, hostTarget };
