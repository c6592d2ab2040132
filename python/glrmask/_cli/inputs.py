"""The arguments that commands share, and the files that they name."""

import io
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from .._generated import Constraint, Grammar, KeyOrder, LarkProfile, Optimization, Vocab, Whitespace
from .._hosts.requests import lark_token_names
from .failure import Failure, about, shown

GRAMMAR_HELP = "a schema, a grammar or an artifact; - is standard input"
_FORMATS = {
    ".json": "json-schema",
    ".glrm": "glrm",
    ".ebnf": "ebnf",
    ".gbnf": "gbnf",
    ".lark": "lark",
    ".regex": "regex",
    ".glrmask": "artifact",
}


def add_grammar_arguments(
    parser: ArgumentParser, *, needs_tokenizer: bool = False, whitespace: str = "flexible"
) -> None:
    parser.add_argument(
        "-f",
        "--format",
        choices=[*_FORMATS.values(), "structural-tag"],
        metavar="FORMAT",
        help=f"one of %(choices)s; needed unless the name ends in {', '.join(_FORMATS)}",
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
    schema = parser.add_argument_group("options for a JSON Schema")
    schema.add_argument(
        "--whitespace",
        choices=[layout.value for layout in Whitespace],
        default=whitespace,
        help="the white space between the parts of a value (default: %(default)s)",
    )
    schema.add_argument(
        "--key-order",
        choices=[order.value for order in KeyOrder],
        default="declared",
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


class Source:
    """A grammar's file, read once."""

    def __init__(self, path: str, options: Namespace) -> None:
        self.path, self._options = path, options
        self.bytes = read_bytes(path)
        self.format = options.format or _FORMATS.get(Path(path).suffix.lower())
        if self.format is None:
            raise Failure(f"{shown(path)}: the name does not tell the format; give --format")

    def compile(
        self, vocab: Vocab | None, optimization: Optimization | str = Optimization.AUTO
    ) -> Constraint:
        """With no vocabulary, an artifact has its own and a grammar gets one of single bytes."""
        with about(self.path):
            if self.format == "artifact":
                return Constraint.load(self.bytes, vocab)
            if vocab is None:
                vocab = Vocab.from_id_to_bytes({byte: bytes([byte]) for byte in range(256)})
            return self._grammar(vocab).compile(vocab, optimization=Optimization(optimization))

    def check(self, vocab: Vocab | None) -> list[str]:
        """Returns the warnings."""
        if vocab is not None or self.format == "artifact":
            return self.compile(vocab).warnings
        with about(self.path):
            return self._grammar(None).check()

    def warn(self, warnings: list[str]) -> None:
        for warning in warnings:
            print(f"{shown(self.path)}: warning: {warning}", file=sys.stderr)

    def _grammar(self, vocab: Vocab | None) -> Grammar:
        text, options = _decode(self.bytes), self._options
        match self.format:
            case "glrm":
                return Grammar.from_glrm(text)
            case "ebnf":
                return Grammar.from_ebnf(text)
            case "gbnf":
                return Grammar.from_gbnf(text)
            case "lark":
                names = None if vocab is None else lark_token_names(vocab)
                return Grammar.from_lark(text, profile=options.lark_profile, token_names=names)
            case "regex":
                # Spaces at the end of the pattern's own line are part of it.
                end = text.find("\n", len(text.rstrip(" \t\n")))
                return Grammar.from_regex(text if end < 0 else text[:end])
        is_tag = self.format == "structural-tag"
        return (Grammar.from_structural_tag if is_tag else Grammar.from_json_schema)(
            text,
            whitespace=options.whitespace,
            key_order=options.key_order,
            additional_properties=not options.no_additional_properties,
            check_formats=not options.no_check_formats,
            on_unsupported="relax" if options.relax else "error",
            resources={uri: read_text(path) for uri, path in options.resource},
        )


def read_bytes(path: str) -> bytes:
    with about(path):
        return sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()


def read_text(path: str) -> str:
    with about(path):
        return _decode(read_bytes(path))


def _decode(data: bytes) -> str:
    """UTF-8 with no byte-order mark, and with each kind of line break as a line feed."""
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
