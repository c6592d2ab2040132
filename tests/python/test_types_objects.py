"""Models, dataclasses and unions of them, and what their authors declare."""

import dataclasses
import datetime as dt
import enum
from collections.abc import Callable
from typing import Annotated, Generic, Literal, NewType, NotRequired, TypeVar

import pydantic as p
from pydantic import AliasChoices, AliasPath, BaseModel, Field, WithJsonSchema
from pydantic.alias_generators import to_camel
from pydantic.json_schema import SkipJsonSchema
from pydantic_core import core_schema
from types_support import cases, check
from typing_extensions import TypeAliasType, TypedDict

T = TypeVar("T")
Tree = TypeAliasType("Tree", "list[Tree] | int")


class Page(BaseModel, Generic[T]):
    items: list[T]


class Folder(BaseModel):
    size: p.NonNegativeInt
    children: list["Folder"] = []


@dataclasses.dataclass
class Order:
    count: int
    scale: dataclasses.InitVar[bool] = False
    total: int = dataclasses.field(init=False, default=0)


class Film(TypedDict):
    title: str
    year: NotRequired[int]


class Ids(p.RootModel[Annotated[list[int], Field(min_length=1)]]):
    pass


class Strict(BaseModel, strict=True, str_max_length=2, defer_build=True):
    at: dt.date
    pair: tuple[int, str]
    folder: Folder | None = None
    film: Film | None = None


class Camel(BaseModel, alias_generator=to_camel, populate_by_name=True):
    first_name: str
    last_name: str
    zip_code: int = 0
    is_new: bool = False


class Aliased(BaseModel):
    a: int = Field(validation_alias="A", serialization_alias="out")
    b: int = Field(0, validation_alias=AliasChoices("b1", "b2", AliasPath("deep", "b")))


class Paths(BaseModel):
    first: str = Field(validation_alias=AliasPath("names", 0))
    last: str = Field(validation_alias=AliasPath("names", -1))
    city: str = Field("", validation_alias=AliasPath("home", "city"))


class ByName(BaseModel, validate_by_alias=False, validate_by_name=True):
    a: int = Field(alias="A")


class Hidden(BaseModel, arbitrary_types_allowed=True):
    needed: SkipJsonSchema[int]
    private: SkipJsonSchema[int] = 0
    nullable: int | SkipJsonSchema[None] = None
    callback: Callable[[], None] = print
    missing: int | p.MISSING = p.MISSING


class Validated(BaseModel):
    before: Annotated[int, p.BeforeValidator(int, json_schema_input_type=Literal["1"])]
    plain: Annotated[bool, p.PlainValidator(lambda value: value)]
    wrapped: Annotated[p.PositiveInt, p.WrapValidator(lambda value, handler: handler(value))]

    @p.model_validator(mode="before")
    @classmethod
    def first(cls, data):
        return data

    @p.model_validator(mode="after")
    def last(self):
        return self


def area(width: p.PositiveInt, height: int = 1):
    return width * height


def negated(number: int, /):
    return -number


@cases(
    {
        "generic": (Page[bool], ['{"items": [true]}'], ['{"items": [1]}', '{"items": [], "a": 1}']),
        "recursive": (Folder, ['{"size": 1, "children": [{"size": 0}]}']),
        "recursive-alias": (Tree, ["[[1], 2]"]),
        "new-type": (NewType("UserId", int), ["1"]),
        "annotated-model": (Annotated[Folder, "a note"], ['{"size": 1}']),
        "dataclass": (Order, ['{"count": 1, "scale": true}'], ['{"count": 1, "total": 2}']),
        "typed-dict": (Film, ['{"title": "a"}'], ['{"title": "a", "b": 1}']),
        "root": (Ids, ["[1]"], ["[]"]),
        "config": (
            Strict,
            ['{"at": "2030-01-01", "pair": [1, "ab"]}'],
            ['{"at": "2030-01-01", "pair": [1, "ab"], "film": {"title": "abc"}}'],
        ),
        "alias-or-name": (
            Camel,
            ['{"firstName": "a", "lastName": "b"}', '{"first_name": "a", "last_name": "b"}'],
            ['{"firstName": "a", "lastName": "b", "last_name": "c"}'],
        ),
        "aliases": (
            Aliased,
            ['{"A": 1, "b2": 2}', '{"A": 1, "deep": {"b": 2}}'],
            ['{"a": 1}', '{"out": 1}', '{"A": 1, "b1": 2, "b2": 3}'],
        ),
        "paths": (Paths, ['{"names": ["a", "b"], "home": {"city": "c"}}'], ['{"names": []}']),
        "by-name": (ByName, ['{"a": 1}'], ['{"A": 1}']),
        "hidden": (
            Hidden,
            ['{"needed": 1, "nullable": 2, "missing": 3}'],
            ["{}", '{"needed": 1, "private": 2}', '{"needed": 1, "nullable": null}'],
        ),
        "validated": (Validated, ['{"before": "1", "plain": true, "wrapped": 1}']),
        "function": (area, ['{"width": 2}'], ['{"width": 0}']),
        "positional": (negated, ["[2]"]),
    }
)
def test_objects_are_closed(annotation, accepted, refused):
    check(annotation, accepted, refused)


class Open(BaseModel, extra="allow"):
    a: int = Field(0, alias="A")


class Counts(BaseModel, extra="allow"):
    __pydantic_extra__: dict[Annotated[str, Field(max_length=2)], int]
    title: str


@p.dataclasses.dataclass(config={"extra": "allow"})
class OpenOrder:
    count: int


class Scores(TypedDict, extra_items=int):
    name: str


@cases(
    {
        "model": (Open, ['{"A": 1, "b": [2]}'], ['{"a": 1}']),
        "typed-extras": (Counts, ['{"title": "a", "b": 1}'], ['{"title": "a", "long": 1}']),
        "dataclass": (OpenOrder, ['{"count": 1, "b": 2}']),
        "typed-dict": (Scores, ['{"name": "a", "b": 2}'], ['{"name": "a", "b": "c"}']),
    }
)
def test_a_type_that_keeps_extra_keys_is_open(annotation, accepted, refused):
    check(annotation, accepted, refused, keeps_extras=True)


class Kind(enum.StrEnum):
    CAT = "cat"


class BlackCat(BaseModel):
    kind: Literal[Kind.CAT] = Field(Kind.CAT, alias="Kind")
    colour: Literal["black"] = "black"


class WhiteCat(BaseModel):
    kind: Literal[Kind.CAT] = Field(Kind.CAT, alias="Kind")
    colour: Literal["white"] = "white"


class Dog(BaseModel):
    kind: Literal["dog", "puppy"] = Field("dog", alias="Kind")


class Name(BaseModel):
    name: Literal["a"]


class Person(BaseModel):
    name: Literal["a", "b"]
    age: int = 0


Cat = Annotated[BlackCat | WhiteCat, Field(discriminator="colour")]
Pet = Annotated[Cat | Dog, Field(discriminator="kind")]
ByFunction = Annotated[
    Annotated[BlackCat, p.Tag("black")] | Annotated[WhiteCat, p.Tag("white")],
    p.Discriminator(lambda value: value.get("colour")),
]


@cases(
    {
        "nested-tags": (
            Pet,
            ['{"Kind": "cat", "colour": "white"}', '{"Kind": "puppy"}'],
            ["{}", '{"Kind": "cat"}', '{"colour": "white"}'],
        ),
        "tag-only-in-union": (tuple[Pet, Dog], ['[{"Kind": "dog"}, {}]'], ["[{}, {}]"]),
        "function": (ByFunction, ['{"Kind": "cat", "colour": "black"}'], ["{}"]),
        "smart": (Name | Person | None, ['{"name": "a", "age": 1}', "null"]),
        "left-to-right": (
            Annotated[Name | Person, Field(union_mode="left_to_right")],
            ['{"name": "a"}', '{"name": "b", "age": 1}'],
            ['{"name": "a", "age": 1}'],
        ),
        "partly-python": (int | type[int], ["1"]),
    }
)
def test_unions(annotation, accepted, refused):
    check(annotation, accepted, refused)


class Colour:
    @classmethod
    def __get_pydantic_core_schema__(cls, _source, _handler):
        return core_schema.no_info_plain_validator_function(lambda text: int(text[1:], 16))

    @classmethod
    def __get_pydantic_json_schema__(cls, _schema, _handler):
        return {"type": "string", "pattern": "^#[0-9a-f]{6}$"}


def tidy(schema):
    del schema["title"]
    schema["properties"]["size"]["maximum"] = 9
    del schema["properties"]["size"]["default"]


class Tidied(BaseModel, json_schema_extra=tidy):
    at: p.NaiveDatetime
    size: p.PositiveInt = 1
    next: "Tidied | None" = None


class Extra(BaseModel, json_schema_extra={"examples": [{}], "required": ["unit"]}):
    unit: str = Field("m", json_schema_extra={"enum": ["m", "s"], "x-note": dt.date.min})


class Overriding(BaseModel):
    size: int

    @classmethod
    def model_json_schema(cls, *args, **kwargs):
        schema = super().model_json_schema(*args, **kwargs)
        schema["properties"]["size"]["enum"] = [1, 2]
        return schema


FromYear = Annotated[
    dt.date,
    p.BeforeValidator(lambda year: f"{year}-01-01"),
    WithJsonSchema({"type": "string", "pattern": "^19[0-9]{2}$"}),
]


@cases(
    {
        "custom-type": (list[Colour], ['["#00ff00"]'], ['["green"]']),
        "function": (
            Tidied,
            ['{"at": "2030-01-01T00:00:00", "size": 9, "next": {"at": "2030-01-01T00:00:00"}}'],
            ['{"at": "2030-01-01T00:00:00", "size": 10}'],
        ),
        "extra": (Extra, ['{"unit": "s"}'], ["{}", '{"unit": "kg"}']),
        "override": (Overriding, ['{"size": 2}'], ['{"size": 3}']),
        "looser": (Annotated[p.PositiveInt, WithJsonSchema({"maximum": 5})], ["5"], ["0", "6"]),
        "contradicting": (Annotated[int, WithJsonSchema({"type": "string"})], ["1"], ['"a"']),
        "converted-alike": (
            Annotated[p.PositiveInt, p.BeforeValidator(int), WithJsonSchema({"type": "integer"})],
            ["1"],
            ["0"],
        ),
        "converted-and-checked": (Annotated[FromYear, p.AfterValidator(str)], ['"1999"']),
        "converted": (FromYear, ['"1999"'], ['"1999-01-01"']),
        "import": (Annotated[p.ImportString, WithJsonSchema({"enum": ["math"]})], ['"math"']),
    }
)
def test_what_an_author_declares_narrows_the_type(annotation, accepted, refused):
    check(annotation, accepted, refused)
