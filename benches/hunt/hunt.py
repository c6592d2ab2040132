"""Hunts for ordinary inputs that stall a step.

It makes regexes, grammars, schemas and structural tags of many kinds, decodes a plausible text
under each, and ranks the kinds by their slowest step. It fails if a step or a first mask is over
its bound.
"""

import argparse
import json
import re
import sys
import warnings
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from time import process_time

import numpy as np
import tiktoken
from cases import KINDS, Case, generate
from corpus import LLAMA3_SPLIT, read_problems
from glrmask import GlrMaskError, GlrMaskWarning, Grammar, Vocab
from ranks import read_ranks

# A model takes about this long for a token, so a slower step holds up its batch.
MOST_STEP_MS = 10
MOST_FIRST_MASK_MS = 100
# A case that has taken this long has shown that it is slow.
PATIENCE_MS = 300
MOST_TOKENS = 400


@dataclass
class Timing:
    case: Case
    # Or else the kind of an error. A few texts are "rejected" part of the way, since their
    # generator knows nothing of longest match, or of the other branches of a `oneOf`.
    outcome: str = "decoded"
    first_mask_ms: float = 0
    worst_step_ms: float = 0
    all_steps_ms: float = 0
    steps: int = 0
    grammar_bytes: int = 0

    def mean_step_ms(self) -> float:
        return self.all_steps_ms / max(self.steps, 1)

    def excess(self) -> float:
        """How many times its bound the worse of the two figures is."""
        return max(self.worst_step_ms / MOST_STEP_MS, self.first_mask_ms / MOST_FIRST_MASK_MS)

    def is_over(self) -> bool:
        return self.outcome == "limit" or self.excess() > 1


class Bench:
    def __init__(self, ranks: Path, most_tokens: int | None = MOST_TOKENS) -> None:
        self._most_tokens = most_tokens
        ids = read_ranks(ranks)
        self._encoding = tiktoken.Encoding(
            "llama3", pat_str=LLAMA3_SPLIT, mergeable_ranks=ids, special_tokens={}
        )
        self._ids, self._vocab = ids, Vocab.from_dict(ids)

    def time_cold(self, case: Case) -> Timing:
        """On a vocabulary that no earlier case has used."""
        self._vocab = Vocab.from_dict(self._ids)
        return self.time(case)

    def time(self, case: Case) -> Timing:
        """In the processor's time, on a vocabulary that the cases share, as in a server."""
        timing, mask = Timing(case), np.zeros(len(self._vocab) // 32 + 1, np.int32)
        texts = [self._encoding.encode(text)[: self._most_tokens] for text in case.texts]
        try:
            began = process_time()
            grammar = getattr(Grammar, f"from_{case.format}")(case.source)
            constraint = grammar.compile(self._vocab)
            constraint.start().fill_mask(mask)
            timing.first_mask_ms = (process_time() - began) * 1000
            timing.grammar_bytes = constraint.memory_bytes - constraint.cache_bytes
            for tokens in texts:
                state = constraint.start()
                for token in tokens:
                    began = process_time()
                    state.commit_token(token)
                    state.fill_mask(mask)
                    step_ms = (process_time() - began) * 1000
                    timing.worst_step_ms = max(timing.worst_step_ms, step_ms)
                    timing.all_steps_ms += step_ms
                    timing.steps += 1
                    if timing.all_steps_ms > PATIENCE_MS:
                        return timing
        except GlrMaskError as error:
            timing.outcome = error.kind
        return timing


def choose_cases(arguments: argparse.Namespace) -> list[Case]:
    if arguments.corpus:
        problems = enumerate(read_problems(arguments.corpus, every=1))
        return [Case(f"#{at}", f"#{at}", it.format, it.source, it.valid) for at, it in problems]
    kinds = [kind for kind in KINDS if re.search(arguments.kinds, kind)]
    seeds = range(arguments.seed, arguments.seed + arguments.each)
    return [generate(kind, seed) for seed in seeds for kind in kinds]


def report(ranked: list[Timing], rows: int) -> None:
    """A row for each of the slowest kinds, with the figures of its worst case."""
    by_kind: dict[str, list[Timing]] = {}
    for timing in ranked:
        by_kind.setdefault(timing.case.kind, []).append(timing)
    print("| Worst case | Over, of its kind | Worst step, ms | Mean step, ms | First mask, ms |")
    print("| --- | ---: | ---: | ---: | ---: |")
    for timings in list(by_kind.values())[:rows]:
        worst, over = timings[0], sum(map(Timing.is_over, timings))
        name = worst.case.id + (" (passes a limit)" if worst.outcome == "limit" else "")
        mean_ms = worst.mean_step_ms()
        figures = f"{worst.worst_step_ms:.1f} | {mean_ms:.2f} | {worst.first_mask_ms:.1f}"
        print(f"| {name} | {over} of {len(timings)} | {figures} |")
    outcomes = Counter(timing.outcome for timing in ranked)
    print(f"\nOutcomes: {', '.join(f'{count} {name}' for name, count in outcomes.most_common())}.")


def write_cases(ranked: list[Timing], path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        for timing in ranked:
            id, _, format, source, texts = timing.case
            case = {"id": id, "format": format, "source": source, "accept": texts, "reject": []}
            figures = {name: it for name, it in vars(timing).items() if name != "case"}
            print(json.dumps(case | figures), file=file)


def main() -> None:
    parser = argparse.ArgumentParser(prog="cargo xtask bench-hunt", description=__doc__)
    parser.add_argument("--vocab", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--each", type=int, default=10, help="how many cases of each kind")
    parser.add_argument("--kinds", default="", help="only the kinds that this regex finds")
    parser.add_argument("--corpus", type=Path, help="rank MaskBench or a file of cases instead")
    parser.add_argument("--rows", type=int, default=25, help="how many kinds to show")
    parser.add_argument("--out", type=Path, help="write all the cases here, slowest first")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", GlrMaskWarning)

    timings = map(Bench(arguments.vocab).time, choose_cases(arguments))
    ranked = sorted(timings, key=lambda it: (it.outcome == "limit", it.excess()), reverse=True)
    report(ranked, arguments.rows)
    if arguments.out:
        write_cases(ranked, arguments.out)
    if over := sum(map(Timing.is_over, ranked)):
        bounds = f"{MOST_STEP_MS} ms for a step, or {MOST_FIRST_MASK_MS} ms for the first mask"
        sys.exit(f"{over} of {len(ranked)} cases passed a limit, or took over {bounds}.")


if __name__ == "__main__":
    main()
