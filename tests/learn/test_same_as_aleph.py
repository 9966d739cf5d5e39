"""aleph_answers.jsonl is written by `python -m benchmarks.compare --answers FILE`."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.compare import Answer, Case, agree, compact, our_answer
from benchmarks.random_problems import write_random_problem

ANSWERS = [
    json.loads(line)
    for line in Path(__file__).with_name("aleph_answers.jsonl").read_text("utf-8").splitlines()
]
QUICK = ["alz_amine", "pyrimidines", "uwcse"]
OTHERS = ["alz_acetyl", "carcinogenesis", "imdb", "mesh", "mutagenesis", "proteins", "trains1000"]
TEAMS = [("--workers", 1), ("--workers", 2), ("--workers", 8), ("--processes", 2)]


@pytest.mark.parametrize("row", ANSWERS, ids=lambda row: "-".join([str(row[0]), *row[3:]]))
def test_generated_problem(tmp_path, row):
    seed, built, theory, *topic = row
    stem = tmp_path / "case"
    ours = our_answer(Case(stem, write_random_problem(stem, seed, *topic)))
    assert ours.theory == theory
    assert agree(ours, Answer(built, theory))


def public_cases():
    for name in QUICK + OTHERS:
        for team in TEAMS:
            quick = name == QUICK[0] or (name in QUICK and team == TEAMS[1])
            marks = [] if quick else [pytest.mark.slow]
            yield pytest.param(name, team, marks=marks, id=f"{name}{team[0]}-{team[1]}")


@pytest.mark.parametrize(("name", "team"), list(public_cases()))
def test_public_problem(cli, shared_ilp, tmp_path, name, team):
    done = cli("learn", shared_ilp / name / name, "-o", tmp_path / "theory.pl", *team)
    assert done.returncode == 0, done.stderr
    expected = shared_ilp / name / "expected_theory.pl"
    assert compact((tmp_path / "theory.pl").read_text()) == compact(expected.read_text())


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_comparison_command(aleph):
    command = [sys.executable, "-m", "benchmarks.compare", "--topic", "language", "--cases", "40"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert "40 of 40 cases agree" in done.stdout, done.stdout + done.stderr
