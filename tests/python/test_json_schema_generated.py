"""Generated schemas against an independent validator, in both directions."""

import itertools
import json
import random
from collections.abc import Iterator
from typing import Any

import pytest
from glrmask import GlrMaskError, Grammar
from schema_generator import KEYS, SCALARS, Schema, SchemaGenerator, random_value
from schema_oracle import DRAFTS, Oracle, repeats_a_key, with_draft
from support import BYTES, Walker, accepts
from tagged_generator import TaggedGenerator

SEEDS = 400

WALKER = Walker(
    BYTES,
    hints=[json.dumps(it, ensure_ascii=False).encode() for it in SCALARS]
    + [f'"{key}":'.encode() for key in KEYS]
    + 8 * [b"{", b"[", b"}", b"]"],
)


def spellings(value: Any) -> Iterator[str]:
    """The value in canonical form, with its keys in each order. The first is the order it has."""
    if isinstance(value, list):
        yield from (f"[{','.join(it)}]" for it in itertools.product(*map(spellings, value)))
    elif isinstance(value, dict):
        members = [[f'"{key}":{it}' for it in spellings(value[key])] for key in value]
        for order in itertools.permutations(members):
            yield from (f"{{{','.join(it)}}}" for it in itertools.product(*order))
    else:
        yield json.dumps(value, ensure_ascii=False)


def check(seed: int, key_order: str, relax: bool) -> bool:
    """Whether the seed's schema compiled and had a walk that ended."""
    rng = random.Random(seed)
    draft = rng.choice([*DRAFTS, "2020-12", "2020-12", "2020-12"])
    schema = SchemaGenerator(rng, draft, unsupported=relax).document()
    values = [random_value(rng) for _ in range(60)]
    return judge(schema, draft, values, rng, key_order, relax)


def judge(
    schema: Schema, draft: str, values: list[Any], rng: random.Random, key_order: str, relax: bool
) -> bool:
    oracle, source = Oracle(schema, draft), json.dumps(with_draft(schema, draft))
    policy = "relax" if relax else "error"
    grammar = Grammar.from_json_schema(
        source, key_order=key_order, whitespace="compact", on_unsupported=policy
    )
    try:
        constraint = grammar.compile(WALKER.vocab)
    except GlrMaskError as error:
        if error.kind == "unsatisfiable":
            assert [it for it in values if oracle.is_valid(json.dumps(it))] == [], source
        elif relax or not (error.kind == "unsupported" and "must fail it" in str(error)):
            pytest.fail(f"{error}: {source}")
        return False

    is_exact = not constraint.warnings
    for value in values:
        text = next(spellings(value))
        if oracle.is_valid(text):
            texts = [text] if key_order == "any" else spellings(value)
            assert any(accepts(constraint, it) for it in texts), f"rejects {text}: {source}"
        elif is_exact:
            assert not accepts(constraint, text), f"accepts {text}: {source}"
    texts = list(filter(None, (WALKER.walk(constraint, rng, steps=80) for _ in range(6))))
    for text in texts:
        assert not repeats_a_key(text), f"produces {text!r}: {source}"
        if is_exact:
            assert oracle.is_valid(text), f"produces {text!r}: {source}"
    return bool(texts)


@pytest.mark.parametrize("key_order", ["required", "declared", "any"])
def test_masks_allow_exactly_the_valid_values(key_order: str) -> None:
    walked = sum(check(seed, key_order, relax=False) for seed in range(SEEDS))
    assert walked > 0.8 * SEEDS


@pytest.mark.filterwarnings("ignore::glrmask.GlrMaskWarning")
def test_relaxing_loses_no_valid_value_and_warns_if_it_adds_any() -> None:
    walked = sum(check(seed, "any", relax=True) for seed in range(SEEDS))
    assert walked > 0.8 * SEEDS


@pytest.mark.filterwarnings("ignore::glrmask.GlrMaskWarning")
@pytest.mark.parametrize(
    ("key_order", "relax"),
    [("required", False), ("declared", False), ("any", False), ("any", True)],
)
def test_many_branches_allow_exactly_the_valid_values(key_order: str, relax: bool) -> None:
    walked = 0
    for seed in range(SEEDS // 2):
        rng = random.Random(f"{key_order} {seed}")
        generator = TaggedGenerator(rng, unsupported=relax)
        schema, values = generator.document(), [generator.value() for _ in range(60)]
        walked += judge(schema, "2020-12", values, rng, key_order, relax)
    assert walked > 0.35 * SEEDS
