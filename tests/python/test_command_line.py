"""The `glrmask` command."""

import codecs
import io
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import jsonschema
import pytest
from glrmask import Constraint, Vocab
from glrmask._cli import main

GUIDE = Path(__file__).parents[2] / "docs/command-line.md"
PERSON = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "age": {"type": "integer", "minimum": 0}},
    "required": ["name", "age"],
    "additionalProperties": False,
}
PIECES = [*map(chr, range(32, 127)), '{"', '":', "name", "age"]
TOKENIZER = {
    "model": {"type": "BPE", "vocab": {it: id for id, it in enumerate(PIECES)}, "merges": []},
    "decoder": {"type": "Fuse"},
    "added_tokens": [{"id": len(PIECES), "content": "<|call|>", "special": True}],
}


class Result(NamedTuple):
    status: int
    out: str
    err: str


def write(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


@pytest.fixture
def glrmask(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write("person.json", json.dumps(PERSON, indent=2))
    write("tokenizer.json", json.dumps(TOKENIZER))

    def run(line, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        try:
            status = main(shlex.split(line))
        except SystemExit as stop:
            status = stop.code
        return Result(status, *capsys.readouterr())

    return run


@pytest.mark.parametrize("end", ["", "\n", " \r\n\r\n"])
def test_parse_ignores_the_white_space_at_the_end_of_a_file(glrmask, end):
    write("tools.json", '[{"name": "f"}]')
    call = '<tool_call>{"name": "f", "arguments": {}}</tool_call>'
    result = glrmask("parse tools.json - --tool-choice f", stdin=(call + end).encode())
    assert json.loads(result.out)["tool_calls"][0]["function"] == {"name": "f", "arguments": {}}
    result = glrmask("parse tools.json - --tool-choice f", stdin=(call[:-1] + end).encode())
    assert result.status == 1
    assert "the reply is cut short" in result.err


def test_parse_keeps_the_white_space_that_an_answer_needs(glrmask):
    write("line.regex", r"[a-z]+\n")
    result = glrmask("parse line.regex - --reasoning started", stdin=b"Hm.</think>ok\n\n")
    assert json.loads(result.out)["content"] == "ok\n"


def test_the_guide(glrmask):
    text = GUIDE.read_text(encoding="utf-8")
    steps = [
        step.partition("\n")
        for block in re.findall(r"```console\n(.*?)```", text, re.DOTALL)
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]
    ]
    for command, _, shown in steps:
        program, _, arguments = command.partition(" ")
        if program == "cat":
            write(arguments, shown)
        else:
            result = glrmask(arguments)
            assert result.out + result.err == shown
    assert len(steps) >= 7


@pytest.mark.parametrize("command", ["", "check", "match", "sample", "compile", "bench"])
def test_help_and_usage(glrmask, command):
    status, out, _ = glrmask(f"{command} --help")
    assert (status, out.startswith(f"usage: glrmask {command}")) == (0, True)
    status, _, err = glrmask(command)
    assert (status, "required" in err) == (2, True)


SOURCES = {
    "json": '{\n  "type": "integer",\n  "enum": [12]\n}\n',
    "glrm": 'start s;\n// é\nnt s = "12";\n',
    "ebnf": 's ::= "1" t\nt ::= "2"\n',
    "gbnf": '# é\nroot ::= "1" t\nt ::= "2"\n',
    "lark": 'start: "1" t\nt: "2"\n',
    "regex": "1[2]\n",
}


@pytest.mark.parametrize("suffix", SOURCES)
@pytest.mark.parametrize(("mark", "line_break"), [("", "\n"), ("\ufeff", "\r\n")])
def test_files_as_editors_save_them(glrmask, suffix, mark, line_break):
    name = f"größe 東.{suffix.upper() if mark else suffix}"
    write(name, mark + SOURCES[suffix].replace("\n", line_break))
    write("é.txt", f"{mark}12{line_break}")
    assert glrmask(f"check '{name}'") == (0, f"{name}: ok\n", "")
    assert glrmask(f"match '{name}' é.txt") == (0, "é.txt: ok\n", "")
    assert glrmask(f"sample '{name}' -n 1") == (0, "12\n", "")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{\n  // Why.\n  "type": "null"}', "line 2, column 3.*JSON has no comments"),
        ('{"type": "null"} /* Why. */', "JSON has no comments"),
        ('{"type": "null",\r\n}', "line 2.*trailing comma"),
        ('{"enum": [1, 2,]}', "trailing comma"),
        (r'{"pattern": "(a+)\\1"}', "/pattern"),
        ("{}".encode("utf-16"), "line 1 is not UTF-8"),
        (codecs.BOM_UTF8 + b'{\n"title": "\xe9"}', "line 2 is not UTF-8"),
        ("", "not JSON"),
    ],
)
def test_check_says_what_is_wrong_and_goes_on(glrmask, content, message):
    write("bad.json", content)
    status, out, err = glrmask("check bad.json person.json")
    assert (status, out) == (1, "person.json: ok\n")
    assert re.match(f"bad.json: .*{message}", err)
    assert glrmask("match bad.json --text 1") == (2, "", f"glrmask: {err}")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("check missing.json", "missing.json: No such file"),
        ("check -", "give --format"),
        ("check person.json -t person.json", "person.json: "),
        ("check person.json -t missing.json", "missing.json: No such file"),
        ("check person.json -t tokenizer.json --end-token odd", "odd"),
        ("match person.json missing.txt", "missing.txt: No such file"),
        ("match - - -f regex", "cannot both be standard input"),
        ("match person.json -f artifact --text 1", "not a glrmask artifact"),
        ("sample person.json -n 0", "above zero"),
        ("sample person.json --max-length 5", "try a higher --max-length"),
        ("compile person.json -t tokenizer.json -o missing/a", "No such file"),
        ("compile person.json -t tokenizer.json -o ./person.json", "would overwrite an input"),
    ],
)
def test_trouble_is_status_two(glrmask, line, message):
    status, out, err = glrmask(line)
    assert (status, out) == (2, "")
    assert message in err
    assert json.loads(Path("person.json").read_text()) == PERSON


@pytest.mark.parametrize(
    ("schema", "option", "text"),
    [
        (PERSON, "--key-order any", '{"age":1,"name":""}'),
        ({"format": "date"}, "--no-check-formats", '"soon"'),
        ({"pattern": r"(a+)\1"}, "--relax", '"ab"'),
        ({"$ref": "urn:person"}, "--resource urn:person person.json", '{"name":"","age":1}'),
    ],
)
def test_options_that_widen_a_schema(glrmask, schema, option, text):
    write("schema.json", json.dumps(schema))
    assert glrmask(f"match schema.json --text '{text}'").status != 0
    status, _, err = glrmask(f"match schema.json {option} --text '{text}'")
    assert status == 0
    assert ("warning: /pattern" in err) == (option == "--relax")


@pytest.mark.parametrize("option", ["--no-additional-properties", "--whitespace compact"])
def test_options_that_narrow_a_schema(glrmask, option):
    write("schema.json", '{"properties": {"a": {}}}')
    lines = (f"""match schema.json --text '{{"b": 1}}' {it}""" for it in ("", option))
    assert [glrmask(line).status for line in lines] == [0, 1]


@pytest.mark.parametrize(
    ("pattern", "text", "report"),
    [
        ("a\nbc", b"a\nbx\nmore", ["2:2: expected `c`, found `x`", "bx", " ^"]),
        ("abc", b"ab\n", ["1:3: expected `c`, found the end", "ab", "  ^"]),
        ("a", b"a\nb", ["1:2: expected the end, found `\\n`", "a", " ^"]),
        ("東\tz", "東\t\x1b".encode(), ["1:3: expected `z`, found `\\x1b`", "東\\t\\x1b", "    ^"]),
        (
            "a{5000}b",
            b"a" * 5100,
            ["1:5001: expected `b`, found `a`", f"...{'a' * 100}...", f"{' ' * 53}^"],
        ),
    ],
    ids=["line", "short", "long", "hidden", "far"],
)
def test_match_shows_the_place(glrmask, pattern, text, report):
    write("a.regex", pattern)
    expected = "standard input:" + "\n  ".join(report) + "\n"
    assert glrmask("match a.regex -", stdin=text) == (1, expected, "")


@pytest.mark.parametrize(
    ("pattern", "text", "statuses"),
    [
        ("a", b"a\n\n", [0, 1]),
        ("a", b"a \n \t\n", [0, 1]),
        ("a \n  \n", b"a ", [0, 0]),
        ("a \n  \n", b"a", [1, 1]),
        (r"a\n", b"a\r\n\r\n", [0, 1]),
        (r"a\n", b"a", [1, 1]),
        (r"a\r\nb", b"a\r\nb", [1, 0]),
        ("a.", b"a\xff", [2, 1]),
    ],
)
def test_match_reads_text_unless_it_is_exact(glrmask, pattern, text, statuses):
    write("a.regex", pattern)
    assert [glrmask(f"match a.regex {it} -", text).status for it in ("", "--exact")] == statuses


TREE = {
    "type": "object",
    "properties": {side: {"type": "array", "items": {"$ref": "#"}} for side in "abcd"},
    "required": [*"abcd"],
}


@pytest.mark.parametrize(
    "schema",
    [
        PERSON,
        TREE,
        True,
        {"type": "array", "items": {"type": "number", "maximum": 5}, "minItems": 300},
        {"type": "string", "pattern": "^[α-ω]{3}@.+$"},
    ],
    ids=["flat", "recursive", "any", "long", "greek"],
)
def test_samples_are_valid_varied_and_seeded(glrmask, schema):
    write("schema.json", json.dumps(schema))
    status, out, _ = glrmask("sample schema.json -n 8 --seed 1 --jsonl")
    texts = [json.loads(line) for line in out.splitlines()]
    for text in texts:
        jsonschema.validate(json.loads(text), schema)
    assert (status, len(texts)) == (0, 8)
    assert len(set(texts)) > 3
    assert out.startswith(glrmask("sample schema.json -n 2 --seed 1 --jsonl").out)


@pytest.mark.parametrize("pattern", [r"[^\x01]*\x01", r"(?s:.*)</answer>", "a*", ""])
def test_samples_find_an_unlikely_end(glrmask, pattern):
    write("a.regex", pattern)
    lines = glrmask("sample a.regex -n 3 --seed 0 --jsonl").out.splitlines()
    assert [bool(re.fullmatch(pattern, json.loads(line))) for line in lines] == [True] * 3


def test_samples_end_within_their_length(glrmask):
    write("tree.lark", 'start: "(" start start start start ")" | "a very long leaf"')
    status, out, _ = glrmask("sample tree.lark -n 4 --seed 0 --max-length 16")
    assert (status, out) == (0, "a very long leaf\n" * 4)


def test_a_structural_tag_takes_the_options_of_schemas(glrmask):
    call = {"begin": "<call>", "schema": {"const": [1, 2]}, "end": "</call>"}
    tag = {"type": "structural_tag", "structures": [call], "triggers": ["<call>"]}
    write("tag.json", json.dumps(tag))
    line = "match tag.json -f structural-tag --text 'Hi <call>[1, 2]</call>'"
    assert [glrmask(f"{line} {it}").status for it in ("", "--whitespace compact")] == [0, 1]


def test_a_grammar_may_name_tokens(glrmask):
    write("call.lark", 'start: <|call|> "name"')
    options = "call.lark --lark-profile llm -t tokenizer.json"
    assert glrmask(f"sample {options} -n 1") == (0, "<|call|>name\n", "")
    assert json.loads(glrmask(f"bench {options} -n 2 --json").out)["masks"] == 6


def test_a_lark_grammar_imports_only_the_files_that_are_named(glrmask):
    write("main.lark", "start: word\n%import parts.word")
    write("parts.lark", 'word: "name"')
    assert glrmask("sample main.lark --lark-import parts parts.lark -n 1") == (0, "name\n", "")
    assert "no module called parts" in glrmask("sample main.lark").err


def test_ignored_text_is_bounded(glrmask):
    write("pair.lark", 'start: "a" "b"\n%ignore "-"')
    line = "match pair.lark --text a--b --max-ignored"
    assert [glrmask(f"{line} {most}").status for most in (2, 1)] == [0, 1]


def test_lexing_is_chosen_for_lark_and_ebnf(glrmask):
    write("round.lark", 'start: /[0-9]+/ "0" | "x"')
    write("round.ebnf", 's ::= N "0" | "x"\nN ::= [0-9]+')
    for name in ("round.lark", "round.ebnf"):
        line = f"match {name} --text 10"
        assert [glrmask(f"{line} {it}").status for it in ("", "--lexing longest")] == [0, 1]


def test_an_artifact_loads_and_serves_as_a_grammar(glrmask):
    vocab, text = Vocab.from_tokenizer_json(TOKENIZER), '{"name":"Al","age":3}'
    for option, given in (("", None), ("--external-vocab", vocab)):
        status, out, _ = glrmask(f"compile person.json -t tokenizer.json -o a.glrmask {option}")
        artifact = Path("a.glrmask").read_bytes()
        assert (status, out) == (0, f"a.glrmask: {len(artifact):,} bytes\n")
        state = Constraint.load(artifact, given).start()
        assert state.mask().nonzero()[0].tolist() == [PIECES.index("{"), PIECES.index('{"')]
        assert glrmask(f"match a.glrmask --text '{text}'").status == (2 if option else 0)
        assert glrmask(f"match a.glrmask -t tokenizer.json --text '{text}'").status == 0


def test_an_artifact_has_the_end_tokens_that_are_named(glrmask):
    line = "compile person.json -t tokenizer.json -o a.glrmask"
    assert "name the model's with --end-token" in glrmask(line).err
    assert glrmask(f"{line} --end-token '<|call|>' --end-token 3").err == ""
    assert Constraint.load(Path("a.glrmask").read_bytes()).end_tokens == [3, len(PIECES)]


def test_bench_times_the_longest_tokens(glrmask):
    write("a.regex", '\\{"name":')
    status, out, err = glrmask("bench a.regex -t tokenizer.json -n 5 --json")
    figures = json.loads(out)
    assert (status, err, figures["masks"]) == (0, "", 5 * 4)
    warm = figures["nanoseconds"]["warm_mask"]
    assert 0 < warm["p50"] <= warm["p99"] <= warm["max"]


def test_bench_draws_a_bar_on_a_terminal(glrmask, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    _, out, err = glrmask("bench person.json -t tokenizer.json -n 2")
    assert re.search(r"^warm mask( +[\d.]+ [um]s){3}$", out, re.MULTILINE)
    assert f"\rcold [{'#' * 15}{' ' * 15}] 1/2" in err
    assert err.endswith(" \r")


def test_a_real_process_with_an_ascii_terminal_and_a_closed_pipe(glrmask):
    command = [sys.executable, "-m", "glrmask"]
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    matched = subprocess.run(
        [*command, "match", "person.json", "--text", "é"], capture_output=True, env=environment
    )
    assert (matched.returncode, matched.stderr) == (1, b"")
    assert b"found `\\xe9`" in matched.stdout

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*command, "sample", "person.json", "-n", "999999"], **pipes) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
