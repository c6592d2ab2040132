"""Random schemas with enough branches that they are indexed, and values near those branches."""

import random
from typing import Any

from schema_generator import SCALARS, Schema, SchemaGenerator

TAGS = [*SCALARS, *range(11, 20), *"cdefgh", [], [1], [1, "a"], {}, {"a": 1}, {"a": 1, "b": 2}]
OWN_KEYS = [f"k{index}" for index in range(16)]
MEMBER_VALUES = [None, 0, 1, 1.5, "a", []]


class TaggedGenerator:
    """Makes schemas of draft 2020-12. Most branches differ in a tag, but some overlap."""

    def __init__(self, rng: random.Random, unsupported: bool = False) -> None:
        self.rng = rng
        self.others = SchemaGenerator(rng, "2020-12", unsupported)
        self.tags = rng.sample(rng.choice([TAGS, TAGS[:-6]]), rng.randint(9, 14))
        self.definitions: Schema = {}
        self.form = rng.choice([self.objects] * 4 + [self.conditionals] * 4 + self.rare_forms())
        self.is_nested = self.form == self.objects and rng.random() < 0.2

    def rare_forms(self) -> list[Any]:
        return [self.tuples, self.closed_objects, self.scalars, self.scalars]

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def document(self) -> Schema:
        schema = self.form()
        if self.form == self.scalars and self.chance(0.2):
            schema = {"not": schema}
        return schema | {"$defs": self.definitions}

    def value(self) -> Any:
        rng, index = self.rng, self.rng.randrange(len(self.tags))
        tag = rng.choice([self.tags[index]] * 5 + [rng.choice(TAGS)])
        if self.form == self.scalars or self.chance(0.05):
            return tag
        if self.form == self.tuples:
            return [tag, rng.choice(MEMBER_VALUES)][: rng.choice([0, 1, 2, 2])]
        keys = {OWN_KEYS[index]: 0.6, rng.choice(OWN_KEYS): 0.2, "b": 0.3, "z": 0.1}
        value = {key: rng.choice(MEMBER_VALUES) for key, odds in keys.items() if self.chance(odds)}
        if self.form != self.closed_objects and self.chance(0.9):
            value["a"] = {"c": tag} if self.is_nested else tag
        return value

    def referred(self, schema: Schema) -> Schema:
        if self.chance(0.8):
            return schema
        name = f"d{len(self.definitions)}"
        self.definitions[name] = schema
        reference = {"$ref": f"#/$defs/{name}"}
        return self.rng.choice([reference, {"allOf": [reference]}])

    def constant(self, tag: Any) -> Schema:
        rng, other = self.rng, self.rng.choice(self.tags)
        rare = [{"enum": [tag, other]}, {"anyOf": [{"const": tag}, {"const": other}]}]
        rare += [self.others.keywords(0, nested=True), {"not": {"const": tag}}][: rng.randrange(3)]
        return self.referred(
            rng.choice(rare if self.chance(0.1) else [{"const": tag}, {"enum": [tag]}])
        )

    def member(self) -> Schema:
        return self.rng.choice([{}, {"type": "integer"}, {"type": "number"}, {"enum": ["a", 1]}])

    def content(self, index: int, richness: float) -> Schema:
        """What a branch says beside its tag."""
        rng, key = self.rng, OWN_KEYS[index]
        odds = {key: richness, "b": richness / 2}
        properties = {it: self.member() for it in odds if self.chance(odds[it])}
        schema: Schema = {"properties": properties} if properties else {}
        if self.chance(richness / 2):
            schema["required"] = rng.choice([[key], [key], ["b"], ["b", key]])
        if self.chance(richness / 8):
            extras = [{"maxProperties": 2}, {"dependentRequired": {key: ["b"]}}]
            schema |= rng.choice([*extras, {"not": {"required": [rng.choice(OWN_KEYS)]}}])
        return schema

    def around(self, combination: Schema, is_required: bool) -> Schema:
        """The object that holds the branches."""
        rng = self.rng
        properties = [{}, {"a": {"enum": self.tags[1:]}}, {"b": self.member(), "a": {}}]
        properties += [{"a": {}} | {key: self.member() for key in OWN_KEYS}]
        outer: Schema = {
            "properties": rng.choice(properties[::2] if self.is_nested else properties)
        }
        if is_required:
            outer["required"] = rng.choice([["a"], ["a"], ["a", "b"]])
        if self.chance(0.25):
            keyword = rng.choice(["unevaluatedProperties"] * 3 + ["additionalProperties"])
            outer[keyword] = rng.choice([False, self.member()])
        if self.chance(0.7):
            outer["type"] = "object"
        return outer | combination if self.chance(0.5) else combination | outer

    def objects(self) -> Schema:
        required = self.rng.choice(["inside", "outside", "outside", "in most", "nowhere"])
        richness = self.rng.choice([0, 0.2] if required == "nowhere" else [0, 0.2, 0.9])
        branches = []
        for index, tag in enumerate(self.tags):
            branch, test = self.content(index, richness), self.constant(tag)
            if self.is_nested:
                test = {"type": "object", "properties": {"c": test}, "required": ["c"]}
            if self.chance(0.98):
                branch["properties"] = {"a": test} | branch.get("properties", {})
            if required == "inside" or (required == "in most" and self.chance(0.8)):
                branch["required"] = ["a", *branch.get("required", [])]
            if self.chance(richness / 4):
                branch["additionalProperties"] = False
            branches.append(self.referred(branch))
        if self.chance(0.2):
            branches[:2] = [{self.rng.choice(["anyOf", "oneOf"]): branches[:2]}]
        return self.around({"oneOf": branches}, required == "outside")

    def conditionals(self) -> Schema:
        richness, in_test = self.rng.choice([0.3, 1]), self.chance(0.5)
        chain = []
        for index, tag in enumerate(self.tags):
            test = {"properties": {"a": self.constant(tag)}, "required": ["a"] * in_test}
            link = {"if": test, "then": self.referred(self.content(index, richness))}
            if self.chance(0.05):
                link["else"] = self.rng.choice(
                    [self.content(index, 1), {"not": {"required": ["z"]}}]
                )
            chain.append(link)
        return self.around({"allOf": chain}, self.chance(0.7))

    def tuples(self) -> Schema:
        def branch(tag: Any) -> Schema:
            length = self.rng.choice([{}, {"minItems": 1}, {"minItems": 2}])
            return {"prefixItems": [self.constant(tag), self.member()], **length}

        return {"type": "array", "oneOf": [branch(tag) for tag in self.tags]}

    def closed_objects(self) -> Schema:
        def branch(own: str) -> Schema:
            keys = [own, self.rng.choice(OWN_KEYS)][: self.rng.choice([1, 1, 2])]
            return {
                "properties": {key: self.member() for key in keys},
                "required": keys[: self.rng.choice([0] + [1] * 9)],
                "additionalProperties": self.chance(0.05),
            }

        return {"oneOf": [branch(key) for key in OWN_KEYS[: len(self.tags)]]}

    def scalars(self) -> Schema:
        def branch(tag: Any) -> Schema:
            low, kind = self.rng.randrange(-3, 20), self.rng.choice(["integer", "number"])
            bounds = {"type": kind, "minimum": low, "maximum": low + self.rng.randrange(3)}
            strings = {"type": "string", "pattern": self.rng.choice(self.others.patterns)}
            anything = self.others.keywords(0, nested=True)
            return self.rng.choice([self.constant(tag)] * 5 + [bounds] * 3 + [strings, anything])

        return {"oneOf": [branch(tag) for tag in self.tags]}
