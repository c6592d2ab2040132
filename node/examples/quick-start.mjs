// Generates `{"ok":true}` or `{"ok":false}`. A coin stands in for the model.

import { Grammar, Vocab } from '@glrmask/node';

const pieces = ['{"ok":', 'true', 'false', '}', 'maybe'];
const vocab = new Vocab(pieces.map((piece, id) => [id, Buffer.from(piece)]));
const schema = { type: 'object', properties: { ok: { type: 'boolean' } }, required: ['ok'] };
const constraint = await Grammar.fromJsonSchema(schema, { additionalProperties: false }).compile(
  vocab,
);

const state = constraint.start();
const mask = new Uint32Array(constraint.maskLength);
let text = '';
while (!state.isAccepting()) {
  state.fillMask(mask);
  const allowed = [...pieces.keys()].filter((id) => (mask[id >>> 5] & (1 << (id & 31))) !== 0);
  const id = allowed[Math.floor(Math.random() * allowed.length)];
  state.commitToken(id);
  text += pieces[id];
}
console.log(text);
