"""Score thousands of clauses on one generated problem, and learn a theory on another."""

import tempfile
import textwrap
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from aleph_demo import chess, trains
from prolog_mr import bridge
from prolog_mr.communicator import Communicator, send_script
from prolog_mr.ilp import Problem, Theory
from prolog_mr.values import Term

Result = TypeVar("Result")


def timed[Result](action: Callable[[], Result]) -> tuple[Result, float]:
    start = time.perf_counter()
    return action(), time.perf_counter() - start


def score_trains(stem: Path, count: int = 300) -> None:
    trains.write_problem(stem, count)
    clauses = trains.candidates()
    print(f"Scoring {len(clauses):,} candidate rules on {count:,} trains\n")
    send_script(Term("use_module", [Path(__file__).with_name("plain_loop.pl")]))
    with Problem(stem) as problem:
        covers, ours = timed(lambda: problem.coverage(clauses))
        expected, plain = timed(
            lambda: bridge.call("aleph_demo_plain_loop", "plain_covers", problem.handle, clauses)
        )
    if [(cover.pos, cover.neg) for cover in covers] != expected:
        raise SystemExit("The covers differ from those of the plain loop.")
    best = max(covers, key=lambda cover: cover.pos - cover.neg)
    print(textwrap.indent(best.clause, "    "))
    print(f"\n  The best rule covers {best.pos} of {problem.positives} eastbound trains", end="")
    print(f" and {best.neg} of {problem.negatives} others.")
    print(f"  {ours:.2f} s, against {plain:.2f} s for a plain loop: {plain / ours:.1f}x as fast.\n")


def learn_on(stem: Path, teams: dict[int, int] | None) -> tuple[Theory, float]:
    """Each run loads the problem anew, so that none profits from another's proofs."""
    with Problem(stem) as problem, Communicator(resources=teams) as communicator:
        return timed(lambda: problem.learn(communicator=communicator))


def learn_chess(stem: Path, count: int = 30_000) -> None:
    print(f"Learning illegal king-rook-king positions from {count:,} examples, 6% mislabelled")
    print("illegal(KingFile, KingRank, RookFile, RookRank, BlackFile, BlackRank)\n")
    chess.write_problem(stem, 100, mislabelled=0.06)
    learn_on(stem, None)  # Loads the learner, which would otherwise count against one run.
    chess.write_problem(stem, count, mislabelled=0.06)
    alone, one = learn_on(stem, {0: 1})
    theory, every = learn_on(stem, None)
    if theory != alone or theory.test is None:
        raise SystemExit("The theory depends on the number of workers.")
    rules = [rule for rule in theory.rules if rule.pos >= count // 500]
    for clause, pos, neg in rules:
        print(f"    {pos:>5} pos {neg:>3} neg   {' '.join(clause.split())}")
    print(f"\n  {theory.uncovered} positive examples fit no rule.")
    print(f"  Accuracy on {sum(theory.test):,} unseen positions: {theory.test.accuracy:.1%}")
    print(f"  {one:.2f} s on one worker, {every:.2f} s on all: {one / every:.1f}x as fast.")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        score_trains(Path(folder, "trains"))
        learn_chess(Path(folder, "chess"))


if __name__ == "__main__":
    main()
