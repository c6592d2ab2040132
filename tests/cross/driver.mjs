// The Node side of `test_languages.py`, which describes the protocol.

import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { Constraint, Grammar, PreparedGrammar, Vocab } from '../../node/lib/generated/index.mjs';

const FORMATS = {
  ebnf: Grammar.fromEbnf,
  gbnf: Grammar.fromGbnf,
  glrm: Grammar.fromGlrm,
  json_schema: Grammar.fromJsonSchema,
  lark: Grammar.fromLark,
  'lark-llm': (source) => Grammar.fromLark(source, { profile: 'llm' }),
  regex: Grammar.fromRegex,
};

const [jobFile, action, folder] = process.argv.slice(2);
const job = JSON.parse(readFileSync(jobFile, 'utf8'));
const vocab = new Vocab(job.tokens.map((bytes, id) => [id, Uint8Array.from(bytes)]));

async function save({ format, source }, options, stem) {
  const grammar = FORMATS[format](source);
  const constraint = await grammar.compile(vocab, options);
  writeFileSync(`${stem}.embedded`, await constraint.save());
  writeFileSync(`${stem}.external`, await constraint.save({ externalVocab: true }));
  writeFileSync(`${stem}.prepared`, await grammar.prepareSync(vocab).save());
  return [constraint];
}

async function load(_, options, stem) {
  return [
    await Constraint.load(readFileSync(`${stem}.embedded`)),
    await Constraint.load(readFileSync(`${stem}.external`), vocab),
    await PreparedGrammar.loadSync(readFileSync(`${stem}.prepared`), vocab).link(options),
  ];
}

function commit(state, token) {
  try {
    state.commitToken(token);
    return true;
  } catch (error) {
    if (error.code !== 'GLRMASK_ENGINE_ERROR') throw error;
    return false;
  }
}

function trace(constraint, walks) {
  const mask = new Uint32Array(constraint.maskLength);
  return walks.flatMap((walk) => {
    const state = constraint.start();
    return walk.map((token) => {
      state.fillMask(mask);
      const isAllowed = commit(state, token);
      const markers = state.markerEvents().map((it) => [it.id, Number(it.byteOffset)]);
      return [[...mask], isAllowed, state.isAccepting(), markers];
    });
  });
}

const traces = [];
for (const [index, testCase] of job.cases.entries()) {
  const options = { optimization: testCase.optimization, endTokens: [job.end_token] };
  const constraints = await { save, load }[action](
    testCase,
    options,
    path.join(folder, `${index}`),
  );
  traces.push(constraints.map((constraint) => trace(constraint, testCase.walks)));
}
console.log(JSON.stringify(traces));
