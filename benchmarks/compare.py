"""Compare the learner with your own Aleph, on random problems and settings.

Run as `ALEPH=path python -m benchmarks.compare`. A case passes if the clauses, their order and the
number of clauses built are all the same. One case in 30 uses a public problem, if there are any.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from itertools import count
from pathlib import Path
from typing import NamedTuple

from benchmarks.aleph import classic_aleph
from benchmarks.harness import SHARED_ILP
from benchmarks.random_problems import TOPICS, random_settings, write_random_problem

DRIVER = Path(__file__).with_name("aleph_theory.pl")
PUBLIC = ["alz_amine", "carcinogenesis", "mesh", "proteins", "pyrimidines", "trains1000", "uwcse"]


class Answer(NamedTuple):
    built: int
    theory: str


def compact(theory: str) -> str:
    """Without white space, so that layout does not count."""
    return "".join(theory.split())


class Case(NamedTuple):
    stem: Path
    strategy: str = "induce"
    settings: tuple[tuple[str, str], ...] = ()


def agree(ours: Answer, theirs: Answer) -> bool:
    """Where no rule can be found, the learner builds no clause at all."""
    return ours == theirs or ours == Answer(0, theirs.theory)


def aleph_answer(aleph: Path, case: Case, limit: float) -> Answer | None:
    """None if Aleph takes too long or stops with an error, as it does on a division by zero."""
    given = [f"{name}={value}" for name, value in case.settings]
    try:
        done = subprocess.run(
            ["swipl", "-q", str(DRIVER), "--", str(aleph), case.stem.name, case.strategy, *given],
            cwd=case.stem.parent,
            env=os.environ | {"LC_ALL": "C.UTF-8"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=limit,
            check=True,
        )
    except subprocess.SubprocessError:
        return None
    built, _, theory = done.stdout.partition("\n")
    return Answer(int(built), compact(theory))


def our_answer(case: Case) -> Answer:
    from prolog_mr.ilp import Problem
    from prolog_mr.values import Term

    given = {name: Term("text", [value]) for name, value in case.settings}
    with Problem(case.stem, **given) as problem:
        theory = problem.learn(strategy=case.strategy)
    counted = case.strategy != "features"  # Aleph does not say how many it built for those.
    return Answer(theory.clauses_built if counted else 0, compact(str(theory)))


def make_case(seed: int, folder: Path, topic: str | None = None) -> Case:
    if seed % 30 == 9 and SHARED_ILP.is_dir() and not topic:
        rng = random.Random(seed)
        name = rng.choice(PUBLIC)
        settings = random_settings(rng) | {"nodes": str(rng.randint(5, 60)), "i": rng.choice("12")}
        return Case(SHARED_ILP / name / name, settings=tuple(settings.items()))
    stem = folder / f"case{seed}"
    return Case(stem, write_random_problem(stem, seed, topic))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.compare", description=__doc__)
    parser.add_argument("--cases", type=int, default=200, help="how many to compare")
    parser.add_argument("--first", type=int, default=0, help="the number of the first case")
    parser.add_argument("--limit", type=float, default=20, help="seconds that Aleph may take")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the problems there")
    parser.add_argument("--answers", type=Path, metavar="FILE", help="save Aleph's answers")
    parser.add_argument("--topic", help=f"try one of these, or A+B: {', '.join(TOPICS)}")
    args = parser.parse_args()
    aleph = classic_aleph()
    if aleph is None:
        parser.error("set the variable ALEPH to the folder of your Aleph")
    compared = different = skipped = 0
    answers = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = (args.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        for seed in count(args.first):
            if compared == args.cases or skipped > compared + 20:
                break
            case = make_case(seed, folder, args.topic)
            theirs = aleph_answer(aleph, case, args.limit)
            if theirs is None:
                skipped += 1
                continue
            ours = our_answer(case)
            compared += 1
            if not agree(ours, theirs):
                different += 1
                what = "theory" if ours.theory != theirs.theory else "number of clauses built"
                print(f"case {seed}: another {what} on {case.stem.name} {case[1:]}", flush=True)
            if case.stem.parent == folder:
                row = [seed, *theirs, *filter(None, [args.topic])]
                answers.append(json.dumps(row, ensure_ascii=False) + "\n")
    if args.answers:
        args.answers.write_text("".join(answers), encoding="utf-8")
    print(
        f"{compared - different} of {compared} cases agree; Aleph finished no theory on {skipped}"
    )
    return int(different > 0 or compared < args.cases)


if __name__ == "__main__":
    sys.exit(main())
