import { Constraint, Grammar, PreparedGrammar } from '@glrmask/node';
import { expect, onTestFinished, test, vi } from 'vitest';
import { runNode, vocabOf } from './support';

const vocab = vocabOf(['a', 'b']);
const SOURCE = 'root ::= "a"\nroot ::= "b"';
const doubtful = () => Grammar.fromGbnf(SOURCE);

function listen() {
  const spy = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => spy.mockRestore());
  return spy;
}

test.each([
  ['compile', () => doubtful().compile(vocab)],
  ['compile with a signal', () => doubtful().compile(vocab, { signal: AbortSignal.timeout(9000) })],
  ['compileSync', () => doubtful().compileSync(vocab)],
  ['prepare', async () => (await doubtful().prepare(vocab)).link()],
  ['prepareSync', () => doubtful().prepareSync(vocab).linkSync()],
])('%s emits each warning once', async (_, make) => {
  const emitted = listen();
  const [message] = (await make()).warnings;
  const details = expect.objectContaining({ type: 'GlrMaskWarning', code: 'GLRMASK_GRAMMAR' });
  expect(emitted.mock.calls).toEqual([[message, details]]);
});

test('what reads no source, or has nothing to say, emits nothing', async () => {
  const emitted = listen();
  const [constraint, prepared] = [doubtful().compileSync(vocab), doubtful().prepareSync(vocab)];
  emitted.mockClear();
  expect((await Constraint.load(await constraint.save())).warnings).toHaveLength(1);
  expect(PreparedGrammar.loadSync(prepared.saveSync()).linkSync().warnings).toHaveLength(1);
  expect(await doubtful().check()).toHaveLength(1);
  constraint.start({ endTokens: [0] });
  await Grammar.fromRegex('a').compile(vocab);
  expect(emitted).not.toHaveBeenCalled();
});

test.each([
  [[], 1],
  [['--no-warnings'], 0],
  [['--disable-warning=GlrMaskWarning'], 0],
  [['--disable-warning=GLRMASK_GRAMMAR'], 0],
])('with the flags %j, Node prints %i', (flags, count) => {
  const script = `const { Grammar, Vocab } = require('@glrmask/node');
    Grammar.fromGbnf(${JSON.stringify(SOURCE)}).compile(new Vocab([[0, Buffer.from('b')]]));`;
  const { stderr } = runNode([...flags, '-e', script]);
  expect(stderr.split('[GLRMASK_GRAMMAR] GlrMaskWarning: line 2, column 1')).toHaveLength(
    count + 1,
  );
});
