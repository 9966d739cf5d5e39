"""Compare the learner with your own Aleph, on random problems and settings.

Run as `ALEPH=path python -m benchmarks.compare`. A case passes if the clauses, their order and the
number of clauses built are all the same. One case in ten uses a public problem, if those are there.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from itertools import count
from pathlib import Path
from typing import NamedTuple

from benchmarks.aleph import classic_aleph
from benchmarks.harness import SHARED_ILP
from benchmarks.random_problems import random_settings, write_random_problem

DRIVER = Path(__file__).with_name("aleph_theory.pl")
PUBLIC = ["alz_amine", "carcinogenesis", "mesh", "proteins", "pyrimidines", "trains1000", "uwcse"]


class Answer(NamedTuple):
    built: int
    theory: str


def compact(theory: str) -> str:
    """Without white space, so that layout does not count."""
    return "".join(theory.split())


def aleph_answer(aleph: Path, stem: Path, settings: dict[str, str], limit: float) -> Answer | None:
    """None if Aleph takes too long or stops with an error, as it does on a division by zero."""
    given = [f"{name}={value}" for name, value in settings.items()]
    try:
        done = subprocess.run(
            ["swipl", "-q", str(DRIVER), "--", str(aleph), stem.name, *given],
            cwd=stem.parent,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=limit,
            check=True,
        )
    except subprocess.SubprocessError:
        return None
    built, _, theory = done.stdout.partition("\n")
    return Answer(int(built), compact(theory))


def our_answer(stem: Path, settings: dict[str, str]) -> Answer:
    from prolog_mr.ilp import Problem
    from prolog_mr.values import Term

    given = {name: Term("text", [value]) for name, value in settings.items()}
    with Problem(stem, **given) as problem:
        theory = problem.learn()
    return Answer(theory.clauses_built, compact(str(theory)))


def make_case(seed: int, folder: Path) -> tuple[Path, dict[str, str]]:
    if seed % 10 == 9 and SHARED_ILP.is_dir():
        rng = random.Random(seed)
        name = rng.choice(PUBLIC)
        settings = random_settings(rng) | {"nodes": str(rng.randint(5, 60)), "i": rng.choice("12")}
        return SHARED_ILP / name / name, settings
    stem = folder / f"case{seed}"
    write_random_problem(stem, seed)
    return stem, {}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.compare", description=__doc__)
    parser.add_argument("--cases", type=int, default=200, help="how many to compare")
    parser.add_argument("--first", type=int, default=0, help="the number of the first case")
    parser.add_argument("--limit", type=float, default=20, help="seconds that Aleph may take")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the problems there")
    parser.add_argument("--answers", type=Path, metavar="FILE", help="save Aleph's answers")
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
            stem, settings = make_case(seed, folder)
            theirs = aleph_answer(aleph, stem, settings, args.limit)
            if theirs is None:
                skipped += 1
                continue
            ours = our_answer(stem, settings)
            compared += 1
            if ours != theirs:
                different += 1
                what = "theory" if ours.theory != theirs.theory else "number of clauses built"
                print(f"case {seed}: another {what} on {stem.name} {settings or ''}", flush=True)
            if stem.parent == folder:
                answers.append(json.dumps([seed, *theirs]) + "\n")
    if args.answers:
        args.answers.write_text("".join(answers))
    print(
        f"{compared - different} of {compared} cases agree; Aleph finished no theory on {skipped}"
    )
    return int(different > 0 or compared < args.cases)


if __name__ == "__main__":
    sys.exit(main())
