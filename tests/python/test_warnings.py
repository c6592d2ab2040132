"""A grammar's warnings reach the `warnings` module once, from the caller's line."""

import copy
import inspect
import pickle
import tracemalloc
import warnings
from contextlib import contextmanager

import pytest
from glrmask import Constraint, DynamicConstraint, GlrMaskWarning, Grammar, PreparedGrammar
from support import BYTE_VOCAB as VOCAB

SCHEMA = {"type": "string", "pattern": r"(a+)\1"}
RELAX = {"on_unsupported": "relax"}
EBNF = 's ::= "a" #x1 is a comment'
LARK = 'start: warm\nwarm[temperature=1]: "a"'
FRAME = 'start: @body | warm\nwarm[temperature=1]: "a"'


@contextmanager
def heard(action="always"):
    with warnings.catch_warnings(record=True, action=action) as caught:
        yield caught


def relaxed():
    return Grammar.from_json_schema(SCHEMA, **RELAX)


@pytest.mark.parametrize(
    "make",
    [
        lambda: relaxed().compile(VOCAB),
        lambda: relaxed().prepare(VOCAB).link(),
        lambda: Grammar.from_gbnf('root ::= "a"\nroot ::= "b"').compile(VOCAB),
        lambda: Constraint.from_json_schema(SCHEMA, VOCAB, **RELAX),
        lambda: Constraint.from_ebnf(EBNF, VOCAB),
        lambda: Constraint.from_lark(LARK, VOCAB, profile="llm"),
        lambda: DynamicConstraint.from_json_schema(SCHEMA, VOCAB, **RELAX),
        lambda: DynamicConstraint.from_ebnf(EBNF, VOCAB),
        lambda: DynamicConstraint.from_lark(LARK, VOCAB, profile="llm"),
    ],
)
def test_every_way_to_compile_warns_once_at_the_callers_line(make):
    with heard() as caught:
        constraint = make()
    [warning] = caught
    assert [str(warning.message)] == constraint.warnings
    assert warning.category is GlrMaskWarning
    assert (warning.filename, warning.lineno) == (__file__, inspect.getsourcelines(make)[1])


def test_what_reads_no_source_says_nothing_again():
    with heard():
        constraint, prepared = relaxed().compile(VOCAB), relaxed().prepare(VOCAB)
    with heard() as caught:
        others = [
            prepared.link(),
            PreparedGrammar.load(prepared.save()).link(),
            Constraint.load(constraint.save()),
            DynamicConstraint.load(constraint.save()),
            pickle.loads(pickle.dumps(constraint)),
            copy.deepcopy(constraint),
        ]
        constraint.start(end_tokens=[0])
        assert relaxed().check() == constraint.warnings
        assert relaxed().explain("1")
    assert caught == []
    assert all(it.warnings == constraint.warnings for it in others)


def test_a_compiled_child_is_not_reported_again():
    with heard() as caught:
        child = relaxed().compile(VOCAB)
        frame = "glrm 1; start s; extern grammar body; nt s = body;"
        parent = Constraint.from_glrm_grammar(frame, VOCAB, subgrammars={"body": child})
    [inherited] = parent.warnings
    assert "the grammar bound to body" in inherited
    assert [str(it.message) for it in caught] == child.warnings


def test_a_child_that_is_read_with_its_parent_is_reported_with_it():
    parent = Grammar.from_lark(FRAME, profile="llm")
    parent.bind("body", relaxed())
    with heard() as caught:
        said = parent.compile(VOCAB).warnings
    assert ([str(it.message) for it in caught], len(said)) == (said, 2)


def test_the_usual_filters_apply():
    for action, count in [("default", 1), ("always", 3), ("ignore", 0)]:
        with heard(action) as caught:
            for _ in range(3):
                relaxed().compile(VOCAB)
        assert len(caught) == count
    with heard("error"):
        with pytest.raises(GlrMaskWarning, match=r"^/pattern: not enforced"):
            relaxed().compile(VOCAB)
        warnings.filterwarnings("ignore", category=GlrMaskWarning, module=__name__)
        assert relaxed().compile(VOCAB).warnings


def test_endless_new_warnings_take_bounded_memory():
    shown = 0

    def show(*_):
        nonlocal shown
        shown += 1

    with warnings.catch_warnings(action="default"):
        warnings.showwarning = show
        tracemalloc.start()
        for request in range(500):
            schema = {"properties": {f"{request:020000}": SCHEMA}}
            Constraint.from_json_schema(schema, VOCAB, optimization="fast-build", **RELAX)
        kept, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert shown == 500
    assert kept < 1 << 20, "the messages came to 10 MB"
