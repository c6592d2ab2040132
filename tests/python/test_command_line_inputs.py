"""What the `glrmask` command reads beside JSON and grammars, and what it says about them."""

import errno
import json
import subprocess
import sys
from pathlib import Path

import pytest
from glrmask._cli.yaml_reader import json_of_yaml
from test_command_line import glrmask, write  # noqa: F401

# ruff: noqa: F811

MODELS = """\
from __future__ import annotations
from typing import Literal
from pydantic import BaseModel, Field

print("loading")

class Pet(BaseModel):
    kind: Kind
    age: int = Field(le=30)

    class Tag(BaseModel):
        id: Literal[7]

Kind = Literal["cat"]
def nap(): ...
TOOLS = [nap]
NUMBER = 1
"""
ROLL = {"name": "roll", "parameters": {"properties": {"sides": {"const": 6}}}}
CALL = '<tool_call>\n{"name": "roll", "arguments": {"sides": 6}}\n</tool_call>'


@pytest.fixture
def models(glrmask, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    before = set(sys.modules)
    Path("pets_app").mkdir()
    for name in ("pets.py", "types.py", "my pets.PY", "pets_app/base.py"):
        write(name, MODELS)
    write("pets_app/__init__.py", "")
    write("pets_app/api.py", "from .base import Pet")
    write("broken.py", "import absent_package")
    write("script.py", "raise SystemExit(0)")
    yield
    for name in set(sys.modules) - before:
        if "pets" in name or name.startswith("types_"):
            del sys.modules[name]


@pytest.mark.usefixtures("models")
@pytest.mark.parametrize(
    "module", ["pets", "pets.py", "types.py", "my pets.PY", "pets_app.api", "pets_app/api.py"]
)
def test_a_type_in_a_module_or_a_file(glrmask, module):
    status, out, err = glrmask(f"""match '{module}:Pet' --text '{{"kind": "cat", "age": 41}}'""")
    assert (status, out.splitlines()[-1], err) == (1, "/age: 41 is over maximum 30", "loading\n")
    assert sys.modules["types"].SimpleNamespace


@pytest.mark.usefixtures("models")
def test_a_nested_class_and_a_list_of_tools(glrmask):
    assert glrmask("""match pets:Pet.Tag --text '{"id": 7}'""").status == 0
    assert '"name": "nap"' in glrmask("sample pets:TOOLS --tool-choice nap -n 1").out


@pytest.mark.usefixtures("models")
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sample pets:Cat", "pets has no Cat; it defines Pet"),
        ("sample absent:Pet", "No module named 'absent'"),
        ("sample absent.py:Pet", "there is no file absent.py"),
        ("sample broken:Pet", "No module named 'absent_package'"),
        ("sample script.py:Pet", "cannot import it: SystemExit"),
        ("sample pets:NUMBER", "pets:NUMBER: a schema must be"),
        ("sample pets.py", "as in pets.py:Type"),
        ("compile pets:Pet -t tokenizer.json -o pets.py", "would overwrite an input"),
    ],
)
def test_a_name_that_leads_to_no_type(glrmask, line, message):
    status, out, err = glrmask(line)
    assert (status, out) == (2, "")
    assert message in err


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[1e3, 1.5E-2, +1, .5, 1., 0x1F, 0o17, -0]", "[1e3,1.5E-2,1,0.5,1,31,15,-0]"),
        ("0.1000000000000000000000000000001", "0.1000000000000000000000000000001"),
        ("[2024-01-02, 12:30, =, y, 1.2.3]", '["2024-01-02","12:30","=","y","1.2.3"]'),
        ("[~, null, True, 'no', '1', !!str 1]", '[null,null,true,"no","1","1"]'),
        ("on: 1\n200: 2\nnull:\n", '{"on":1,"200":2,"null":null}'),
        ("a: &a {b: 1, c: 2}\nd: {c: 3, <<: *a}", '{"a":{"b":1,"c":2},"d":{"c":3,"b":1}}'),
        ("a: |\n  no\n", '{"a":"no\\n"}'),
    ],
)
def test_yaml_is_read_by_version_1_2(text, expected):
    assert json_of_yaml(text, pytest.fail) == expected


def test_yaml_that_version_1_1_reads_otherwise_gets_a_warning(glrmask):
    write("a.yaml", "enum:\n- no\n- 010\n- 1_000\n")
    status, out, err = glrmask("sample a.yaml -n 60 --seed 0")
    assert (status, set(out.split()) - {"10.0"}) == (0, {'"no"', "10", '"1_000"'})
    assert [line.partition(", as in")[0] for line in err.splitlines()] == [
        'a.yaml: warning: line 2, column 3: no is read as "no"',
        "a.yaml: warning: line 3, column 3: 010 is read as 10",
        'a.yaml: warning: line 4, column 3: 1_000 is read as "1_000"',
    ]


LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("type: string\ntype: 'null'", "line 2, column 1: the key 'type' occurs twice"),
        ("maximum: .inf", "line 1, column 10: JSON has no number .inf"),
        ("const: !!binary aGk=", "JSON has nothing for 'aGk=' with the tag"),
        ("const: !!set {a}", "JSON has nothing for the tag"),
        ("const: !custom [a]", "JSON has nothing for the tag !custom"),
        ("? [a]\n: 1", "a key must be a string"),
        ("$ref: #/$defs/a", "line 1, column 6: #/$defs/a is a comment"),
        ("title: é\nenum:\n- #fff", "line 3, column 2: #fff is a comment"),
        ("<<: 1", "only a mapping can be merged"),
        ("&a {items: *a}", "an alias is inside its own anchor"),
        (
            "type: string\n---\ntype: number",
            "line 2, column 1: this is not YAML: expected a single",
        ),
        ("a:\n\tb: 1", "line 2, column 1: this is not YAML"),
        ("const: a\x85b", "line 1: YAML's versions disagree on a raw \\u0085"),
        ("const: \x00", "this is not YAML"),
        ("# Nothing.\n", "holds no YAML document"),
        ("type: [string, null]", "/type/1"),
        pytest.param(LAUGHS, "over 16,777,216 characters", id="laughs"),
    ],
)
def test_yaml_that_is_refused(glrmask, text, message):
    write("a.yml", text)
    status, _, err = glrmask("check a.yml")
    assert status == 1
    assert message in err


def test_yaml_on_standard_input_and_in_a_resource(glrmask):
    write("one.yaml", "\ufeffenum:\r\n  - 1\r\n")
    line = "match - -f yaml --resource urn:one one.yaml --text 1"
    assert glrmask(line, stdin=b"$ref: urn:one") == (0, "text: ok\n", "")


def test_yaml_without_its_library(glrmask, monkeypatch):
    write("a.yaml", "type: string")
    monkeypatch.setitem(sys.modules, "yaml", None)
    monkeypatch.delitem(sys.modules, "glrmask._cli.yaml_reader")
    assert glrmask("check a.yaml") == (2, "", "a.yaml: YAML needs PyYAML; run pip install pyyaml\n")


@pytest.mark.parametrize("name", ["tools.json", "tools.yaml"])
@pytest.mark.parametrize(
    "tools",
    [
        [ROLL],
        [{"type": "function", "function": ROLL}],
        {"model": "m", "tools": [ROLL]},
        {"functionDeclarations": [ROLL]},
        {"toolConfig": {"tools": [{"toolSpec": ROLL}]}},
    ],
)
def test_a_list_of_tools_is_known_by_its_shape(glrmask, name, tools):
    write(name, json.dumps(tools))
    texts = (CALL, CALL.replace("6", "7"))
    assert [glrmask(f"match {name} --text '{it}'").status for it in texts] == [0, 1]


def test_a_schema_with_a_key_called_tools_is_a_schema(glrmask):
    write("a.json", '{"type": "integer", "tools": []}')
    assert [glrmask(f"match a.json --text {it}").status for it in ("1", "a")] == [0, 1]


@pytest.mark.parametrize(
    ("option", "text", "statuses"),
    [
        ("--tool-choice required", "Hello", [0, 1]),
        ("""--tool-choice '{"type": "any"}'""", "Hello", [0, 1]),
        ("--tool-choice none", CALL, [0, 1]),
        ("--tool-choice roll", f"Hello {CALL}", [0, 1]),
        ("--no-parallel", f"{CALL}\n{CALL}", [0, 1]),
        ("--reasoning required", CALL, [0, 1]),
        ("--tool-style mistral", "[TOOL_CALLS] 1", [0, 1]),
        ("--whitespace compact", CALL, [0, 1]),
    ],
)
def test_the_options_of_tools(glrmask, option, text, statuses):
    write("tools.json", json.dumps([ROLL]))
    lines = (f"match tools.json {it} --text '{text}'" for it in ("", option))
    assert [glrmask(line).status for line in lines] == statuses


@pytest.mark.parametrize(
    "command",
    [
        "check",
        "check -t tokenizer.json",
        "match --text b",
        "sample",
        "compile -t tokenizer.json --end-token 0 -o a.glrmask",
        "bench -t tokenizer.json -n 1",
    ],
)
def test_each_command_prints_a_warning_once_unless_told_not_to(glrmask, command):
    write("a.gbnf", 'root ::= "a"\nroot ::= "b"')
    name, _, options = command.partition(" ")
    status, _, err = glrmask(f"{name} a.gbnf {options}")
    [line] = err.splitlines()
    assert (status, line.startswith("a.gbnf: warning: line 2, column 1: ")) == (0, True)
    assert glrmask(f"{name} a.gbnf {options} --no-warnings").err == ""


def test_a_real_process_prints_a_warning_once(glrmask):
    write("a.gbnf", 'root ::= "a"\nroot ::= "b"')
    ran = subprocess.run([sys.executable, "-m", "glrmask", "sample", "a.gbnf"], capture_output=True)
    assert len(ran.stderr.splitlines()) == 1


@pytest.mark.parametrize(
    ("text", "last_line"),
    [
        (b'{"name": "\\u001b", "age": -1}\r\n', "/age: -1 is under minimum 0"),
        ('{"\u202e": 1}'.encode(), "the key age is missing"),
        (b"[" * 300, "there is no explanation: in the text: "),
        (b'"\xff"', "the text is not UTF-8"),
    ],
    ids=["value", "hidden", "deep", "bytes"],
)
def test_match_explains_as_far_as_it_can(glrmask, text, last_line):
    status, out, _ = glrmask("match person.json --exact -", stdin=text)
    assert (status, out.splitlines()[-1].startswith(last_line)) == (1, True)
    assert all(line.isprintable() for line in out.splitlines())


@pytest.mark.parametrize(("platform", "status"), [("win32", 0), ("linux", 2)])
def test_windows_reports_a_closed_pipe_as_an_invalid_argument(
    glrmask, monkeypatch, platform, status
):
    def refuse(_):
        raise OSError(errno.EINVAL, "Invalid argument")

    with open("out", "w") as out, monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        patch.setattr(sys, "stdout", out)
        patch.setattr(out, "write", refuse)
        assert glrmask("match person.json --text 1").status == status
