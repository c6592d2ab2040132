"""Random schemas and values, over so few keys and constants that they often meet."""

import random
from collections.abc import Callable
from typing import Any

KEYS = ["a", "b", "c", "ab"]
STRINGS = ["", "a", "b", "ab", "ba", "abc", "é", "a\n"]
NUMBERS = [-2, -1, 0, 1, 2, 3, 4, 6, 10, -0.5, 0.5, 1.5, 2.25]
SCALARS = [None, False, True, *STRINGS, *NUMBERS]
TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"]
PATTERNS = ["^a", "b$", "^[ab]*$", "a|c", "^$", "^(?!ab)", "^[^a]+$"]
UNSUPPORTED_PATTERNS = [r"([ab])\1?$", "(?<=a)b"]

Schema = dict[str, Any]


def random_value(rng: random.Random, depth: int = 2) -> Any:
    kind = rng.random() if depth > 0 else 0
    if kind < 0.45:
        return rng.choice(SCALARS)
    size = rng.randrange(4)
    if kind < 0.7:
        return [random_value(rng, depth - 1) for _ in range(size)]
    return {key: random_value(rng, depth - 1) for key in rng.sample([*KEYS, "z"], size)}


class SchemaGenerator:
    """Makes schemas of one draft. If `unsupported`, some assertions cannot be enforced."""

    def __init__(self, rng: random.Random, draft: str, unsupported: bool = False) -> None:
        self.rng = rng
        self.year = {"4": 2013, "6": 2017, "7": 2018, "2019-09": 2019, "2020-12": 2020}[draft]
        self.unsupported = unsupported
        self.patterns = PATTERNS + 3 * UNSUPPORTED_PATTERNS * unsupported
        # Keywords about one type interact, so each schema dwells on one.
        self.theme = rng.choice([self.scalars, self.arrays, self.objects, self.objects])
        self.references: list[str] = []

    def document(self) -> Schema:
        shared = self.keywords(1, nested=False)
        self.references = ["#/definitions/shared"]
        return self.keywords(3, nested=False) | {"definitions": {"shared": shared}}

    def schema(self, depth: int, nested: bool) -> Schema | bool:
        """A `nested` schema is for a member or an item, and so may refer to the root."""
        chance = self.rng.random()
        if chance < 0.1:
            truth = chance < 0.05
            return truth if self.year > 2013 else {} if truth else {"not": {}}
        if chance < 0.2 and self.references:
            return {"$ref": self.rng.choice(self.references + ["#"] * nested)}
        return self.keywords(depth, nested)

    def keywords(self, depth: int, nested: bool) -> Schema:
        schema: Schema = {}
        for _ in range(self.rng.randint(1, 3 if depth > 0 else 2)):
            if depth <= 0:
                groups = [self.scalars] if nested else [self.scalars, self.theme]
            else:
                groups = [self.theme] * 4 + [self.applicators] * 3
                groups += [self.scalars, self.rng.choice([self.arrays, self.objects])]
            schema |= self.rng.choice(self.rng.choice(groups)(depth - 1, nested))()
        return schema

    def since(self, year: int, *makers: Callable[[], Schema]) -> list[Callable[[], Schema]]:
        return list(makers) if self.year >= year else []

    def some(self, items: list[Any], most: int = 3) -> list[Any]:
        return self.rng.sample(items, self.rng.randint(1, most))

    def scalars(self, depth: int, nested: bool) -> list[Callable[[], Schema]]:
        rng = self.rng

        def bound(name: str) -> Schema:
            exclusive, value = f"exclusive{name.title()}", rng.choice(NUMBERS)
            if self.year == 2013:
                return {name: value, exclusive: rng.random() < 0.5}
            return {rng.choice([name, exclusive]): value}

        return [
            lambda: {"type": rng.choice(TYPES)},
            lambda: {"type": self.some(TYPES)},
            lambda: {"enum": self.some(SCALARS, 5)},
            lambda: {"enum": [random_value(rng), *self.some(SCALARS)]},
            lambda: bound(rng.choice(["minimum", "maximum"])),
            lambda: {"multipleOf": rng.choice([1, 2, 3, 0.5, 0.75])},
            lambda: {rng.choice(["minLength", "maxLength"]): rng.randrange(4)},
            lambda: {"pattern": rng.choice(self.patterns)},
            *self.since(2017, lambda: {"const": random_value(rng, 1)}),
        ]

    def arrays(self, depth: int, nested: bool) -> list[Callable[[], Schema]]:
        rng = self.rng
        leading, later = ("prefixItems", "items")
        if self.year < 2020:
            leading, later = ("items", "additionalItems")

        def item() -> Schema | bool:
            return self.schema(depth - rng.randrange(2), nested=True)

        def items() -> list[Schema | bool]:
            return [item() for _ in range(rng.randint(1, 2))]

        def unique() -> Schema:
            finite = {"items": {"enum": self.some(SCALARS, 4)}}
            return {"uniqueItems": True} | rng.choice([{}, finite])

        counts = ["minContains", "maxContains"]
        return [
            lambda: {"type": "array"},
            lambda: {"items": self.keywords(depth, nested=True)},
            lambda: {leading: items()},
            lambda: {leading: items(), later: item()},
            lambda: {rng.choice(["minItems", "maxItems"]): rng.choice([0, 1, 2, 3, 6])},
            unique,
            *self.since(2017, lambda: {"contains": item()}),
            *self.since(2019, lambda: {"contains": item(), rng.choice(counts): rng.randrange(3)}),
            # The judge gets 2019-09's `unevaluated*` wrong, so only cases cover those.
            *self.since(2020, lambda: {"unevaluatedItems": item()}),
        ]

    def objects(self, depth: int, nested: bool) -> list[Callable[[], Schema]]:
        rng = self.rng

        def member() -> Schema | bool:
            return self.schema(depth - rng.randrange(2), nested=True)

        def dependency(keyword: str, on: Any) -> Schema:
            return {keyword: {rng.choice(KEYS): on}}

        names, schemas = ("dependentRequired", "dependentSchemas")
        if self.year < 2019:
            names = schemas = "dependencies"
        return [
            lambda: {"type": "object"},
            *[lambda: {"properties": {key: member() for key in self.some(KEYS)}}] * 3,
            lambda: {"required": self.some(KEYS, 2)},
            lambda: {"additionalProperties": rng.choice([False, member()])},
            lambda: {"patternProperties": {it: member() for it in self.some(self.patterns, 2)}},
            lambda: {rng.choice(["minProperties", "maxProperties"]): rng.choice([0, 1, 2, 3, 6])},
            lambda: dependency(names, self.some(KEYS, 2)),
            lambda: dependency(schemas, self.schema(depth, nested)),
            *self.since(2017, lambda: {"propertyNames": self.keywords(0, nested=True)}),
            *self.since(2017, lambda: {"propertyNames": {"enum": self.some(KEYS)}}),
            *self.since(2020, lambda: {"unevaluatedProperties": rng.choice([False, member()])}),
        ]

    def applicators(self, depth: int, nested: bool) -> list[Callable[[], Schema]]:
        rng = self.rng

        def branch() -> Schema | bool:
            return self.schema(depth, nested)

        def combination() -> Schema:
            keyword = rng.choice(["allOf", "anyOf", "oneOf"])
            return {keyword: [branch() for _ in range(rng.randint(1, 3))]}

        def discriminated() -> Schema:
            key = rng.choice(KEYS)
            tags = [{"properties": {key: {"enum": self.some(SCALARS, 2)}}} for _ in range(5)]
            if self.year >= 2018 and rng.random() < 0.5:
                return {"allOf": [{"if": tag, "then": self.schema(0, nested)} for tag in tags]}
            return {"oneOf": [self.keywords(0, nested) | tag for tag in tags]}

        return [
            *[combination] * 3,
            discriminated,
            lambda: {"not": branch()},
            *self.since(
                2018, lambda: {it: branch() for it in ["if", *self.some(["then", "else"], 2)]}
            ),
            *([lambda: {"$ref": self.references[0]}] if self.references else []),
        ]
