"""Runs a checkout of json-schema-org/JSON-Schema-Test-Suite through the masks.

It fails if a group of tests goes wrong that `known_failures.toml` does not list, or if one that it
lists goes right. A group is named by its file and its description.
"""

import argparse
import json
import sys
import tomllib
import warnings
from collections import Counter
from pathlib import Path

from glrmask import GlrMaskError, GlrMaskWarning, Grammar, Vocab

DRAFTS = {
    "draft4": "http://json-schema.org/draft-04/schema#",
    "draft6": "http://json-schema.org/draft-06/schema#",
    "draft7": "http://json-schema.org/draft-07/schema#",
    "draft2019-09": "https://json-schema.org/draft/2019-09/schema",
    "draft2020-12": "https://json-schema.org/draft/2020-12/schema",
}
# The suite's name for its folder `remotes`. The files are passed as resources, and not served.
REMOTES = "http://localhost:1234/"
VOCAB = Vocab.from_id_to_bytes({byte: bytes([byte]) for byte in range(256)})


def accepts(constraint, value):
    state = constraint.start()
    for byte in json.dumps(value, ensure_ascii=False).encode():
        if not state.mask()[byte]:
            return False
        state.commit_token(byte)
    return state.is_accepting()


def failure_of(group, draft, resources):
    """How a group goes wrong, or None."""
    schema, tests = group["schema"], group["tests"]
    if isinstance(schema, dict):
        schema = {"$schema": DRAFTS[draft], **schema}
    # The suite's objects are in any order, and its required part takes formats for annotations.
    options = {"key_order": "any", "check_formats": False, "resources": resources}
    try:
        constraint = Grammar.from_json_schema(schema, **options).compile(VOCAB)
    except GlrMaskError as error:
        is_right = error.kind == "unsatisfiable" and not any(test["valid"] for test in tests)
        return None if is_right else "refused"
    wrong = {test["valid"] for test in tests if accepts(constraint, test["data"]) != test["valid"]}
    return "accepts invalid" if False in wrong else "rejects valid" if wrong else None


def known_failures():
    """How each listed group is expected to go wrong."""
    causes = tomllib.loads(Path(__file__).with_name("known_failures.toml").read_text("utf-8"))
    return {
        f"{draft}/{group}": cause["result"]
        for cause in causes["cause"]
        for group, drafts in cause["groups"].items()
        for draft in drafts
    }


def main():
    parser = argparse.ArgumentParser(prog="cargo xtask test-suite", description=__doc__)
    parser.add_argument("checkout", type=Path)
    checkout = parser.parse_args().checkout
    warnings.simplefilter("ignore", GlrMaskWarning)
    remotes = checkout / "remotes"
    resources = {
        REMOTES + file.relative_to(remotes).as_posix(): file.read_text("utf-8")
        for file in remotes.rglob("*.json")
    }
    known, counts, surprises = known_failures(), Counter(), []
    for draft in DRAFTS:
        files = sorted((checkout / "tests" / draft).glob("*.json"))
        if not files:
            sys.exit(f"{checkout} is not a checkout of the suite: it has no tests/{draft}")
        for file in files:
            for group in json.loads(file.read_bytes()):
                name = f"{draft}/{file.stem}: {group['description']}"
                found, expected = failure_of(group, draft, resources), known.get(name)
                counts[found or "pass"] += 1
                if found != expected:
                    surprises.append(f"{name}: {found or 'pass'}, not {expected or 'pass'}")
    print(f"Of {counts.total()} groups: {dict(counts)}")
    if surprises:
        sys.exit("\n".join(surprises))


if __name__ == "__main__":
    main()
