"""Lists, tuples, sets, dictionaries and `Any`."""

from itertools import combinations

from . import numbers, strings
from .interval import RANGE_CHECKS
from .place import Node, NotJson, Place, Unfollowable, Use
from .shapes import Schema, all_of, any_of

_ANY: Node = {"type": "any"}
# The subsets of this many values can still be listed.
_MOST_IN_INNER_SET = 8
# A schema cannot count items from the end, so each length of a tuple's middle is spelled out.
_MOST_IN_MIDDLE = 8


def read_any(node: Node, place: Place) -> Schema:
    if any(name in RANGE_CHECKS for name, _ in place.checks):
        if place.use is Use.KEY:
            raise NotJson(place, "a key of a JSON object is a string")
        return numbers.read_float(node, place)
    if place.checks or place.use is Use.KEY:
        return strings.read_str({}, place.but(config={}))
    if place.use is Use.ITEM:
        # Lists and dictionaries have no hash, and `true` equals 1.
        return any_of({"type": "string"}, {"type": "null"}, numbers.read_float(node, place))
    return {}


def read_list(node: Node, place: Place) -> Schema:
    refuse_if_hashed(place, "list")
    return _array(node, place, place.inside("[]"))


def read_set(node: Node, place: Place) -> Schema:
    if node["type"] == "set":
        refuse_if_hashed(place, "set")
    schema = _array(node, place, place.inside("[]").but(use=Use.ITEM, is_hashed=True))
    return _in_one_order(schema, place) if place.is_distinct else schema | {"uniqueItems": True}


def _array(node: Node, place: Place, of_items: Place) -> Schema:
    items = of_items.read(node.get("items_schema", _ANY))
    return {"type": "array", "items": items, **place.length_keywords(node, "Items")}


def _in_one_order(schema: Schema, place: Place) -> Schema:
    """A set in an item of another set, where `[1, 2]` and `[2, 1]` must not both come."""
    values = schema["items"].get("enum")
    if values is None or len(values) > _MOST_IN_INNER_SET:
        raise Unfollowable(place, "sets within a set are equal in any order. Use a tuple")
    subsets = [list(it) for size in range(len(values) + 1) for it in combinations(values, size)]
    return schema | {"enum": subsets}


def read_tuple(node: Node, place: Place) -> Schema:
    items = [place.inside(f"[{index}]").read(it) for index, it in enumerate(node["items_schema"])]
    index = node.get("variadic_item_index")
    if index is None:
        schema = fixed_array(items, len(items))
    elif index == len(items) - 1:
        schema = fixed_array(items[:index], index) | {"items": items[index]}
    else:
        before, repeated, after = items[:index], items[index], items[index + 1 :]
        rows = ([*before, *[repeated] * count, *after] for count in range(_MOST_IN_MIDDLE + 1))
        schema = any_of(*(fixed_array(row, len(row)) for row in rows))
    return all_of(schema, place.length_keywords(node, "Items"))


def fixed_array(items: list[Schema], least: int) -> Schema:
    prefix = {"prefixItems": items} if items else {}
    return {"type": "array", **prefix, "items": False, "minItems": least}


def read_dict(node: Node, place: Place) -> Schema:
    if node["type"] != "frozendict":
        refuse_if_hashed(place, "dictionary")
    values = place.inside("[]").read(node.get("values_schema", _ANY))
    schema = {"type": "object", "additionalProperties": values or True}
    keys = read_keys(node.get("keys_schema", _ANY), place)
    names = {"propertyNames": keys} if keys else {}
    return schema | names | place.length_keywords(node, "Properties")


def read_keys(node: Node, place: Place) -> Schema:
    """The keys of the object at `place`. The schema is empty if any will do."""
    keys = place.inside(".keys()").but(use=Use.KEY).read(node)
    return {} if keys == {"type": "string"} else keys


def refuse_if_hashed(place: Place, noun: str) -> None:
    if place.is_hashed:
        raise NotJson(place, f"a {noun} has no hash, so it cannot be in a set")
