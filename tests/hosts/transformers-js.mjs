// Generates in several ways for test_transformers_js.py, and prints the texts.

import { readFileSync } from 'node:fs';
import { Grammar, Vocab } from '@glrmask/node';
import { createLogitsProcessor } from '@glrmask/node/transformers';
import {
  AutoModelForCausalLM,
  AutoTokenizer,
  LogitsProcessorList,
  random,
} from '@huggingface/transformers';

const { schema, questions, end } = JSON.parse(process.argv[2]);
const tokenizer = await AutoTokenizer.from_pretrained('./smollm2');
const model = await AutoModelForCausalLM.from_pretrained('./smollm2', { dtype: 'fp32' });
tokenizer.padding_side = 'left';

const vocab = await Vocab.fromTokenizerJson(readFileSync('smollm2/tokenizer.json', 'utf8'));
const constraint = await Grammar.fromJsonSchema(schema, { whitespace: 'spaced' }).compile(vocab);
const processors = new LogitsProcessorList();
processors.push(createLogitsProcessor(constraint, { endTokens: [end] }));

async function generate(prompts, options = {}) {
  const chats = prompts.map(
    (prompt) => `<|im_start|>user\n${prompt}<|im_end|>\n<|im_start|>assistant\n`,
  );
  const inputs = tokenizer(chats, { padding: true });
  const output = await model.generate({
    ...inputs,
    ...options,
    logits_processor: processors,
    max_new_tokens: 80,
  });
  const rows = output.tolist().map((row) => row.slice(inputs.input_ids.dims[1]).map(Number));
  if (rows.some((row) => row.length === 80)) throw new Error('the generation did not end');
  return rows.map((row) => tokenizer.decode(row.slice(0, row.indexOf(end))));
}

random.seed(0);
const texts = {
  inTurn: [...(await generate([questions[0]])), ...(await generate([questions[1]]))],
  atOnce: (await Promise.all(questions.map((question) => generate([question])))).flat(),
  batch: await generate(questions),
  sampled: await generate(Array(4).fill('Make up a name for a town.'), {
    do_sample: true,
    temperature: 2,
  }),
};
console.log(JSON.stringify(texts));
