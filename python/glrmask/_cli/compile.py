"""`glrmask compile`."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from .failure import Failure, Status, about
from .inputs import (
    GRAMMAR_HELP,
    add_grammar_arguments,
    add_optimization_argument,
    read_vocab,
)
from .source import Source

DESCRIPTION = """\
Save a compiled grammar as an artifact

Constraint.load opens it in Python, Node and Rust."""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("grammar", metavar="GRAMMAR", help=GRAMMAR_HELP)
    parser.add_argument(
        "-o", "--output", required=True, metavar="FILE", help="the artifact, such as name.glrmask"
    )
    parser.add_argument(
        "--external-vocab",
        action="store_true",
        help="store only a digest of the vocabulary, which must then be given to load",
    )
    add_optimization_argument(parser)
    add_grammar_arguments(parser, needs_tokenizer=True)


def run(options: Namespace) -> Status:
    output, source = Path(options.output), Source(options.grammar, options)
    named = [path for _, path in options.resource + options.lark_import]
    for path in (source.file, options.tokenizer, *named):
        if path and output.exists() and os.path.exists(path) and output.samefile(path):
            raise Failure(f"{output}: the artifact would overwrite an input")
    constraint = source.compile(read_vocab(options), options.optimization)
    source.warn(constraint.warnings)
    if not constraint.end_tokens:
        source.warn(["no token will end a sequence; name the model's with --end-token"])
    with about(options.output):
        size = output.write_bytes(constraint.save(external_vocab=options.external_vocab))
    print(f"{output}: {size:,} bytes")
    return Status.SUCCESS
