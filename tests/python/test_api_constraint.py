"""Compiling and composing, in one step or through `Grammar` and `PreparedGrammar`."""

import re

import pytest
from api_support import after, allowed, vocab_of
from glrmask import (
    BoundaryTriggerDetail,
    Constraint,
    ConstraintState,
    DynamicConstraint,
    DynamicConstraintState,
    GlrMaskError,
    Grammar,
    Limits,
    Optimization,
    PreparedGrammar,
    Requirement,
    SlotKind,
    SourceSpan,
    Token,
)

VOCAB = vocab_of("[", "1", "]", "[1]", "{", "}", "1}", exact_only_ids=[9])
FRAME = 'glrm 1; start root; extern grammar payload; nt root = "[" payload "]";'
CONTROLLED = "glrm 1; start root; extern token CONTROL; nt root = CONTROL;"
DOCUMENT = """
    glrm 1;
    start document;
    extern token CONTROL;
    extern grammar payload;
    nt document = CONTROL "{" payload "}";
"""

both_classes = pytest.mark.parametrize("cls", [Constraint, DynamicConstraint])


@both_classes
@pytest.mark.parametrize(
    ("constructor", "source"),
    [
        ("from_json_schema", '{"const": [1]}'),
        ("from_json_schema", {"const": [1]}),
        ("from_ebnf", 'start ::= "[" "1" "]"'),
        ("from_lark", 'start: "[" "1" "]"'),
        ("from_glrm_grammar", 'glrm 1; start s; nt s = "[" "1" "]";'),
    ],
)
def test_each_format_compiles_in_one_step(cls, constructor, source):
    constraint = getattr(cls, constructor)(source, VOCAB)
    assert type(constraint) is cls
    assert constraint.mask_len() == 1
    assert allowed(constraint.start()) == [0, 3]
    assert after(constraint, 0, 1, 2).is_accepting()


@both_classes
def test_one_step_constructors_take_options(cls):
    spaced = cls.from_json_schema({"const": [1]}, VOCAB, whitespace="compact", end_tokens=[9])
    assert allowed(after(spaced, 3)) == [9]
    named = cls.from_lark("start: <|x|>", VOCAB, profile="llm", token_names={"x": 9})
    assert allowed(named.start()) == [9]


@both_classes
@pytest.mark.parametrize("child_class", [Constraint, DynamicConstraint])
@pytest.mark.parametrize("ids", [[32001, 32002], 32001])
def test_subgrammars_and_bindings_fill_slots(cls, child_class, ids):
    payload = child_class.from_json_schema({"type": "integer"}, VOCAB)
    document = cls.from_glrm_grammar(
        DOCUMENT, VOCAB, subgrammars={"payload": payload}, bindings={"CONTROL": ids}
    )
    assert allowed(document.start()) == ([ids] if isinstance(ids, int) else ids)
    assert allowed(after(document, 32001, 4)) == [1, 6]
    assert after(document, 32001, 4, 6).is_accepting()


@pytest.mark.parametrize(
    ("slots", "error", "message"),
    [
        ({}, GlrMaskError, "not bound: CONTROL"),
        ({"bindings": {"OTHER": 1}}, GlrMaskError, "the open slots are CONTROL"),
        ({"bindings": {"CONTROL": []}}, GlrMaskError, "at least one token ID"),
        ({"bindings": {"CONTROL": [1, "2"]}}, TypeError, 'bindings["CONTROL"][1] must be an int'),
        ({"subgrammars": {"CONTROL": FRAME}}, TypeError, "must be Constraint, not str"),
    ],
)
def test_bad_slots_are_named(slots, error, message):
    with pytest.raises(error, match=re.escape(message)):
        Constraint.from_glrm_grammar(CONTROLLED, VOCAB, **slots)


def test_a_child_keeps_its_vocabulary_but_not_its_end_tokens():
    child = Constraint.from_ebnf('s ::= "1"', VOCAB, end_tokens=[9])
    parent = Constraint.from_glrm_grammar(FRAME, VOCAB, {"payload": child})
    assert allowed(after(parent, 0, 1)) == [2]
    with pytest.raises(GlrMaskError, match="another vocabulary"):
        Constraint.from_glrm_grammar(FRAME, vocab_of("1"), {"payload": child})


def test_dynamic_constraints_start_dynamic_states():
    constraint = DynamicConstraint.from_ebnf('s ::= "1"', VOCAB)
    assert type(constraint.clone()) is DynamicConstraint
    assert type(constraint.start()) is type(constraint.start().clone()) is DynamicConstraintState
    assert type(Constraint.from_ebnf('s ::= "1"', VOCAB).start()) is ConstraintState


@pytest.mark.parametrize("optimization", [*Optimization, "fast-runtime"])
@pytest.mark.parametrize("trigger", [None, *BoundaryTriggerDetail, "tokens"])
def test_no_option_changes_a_mask(optimization, trigger):
    parent = Grammar.from_glrm(FRAME).prepare(VOCAB, boundary_trigger="tokens")
    parent.bind("payload", Grammar.from_regex("1+").prepare(VOCAB))
    constraint = parent.link(optimization=optimization, boundary_trigger=trigger)
    assert (allowed(constraint.start()), allowed(after(constraint, 0, 1))) == ([0, 3], [1, 2])


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"optimization": "fast"}, ValueError, 'optimization must be one of ["auto", '),
        ({"optimization": None}, TypeError, "optimization must be a str, not NoneType"),
        ({"optimisation": "auto"}, TypeError, "unexpected keyword argument 'optimisation'"),
        ({"end_tokens": 9}, TypeError, "end_tokens must be a list or another iterable"),
        ({"end_tokens": [9, 9]}, GlrMaskError, "occurs more than once"),
        ({"limits": {"nesting": 1}}, TypeError, "limits must be Limits, not dict"),
        ({"limits": Limits(nesting=-1)}, ValueError, "limits.nesting must be from 0"),
        ({"optimization": "fast-build", "boundary_trigger": "exact"}, GlrMaskError, "fast-build"),
    ],
)
def test_bad_options_are_named(options, error, message):
    with pytest.raises(error, match=re.escape(message)):
        Grammar.from_regex("1").compile(VOCAB, **options)


@pytest.mark.parametrize("limit", ["source_bytes", "nesting", "compile_work"])
@pytest.mark.parametrize("method", ["compile", "prepare"])
def test_limits_bound_compiling_and_preparing(method, limit):
    grammar = Grammar.from_json_schema({"items": {"items": {"minimum": 1234}}})
    with pytest.raises(GlrMaskError, match=limit) as caught:
        getattr(grammar, method)(VOCAB, limits=Limits(**{limit: 1}))
    assert caught.value.kind == "limit"


def test_limits_given_to_link_bound_its_states():
    prepared = Grammar.from_regex("1+").prepare(VOCAB)
    state = prepared.link(optimization="fast-build", limits=Limits(step_work=0)).start()
    with pytest.raises(GlrMaskError, match="step_work"):
        state.mask()


def test_errors_wait_until_the_source_is_needed_and_have_a_place():
    grammar = Grammar.from_glrm("start s;\nnt s = ?;")
    with pytest.raises(GlrMaskError) as in_text:
        _ = grammar.requirements
    assert (in_text.value.kind, in_text.value.line, in_text.value.column) == ("syntax", 2, 8)
    with pytest.raises(ValueError, match="/minLength") as in_schema:
        Constraint.from_json_schema({"minLength": "one"}, VOCAB)
    assert (in_schema.value.pointer, in_schema.value.line) == ("/minLength", None)


@pytest.mark.filterwarnings("ignore::glrmask.GlrMaskWarning")
def test_warnings_list_what_was_left_out():
    schema = {"type": "array", "not": {"uniqueItems": True}}
    [warning] = Constraint.from_json_schema(schema, VOCAB, on_unsupported="relax").warnings
    assert "uniqueItems" in warning


@pytest.fixture(params=["source", "prepared"])
def make(request):
    """Makes grammars of one of the two kinds that can be bound."""
    return {
        "source": Grammar.from_glrm,
        "prepared": lambda source: Grammar.from_glrm(source).prepare(VOCAB),
    }[request.param]


def finish(grammar):
    return grammar.compile(VOCAB) if isinstance(grammar, Grammar) else grammar.link()


def test_requirements_follow_bindings(make):
    parent = make(FRAME)
    span = SourceSpan(start_byte=35, end_byte=42, line=1, column=36)
    assert parent.requirements == [Requirement("payload", ["payload"], SlotKind.GRAMMAR, span)]
    with pytest.raises(GlrMaskError, match="not bound: payload"):
        finish(parent)

    assert parent.bind("payload", make(CONTROLLED)) is None
    [inner] = parent.requirements
    assert (inner.path, inner.kind) == (["payload", "CONTROL"], "token")
    parent.bind(inner.name, Token(9))
    assert parent.requirements == []
    assert allowed(after(finish(parent), 0)) == [9]


def test_clones_and_children_are_snapshots(make):
    parent, child = make(FRAME), make(CONTROLLED)
    untouched = parent.clone()
    parent.bind("payload", child)
    child.bind("CONTROL", VOCAB.tokens([4, 5]))
    assert [slot.name for slot in untouched.requirements] == ["payload"]
    assert [slot.name for slot in parent.requirements] == ["payload::CONTROL"]
    assert allowed(finish(child).start()) == [4, 5]


def test_a_grammar_can_be_bound_into_itself(make):
    grammar = make(FRAME)
    grammar.bind("payload", grammar)
    assert [slot.name for slot in grammar.requirements] == ["payload::payload"]


def test_a_failed_binding_changes_nothing(make):
    grammar = make(CONTROLLED)
    before = grammar.requirements
    with pytest.raises(GlrMaskError, match="takes tokens"):
        grammar.bind("CONTROL", make(FRAME))
    with pytest.raises(TypeError, match=r"value must be one of \w*Grammar, Token, ExactTokens"):
        grammar.bind("CONTROL", 9)
    assert grammar.requirements == before


@both_classes
def test_an_artifact_loads_only_with_its_vocabulary(cls):
    constraint = cls.from_ebnf('s ::= "[" "1" "]"', VOCAB, end_tokens=[9])
    embedded, external = constraint.save(), constraint.save(external_vocab=True)
    for loaded in cls.load(embedded), cls.load(embedded, VOCAB), cls.load(external, vocab=VOCAB):
        assert type(loaded) is cls
        assert allowed(after(loaded, 3)) == [9]

    same_size = vocab_of("[", "2", "]", "[1]", "{", "}", "1}", exact_only_ids=[9])
    for arguments, kind in [
        ((embedded, same_size), "vocab_mismatch"),
        ((external, same_size), "vocab_mismatch"),
        ((external,), "vocab_mismatch"),
        ((embedded[:-1], VOCAB), "invalid_artifact"),
    ]:
        with pytest.raises(GlrMaskError) as caught:
            cls.load(*arguments)
        assert caught.value.kind == kind


def test_a_prepared_artifact_keeps_its_open_slots():
    data = Grammar.from_glrm(FRAME).prepare(VOCAB).save(external_vocab=True)
    loaded = PreparedGrammar.load(data, VOCAB)
    loaded.bind("payload", VOCAB.tokens([6]))
    assert after(loaded.link(), 0, 6, 2).is_accepting()
    with pytest.raises(GlrMaskError) as caught:
        Constraint.load(data, VOCAB)
    assert caught.value.kind == "invalid_artifact"
