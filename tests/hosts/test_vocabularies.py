"""Every token of real tokenizers, against each one's own decoding."""

import base64
import json
import runpy
import shutil
from importlib.resources import files
from pathlib import Path

import pytest
import sentencepiece
import tiktoken
from glrmask import GlrMaskError, Grammar, Vocab
from huggingface_hub import hf_hub_download
from mistral_common.tokens.tokenizers.mistral import MistralTokenizer
from transformers import AutoTokenizer, LlamaTokenizer, MistralCommonBackend, PreTrainedTokenizer
from vllm.tokenizers.mistral import MistralTokenizer as VllmMistralTokenizer

ORACLE = runpy.run_path(Path(__file__).parents[1] / "python/token_oracle.py")
assert_every_token_decodes_to_its_bytes = ORACLE["assert_every_token_decodes_to_its_bytes"]

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
MISTRAL = files("mistral_common") / "data"
VALUE = {"name": "Zoë 🦉 東京 𝄞", "rule": "-" * 200, "count": [1, 23]}
TEXT = json.dumps(VALUE, ensure_ascii=False)


def assert_spells_the_value(vocab, tokens):
    grammar = Grammar.from_glrm('start s extern grammar value nt s = " "? value')
    grammar.bind("value", Grammar.from_json_schema({"const": VALUE}))
    state = grammar.compile(vocab).start()
    assert state.try_commit_tokens([*tokens, vocab.end_tokens[0]])
    assert state.is_terminated()


@pytest.mark.parametrize(
    ("name", "size", "end"),
    [
        (SMOLLM2, 49_152, "<|im_end|>"),
        ("openai-community/gpt2", 50_257, "<|endoftext|>"),
        ("google-t5/t5-small", 32_100, "</s>"),
        ("FacebookAI/xlm-roberta-base", 250_002, "</s>"),
    ],
)
def test_a_model_by_its_name_its_tokenizer_and_its_file(name, size, end):
    tokenizer, vocab = AutoTokenizer.from_pretrained(name), Vocab.from_huggingface(name)
    assert_every_token_decodes_to_its_bytes(vocab, tokenizer.backend_tokenizer.decode)
    assert len(vocab) + len(vocab.special_tokens) == size
    assert set(tokenizer.all_special_ids) <= set(vocab.special_tokens.values())
    assert vocab.end_tokens == [vocab.special_tokens[end]]
    assert Vocab.from_huggingface(tokenizer) == vocab
    assert Vocab.from_tokenizer_json(Path(hf_hub_download(name, "tokenizer.json"))) == vocab


def test_a_folder_with_added_tokens_and_several_end_tokens(tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(SMOLLM2)
    tokenizer.add_tokens(["<think>"])
    tokenizer.add_special_tokens({"pad_token": "<pad>"})
    tokenizer.save_pretrained(tmp_path)
    assert Vocab.from_huggingface(tmp_path).end_tokens == [2]
    (tmp_path / "generation_config.json").write_text('{"eos_token_id": [0, 2]}')
    vocab = Vocab.from_huggingface(tmp_path)
    assert vocab.end_tokens == [0, 2]
    assert (vocab.bytes_of(49_152), vocab.special_tokens["<pad>"]) == (b"<think>", 49_153)
    assert_spells_the_value(vocab, tokenizer.encode(TEXT))


@pytest.mark.parametrize(
    "name", ["tokenizer.model.v1", "mistral_instruct_tokenizer_241114.model.v7"]
)
def test_sentencepiece_with_byte_fallback(name):
    model = sentencepiece.SentencePieceProcessor(str(MISTRAL / name))
    vocab = Vocab.from_sentencepiece(MISTRAL / name)
    assert assert_every_token_decodes_to_its_bytes(vocab, model.decode) >= 115
    assert len(vocab) + len(vocab.special_tokens) == model.get_piece_size()
    assert_spells_the_value(vocab, model.encode(TEXT))


def test_byte_fallback_under_the_decoder_of_llama_2():
    model = sentencepiece.SentencePieceProcessor(str(MISTRAL / "tokenizer.model.v1"))
    pieces = {model.id_to_piece(token): token for token in range(model.get_piece_size())}
    tokenizer = LlamaTokenizer(vocab=pieces, merges=[])
    vocab = Vocab.from_huggingface(tokenizer)
    assert assert_every_token_decodes_to_its_bytes(vocab, tokenizer.backend_tokenizer.decode) >= 115
    assert vocab == Vocab.from_sentencepiece(model)
    assert_spells_the_value(vocab, tokenizer.encode(TEXT, add_special_tokens=False))


def test_sentencepiece_unigram():
    model = sentencepiece.SentencePieceProcessor(
        hf_hub_download("google-t5/t5-small", "spiece.model")
    )
    vocab = Vocab.from_sentencepiece(model)
    assert_every_token_decodes_to_its_bytes(vocab, model.decode)
    assert (len(vocab), vocab.end_tokens) == (31_997, [1])


def test_tiktoken():
    tekken = json.loads((MISTRAL / "tekken_240911.json").read_bytes())
    ranks = {base64.b64decode(it["token_bytes"]): it["rank"] for it in tekken["vocab"]}
    encoding = tiktoken.Encoding(
        "tekken",
        pat_str=tekken["config"]["pattern"],
        mergeable_ranks=ranks,
        special_tokens={"</s>": 150_010},
    )
    vocab = Vocab.from_tiktoken(encoding, end_tokens="</s>")
    tokens = range(150_000)
    assert list(map(vocab.bytes_of, tokens)) == encoding.decode_tokens_bytes(tokens)
    assert_spells_the_value(vocab, encoding.encode(TEXT))


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("tekken_240911.json", "tekken.json"),
        ("mistral_instruct_tokenizer_241114.model.v7", "tokenizer.model.v7"),
    ],
)
def test_mistrals_tokenizer_in_each_of_its_wrappers(tmp_path, file, name):
    common = MistralTokenizer.from_file(shutil.copy(MISTRAL / file, tmp_path / name))
    raw = common.instruct_tokenizer.tokenizer
    vocab = Vocab.from_huggingface(raw)
    assert assert_every_token_decodes_to_its_bytes(vocab, raw.decode) >= 115
    assert len(vocab) + len(vocab.special_tokens) == raw.n_words
    assert vocab.special_tokens["[TOOL_CALLS]"] == raw.get_special_token("[TOOL_CALLS]")
    assert_spells_the_value(vocab, raw.encode(TEXT, bos=False, eos=False))

    loaded = (it.from_pretrained(tmp_path) for it in (MistralCommonBackend, VllmMistralTokenizer))
    for wrapper in common, *loaded:
        read = Vocab.from_huggingface(wrapper)
        assert (read, read.special_tokens) == (vocab, vocab.special_tokens)
        assert read.end_tokens == [raw.eos_id]


class KimiLike(PreTrainedTokenizer):
    """As in Kimi's class, `model` has the true IDs, and `all_special_ids` only some of them."""

    def __init__(self):
        self.special = {"[EOS]": 256, "<think>": 257}
        ranks = {bytes([byte]): byte for byte in range(256)}
        self.model = tiktoken.Encoding(
            "kimi", pat_str=".", mergeable_ranks=ranks, special_tokens=self.special
        )
        super().__init__(eos_token="[EOS]")

    vocab_size = 258

    def get_vocab(self):
        return {chr(byte): byte for byte in range(256)} | self.special | self.added_tokens_encoder

    def _convert_token_to_id(self, token):
        return self.get_vocab()[token]


def test_a_class_of_transformers_around_tiktoken():
    tokenizer = KimiLike()
    tokenizer.add_tokens(["<plain>"])
    tokenizer.add_special_tokens({"pad_token": "[PAD]"})
    vocab = Vocab.from_huggingface(tokenizer)
    assert vocab.special_tokens == {"[EOS]": 256, "<think>": 257, "[PAD]": 259}
    assert (vocab.bytes_of(258), vocab.end_tokens) == (b"<plain>", [256])
    assert_spells_the_value(vocab, tokenizer.model.encode(TEXT))


def test_word_piece_is_refused():
    with pytest.raises(GlrMaskError, match="WordPiece is not supported"):
        Vocab.from_huggingface("google-bert/bert-base-uncased")
