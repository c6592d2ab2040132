"""The priority of lazy terminals, on random grammars, against a naive reading of its definition."""

import itertools
import random
import re
from dataclasses import dataclass
from functools import cache

import pytest
from glrmask import GlrMaskError, Grammar
from support import BYTE_VOCAB

LAZY = {"h": "[ab]*b", "g": "[ab]*ab", "k": "[abc]*c", "m": "[ab]*aab", "n": "[ab]*ba"}
PLAIN = {"A": "a", "B": "b", "C": "c", "AB": "ab", "W": "[ab]+", "X": "[ac]", "T": "[abc]+"}
RULES = ["start", "r", "s"]
TEXTS = ["".join(text) for length in range(6) for text in itertools.product("abc", repeat=length)]
# A longer form is cut, and then ends with a terminal that matches nothing.
LONGEST_FORM = 7
CUT = "..."

Form = tuple[str, ...]


@cache
def is_word(terminal: str, text: str) -> bool:
    if terminal not in LAZY:
        return terminal != CUT and re.fullmatch(PLAIN[terminal], text) is not None
    ends = [end for end in range(len(text) + 1) if re.fullmatch(LAZY[terminal], text[:end])]
    return ends[:1] == [len(text)]


def loses(terminal: str, word: str, winners: set[str]) -> bool:
    """Lazy terminals that tie both go on."""
    ends = range(1, len(word) + (terminal in PLAIN))
    return any(is_word(winner, word[:end]) for winner in winners for end in ends)


@dataclass
class Judge:
    """Keeps what is left of each derivation, for every way to cut a text into lexemes."""

    rules: dict[str, list[Form]]

    def expand(self, forms: set[Form]) -> set[Form]:
        seen, pending = set(), list(forms)
        while pending:
            form = pending.pop()
            form = (*form[:LONGEST_FORM], CUT) if len(form) > LONGEST_FORM else form
            if form not in seen:
                seen.add(form)
                pending += [body + form[1:] for body in self.rules.get(form[0], [])] if form else []
        return {form for form in seen if not form or form[0] not in self.rules}

    def accepted(self, text: str, forms: set[Form], last: int) -> set[str]:
        """The texts of up to `last` characters that go on from `text`."""
        forms = self.expand(forms)
        found = {text} if () in forms else set()
        winners = {form[0] for form in forms if form and form[0] in LAZY}
        for word in TEXTS[1:]:
            if len(text + word) > last:
                break
            read = {
                form[1:]
                for form in forms
                if form and is_word(form[0], word) and not loses(form[0], word, winners)
            }
            found |= self.accepted(text + word, read, last) if read else set()
        return found


def random_rules(rng: random.Random) -> dict[str, list[Form]]:
    symbols = [*LAZY, *PLAIN, "A", "C", *RULES[1:] * 2]

    def form(shortest: int) -> Form:
        return tuple(rng.choices(symbols, k=rng.randint(shortest, 3)))

    # The first alternative has only terminals, so that every rule derives something.
    return {
        rule: [(rng.choice([*LAZY, *PLAIN]),), *(form(0) for _ in range(rng.randint(1, 2)))]
        for rule in RULES
    }


def source_of(rules: dict[str, list[Form]]) -> str:
    lines = [f"{rule}: {' | '.join(map(' '.join, forms))}" for rule, forms in rules.items()]
    lines += [f"{name}[lazy]: /{regex}/" for name, regex in LAZY.items()]
    return "\n".join(lines + [f"{name}: /{regex}/" for name, regex in PLAIN.items()])


@pytest.mark.parametrize("seed", range(4))
def test_priority_is_exact_or_refused(seed: int) -> None:
    rng, compiled = random.Random(seed), 0
    for _ in range(40):
        rules = random_rules(rng)
        source = source_of(rules)
        try:
            constraint = Grammar.from_lark(source, profile="llm", lexing="any").compile(BYTE_VOCAB)
        except GlrMaskError as error:
            if error.kind == "unsupported" and "priority" in str(error):
                continue
            raise
        compiled += 1
        accepted = set()
        for text in TEXTS:
            state = constraint.start()
            if state.try_commit_tokens(list(text.encode())) and state.is_accepting():
                accepted.add(text)
        assert accepted == Judge(rules).accepted("", {("start",)}, len(TEXTS[-1])), source
    assert compiled >= 20
