"""tokenizers 1.0, which cannot share an environment with transformers."""

import pytest
from glrmask import Vocab
from hosts_support import MODEL
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer


@pytest.mark.parametrize("name", [MODEL, "google-t5/t5-small"])
def test_a_compiled_tokenizer_has_the_tokens_of_its_source(name):
    tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
    tokenizer.add_tokens(["<think>"])
    compiled = tokenizer.compile()
    vocab, source = Vocab.from_huggingface(compiled), Vocab.from_huggingface(tokenizer)
    assert (vocab, vocab.special_tokens, vocab.end_tokens) == (source, source.special_tokens, [])
    assert vocab.bytes_of(compiled.token_to_id("<think>")) == b"<think>"
