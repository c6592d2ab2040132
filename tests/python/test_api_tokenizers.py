"""Vocabularies from small tokenizers that the real libraries train here."""

import io
import json
import pickle
import re

import pytest
import sentencepiece
import tiktoken
from api_support import after, allowed, vocab_of
from glrmask import Constraint, GlrMaskError, Grammar, Vocab
from token_oracle import assert_every_token_decodes_to_its_bytes
from tokenizers import AddedToken, Tokenizer, decoders, models, pre_tokenizers, trainers

CORPUS = [
    "a naïve café in 東京 serves tea and 🍵 at half past 12",
    '{"name": "Zoë", "owl": "🦉", "towns": ["東京", "東海", "Київ"]}',
    "a tea house  has  a garden, and a gate",
] * 5
UNSEEN = ' {"name": "Ærø 𝄞 한글"}\n'


def byte_level():
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=400, initial_alphabet=alphabet, special_tokens=["</s>"], show_progress=False
    )
    tokenizer.train_from_iterator(CORPUS, trainer)
    tokenizer.add_tokens([AddedToken("<tool call>", special=False)])
    return tokenizer


def unigram():
    tokenizer = Tokenizer(models.Unigram())
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    trainer = trainers.UnigramTrainer(
        vocab_size=80, special_tokens=["</s>", "<unk>"], unk_token="<unk>", show_progress=False
    )
    tokenizer.train_from_iterator(CORPUS, trainer)
    return tokenizer


def trained_sentencepiece(**options):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(CORPUS),
        model_writer=model,
        hard_vocab_limit=False,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        control_symbols=["<call>"],
        user_defined_symbols=["<think>"],
        num_threads=1,
        minloglevel=2,
        **{"vocab_size": 360, "byte_fallback": True} | options,
    )
    return sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())


def byte_fallback():
    """A SentencePiece model as Llama 2's `tokenizer.json` describes one."""
    model = trained_sentencepiece(model_type="bpe")
    pieces = {model.id_to_piece(token): token for token in range(model.get_piece_size())}
    tokenizer = Tokenizer(models.BPE(pieces, [], unk_token="<unk>", byte_fallback=True))
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    tokenizer.decoder = decoders.Sequence([*steps, decoders.Strip(" ", left=1)])
    tokenizer.add_special_tokens(["<s>", "</s>", "<call>"])
    return tokenizer


def spell(vocab, tokens):
    return b"".join(map(vocab.bytes_of, tokens)).decode()


@pytest.mark.parametrize(
    ("make", "least_partial"), [(byte_level, 115), (byte_fallback, 115), (unigram, 0)]
)
def test_every_token_of_a_tokenizer_json_has_the_bytes_that_it_decodes_to(make, least_partial):
    tokenizer = make()
    vocab = Vocab.from_tokenizer_json(tokenizer.to_str(), end_tokens="</s>")
    assert assert_every_token_decodes_to_its_bytes(vocab, tokenizer.decode) >= least_partial
    assert len(vocab) + len(vocab.special_tokens) == tokenizer.get_vocab_size()
    assert vocab.end_tokens == [tokenizer.token_to_id("</s>")] == [vocab.special_tokens["</s>"]]
    assert Vocab.from_huggingface(tokenizer) == vocab


def test_an_added_token_is_the_text_that_encodes_to_it():
    tokenizer = byte_level()
    tokenizer.add_tokens(["é!"])
    text = f"{UNSEEN}<tool call>é!"
    assert spell(Vocab.from_huggingface(tokenizer), tokenizer.encode(text).ids) == text


@pytest.mark.parametrize("model_type", ["bpe", "unigram"])
def test_every_token_of_a_sentencepiece_model(model_type, tmp_path):
    model = trained_sentencepiece(model_type=model_type)
    vocab = Vocab.from_sentencepiece(model)
    assert assert_every_token_decodes_to_its_bytes(vocab, model.decode) >= 115
    assert spell(vocab, model.encode(f"{UNSEEN}<think>")) == f" {UNSEEN}<think>"
    assert vocab.special_tokens == {"<unk>": 0, "<s>": 1, "</s>": 2, "<call>": 3}
    assert vocab.end_tokens == [2]

    path = tmp_path / "modèle.model"
    path.write_bytes(model.serialized_model_proto())
    by_path = Vocab.from_sentencepiece(str(path), end_tokens=["<call>", 2])
    assert (by_path, by_path.end_tokens) == (vocab, [2, 3])


def test_a_sentencepiece_model_may_have_no_end():
    assert Vocab.from_sentencepiece(trained_sentencepiece(eos_id=-1)).end_tokens == []


def test_every_token_of_a_tiktoken_encoding():
    ranks = {bytes([byte]): 255 - byte for byte in range(256)} | {b" a": 256, b"\xe6\x9d": 258}
    special = {"<|endoftext|>": 300, "<|eot|>": 302}
    encoding = tiktoken.Encoding(
        "small", pat_str=".+", mergeable_ranks=ranks, special_tokens=special
    )
    vocab = Vocab.from_tiktoken(encoding)
    assert vocab == Vocab.from_dict(ranks, special_tokens=special)
    assert (vocab.special_tokens, vocab.end_tokens, vocab.extent) == (special, [300], 303)
    assert Vocab.from_tiktoken(encoding, end_tokens="<|eot|>").end_tokens == [302]
    assert Vocab.from_tiktoken(encoding, end_tokens=[]).end_tokens == []


def test_every_form_of_the_file_gives_the_same_vocabulary(tmp_path):
    text, path = byte_level().to_str(pretty=True), tmp_path / "tokenizer.json"
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    forms = [text, text.encode(), json.loads(text), path, path.read_text(encoding="utf-8")]
    assert len(set(map(Vocab.from_tokenizer_json, forms))) == 1


def word_piece():
    tokenizer = Tokenizer(models.WordPiece({"a": 0, "##a": 1}))
    tokenizer.decoder = decoders.WordPiece()
    return tokenizer


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: Vocab.from_huggingface(word_piece()), GlrMaskError, "WordPiece is not supported"),
        (
            lambda: Vocab.from_tokenizer_json("a/b.json"),
            GlrMaskError,
            "not the text of a tokenizer",
        ),
        (lambda: Vocab.from_huggingface(unigram(), end_tokens="x"), GlrMaskError, 'called "x"'),
        (
            lambda: Vocab.from_huggingface(unigram(), end_tokens=[0, -1]),
            ValueError,
            "end_tokens[1]",
        ),
        (lambda: Vocab.from_tokenizer_json(None), TypeError, "json must be the text"),
        (lambda: Vocab.from_huggingface(None), TypeError, "tokenizer must be a model's name"),
        (lambda: Vocab.from_tiktoken("gpt2"), TypeError, "must be a tiktoken.Encoding, not str"),
        (lambda: Vocab.from_sentencepiece(7), TypeError, "must be a SentencePieceProcessor"),
        (lambda: Vocab.from_sentencepiece("absent.model"), FileNotFoundError, "absent.model"),
        (lambda: vocab_of("a", special_tokens={"<s>": 0}), GlrMaskError, "ID 0 occurs more"),
    ],
)
def test_bad_input_is_named(make, error, message):
    with pytest.raises(error, match=re.escape(message)):
        make()


def test_a_special_token_is_never_text_and_ends_the_sequence_by_default():
    vocab = vocab_of("a", "</s>", special_tokens={"</s>": 2, "<call>": 3}, end_tokens=[2])
    grammar = Grammar.from_regex(".+")
    assert allowed(grammar.compile(vocab).start()) == [0, 1]
    assert allowed(after(grammar.compile(vocab), 1)) == [0, 1, 2]
    assert allowed(after(grammar.compile(vocab, end_tokens=[]), 1)) == [0, 1]
    assert Constraint.from_ebnf('s ::= "a"', vocab).end_tokens == [2]
    assert grammar.prepare(vocab).link().end_tokens == [2]


def test_names_and_end_tokens_survive_pickles_and_artifacts():
    vocab = vocab_of("a", special_tokens={"</s>": 2}, end_tokens=[2])
    constraint = Grammar.from_regex("a").compile(vocab, end_tokens=[9])
    for copy in pickle.loads(pickle.dumps(vocab)), pickle.loads(pickle.dumps(constraint)).vocab:
        assert (copy, copy.special_tokens, copy.end_tokens) == (vocab, {"</s>": 2}, [2])


def test_the_ids_of_added_tokens_are_provisional_in_a_file_of_version_2():
    added = [{"id": 0, "content": "b", "special": True}, {"id": 1, "content": "<think>"}]
    file = {"model": {"vocab": {"a": 0, "b": 1}}, "decoder": {"type": "Fuse"}}
    vocab = Vocab.from_tokenizer_json(file | {"version": "2.0", "added_tokens": added})
    assert [vocab.bytes_of(token) for token in range(vocab.extent)] == [b"a", None, b"<think>"]
    assert vocab.special_tokens == {"b": 1}
