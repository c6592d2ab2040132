"""`glrmask match`."""

import unicodedata
from argparse import ArgumentParser, Namespace

from .._error import GlrMaskError
from .._generated import ConstraintState, Grammar
from .failure import Status, about, shown
from .files import read_bytes, read_text
from .inputs import GRAMMAR_HELP, add_grammar_arguments, compiled_for_file

DESCRIPTION = """\
Match a text, or show where it fails and what was expected there

For a JSON Schema it also says why, in the schema's terms.
A file is read as text: CRLF counts as LF, and a byte-order mark and final white
space that the grammar does not want are ignored. Exits with 1 if it fails."""

_CHUNK = 4096
_CONTEXT = 50


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("grammar", metavar="GRAMMAR", help=GRAMMAR_HELP)
    parser.add_argument("file", metavar="FILE", help="the text to match; - is standard input")
    parser.add_argument("--text", action="store_true", help="FILE is the text itself, not a name")
    parser.add_argument("--exact", action="store_true", help="match the file byte for byte")
    add_grammar_arguments(parser)


def run(options: Namespace) -> Status:
    source, constraint = compiled_for_file(options)
    name = "text" if options.text else shown(options.file)
    if options.text:
        text = needed = options.file
    elif options.exact:
        text = needed = read_bytes(options.file).decode(errors="surrogateescape")
    else:
        text = read_text(options.file)
        needed = text.rstrip(" \t\n")

    state = constraint.start()
    with about(name):
        offset = _advance(state, needed)
        matches = offset == len(needed) and _accepts_with_some(state.clone(), text[offset:])
        expected = state.expected()
    if matches:
        print(f"{name}: ok")
        return Status.SUCCESS
    print(_report(name, needed, offset, expected))
    if source.format == "json-schema":
        for reason in _reasons(source.grammar(), needed):
            print(_visible(reason))
    return Status.NO


def _reasons(grammar: Grammar, text: str) -> list[str]:
    if any(map(_is_stray_byte, text)):
        return ["the text is not UTF-8"]
    try:
        mismatches = grammar.explain(text)
    except GlrMaskError as error:
        return [f"there is no explanation: {error}"]
    return [f"{it.pointer}: {it.message}" if it.pointer else it.message for it in mismatches]


def _advance(state: ConstraintState, text: str) -> int:
    """Commits as many characters as the grammar takes, and returns their number."""
    offset = 0
    for step in (_CHUNK, 1):
        while offset < len(text) and _try_commit(state, text[offset : offset + step]):
            offset = min(offset + step, len(text))
    return offset


def _accepts_with_some(state: ConstraintState, white_space: str) -> bool:
    for character in white_space:
        if state.is_accepting() or not _try_commit(state, character):
            break
    return state.is_accepting()


def _try_commit(state: ConstraintState, text: str) -> bool:
    try:
        state.commit_bytes(text.encode(errors="surrogateescape"))
    except GlrMaskError as error:
        if error.kind != "rejected":
            raise
        state.rollback(1)
        return False
    return True


def _report(name: str, text: str, offset: int, expected: str) -> str:
    before = text[:offset].rpartition("\n")[2]
    after = text[offset:].partition("\n")[0]
    line, column = text.count("\n", 0, offset) + 1, len(before) + 1
    found = f"`{_visible(text[offset])}`" if offset < len(text) else "the end"
    before = "..." * (len(before) > _CONTEXT) + _visible(before[-_CONTEXT:])
    after = _visible(after[:_CONTEXT]) + "..." * (len(after) > _CONTEXT)
    return (
        f"{name}:{line}:{column}: expected {expected}, found {found}\n"
        f"  {before}{after}\n"
        f"  {' ' * _width(before)}^"
    )


def _visible(text: str) -> str:
    """Escapes what a terminal would hide or obey, and the bytes that were not UTF-8."""

    def escape(character: str) -> str:
        is_byte = _is_stray_byte(character)
        return f"\\x{ord(character) & 0xFF:02x}" if is_byte else ascii(character)[1:-1]

    return "".join(it if it.isprintable() else escape(it) for it in text)


def _is_stray_byte(character: str) -> bool:
    return "\udc80" <= character <= "\udcff"


def _width(text: str) -> int:
    spacing = (it for it in text if not unicodedata.combining(it))
    return sum(1 + (unicodedata.east_asian_width(it) in ("W", "F")) for it in spacing)
