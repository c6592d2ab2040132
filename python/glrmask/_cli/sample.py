"""`glrmask sample`."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from .._generated import Constraint
from .failure import Failure, Status, about, shown
from .inputs import GRAMMAR_HELP, add_grammar_arguments, positive, read_vocab
from .sampler import Sampler
from .source import Source

DESCRIPTION = """\
Print random texts that the grammar allows

They lean towards short ASCII text, so they are examples and not an even draw."""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("grammar", metavar="GRAMMAR", help=GRAMMAR_HELP)
    add_sampling_arguments(parser, count=3, seed=None)
    parser.add_argument(
        "--jsonl", action="store_true", help="print each as a JSON string, so that it is one line"
    )
    add_grammar_arguments(parser, whitespace="spaced")


def add_sampling_arguments(parser: ArgumentParser, *, count: int, seed: int | None) -> None:
    parser.add_argument(
        "-n", "--count", type=positive, default=count, help="how many texts (default: %(default)s)"
    )
    parser.add_argument("--seed", type=int, default=seed, help="the same one gives the same texts")
    parser.add_argument(
        "--max-length",
        type=positive,
        default=10_000,
        metavar="BYTES",
        help="the longest text (default: %(default)s)",
    )


def run(options: Namespace) -> Status:
    source = Source(options.grammar, options)
    constraint = source.compile(read_vocab(options))
    source.warn(constraint.warnings)
    vocab = constraint.vocab
    names = {token: name.encode() for name, token in vocab.special_tokens.items()}
    for tokens in samples(source, constraint, options):
        text = b"".join(vocab.bytes_of(it) or names.get(it, b"<[%d]>" % it) for it in tokens)
        if options.jsonl:
            text = json.dumps(text.decode(errors="surrogateescape")).encode()
        sys.stdout.buffer.write(text + b"\n")
    return Status.SUCCESS


def samples(source: Source, constraint: Constraint, options: Namespace) -> Iterator[list[int]]:
    sampler = Sampler(constraint, source.bytes, options.seed)
    for _ in range(options.count):
        with about(options.grammar):
            tokens = sampler.sample(options.max_length)
        if tokens is None:
            raise Failure(
                f"{shown(options.grammar)}: even the shortest text is longer than "
                f"{options.max_length:,} bytes; try a higher --max-length"
            )
        yield tokens
