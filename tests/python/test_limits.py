import multiprocessing
import os

import pytest
from glrmask import GlrMaskError, Grammar, Limits
from support import BYTE_VOCAB, matches

SCHEMA = {"items": {"items": {"pattern": "^(a|b)*a(a|b){9}$", "not": {"pattern": "aab"}}}}
TEXT = '[["abbbbbbbbb"]]'


@pytest.mark.parametrize("limit", ["source_bytes", "nesting", "compile_work", "step_work"])
def test_a_limit_says_how_to_raise_it(limit):
    def decode(**limits):
        constraint = Grammar.from_json_schema(SCHEMA).compile(BYTE_VOCAB, limits=Limits(**limits))
        return matches(constraint, TEXT)

    with pytest.raises(GlrMaskError, match=f"raise {limit} in the limits option") as caught:
        decode(**{limit: 2})
    assert caught.value.kind == "limit"
    assert decode()


def compile_on_all_cores():
    constraint = Grammar.from_json_schema(SCHEMA).compile(BYTE_VOCAB, optimization="fast-runtime")
    assert matches(constraint, TEXT)


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot fork")
# Other tests leave threads behind, of which Python 3.12 warns.
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_child_compiles_after_its_parent_did():
    compile_on_all_cores()
    child = multiprocessing.get_context("fork").Process(target=compile_on_all_cores, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
