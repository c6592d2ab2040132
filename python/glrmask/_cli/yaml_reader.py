"""Turns YAML into JSON text, by the core schema of YAML 1.2, as OpenAPI asks.

PyYAML only parses. Its own values are those of YAML 1.1, where `no` is false, `1e3` is a string,
`12:30` is 750 and the last of two equal keys wins. They would also lose a long number's digits.
"""

import json
import re
from collections.abc import Callable
from decimal import Decimal

import yaml

_TAG = "tag:yaml.org,2002:"
_PLAIN_FORMS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?[0-9]+|0o[0-7]+|0x[0-9a-fA-F]+",
    "float": r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?"
    r"|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)",
    "merge": r"<<",
}
_DIFFERS_IN_1_1 = re.compile(
    r"yes|Yes|YES|no|No|NO|on|On|ON|off|Off|OFF|[-+]?(0[0-9]+|0b[01]+|[0-9]+(_[0-9]+)+(\.[0-9]*)?)"
)
_JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_LINE_BREAK_IN_1_1 = re.compile("[\x85\u2028\u2029]")
_VALUE_LOST_TO_A_COMMENT = re.compile(r"[ \t]+(#\S+)")
# The engine's own limit on a source. A few aliases can stand for far more.
_MOST_CHARACTERS = 16 << 20


class _Parser(yaml.BaseLoader):
    """Tags each plain scalar by its form. It is never asked to construct an object."""


for _name, _form in _PLAIN_FORMS.items():
    _Parser.add_implicit_resolver(_TAG + _name, re.compile(rf"(?:{_form})\Z"), None)


def json_of_yaml(text: str, warn: Callable[[str], None]) -> str:
    """Raises `ValueError`, with the place, if the text is not YAML or JSON cannot hold it."""
    if found := _LINE_BREAK_IN_1_1.search(text):
        line, escape = text.count("\n", 0, found.start()) + 1, f"\\u{ord(found[0]):04x}"
        raise ValueError(
            f'line {line}: YAML\'s versions disagree on a raw {escape}; write "{escape}"'
        )
    try:
        root = yaml.compose(text, _Parser)
        if root is None:
            raise ValueError("the file holds no YAML document")
        return _Writer(text, warn).json(root)
    except yaml.MarkedYAMLError as error:
        cause = ", ".join(filter(None, [error.context, error.problem]))
        raise ValueError(f"{_place(error.problem_mark)}: this is not YAML: {cause}") from None
    except yaml.YAMLError as error:
        raise ValueError(f"this is not YAML: {str(error).splitlines()[0]}") from None
    except RecursionError:
        raise ValueError("it nests too deeply, or an alias is inside its own anchor") from None


class _Writer:
    """An alias is the very node of its anchor, so each result is kept by node and made once."""

    def __init__(self, source: str, warn: Callable[[str], None]) -> None:
        self._source, self._warn = source, warn
        self._texts: dict[yaml.Node, str] = {}
        self._members: dict[yaml.Node, dict[str, yaml.Node]] = {}

    def json(self, node: yaml.Node) -> str:
        if node not in self._texts:
            self._texts[node] = self._write(node)
        return self._texts[node]

    def _write(self, node: yaml.Node) -> str:
        if isinstance(node, yaml.ScalarNode):
            text = _scalar(node)
            if node.style is None:
                self._review_unquoted(node, text)
            return text
        if isinstance(node, yaml.SequenceNode) and node.tag == _TAG + "seq":
            return f"[{self._join(node, [('', item) for item in node.value])}]"
        members = self._members_of(node).items()
        return f"{{{self._join(node, [(json.dumps(key) + ':', it) for key, it in members])}}}"

    def _review_unquoted(self, node: yaml.ScalarNode, reading: str) -> None:
        lost = _VALUE_LOST_TO_A_COMMENT.match(self._source, node.end_mark.index)
        if lost and not node.value:
            raise _fault(node, f"{lost[1]} is a comment, which leaves no value here; quote it")
        if _DIFFERS_IN_1_1.fullmatch(node.value):
            self._warn(
                f"{_place(node.start_mark)}: {node.value} is read as {reading}, as in YAML 1.2 "
                "but not 1.1; quote a string, and write anything else as JSON does"
            )

    def _join(self, parent: yaml.Node, children: list[tuple[str, yaml.Node]]) -> str:
        if sum(len(label) + len(self.json(it)) for label, it in children) > _MOST_CHARACTERS:
            raise _fault(parent, f"as JSON, this has over {_MOST_CHARACTERS:,} characters")
        return ",".join(label + self.json(it) for label, it in children)

    def _members_of(self, node: yaml.Node) -> dict[str, yaml.Node]:
        """A key is the string that is written, since JSON has no other keys."""
        if node in self._members:
            return self._members[node]
        if node.tag != _TAG + "map" or not isinstance(node, yaml.MappingNode):
            raise _fault(node, f"JSON has nothing for the tag {node.tag}")
        members, written = dict[str, yaml.Node](), set[str]()
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _fault(key, "a key must be a string")
            if key.value in written:
                raise _fault(key, f"the key {key.value!r} occurs twice in one mapping")
            written.add(key.value)
            if key.tag == _TAG + "merge":
                self._merge(value, members)
            else:
                members[key.value] = value
        self._members[node] = members
        return members

    def _merge(self, node: yaml.Node, members: dict[str, yaml.Node]) -> None:
        for source in node.value if isinstance(node, yaml.SequenceNode) else [node]:
            if not isinstance(source, yaml.MappingNode):
                raise _fault(source, "only a mapping can be merged with <<")
            for key, value in self._members_of(source).items():
                members.setdefault(key, value)


def _scalar(node: yaml.ScalarNode) -> str:
    kind, text = node.tag.removeprefix(_TAG), str(node.value)
    if kind in ("str", "merge"):
        return json.dumps(text)
    if kind not in _PLAIN_FORMS or not re.fullmatch(_PLAIN_FORMS[kind], text):
        raise _fault(node, f"JSON has nothing for {text!r} with the tag {node.tag}")
    if kind in ("null", "bool"):
        return text.lower() if kind == "bool" else "null"
    if _JSON_NUMBER.fullmatch(text):
        return text
    if text.startswith(("0o", "0x")):
        return str(int(text, 0))
    try:
        return str(Decimal(text))
    except ArithmeticError:
        raise _fault(node, f"JSON has no number {text}") from None


def _fault(node: yaml.Node, message: str) -> ValueError:
    return ValueError(f"{_place(node.start_mark)}: {message}")


def _place(mark: yaml.Mark | None) -> str:
    return f"line {mark.line + 1}, column {mark.column + 1}" if mark else "somewhere"
