"""`glrmask parse`."""

import json
import sys
from argparse import ArgumentParser, Namespace

from .._error import GlrMaskError
from .._generated import Constraint
from .failure import Failure, Status, shown
from .files import read_text
from .inputs import GRAMMAR_HELP, add_grammar_arguments, compiled_for_file

DESCRIPTION = """\
Take a model's reply apart into its reasoning, its text and its calls

The grammar is a list of tools, or any other with --reasoning. It prints an
assistant's message as in OpenAI's chat API. A file is read as `match` reads one.
Exits with 1 if the reply is refused."""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("grammar", metavar="GRAMMAR", help=GRAMMAR_HELP)
    parser.add_argument("file", metavar="FILE", help="the reply; - is standard input")
    parser.add_argument("--text", action="store_true", help="FILE is the reply itself, not a name")
    parser.add_argument(
        "--arguments-as-text", action="store_true", help="print each call's arguments as a string"
    )
    add_grammar_arguments(parser)


def run(options: Namespace) -> Status:
    _, constraint = compiled_for_file(options)
    name = "text" if options.text else shown(options.file)
    reply = options.file if options.text else read_text(options.file)
    try:
        reply = reply if options.text else _without_final_space(reply, constraint)
        message = constraint.parse_reply(reply, arguments_as_text=options.arguments_as_text)
    except ValueError as error:
        if not isinstance(error, GlrMaskError) or error.kind != "rejected":
            raise Failure(f"{name}: {error}") from None
        print(f"{name}: {error}", file=sys.stderr)
        return Status.NO
    sys.stdout.buffer.write(json.dumps(message, indent=2, ensure_ascii=False).encode() + b"\n")
    return Status.SUCCESS


def _without_final_space(text: str, constraint: Constraint) -> str:
    """The text of a file, with no more white space at its end than the grammar needs."""
    needed = len(text.rstrip(" \t\n"))
    state = constraint.start()
    try:
        state.commit_bytes(text[:needed].encode())
        for end in range(needed, len(text)):
            if state.is_accepting():
                return text[:end]
            state.commit_bytes(text[end].encode())
    except GlrMaskError:
        # Parsing says what is wrong, unless this was only an end token.
        return text[:needed]
    return text if state.is_accepting() else text[:needed]
