"""Each family's own spelling of a reply, how a vocabulary shows its family, and parsing replies."""

import json
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from glrmask import Constraint, GlrMaskError, Grammar, PreparedGrammar, Vocab
from reply_walks import END, SPECIAL, STYLES, VOCAB, takes, tokenize

PROPERTIES = {"zip": {"type": "string"}, "days": {"type": "integer", "maximum": 7}}
SCHEMA = {"type": "object", "properties": PROPERTIES, "required": ["zip", "days"]}
TOOLS = [{"name": "weather", "parameters": SCHEMA}, {"name": "now"}]
ARGUMENTS = {"zip": "8001", "days": 3}
JSON = json.dumps(ARGUMENTS)
NS = "]<]minimax[>["


def dsml(block, gap=""):
    def tag(name, attributes, inside):
        return f"<｜DSML｜{gap}{name}{attributes}>{inside}</｜DSML｜{gap}{name}>"

    zip_code = tag("parameter", ' name="zip" string="true"', "8001")
    days = tag("parameter", ' name="days" string="false"', "3")
    return tag(block, "", "\n" + tag("invoke", ' name="weather"', f"\n{zip_code}\n{days}\n") + "\n")


THINK = "<think>\nHm.\n</think>\n\n"
# For each family: its reasoning, its text and its call, as its models write them.
REPLIES = {
    "hermes": (
        THINK,
        "Ok.\n",
        f'<tool_call>\n{{"name": "weather", "arguments": {JSON}}}\n</tool_call>',
    ),
    "llama3": (THINK, "Ok. ", f'{{"type": "function", "name": "weather", "parameters": {JSON}}}'),
    "mistral": (THINK, "Ok.", f'[TOOL_CALLS][{{"name": "weather", "arguments": {JSON}}}]'),
    "mistral-v11": (
        "[THINK]Hm.[/THINK]",
        "Ok.",
        f"[TOOL_CALLS]weather[CALL_ID]a1B2c4D4e[ARGS]{JSON}",
    ),
    "mistral-v13": ("[THINK]Hm.[/THINK]", "Ok.", f"[TOOL_CALLS]weather[ARGS]{JSON}"),
    "harmony": (
        "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant",
        "<|channel|>commentary<|message|>Ok.<|end|><|start|>assistant",
        f"<|channel|>commentary to=functions.weather <|constrain|>json<|message|>{JSON}<|call|>",
    ),
    "kimi-k2": (
        THINK,
        "Ok.",
        "<|tool_calls_section_begin|><|tool_call_begin|>functions.weather:0"
        f"<|tool_call_argument_begin|>{JSON}<|tool_call_end|><|tool_calls_section_end|>",
    ),
    "deepseek-r1": (
        THINK,
        "Ok.",
        "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>weather\n"
        f"```json\n{JSON}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    ),
    "deepseek-v31": (
        THINK,
        "Ok.",
        f"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>weather<｜tool▁sep｜>{JSON}"
        "<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    ),
    "deepseek-v32": (THINK, "Ok.\n\n", dsml("function_calls")),
    "deepseek-v4": (THINK, "Ok.\n\n", dsml("tool_calls")),
    "deepseek-v41": (THINK, "Ok.\n\n", dsml("calls", gap=" ")),
    "qwen3-coder": (
        THINK,
        "Ok.\n\n",
        "<tool_call>\n<function=weather>\n<parameter=zip>\n8001\n</parameter>\n"
        "<parameter=days>\n3\n</parameter>\n</function>\n</tool_call>",
    ),
    "mimo": (
        THINK,
        "Ok.",
        "<tool_call><function=weather><parameter=zip>8001</parameter>"
        "<parameter=days>3</parameter></function></tool_call>",
    ),
    "glm": (
        "\n<think>Hm.</think>\n",
        "Ok.\n",
        "<tool_call>weather\n<arg_key>zip</arg_key>\n<arg_value>8001</arg_value>\n"
        "<arg_key>days</arg_key>\n<arg_value>3</arg_value>\n</tool_call>",
    ),
    "minimax-m2": (
        THINK,
        "Ok.\n",
        '<minimax:tool_call>\n<invoke name="weather">\n<parameter name="zip">8001</parameter>\n'
        '<parameter name="days">3</parameter>\n</invoke>\n</minimax:tool_call>',
    ),
    "minimax-m3": (
        "<mm:think>Hm.</mm:think>",
        "Ok.",
        f'{NS}<tool_call>\n{NS}<invoke name="weather">{NS}<zip>8001{NS}</zip>'
        f"{NS}<days>3{NS}</days>{NS}</invoke>\n{NS}</tool_call>",
    ),
    "kimi-k3": (
        "<|open|>think<|sep|>Hm.<|close|>think<|sep|><|open|>response<|sep|>",
        "Ok.",
        '<|close|>response<|sep|><|open|>tools<|sep|><|open|>call tool="weather" index="1"<|sep|>'
        '<|open|>argument key="zip" type="string"<|sep|>8001<|close|>argument<|sep|>'
        '<|open|>argument key="days" type="number"<|sep|>3<|close|>argument<|sep|>'
        "<|close|>call<|sep|><|close|>tools<|sep|><|close|>message<|sep|>",
    ),
    "gemma4": (
        "<|channel>thought\nHm.\n<channel|>",
        "Ok.",
        '<|tool_call>call:weather{days:3,zip:<|"|>8001<|"|>}<tool_call|>',
    ),
    "cohere": (
        "<|START_THINKING|>Hm.<|END_THINKING|>",
        "Ok.",
        '<cofl:tool_calls><cofl:tool_call id="0" name="weather">'
        '<cofl:value name="zip" type="raw">8001</cofl:value>'
        '<cofl:value name="days" type="json">3</cofl:value></cofl:tool_call></cofl:tool_calls>',
    ),
}
HERMES = REPLIES["hermes"][2]
BYTES = {id: bytes([id]) for id in range(256)}


def tools(style="hermes", vocab=VOCAB, **options):
    return Grammar.from_tools(TOOLS, style=style, **options).compile(vocab)


def functions(message):
    return [call["function"] for call in message.get("tool_calls", [])]


def vocab_with(*names, is_special=True, **options):
    added = {name: 256 + index for index, name in enumerate(names)}
    if is_special:
        return Vocab.from_id_to_bytes(BYTES, special_tokens=added, **options)
    return Vocab.from_id_to_bytes(BYTES | {id: it.encode() for it, id in added.items()}, **options)


def test_every_style_has_an_example_here_and_a_row_in_the_guide():
    guide = (Path(__file__).parents[2] / "docs/tool-calls.md").read_text(encoding="utf-8")
    assert list(REPLIES) == STYLES
    assert [style for style in STYLES if f"| `{style}` |" not in guide] == []


@pytest.mark.parametrize("style", REPLIES)
def test_a_reply_is_allowed_and_parsed(style):
    thought, text, call = REPLIES[style]
    constraint = tools(style, reasoning="optional")
    assert takes(constraint, thought + text + call) == [True, True]
    for reply in (thought + text + call, [*tokenize(thought + text + call), END, END]):
        message = constraint.parse_reply(reply)
        assert (message["reasoning_content"], message["content"]) == ("Hm.", "Ok.")
        assert functions(message) == [{"name": "weather", "arguments": ARGUMENTS}]


@pytest.mark.parametrize("style", REPLIES)
def test_the_options_hold_in_every_family(style):
    thought, text, call = REPLIES[style]
    invalid, unknown = re.sub(r"\b3\b", "8", call), call.replace("weather", "whether")
    replies = [call, text + call, thought + call, invalid, unknown]
    for options, expected in [
        ({"reasoning": "optional"}, [1, 1, 1, 0, 0]),
        ({"reasoning": "required"}, [0, 0, 1, 0, 0]),
        ({"reasoning": "none", "tool_choice": "required"}, [1, 0, 0, 0, 0]),
        ({"reasoning": "optional", "tool_choice": {"name": "weather"}}, [1, 0, 1, 0, 0]),
        ({"reasoning": "optional", "tool_choice": {"name": "now"}}, [0, 0, 0, 0, 0]),
        ({"reasoning": "optional", "tool_choice": "none"}, [0, 0, 0, 0, 0]),
    ]:
        constraint = tools(style, **options)
        assert [takes(constraint, it) for it in replies] == [[bool(it)] * 2 for it in expected]


@pytest.mark.parametrize(
    ("style", "text"),
    [
        ("qwen3-coder", "<tool_call><function=nope></function></tool_call>"),
        ("qwen3-coder", "<function=nope>\n</function>"),
        ("kimi-k2", "<|tool_call_begin|>functions.nope:0<|tool_call_argument_begin|>{}"),
        ("deepseek-v4", '<｜DSML｜invoke name="nope">\n</｜DSML｜invoke>'),
        ("llama3", '{"type": "function", "name": "nope", "parameters": {}}'),
        (
            "llama3",
            '{"name": "now", "parameters": {}}\n{\n    "type": "function",\n    "name": "x"',
        ),
        ("harmony", "<|channel|>final<|message|>a<|end|><|start|>assistant to=functions.nope"),
        ("harmony", ""),
    ],
)
def test_no_call_gets_around_the_constraint(style, text):
    assert takes(tools(style), text) == [False, False]


def test_llama_may_indent_its_call_and_other_json_is_text():
    call = '<|python_tag|>{\n    "type": "function",\n    "name": "now",\n    "parameters": {}\n}'
    assert functions(tools("llama3").parse_reply(call)) == [{"name": "now", "arguments": {}}]
    assert tools("llama3").parse_reply('{"type": "cat"}')["content"] == '{"type": "cat"}'


@pytest.mark.parametrize("style", REPLIES)
def test_a_name_stays_text(style):
    name = "<think>[ARGS]<|sep|>"
    call = REPLIES[style][2].replace("weather", "@")
    grammar = Grammar.from_tools([{"name": name, "parameters": SCHEMA}], style=style)
    constraint = grammar.compile(VOCAB)
    before, after = map(tokenize, call.split("@"))
    written = name.replace("<", "&lt;").replace(">", "&gt;") if style == "cohere" else name
    message = constraint.parse_reply([*before, *written.encode(), *after])
    assert functions(message) == [{"name": name, "arguments": ARGUMENTS}]
    assert not constraint.start().try_commit_tokens([*before, SPECIAL["<think>"]])


@pytest.mark.parametrize("is_first", [True, False])
def test_a_name_that_holds_another_tools_arguments_is_told_from_that_tool(is_first):
    def tool(name, key):
        schema = {"properties": {key: {"type": "object"}}, "required": [key]}
        return {"name": name, "parameters": schema}

    long_name = 'f[ARGS]{"a": {}}[TOOL_CALLS]f'
    pair = [tool(long_name, "b"), tool("f", "a")][:: 1 if is_first else -1]
    constraint = Grammar.from_tools(pair, style="mistral-v13").compile(VOCAB)
    for key, names in [("a", ["f", "f"]), ("b", [long_name])]:
        message = constraint.parse_reply(f'[TOOL_CALLS]{long_name}[ARGS]{{"{key}": {{}}}}')
        assert [call["name"] for call in functions(message)] == names


def test_a_raw_value_gets_its_type_from_the_branch_that_applies():
    def variant(kind, value):
        properties = {"value": {"type": value}, "kind": {"const": kind}}
        return {"properties": properties, "required": ["value", "kind"]}

    schema = {"anyOf": [variant("code", ["string", "null"]), variant("count", "integer")]}
    grammar = Grammar.from_tools([{"name": "f", "parameters": schema}], style="mimo")
    for raw, kind, value in [("007", "code", "007"), ("null", "code", None), (" 7 ", "count", 7)]:
        members = f"<parameter=value>{raw}</parameter><parameter=kind>{kind}</parameter>"
        reply = f"<tool_call><function=f>{members}</function></tool_call>"
        [call] = functions(grammar.compile(VOCAB).parse_reply(reply))
        assert call["arguments"] == {"value": value, "kind": kind}


def test_a_tool_keeps_the_options_that_its_schema_carries():
    schema = {"properties": {"a": {"type": ["array", "string"], "maxLength": 0}, "b": {}}}
    compact = schema | {"x-guidance": {"whitespace_flexible": False}}
    pair = [{"name": "f", "parameters": compact}, {"name": "g", "parameters": schema}]
    constraint = Grammar.from_tools(pair, style="mimo").compile(VOCAB)
    reply = "<tool_call><function={}><parameter=a>{}</parameter><parameter=b>1</parameter>"
    reply += "</function></tool_call>"
    assert [takes(constraint, reply.format(name, "[1, 2]"))[0] for name in "fg"] == [False, True]
    [call] = functions(constraint.parse_reply(reply.format("f", "[1,2]")))
    assert call["arguments"] == {"a": [1, 2], "b": 1}


def test_a_message_has_the_shape_of_openais():
    message = tools().parse_reply(f"A.\n{HERMES}\n{HERMES} B.", arguments_as_text=True)
    ids = [call.pop("id") for call in message["tool_calls"]]
    call = {"type": "function", "function": {"name": "weather", "arguments": JSON}}
    assert message == {"role": "assistant", "content": "A.\nB.", "tool_calls": [call, call]}
    assert ids[0] != ids[1]
    assert all(re.fullmatch("[0-9A-Za-z]{9}", id) for id in ids)
    assert tools().parse_reply(" Hi. <eos>") == {"role": "assistant", "content": " Hi. "}
    assert tools().parse_reply(np.array([*b"Hi", END, 0]))["content"] == "Hi"
    assert tools().parse_reply(b"") == {"role": "assistant", "content": None}


@pytest.mark.parametrize(
    ("style", "id"), [("mistral-v11", "a1B2c4D4e"), ("kimi-k2", "functions.weather:0")]
)
def test_an_id_that_the_model_wrote_is_kept(style, id):
    assert tools(style).parse_reply(REPLIES[style][2])["tool_calls"][0]["id"] == id


def test_harmony_ends_at_its_stop_tokens_which_a_host_may_leave_out():
    ends = [SPECIAL["<|call|>"], SPECIAL["<|return|>"]]
    vocab = Vocab.from_id_to_bytes(BYTES, special_tokens=SPECIAL, end_tokens=ends)
    constraint, call = tools("harmony", vocab), REPLIES["harmony"][2]
    for reply in (call, "<|channel|>final<|message|>Hi.<|return|>"):
        state, tokens = constraint.start(), tokenize(reply)
        assert state.try_commit_tokens(tokens)
        assert state.is_terminated()
        forms = [reply, tokens, tokens[:-1], reply.rpartition("<|")[0]]
        assert [constraint.parse_reply(it) for it in forms] == [constraint.parse_reply(reply)] * 4


@pytest.mark.parametrize(
    ("reply", "message", "place"),
    [
        (HERMES.replace("3", "8"), "in the reply", (2, 58)),
        (HERMES.removesuffix("\n</tool_call>"), "the reply is cut short: expected", (2, 61)),
        (tokenize("a<tool_call>x"), "in the reply, at index 2", (None, None)),
    ],
)
def test_a_reply_that_is_not_allowed_is_an_error(reply, message, place):
    with pytest.raises(GlrMaskError, match=message) as caught:
        tools().parse_reply(reply)
    assert (caught.value.kind, (caught.value.line, caught.value.column)) == ("rejected", place)


def test_only_a_whole_reply_can_be_parsed():
    with pytest.raises(GlrMaskError, match="only a constraint from tools, or with reasoning"):
        Grammar.from_regex("a").compile(VOCAB).parse_reply("a")
    with pytest.raises(TypeError, match="reply"):
        tools().parse_reply(None)


def test_a_saved_or_prepared_grammar_still_parses():
    reply, grammar = REPLIES["glm"][2], Grammar.from_tools(TOOLS, style="glm")
    constraint = grammar.compile(VOCAB)
    for other in [
        Constraint.load(constraint.save(external_vocab=True), VOCAB),
        pickle.loads(pickle.dumps(constraint)),
        PreparedGrammar.load(grammar.prepare(VOCAB).save()).link(),
    ]:
        assert other.parse_reply(reply) == constraint.parse_reply(reply)


@pytest.mark.parametrize("is_special", [True, False])
@pytest.mark.parametrize(
    ("tokens", "style"),
    [
        ([], "hermes"),
        (["<think>", "<|im_end|>"], "hermes"),
        (["<tool_call>", "<tool_response>"], "hermes"),
        (["<|python_tag|>"], "llama3"),
        (["[TOOL_CALLS]"], "mistral"),
        (["[TOOL_CALLS]", "[ARGS]", "[CALL_ID]"], "mistral-v11"),
        (["<|channel|>", "<|call|>"], "harmony"),
        (["<|tool_calls_section_begin|>"], "kimi-k2"),
        (["<tool_call>", "<arg_key>"], "glm"),
        (["<minimax:tool_call>"], "minimax-m2"),
        ([NS, "<tool_call>"], "minimax-m3"),
        (["<|open|>", "<|sep|>"], "kimi-k3"),
        (["<|channel>", "<|tool_call>"], "gemma4"),
    ],
)
def test_the_tokens_show_the_family(tokens, style, is_special):
    vocab = vocab_with(*tokens, is_special=is_special)
    assert vocab.tool_style() == style
    message = Grammar.from_tools(TOOLS).compile(vocab).parse_reply(REPLIES[style][2])
    assert functions(message) == [{"name": "weather", "arguments": ARGUMENTS}]


@pytest.mark.parametrize(
    ("tokens", "template", "message"),
    [
        (
            ["<｜tool▁sep｜>"],
            None,
            "each of the styles deepseek-r1, deepseek-v31; name a style, or",
        ),
        (["｜DSML｜"], None, "each of the styles deepseek-v32, deepseek-v4, deepseek-v41;"),
        (["<tool_call>", "<|python_tag|>"], None, "each of the styles hermes, llama3;"),
        (
            ["<seed:tool_call>"],
            None,
            f"<seed:tool_call> fits none of the styles {', '.join(STYLES)};",
        ),
        (["<tool_call>"], "{% for call in message.tool_calls %}", "its chat template fits none"),
    ],
)
def test_a_vocabulary_that_leaves_doubt_is_asked_about(tokens, template, message):
    vocab = vocab_with(*tokens, is_special=False, chat_template=template)
    with pytest.raises(GlrMaskError, match=re.escape(message)):
        Grammar.from_tools(TOOLS).compile(vocab)
    assert functions(tools("hermes", vocab).parse_reply(HERMES))


@pytest.mark.parametrize(
    ("template", "style"),
    [
        ("<tool_call>{{ call | tojson }}</tool_call>", "hermes"),
        ('<tool_call>\r\n{"name": <function-name>, "arguments": ', "hermes"),
        ("<|python_tag|>", "llama3"),
        ("[ARGS]", "mistral-v13"),
        ("<function={{ name }}><parameter=", "qwen3-coder"),
        ("<arg_key>", "glm"),
        (f"{NS}<tool_call>", "minimax-m3"),
        ("<|channel>", "gemma4"),
        ("<cofl:", "cohere"),
        ("<tool_call>{{ name }}\n```json", None),
        ("<seed:tool_call><function={{ name }}><parameter=", None),
        ("<|python_tag|><function={{ name }}>", None),
    ],
)
def test_a_delimiter_in_a_template_shows_its_family_unless_another_format_has_it(template, style):
    vocab = vocab_with(chat_template=template)
    if style:
        assert vocab.tool_style() == style
    else:
        with pytest.raises(GlrMaskError, match="its chat template fits none"):
            vocab.tool_style()


CODER = "{{ '<tool_call>\\n<function=' + name + '>\\n<parameter=' + key }}"


def test_the_template_comes_before_the_tokens_and_stays_with_the_vocabulary():
    vocab = vocab_with("<|python_tag|>", chat_template={"default": "{{ a }}", "tool_use": CODER})
    saved = Constraint.load(Grammar.from_regex("a").compile(vocab).save()).vocab
    for copy in (vocab, pickle.loads(pickle.dumps(vocab)), saved):
        assert (copy.chat_template, copy.tool_style()) == (CODER, "qwen3-coder")
    assert vocab_with("<|python_tag|>", chat_template="{{ messages }}").tool_style() == "llama3"
    assert vocab_with(chat_template=f"You are MiMo. {CODER}").tool_style() == "mimo"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("chat_template.jinja", CODER),
        ("tokenizer_config.json", json.dumps({"chat_template": CODER})),
    ],
)
def test_the_template_beside_a_tokenizers_file_is_read(tmp_path, name, text):
    path = tmp_path / "tokenizer.json"
    path.write_text('{"model": {"vocab": {"a": 0}}, "decoder": {"type": "ByteLevel"}}')
    assert Vocab.from_tokenizer_json(path).chat_template is None
    (tmp_path / name).write_text(text)
    assert Vocab.from_tokenizer_json(path).tool_style() == "qwen3-coder"
    assert Vocab.from_tokenizer_json(path, chat_template="{{ a }}").chat_template == "{{ a }}"


@pytest.mark.parametrize(
    ("grammar", "answer"),
    [
        (Grammar.from_json_schema(SCHEMA), JSON),
        (Grammar.from_regex("[0-9]+"), "42"),
        (Grammar.from_choices(["yes", "no"]), "no"),
        (Grammar.from_lark('start: "(" start? ")"'), "(())"),
    ],
)
def test_any_grammar_can_follow_reasoning(grammar, answer):
    replies = [answer, THINK + answer, f"Hm.</think>{answer}", THINK, f"{THINK}x"]
    for reasoning, expected in [
        ("none", [1, 0, 0, 0, 0]),
        ("optional", [1, 1, 0, 0, 0]),
        ("required", [0, 1, 0, 0, 0]),
        ("started", [0, 1, 1, 0, 0]),
    ]:
        constraint = grammar.compile(VOCAB, style="hermes", reasoning=reasoning)
        assert [takes(constraint, it)[0] for it in replies] == [bool(it) for it in expected]
    message = {"role": "assistant", "content": answer, "reasoning_content": "Hm."}
    assert constraint.parse_reply(tokenize(f"Hm.</think>\n\n{answer}")) == message
    linked = grammar.prepare(VOCAB).link(style="hermes", reasoning="required")
    assert linked.parse_reply(THINK + answer) == message


@pytest.mark.parametrize(
    ("tokens", "before", "after"),
    [
        (["[TOOL_CALLS]", "[ARGS]"], "[THINK]Hm.[/THINK]", ""),
        (["｜DSML｜", "<｜tool▁sep｜>"], THINK, ""),
        (["<other_tool>", "</think>"], THINK, ""),
        (["<|channel|>"], f"{REPLIES['harmony'][0]}<|channel|>final<|message|>", "<|return|>"),
        (
            ["<|open|>", "<|sep|>"],
            REPLIES["kimi-k3"][0],
            "<|close|>response<|sep|><|close|>message<|sep|>",
        ),
    ],
)
def test_the_delimiters_of_reasoning_come_from_the_family(tokens, before, after):
    constraint = Constraint.from_json_schema(SCHEMA, vocab_with(*tokens), reasoning="required")
    message = constraint.parse_reply(before + JSON + after)
    assert (message["reasoning_content"], message["content"]) == ("Hm.", JSON)


@pytest.mark.parametrize(
    ("pattern", "rest", "answer"),
    [
        ("\n+a", "\na", "\na"),
        ("(?s).{3}", "\n\nab", "\nab"),
        ("\n{3}a", "\n\n\n\na", "\n\n\na"),
        ("\n*a", "\n\na", "a"),
    ],
)
def test_an_answer_keeps_the_line_breaks_that_it_needs(pattern, rest, answer):
    constraint = Grammar.from_regex(pattern).compile(VOCAB, style="hermes", reasoning="started")
    assert constraint.parse_reply(f"Hm.</think>{rest}")["content"] == answer


@pytest.mark.parametrize("is_special", [True, False])
@pytest.mark.parametrize("thought", [THINK, "Hm.\n</think>\n\n"])
def test_by_default_a_model_can_think_whether_or_not_its_prompt_began_to(thought, is_special):
    vocab = vocab_with("<think>", "</think>", is_special=is_special)
    _, text, call = REPLIES["kimi-k2"]
    before, _, after = (thought + text + call).partition("</think>")
    message = tools("kimi-k2", vocab).parse_reply([*before.encode(), 257, *after.encode()])
    assert (message["reasoning_content"], message["content"]) == ("Hm.", "Ok.")
    assert tools().parse_reply(thought + "Ok.") == tools("kimi-k2").parse_reply(thought + "Ok.")
    assert tools(reasoning="none").parse_reply(thought)["content"] == thought


def test_reasoning_in_unknown_delimiters_is_asked_about():
    with pytest.raises(GlrMaskError, match="does not tell how its model marks its reasoning"):
        Constraint.from_json_schema(SCHEMA, vocab_with("<other_tool>"), reasoning="required")


def test_tools_take_their_reasoning_and_style_in_either_place():
    constraint = Grammar.from_tools(TOOLS).compile(VOCAB, style="hermes", reasoning="optional")
    assert [takes(constraint, it)[1] for it in (THINK + HERMES, "<think>")] == [True, False]
    grammar = Grammar.from_tools(TOOLS, style="glm", reasoning="started")
    for option, value in [("style", "hermes"), ("reasoning", "required"), ("reasoning", "none")]:
        with pytest.raises(GlrMaskError, match=f"already have another {option}"):
            grammar.compile(VOCAB, **{option: value})
        with pytest.raises(GlrMaskError, match="already that of a whole reply"):
            grammar.prepare(VOCAB).link(**{option: value})
    thought, _, call = REPLIES["harmony"]
    for reasoning, is_taken in [(None, True), ("none", False)]:
        constraint = Grammar.from_tools(TOOLS, style="harmony").compile(VOCAB, reasoning=reasoning)
        assert takes(constraint, thought + call) == [is_taken, is_taken]
