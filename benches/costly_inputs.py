"""Inputs that are made to take as much time or memory as they can, within the default source limit.

Each is a function, so that only the process that runs it builds it. They are grouped by the part of
the library that they strain.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from glrmask import Grammar

LONGEST = 16_000_000
Json = dict[str, Any]


@dataclass
class Decoding:
    """`lead` is committed in one call, and then `text` byte by byte with a mask before each."""

    grammar: Grammar
    lead: str = ""
    text: str = "a" * 300


@dataclass
class Explaining:
    grammar: Grammar
    text: str


Make = Callable[[], Grammar | Decoding | Explaining]

ebnf, gbnf, glrm = Grammar.from_ebnf, Grammar.from_gbnf, Grammar.from_glrm
regex, schema = Grammar.from_regex, Grammar.from_json_schema


def lark(source: str) -> Grammar:
    return Grammar.from_lark(source, profile="llm")


def tag(format: Json | str) -> Grammar:
    text = format if isinstance(format, str) else json.dumps(format)
    return Grammar.from_structural_tag(f'{{"format": {text}}}')


def numbered(form: str, count: int, between: str = "") -> str:
    """Copies of `form`, with each one's number for `@`, and the next number for `§`."""
    copies = (form.replace("@", str(it)).replace("§", str(it + 1)) for it in range(count))
    return between.join(copies)


def filled(form: str, between: str = "", length: int = LONGEST) -> str:
    """As many copies as fit a source."""
    if "@" not in form:
        return between.join([form] * (length // len((form + between).encode())))
    widest = len((form + between).replace("@", "1234567").replace("§", "1234567").encode())
    return numbered(form, length // widest, between)


def listed(around: str, form: str, length: int = LONGEST) -> str:
    """`around`, with as many copies of `form` as fit in the place of its `...`."""
    return around.replace("...", filled(form, ",", length))


def either(form: str, count: int) -> str:
    return numbered(form, count, " | ")


def keys(count: int, value: Callable[[int], Any]) -> Json:
    return {f"a{index}": value(index) for index in range(count)}


def pattern(text: str) -> Grammar:
    return schema({"type": "string", "pattern": text})


def definitions(count: int, body: Callable[[Json], Json], last: Json) -> Grammar:
    """A chain of definitions, each made from a reference to the next."""
    chain = keys(count, lambda it: body({"$ref": f"#/$defs/a{it + 1}"}))
    return schema({"$defs": chain | {f"a{count}": last}, "$ref": "#/$defs/a0"})


def doubled_children(leaf: Grammar, levels: int) -> Grammar:
    for _ in range(levels):
        parent = glrm("start s extern grammar a extern grammar b nt s = a b")
        parent.bind("a", leaf)
        parent.bind("b", leaf)
        leaf = parent
    return leaf


def many_children(count: int, child: Callable[[int], Grammar]) -> Grammar:
    parent = lark("start: " + " ".join(f"@c{it}" for it in range(count)))
    for it in range(count):
        parent.bind(f"c{it}", child(it))
    return parent


def ambiguous_rules() -> Grammar:
    def rule(it: int) -> str:
        first, second, third = (it * 7 + 1) % 300, (it * 3 + 2) % 300, (it + 1) % 300
        return f"r{it} ::= r{first} r{second} | r{third} [a-m] r{it} | [ -~]\n"

    return gbnf("root ::= r0\n" + "".join(map(rule, range(300))))


def wide_patterns_that_end_anywhere() -> Grammar:
    rules = "".join(f"r{it} ::= [^\\u{0x100 + it:04x}]+\n" for it in range(5000))
    return gbnf(f'root ::= "y" | {either("r@ root", 5000)}\n{rules}')


def dependent_keys() -> Grammar:
    needs = keys(2000, lambda it: [f"a{(it * 7 + 1) % 2000}", f"a{(it * 11 + 3) % 2000}"])
    return schema({"type": "object", "dependentRequired": needs})


def overlapping_ranges() -> Grammar:
    lower, upper = ([{bound: it * sign} for it in range(4000)] for bound, sign in BOUNDS)
    return schema({"type": "number", "allOf": [{"anyOf": lower}, {"anyOf": upper}]})


def dense_automaton(kind: str) -> Grammar:
    edges = "".join(f"{it % 700}->{it // 700}:'a';" for it in range(490_000))
    return glrm(f"start K {kind} K = fa {{ start 0 accept 1 {edges} }}")


def tools(count: int, parameters: Json) -> Grammar:
    return Grammar.from_tools([{"name": f"f{it}", "parameters": parameters} for it in range(count)])


def triggered(triggers: list[str]) -> Grammar:
    tags = [{"begin": it, "content": {"type": "any_text"}, "end": "."} for it in triggers]
    return tag({"type": "triggered_tags", "triggers": triggers, "tags": tags})


def unique(items: Json, **keywords: Any) -> Grammar:
    return schema({"type": "array", "items": items, "uniqueItems": True, **keywords})


BOUNDS = (("minimum", -1), ("maximum", 1))
SAME_TWICE = {"pattern": "^[ab]*a[ab]{40}$", "not": {"pattern": "^[ab]*(a[ab]{40}|c)$"}}
EXPONENTIAL = "[a-z ]*[a-m][a-z ]{40}"

TEXT_SOURCES: dict[str, Make] = {
    "dots": lambda: gbnf("root ::= " + filled(".")),
    "a million dots": lambda: gbnf("root ::= " + "." * 10**6),
    "empty alternatives": lambda: ebnf("s ::= " + filled("|")),
    "optional literals": lambda: lark("start: " + filled('"a"? ')),
    "many words": lambda: lark("start: " + numbered('"a@"', 900_000, "|")),
    "many rules": lambda: gbnf(
        "root ::= r0 | r250000\n" + numbered('r@ ::= "a@" r§?\n', 250_000) + 'r250000 ::= "b"'
    ),
    "many terminals": lambda: lark("start: " + numbered("/a@+/", 400_000, "|")),
    "declarations": lambda: lark('start: "a"\n%declare ' + filled("A@ ")),
    "imports": lambda: lark('start: "a"\n' + filled("%import common.FLOAT -> A@\n")),
    "slots": lambda: glrm("start s nt s = 'a' " + filled("extern token a@ ")),
    "inline grammars": lambda: glrm("start s nt s = 'a';" + filled("g a@={start s nt s=.}")),
    "one class": lambda: ebnf("s ::= [" + filled(r"\W") + "]"),
    "raw bytes": lambda: glrm(r"start T t T = b'\xff" + filled("a") + "'+"),
    "a literal in any case": lambda: lark(f'start: "{"a" * 4_000_000}"i'),
    "line breaks": lambda: ebnf("s ::= 'a'" + filled("\r\n")),
    "both readings of #x": lambda: ebnf("s ::= #x20 |\n" + "." * 900_000),
    "ignored everywhere": lambda: lark(
        "start: " + numbered('"@" ', 4000) + numbered('\n%ignore "#@;"', 4000)
    ),
    "endless templates": lambda: lark('start: t{"a"}\nt{x}: x | t{u{x}}\nu{x}: x x'),
    "a long literal in templates": lambda: lark(
        "start: " + numbered('t{"@"} ', 50_000) + '\nt{x}: x "' + "a" * 10**7 + '"+'
    ),
    "token ranges": lambda: lark(listed("start: <[...]>", "1")),
    "separated lists": lambda: glrm(f"start s nt x = 'a'? nt s = ',' ~ ({'x? ' * 400_000})"),
    "a dense rule": lambda: dense_automaton("nt"),
    "a dense terminal": lambda: dense_automaton("t"),
    "a long automaton": lambda: glrm(
        f"start K t K = fa {{ start 0 accept 1 {numbered('@->§:.;', 500_000)} }}"
    ),
    "schemas in rules": lambda: lark("start: " + filled("%json {} ")),
    "chained differences": lambda: glrm(
        "start T30000 t T0 = /a+/ " + numbered("t T§ = T@ - 'a@' ", 30_000)
    ),
    "recursive characters": lambda: gbnf(
        "root ::= r0\n" + numbered("r@ ::= [ab] r§ | [cd] r0 | \n", 100_000) + "r100000 ::= [e]"
    ),
    "choices": lambda: Grammar.from_choices(map(str, range(2_400_000))),
}

REGEXES: dict[str, Make] = {
    "a long regex": lambda: regex("a" * 4_000_000),
    "a regex that just fits": lambda: regex("a" * 600_000),
    "empty groups": lambda: regex("(|)" * 300_000),
    "a class of letters": lambda: regex(f"[{'a' * 900_000}]"),
    "Unicode classes": lambda: regex(numbered(r"[\pL@]", 100_000)),
    "folded classes": lambda: regex("(?i)" + numbered(r"[\pL@]", 100_000)),
    "optional letters": lambda: regex("a?b?" * 100_000),
    "dots in a pattern": lambda: pattern("^" + "." * 8_000_000),
    "a pattern that just fits": lambda: pattern("^" + "." * 1_000_000),
    "anchored alternatives": lambda: pattern(numbered("^@", 100_000, "|")),
    "word boundaries": lambda: pattern(r"a?\b" * 200_000),
    "look-aheads": lambda: pattern("^" + numbered("(?=.*@)", 50_000)),
    "Unicode classes in a pattern": lambda: pattern(r"\p{L}" * 200_000),
    "a pattern less itself": lambda: schema({"type": "string", **SAME_TWICE}),
    "a wide intersection": lambda: glrm(
        "start T t T = "
        + numbered("/(" + "|".join(f"[ab]*c{it}" for it in range(300)) + "|@)x/", 300, " & ")
    ),
}

SCHEMAS: dict[str, Make] = {
    "repeated values": lambda: schema(listed('{"enum": [...]}', "0")),
    "many numbers": lambda: schema({"enum": list(range(1_500_000))}),
    "long numbers": lambda: schema(listed('{"enum": [...]}', "@e390", 8_000_000)),
    "many strings": lambda: schema(listed('{"enum": [...]}', '"a@"')),
    "constant objects": lambda: schema(listed('{"enum": [...]}', '{"@":1}')),
    "a long constant": lambda: schema(listed('{"const": [...]}', "[]", 6_000_000)),
    "many keys": lambda: schema(listed('{"properties": {...}}', '"@":{}')),
    "many required keys": lambda: schema(listed('{"required": [...]}', '"@"')),
    "typed keys": lambda: schema({"properties": keys(400_000, lambda _: {"type": "null"})}),
    "a pattern for each key": lambda: schema(
        {"properties": keys(200_000, lambda it: {"type": "string", "pattern": f"^x{it}[a-z]*$"})}
    ),
    "patterns for keys": lambda: schema(
        {"patternProperties": keys(20_000, lambda _: {"type": "null"})}
    ),
    "long numeric bounds": lambda: schema(
        {
            "type": "number",
            "anyOf": [
                {"minimum": it + 0.123456789, "maximum": it + 0.9876} for it in range(100_000)
            ],
        }
    ),
    "overlapping ranges": overlapping_ranges,
    "shared numbers": lambda: schema(
        {
            "x": {"enum": list(range(5000))},
            "properties": keys(5000, lambda _: {"$ref": "#/x", "minimum": 0}),
        }
    ),
    "exclusive patterns": lambda: schema(
        {"type": "string", "oneOf": [{"pattern": f"{it}x"} for it in range(3000)]}
    ),
    "exclusive keys": lambda: schema(
        {"oneOf": [{"required": [f"a{it}"]} for it in range(100_000)]}
    ),
    "many conjuncts": lambda: schema(
        {"allOf": [{"required": [f"a{it}"]} for it in range(400_000)]}
    ),
    "many conditions": lambda: schema(
        {
            "allOf": [
                {"if": {"required": [f"a{it}"]}, "then": {"required": [f"b{it}"]}}
                for it in range(3000)
            ]
        }
    ),
    "contested orders": lambda: schema(
        {"allOf": [{"properties": {f"a{it}": True, f"a{it // 2}x": True}} for it in range(20_000)]}
    ),
    "dependent keys": dependent_keys,
    "many contains": lambda: schema(
        {"allOf": [{"contains": {"minimum": it, "maximum": 2 * it}} for it in range(300)]}
    ),
    "a long tuple": lambda: schema(listed('{"prefixItems": [...]}', "{}", 6_000_000)),
    "a chain of definitions": lambda: definitions(200_000, lambda next: {"items": next}, {}),
    "unevaluated keys": lambda: definitions(
        60,
        lambda next: {
            "anyOf": [next, {"allOf": [next], "required": ["a"]}],
            "unevaluatedProperties": False,
        },
        {},
    ),
    "long identifiers": lambda: schema(
        {
            "$id": f"urn:x:/{'a' * 10**6}/",
            "$defs": keys(10**5, lambda it: {"$id": f"{it}"}),
            "$ref": "0",
        }
    ),
    "dynamic anchors": lambda: schema(
        {
            "$defs": keys(
                20_000,
                lambda it: {
                    "$id": f"{it}",
                    "$dynamicAnchor": f"n{it}",
                    "items": {"$ref": f"{(it + 1) % 20_000}"},
                },
            ),
            "$ref": "0",
        }
    ),
    "warnings under a long key": lambda: schema(
        {"properties": {"a" * 10**6: {"allOf": [{"max_items": 1}] * 10**5}}}
    ),
    "unknown keywords": lambda: schema(listed("{...}", '"minLengt@":0')),
    "large resources": lambda: schema(
        {}, resources={f"urn:x:{it}": f"[{filled('0', ',')}]" for it in range(4)}
    ),
}

TAGS_AND_CHILDREN: dict[str, Make] = {
    "many tools": lambda: tools(
        100_000, {"properties": {"a": {"type": "string", "format": "uri"}}}
    ),
    "open tools": lambda: tools(300_000, {}),
    "tools with bounds": lambda: tools(100_000, {"properties": {"a": {"minimum": 0.123456789}}}),
    "costly schemas in a tag": lambda: tag(
        {
            "type": "or",
            "elements": [{"type": "json_schema", "json_schema": {"pattern": "a" * 300_000}}] * 50,
        }
    ),
    "costly regexes in a tag": lambda: tag(
        {"type": "or", "elements": [{"type": "regex", "pattern": "a" * 300_000}] * 50}
    ),
    "many free texts": lambda: tag(
        listed('{"type": "sequence", "elements": [...]}', '{"type":"any_text"}')
    ),
    "many triggers": lambda: triggered([f"<f{it}>" for it in range(150_000)]),
    "a trigger that overlaps itself": lambda: triggered(["a" * 3000]),
    "many excluded texts": lambda: tag(listed('{"type": "any_text", "excludes": [...]}', '"@;"')),
    "many ends": lambda: tag(
        listed('{"type": "tag", "begin": "", "content": {"type": "any_text"}, "end": [...]}', '"a"')
    ),
    "doubling children": lambda: doubled_children(glrm("start s extern token T nt s = T"), 17),
    "large children": lambda: many_children(
        40, lambda it: schema({"enum": [f"{it}x{n}" for n in range(200_000)]})
    ),
}

STEPS: dict[str, Make] = {
    "wide patterns": lambda: glrm(f"start s nt s = 'y' | {either('/([^~][^~])*~@/ s', 20_000)}"),
    "wide patterns that end anywhere": wide_patterns_that_end_anywhere,
    "competing longest matches": lambda: lark(f"start: ({either('/[a-z ]([a-z ]{@}~)?/', 200)})*"),
    "doubling terminals": lambda: lark(
        "start: T0\n" + numbered('T@: T§ "b"? T§?\n', 60) + 'T60: "a"'
    ),
    "doubling differences": lambda: glrm(
        "start s nt s = T60 'x' t T0 = /a+/ " + numbered("t T§ = T@ - (T@ 'b') ", 60)
    ),
    "exponential automata": lambda: regex(numbered(f"{EXPONENTIAL}@", 300, "|")),
    "nested counts": lambda: regex("(((.{1,300}a?){1,300}b?){1,300}c?){1,300}"),
    "ambiguous rules": ambiguous_rules,
    "ambiguous counts": lambda: ebnf("s ::= x{1,900} x{1,900}\nx ::= ('a' | [a-z] x){1,900}"),
    "optional symbols": lambda: glrm("start s nt x = 'a' | '(' x ')' nt s = " + "x? " * 300_000),
    "many markers": lambda: ebnf(
        "s ::= (" + "|".join(f"'a' @mark({it})" for it in range(100_000)) + ")*"
    ),
    "many branches": lambda: lark(f"start: ({either('/a+b@/', 3000)} | /a/)*"),
    "keys in any order": lambda: Decoding(
        schema({"properties": keys(50_000, lambda _: {"type": "null"})}, key_order="any"),
        "{" + numbered('"a@":null,', 5000),
        '"a49999":null}',
    ),
    "a long ambiguous text": lambda: Decoding(ebnf("s ::= s s | 'a'"), "a" * 100_000),
    "a deep text": lambda: Decoding(schema({}), filled("["), "]]"),
    "a text of new states": lambda: Decoding(
        regex("[01]*1[01]{40}"), "".join(f"{it:b}" for it in range(800_000)), "1"
    ),
}

UNIQUE_VALUES: dict[str, Make] = {
    "many unique items": lambda: Decoding(
        unique({"type": "integer"}), "[" + filled("@,"), "1234567890,"
    ),
    "many unique keys": lambda: Decoding(schema({}), "{" + filled('"@":0,'), '"123456789":0,'),
    "the last unique item": lambda: Decoding(
        unique({"type": "string", "pattern": "^[0-9]{5}$"}),
        "[" + "".join(f'"{it:05}",' for it in range(99_999)),
        '"99999"]',
    ),
    "the last listed item": lambda: Decoding(
        unique({"enum": [f"a{it}" for it in range(50_000)]}),
        "[" + numbered('"a@",', 49_999),
        '"a49999"]',
    ),
    "nested unique items": lambda: Decoding(
        unique({"$ref": "#"}), "[" * 3000 + "[]," + "[[]]," * 1, "[[[]]]" + "]" * 50
    ),
    "a long unique item": lambda: Decoding(
        unique({"type": "string"}), f'["{"a" * 4_000_000}","{"a" * 3_999_990}'
    ),
    "unique objects": lambda: Decoding(
        unique(
            {"properties": keys(14, lambda _: {"type": "boolean"}), "additionalProperties": False},
            minItems=10**6,
        ),
        "[{},",
        '{"a0":true},{"a0":false},{"a1":true}',
    ),
}

EXPLANATIONS: dict[str, Make] = {
    "a long text": lambda: Explaining(
        schema({"items": {"type": "integer"}}), f"[{filled('0', ',')},null]"
    ),
    "a long string": lambda: Explaining(
        schema({"pattern": "^a*$", "maxLength": 10**8}), f'"{filled("a")}b"'
    ),
    "faults under a long key": lambda: Explaining(
        schema({"additionalProperties": {"items": False}}), json.dumps({"a" * 10**6: [0] * 10**5})
    ),
    "every branch for every item": lambda: Explaining(
        schema({"items": {"anyOf": [{"const": it} for it in range(20_000)]}}),
        json.dumps([-1] * 10**5),
    ),
    "a large schema": lambda: Explaining(
        schema({"enum": [f"a{it}" for it in range(400_000)]}), '"\\u00611"'
    ),
    "a text of many readings": lambda: Explaining(
        schema({"items": {"anyOf": [{"pattern": f"^{EXPONENTIAL}{it}$"} for it in range(300)]}}),
        json.dumps(["".join(f"{it:b}" for it in range(9000)).replace("0", "a").replace("1", "z")]),
    ),
}

KINDS = {
    "Grammars in text": TEXT_SOURCES,
    "Regexes and patterns": REGEXES,
    "JSON Schemas": SCHEMAS,
    "Tags, tools and children": TAGS_AND_CHILDREN,
    "Masks and commits": STEPS,
    "Unique keys and items": UNIQUE_VALUES,
    "Explanations": EXPLANATIONS,
}
