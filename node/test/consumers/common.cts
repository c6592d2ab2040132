// A CommonJS consumer. `module.mts` passes it values that were typed through `import`.

import glrmask = require('@glrmask/node');

export function firstMask(grammar: glrmask.Grammar, vocab: glrmask.Vocab): Uint32Array {
  using constraint = grammar.compileSync(vocab, { optimization: 'fast-build' });
  return constraint.start().mask();
}

export const token: glrmask.Token = new glrmask.Token(1);
