import pytest

from aleph_demo import chess

FAMILY = """\
:- modeh(1, daughter(+person, +person)).
:- modeb(*, parent(+person, +person)).
:- modeb(1, female(+person)).
:- determination(daughter/2, parent/2).
:- determination(daughter/2, female/1).
parent(ann, mary). female(ann). parent(ann, tom). female(mary).
parent(tom, eve). female(eve). parent(tom, ian). parent(eve, zoë). female(zoë).
"""
POSITIVES = "daughter(mary, ann).\ndaughter(eve, tom).\ndaughter(zoë, eve).\n"
NEGATIVES = "daughter(tom, ann).\ndaughter(eve, ann).\ndaughter(ian, tom).\n"


@pytest.fixture
def family(tmp_path):
    """Write a tiny problem, with more background if given, and return its stem."""

    def write(more="", *, pos=POSITIVES, neg=NEGATIVES, name="family"):
        for suffix, text in {"b": FAMILY + more, "f": pos, "n": neg}.items():
            if text is not None:
                (tmp_path / f"{name}.{suffix}").write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def daughter_rule():
    return "daughter(A, B) :-\n    parent(B, A),\n    female(A)."


@pytest.fixture(scope="session")
def noisy_chess(tmp_path_factory):
    """A problem in which rules and fruitless seeds alternate."""
    stem = tmp_path_factory.mktemp("chess") / "chess"
    chess.write_problem(stem, 1500, mislabelled=0.03)
    return stem
