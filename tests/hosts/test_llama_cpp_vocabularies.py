"""`Vocab.from_llama_cpp` on real GGUF files, which `cargo xtask test-hosts` fetches."""

import json

import llama_cpp
import pytest
from glrmask import Constraint, Grammar, Vocab
from hosts_support import TOOLS_FOLDER

SIZES = {
    "deepseek-coder": 32_256,
    "gpt-2": 50_257,
    "llama-bpe": 128_256,
    "llama-spm": 32_000,
    "phi-3": 32_064,
    "qwen2": 151_936,
}


def open_model(name):
    path = TOOLS_FOLDER / f"llama.cpp/models/ggml-vocab-{name}.gguf"
    return llama_cpp.Llama(str(path), vocab_only=True, verbose=False)


@pytest.fixture(scope="module", params=SIZES)
def llm(request):
    llm = open_model(request.param)
    assert llm.n_vocab() == SIZES[request.param]
    yield llm
    llm.close()


@pytest.fixture(scope="module")
def vocab(llm):
    return Vocab.from_llama_cpp(llm)


def test_every_token_is_text_or_listed_for_the_decoder(llm, vocab):
    ends = vocab.llama_cpp_end_token_ids
    assert llm.token_eos() in ends
    assert len(vocab) + len(ends) == llm.n_vocab()
    assert len(vocab) > 0.95 * llm.n_vocab()
    anything = Constraint.from_ebnf("s ::= .*", vocab).start().mask(llm.n_vocab())
    assert (~anything).nonzero()[0].tolist() == ends


def test_bytes_agree_with_detokenize(llm, vocab):
    """`Llama.detokenize` has room for 32 bytes, so longer tokens are judged by the next test."""
    ends, checked = set(vocab.llama_cpp_end_token_ids), 0
    for token in range(0, llm.n_vocab(), 37):
        piece = llm.detokenize([token])
        if token not in ends and piece:
            literal = "".join(f"\\x{byte:02x}" for byte in piece)
            state = Grammar.from_glrm(f'start s nt s = b"{literal}"').compile(vocab).start()
            state.commit_token(token)
            assert state.is_accepting(), (token, piece)
            checked += 1
    assert checked > 800


def test_the_models_own_tokenization_passes_a_schema(llm, vocab):
    value = {"name": "Zoë 🦉 東京", "rule": "-" * 200, "count": [1, 23]}
    text = json.dumps(value, ensure_ascii=False)
    tokens = llm.tokenize(text.encode(), add_bos=False)
    # SentencePiece puts a space before the text.
    grammar = Grammar.from_glrm('start s extern grammar value nt s = " "? value')
    grammar.bind("value", Grammar.from_json_schema({"const": value}))
    state = grammar.compile(vocab).start()
    for token in tokens:
        assert not state.is_accepting()
        assert state.mask(size=llm.n_vocab())[token]
        state.commit_token(token)
    assert state.is_accepting()


def test_a_closed_model_is_refused():
    llm = open_model("gpt-2")
    llm.close()
    with pytest.raises(ValueError, match="closed"):
        Vocab.from_llama_cpp(llm)
