"""The arguments that commands share."""

import inspect
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from .._generated import (
    Constraint,
    Grammar,
    KeyOrder,
    LarkProfile,
    Lexing,
    Optimization,
    Reasoning,
    ToolStyle,
    Vocab,
    Whitespace,
)
from .failure import Failure
from .source import FORMAT_BY_SUFFIX, FORMATS, TOOL_CHOICES, Source

GRAMMAR_HELP = "a schema, module:Type, tool list, grammar or artifact; - is standard input"


def add_grammar_arguments(
    parser: ArgumentParser, *, needs_tokenizer: bool = False, whitespace: str | None = None
) -> None:
    parser.add_argument(
        "-f",
        "--format",
        choices=FORMATS,
        metavar="FORMAT",
        help=f"one of %(choices)s; needed unless the name ends in {', '.join(FORMAT_BY_SUFFIX)}",
    )
    parser.add_argument(
        "-t",
        "--tokenizer",
        required=needs_tokenizer,
        help="a tokenizer.json, or if transformers is installed a model's name or folder"
        + ("" if needs_tokenizer else "; needed only if the grammar names tokens"),
    )
    parser.add_argument(
        "--end-token",
        action="append",
        type=lambda text: int(text) if text.isdecimal() else text,
        metavar="TOKEN",
        help="the name or ID of a token that ends a sequence; may be repeated",
    )
    parser.add_argument(
        "--lark-profile",
        choices=[profile.value for profile in LarkProfile],
        default="recognition",
        help="llm adds exact tokens, lazy terminals and %%json to Lark (default: %(default)s)",
    )
    parser.add_argument(
        "--lark-import",
        nargs=2,
        action="append",
        default=[],
        metavar=("MODULE", "FILE"),
        help="a Lark grammar that %%import may name; may be repeated",
    )
    parser.add_argument(
        "--lexing",
        choices=[lexing.value for lexing in Lexing],
        default="auto",
        help="where the terminals of Lark and EBNF end (default: %(default)s)",
    )
    parser.add_argument(
        "--max-ignored",
        type=positive,
        metavar="N",
        help="the most characters of ignored text in a row, in Lark and GLRM",
    )
    parser.add_argument("-q", "--no-warnings", action="store_true", help="print no warnings")
    _add_schema_arguments(parser, whitespace)
    _add_tool_arguments(parser)


def _add_schema_arguments(parser: ArgumentParser, whitespace: str | None) -> None:
    schema = parser.add_argument_group("options for a JSON Schema")
    schema.add_argument(
        "--whitespace",
        choices=[layout.value for layout in Whitespace],
        default=whitespace or _library_default("whitespace"),
        help="the white space between the parts of a value (default: %(default)s)",
    )
    schema.add_argument(
        "--key-order",
        choices=[order.value for order in KeyOrder],
        default=_library_default("key_order"),
        help="the order of an object's keys (default: %(default)s)",
    )
    schema.add_argument(
        "--no-additional-properties",
        action="store_true",
        help="forbid keys that a schema does not mention, unless it says otherwise",
    )
    schema.add_argument("--no-check-formats", action="store_true", help="ignore `format`")
    schema.add_argument(
        "--relax", action="store_true", help="leave out what cannot be enforced, with a warning"
    )
    schema.add_argument(
        "--resource",
        nargs=2,
        action="append",
        default=[],
        metavar=("URI", "FILE"),
        help="another schema that $ref may name; may be repeated",
    )


def _library_default(option: str) -> str:
    return str(inspect.signature(Grammar.from_json_schema).parameters[option].default)


def _add_tool_arguments(parser: ArgumentParser) -> None:
    tools = parser.add_argument_group("options for tools and reasoning")
    tools.add_argument(
        "--tool-style",
        choices=[style.value for style in ToolStyle],
        default="auto",
        metavar="STYLE",
        help="the model's family: one of %(choices)s (default: as --tokenizer shows, or hermes)",
    )
    tools.add_argument(
        "--tool-choice",
        default="auto",
        metavar="CHOICE",
        help=f"{', '.join(TOOL_CHOICES)}, the name of a tool to call, or a vendor's choice as JSON "
        "(default: %(default)s)",
    )
    tools.add_argument("--no-parallel", action="store_true", help="allow at most one call")
    tools.add_argument(
        "--reasoning",
        choices=[mode.value for mode in Reasoning],
        help="whether free text between delimiters such as <think> and </think> comes first, "
        "before any grammar (default: auto for tools, and otherwise none)",
    )
    tools.add_argument(
        "--max-reasoning-tokens", type=positive, metavar="N", help="force its end after N tokens"
    )


def add_optimization_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--optimization",
        choices=[level.value for level in Optimization],
        default="auto",
        help="how much is worked out ahead; masks are the same (default: %(default)s)",
    )


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise ArgumentTypeError(f"{text!r} is not a whole number above zero")
    return int(text)


def compiled_for_file(options: Namespace) -> tuple[Source, Constraint]:
    """The grammar of a command that also reads a text, whose warnings have been printed."""
    if options.grammar == options.file == "-" and not options.text:
        raise Failure("the grammar and the text cannot both be standard input")
    source = Source(options.grammar, options)
    constraint = source.compile(read_vocab(options))
    source.warn(constraint.warnings)
    return source, constraint


def read_vocab(options: Namespace) -> Vocab | None:
    name, end_tokens = options.tokenizer, options.end_token
    if name is None:
        if end_tokens:
            raise Failure("--end-token needs --tokenizer")
        return None
    try:
        if name.lower().endswith(".json"):
            return Vocab.from_tokenizer_json(Path(name), end_tokens=end_tokens)
        return Vocab.from_huggingface(name, end_tokens=end_tokens)
    except ImportError:
        raise Failure(f"{name}: install transformers, or give a tokenizer.json") from None
    except (OSError, TypeError, ValueError) as error:
        raise Failure(f"{name}: {getattr(error, 'strerror', None) or error}") from None
