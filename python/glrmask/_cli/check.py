"""`glrmask check`."""

import sys
from argparse import ArgumentParser, Namespace

from .failure import Failure, Refusal, Status, shown
from .inputs import GRAMMAR_HELP, add_grammar_arguments, read_vocab
from .source import Source

DESCRIPTION = """\
Find what would stop a grammar or schema from compiling

Exits with 1 if any is refused."""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("grammars", nargs="+", metavar="GRAMMAR", help=GRAMMAR_HELP)
    add_grammar_arguments(parser)


def run(options: Namespace) -> Status:
    vocab, worst = read_vocab(options), Status.SUCCESS
    for path in options.grammars:
        try:
            source = Source(path, options)
            source.warn(source.check(vocab))
            print(f"{shown(path)}: ok", flush=True)
        except Failure as failure:
            print(failure, file=sys.stderr)
            worst = max(worst, Status.NO if isinstance(failure, Refusal) else Status.TROUBLE)
    return worst
