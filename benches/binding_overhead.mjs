// The Node side of `binding_overhead.py`.
// usage: binding_overhead.mjs TOKENS BATCHES CALLS

import { Grammar, Vocab } from '../node/lib/generated/index.mjs';

const [tokens, batches, calls] = process.argv.slice(2).map(Number);

/** @param {() => void} batch */
function best(batch) {
  const times = Array.from({ length: batches }, () => {
    const start = process.hrtime.bigint();
    batch();
    return Number(process.hrtime.bigint() - start);
  });
  return Math.min(...times) / calls;
}

const vocab = new Vocab(Array.from({ length: tokens }, (_, id) => [id, Buffer.from(`${id}`)]));
const state = Grammar.fromRegex('0*').compileSync(vocab).start();
const mask = new Uint32Array(state.maskLength);
const commit = best(() => {
  for (let call = 0; call < calls; call++) state.commitToken(0);
});
const fill = best(() => {
  for (let call = 0; call < calls; call++) state.fillMask(mask);
});
console.log(JSON.stringify([commit, fill]));
