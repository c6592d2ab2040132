import { defineConfig } from 'vitest/config';

export default defineConfig({
  // Node 22 cannot parse `using`, so it is compiled away.
  oxc: { target: 'es2022' },
  test: {
    execArgv: ['--expose-gc'],
    // Node itself loads the package, as it does for users.
    server: { deps: { external: [/\/lib\//] } },
    testTimeout: 60_000,
  },
});
