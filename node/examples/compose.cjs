// Prepares a frame once, and links it with a different payload for each request.
'use strict';

const { Grammar, Vocab } = require('@glrmask/node');

const vocab = new Vocab(Array.from({ length: 256 }, (_, byte) => [byte, Uint8Array.of(byte)]));
const source = 'glrm 1; start call; extern grammar payload; nt call = "<" payload ">";';
const frame = Grammar.fromGlrm(source).prepareSync(vocab);

for (const word of ['ping', 'pong']) {
  const request = frame.clone();
  request.bind('payload', Grammar.fromChoices([word]).prepareSync(vocab));
  console.log(Buffer.from(request.linkSync().start().forcedBytes()).toString());
}
