import json

import pytest

BACKGROUND = """
:- modeh(1, ancestor(+person, +person)).
:- modeb(*, parent(+person, -person)).
:- determination(ancestor/2, parent/2).
parent(ann, bob). female(ann). parent(bob, cat). female(cat). parent(cat, 'Zoë').
age(ann, 70). age(bob, unknown).
"""
POSITIVE = "ancestor(ann, bob).\nancestor(ann, cat).\nancestor(ann, 'Zoë').\nancestor(bob, cat).\n"
NEGATIVE = "ancestor(bob, ann).\nancestor(cat, ann).\n"
BASE = "ancestor(A, B) :- parent(A, B)."
STEP = "ancestor(A, B) :- parent(A, C), ancestor(C, B)."


@pytest.fixture
def coverage(cli, tmp_path):
    for suffix, text in {"b": BACKGROUND, "f": POSITIVE, "n": NEGATIVE}.items():
        (tmp_path / f"family.{suffix}").write_text(text, encoding="utf-8")

    def run(clauses, *options):
        (tmp_path / "clauses.pl").write_text(clauses, encoding="utf-8", newline="")
        return cli("coverage", tmp_path / "family", tmp_path / "clauses.pl", *options)

    return run


def counts(done):
    assert (done.returncode, done.stderr) == (0, "")
    return [(row["pos"], row["neg"]) for row in json.loads(done.stdout)]


def test_table_has_each_clause_and_the_recursive_theory(coverage):
    assert coverage(f"{BASE}\n{STEP}\nancestor(_, B) :- female(B).\n").stdout.splitlines() == [
        "pos  neg  precision  accuracy  clause",
        f"  2    0     100.0%     66.7%  {BASE}",
        f"  0    0          -     33.3%  {STEP}",
        "  2    2      50.0%     33.3%  ancestor(_, A) :- female(A).",
        "  4    2      66.7%     66.7%  the whole theory",
        "  4    2                       examples in all",
    ]


def test_json_as_people_save_the_file(coverage):
    done = coverage("\ufeff:- dynamic ancestor/2.\r\n\r\nancestor(ann, 'Zoë').", "--json")
    assert json.loads(done.stdout) == [{"clause": "ancestor(ann, 'Zoë').", "pos": 1, "neg": 0}]


@pytest.mark.parametrize("where", [("--workers", "1"), ("--workers", "8"), ("--processes", "2")])
def test_same_counts_everywhere(coverage, where):
    clauses = f"{BASE}\n{STEP}\nancestor(A, _) :- female(A).\n" * 5
    assert counts(coverage(clauses, "--json", *where)) == [(2, 0), (0, 0), (3, 1)] * 5


def test_depth_setting_applies(coverage):
    clause = "ancestor(A, B) :- parent(A, C), parent(C, B)."
    assert counts(coverage(clause, "--json")) == [(1, 0)]
    assert counts(coverage(clause, "--json", "--set", "depth=1")) == [(0, 0)]


def test_no_clauses_and_no_negatives(coverage, tmp_path):
    (tmp_path / "family.n").unlink()
    assert counts(coverage("", "--json")) == []
    assert counts(coverage(BASE, "--json")) == [(2, 0)]


@pytest.mark.parametrize(
    ("clauses", "words"),
    [
        (f"{BASE}\nancestor(A, B) :- parent(A B).", ["clauses.pl:2", "Syntax error"]),
        (f"{BASE}\n\n42.", ["clauses.pl:3", "42"]),
        ("ancestor(A, _) :- uncle(A).", ["uncle/1", "ancestor(ann, bob)"]),
        ("ancestor(A, _) :- age(A, N), N > 1.", ["ancestor(bob, cat)", "age(A, C), C>1"]),
    ],
)
def test_errors_name_the_cause_and_keep_the_old_output(coverage, tmp_path, clauses, words):
    output = tmp_path / "old.txt"
    output.write_text("kept")
    done = coverage(clauses, "-o", output)
    assert done.returncode == 1
    assert [word for word in words if word not in done.stderr] == [], done.stderr
    assert output.read_text() == "kept"
