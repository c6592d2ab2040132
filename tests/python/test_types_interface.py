"""Where a type may be passed, and the errors for those that cannot be followed."""

import dataclasses
import enum
import re
import subprocess
import sys
from collections.abc import Callable
from typing import Annotated, Literal

import pydantic as p
import pytest
from glrmask import Constraint, DynamicConstraint, GlrMaskError, Grammar
from pydantic import BaseModel, Field
from support import BYTE_VOCAB, compile_schema, matches


@dataclasses.dataclass
class City:
    name: str


class Route(BaseModel):
    start: City
    end: City
    detour: "Detour | None" = None


class Detour(BaseModel):
    via: City


ROUTE = '{"start": {"name": "a"}, "end": {"name": "b"}, "detour": {"via": {"name": "c"}}}'
ROUTE_WITH_MORE = ROUTE.replace('"b"', '"b", "size": 1')


class Described:
    @staticmethod
    def model_json_schema():
        return {"type": "object", "required": ["a"]}


@pytest.mark.parametrize(
    "compile_type",
    [
        compile_schema,
        lambda it: compile_schema(p.TypeAdapter(it)),
        lambda it: compile_schema(it.model_validate_json(ROUTE)),
        lambda it: Constraint.from_json_schema(it, BYTE_VOCAB),
        lambda it: DynamicConstraint.from_json_schema(it, BYTE_VOCAB),
        lambda it: compile_schema({"$ref": "urn:route"}, resources={"urn:route": it}),
        lambda it: Grammar.from_structural_tag(
            {"type": "structural_tag", "format": {"type": "json_schema", "json_schema": it}}
        ).compile(BYTE_VOCAB),
    ],
)
def test_whatever_takes_a_schema_takes_a_type(compile_type):
    constraint = compile_type(Route)
    assert matches(constraint, ROUTE)
    assert not matches(constraint, ROUTE_WITH_MORE)


def test_the_parameters_of_a_tool_may_be_a_type():
    tools = [{"type": "function", "function": {"name": "go", "parameters": Route}}]
    grammar = Grammar.from_tools(tools, tool_choice="required")
    constraint = grammar.compile(BYTE_VOCAB)
    call = '<tool_call>\n{{"name": "go", "arguments": {}}}\n</tool_call>'
    assert matches(constraint, call.format(ROUTE))
    assert not matches(constraint, call.format(ROUTE_WITH_MORE))


@pytest.mark.parametrize("schema", [Described, Described(), Described.model_json_schema()])
def test_a_json_schema_stays_open(schema):
    assert matches(compile_schema(schema), '{"a": 1, "b": 2}')


def test_a_long_chain_of_models_needs_no_deep_stack():
    models = {}
    for index in range(150):
        last = models.get(index - 1, int)
        models[index] = p.create_model(f"M{index}", a=(last | None, None), b=(last | None, None))
    constraint = compile_schema(models[149])
    assert matches(constraint, '{"a":' * 150 + "1" + "}" * 150)
    assert not matches(constraint, '{"a":' * 149 + "1" + "}" * 149)


def test_a_default_that_fails_validation_is_not_relied_on():
    class Form(BaseModel, validate_default=True):
        name: str = Field("", min_length=1)
        size: int = 0

    constraint = compile_schema(Form)
    assert matches(constraint, '{"name": "a"}')
    assert not matches(constraint, "{}")


class Plain(enum.Enum):
    A = "a"


@pytest.mark.parametrize(
    ("annotation", "message"),
    [
        (Callable[[], int], "Row.v cannot be a schema: Pydantic cannot read its type from JSON"),
        (list[p.FilePath], "Row.v[] cannot be a schema: it depends on the files that exist. Say"),
        (p.ImportString | None, "Row.v cannot be a schema: it depends on the modules that exist"),
        (Literal[Plain.A], "Row.v cannot be a schema: Pydantic reads none of its values from JSON"),
        (dict[tuple[int, int], int], "Row.v.keys() cannot be a schema: a key of a JSON object is"),
        (set[City], "Row.v[] cannot be a schema: a class that is not frozen has no hash"),
        (set[list[int]], "Row.v[] cannot be a schema: a list has no hash"),
        (set[frozenset[int]], "Row.v[] cannot be a schema: sets within a set are equal in any"),
        (p.Json[set[int]], "Row.v cannot be a schema: uniqueItems cannot be enforced on JSON in"),
        (Annotated[int | float, Field(multiple_of=0.1)], "must be given directly to the float"),
        (Annotated[float, Field(multiple_of=0.1, ge=1e9)], "it has no value below 1e+06"),
    ],
)
def test_a_type_that_cannot_be_followed_names_its_field(annotation, message):
    with pytest.raises(TypeError, match=re.escape(message)):
        Grammar.from_json_schema(p.create_model("Row", v=(annotation, ...)))


@pytest.mark.parametrize("pattern", [re.compile(r"(a)?b\1"), re.compile(r"(?:(a)|b)\1"), "a++a"])
def test_a_pattern_that_a_schema_would_read_otherwise_is_refused(pattern):
    row = p.create_model("Row", v=(str, Field(pattern=pattern)))
    with pytest.raises(TypeError, match="its pattern"):
        Grammar.from_json_schema(row)


def test_a_pattern_that_cannot_be_enforced_names_its_field():
    row = p.create_model("Row", v=(str, Field(pattern=re.compile(r"(a+)\1"))))
    with pytest.raises(GlrMaskError, match="back-reference") as caught:
        compile_schema(row)
    assert caught.value.pointer == "/properties/v/pattern"


@pytest.mark.parametrize("annotation", [type("Opaque", (), {}), list["Place"]])  # noqa: F821
def test_a_type_that_pydantic_refuses(annotation):
    with pytest.raises(TypeError, match="a schema's type must suit Pydantic"):
        Grammar.from_json_schema(annotation)


def test_only_a_type_needs_pydantic():
    program = """
import sys
sys.modules["pydantic"] = None
from glrmask import Grammar
Grammar.from_json_schema({"type": "integer"})
try:
    Grammar.from_json_schema(int)
except ImportError as error:
    print(error)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "pip install pydantic" in done.stdout
