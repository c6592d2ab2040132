"""What a client and an operator are told of a bad or a doubtful grammar."""

import pytest
from client import Json, by, by_schema, log, refusal, text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (by_schema({"properties": {"a": {"$ref": "#/$defs/missing"}}}), "/properties/a/$ref"),
        (
            by_schema({"type": "array", "not": {"uniqueItems": True}}),
            "remove this keyword from the schema",
        ),
        (by_schema({"$ref": "urn:example:other"}), "copy that schema into $defs"),
        (by("regex", "(" * 2000 + ")" * 2000), "send a simpler grammar"),
    ],
    ids=["place", "unsupported", "resource", "limit"],
)
def test_a_bad_grammar_is_a_400_that_says_what_to_do(options: Json, message: str) -> None:
    """The messages are glrmask's, which shows that no other backend is serving."""
    said = refusal(**options)
    assert message in said
    assert not [it for it in ("on_unsupported", "limits option", "`resources`") if it in said]


def test_a_warning_is_logged_once() -> None:
    for _ in range(2):
        assert text(**by_schema({"const": True, "maxLenght": 1})) == "true"
    (line,) = (line for line in log().splitlines() if "/maxLenght" in line)
    assert "in a request's grammar" in line
