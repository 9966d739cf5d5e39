from concurrent.futures import ThreadPoolExecutor

import pytest

from prolog_mr import Communicator, PrologError, Term
from prolog_mr.ilp import Problem

MEMBER = """\
:- mode(*, mem(+item, +list)).
:- mode(1, (+list) = [-item|-list]).
:- determination(mem/2, mem/2).
:- determination(mem/2, (=)/2).
"""


@pytest.fixture
def member(tmp_path):
    (tmp_path / "mem.b").write_text(MEMBER)
    lists = [[0], [1], [0, 1], [2, 1], [1, 2], [3, 2, 0], [2, 0, 3]]
    for suffix, wanted in [("f", True), ("n", False)]:
        atoms = [f"mem({x},{xs}).\n" for xs in lists for x in range(4) if (x in xs) == wanted]
        (tmp_path / f"mem.{suffix}").write_text("".join(atoms))
    return tmp_path / "mem"


def learn_with(stem, workers):
    with Problem(stem) as problem, Communicator(resources={0: workers}) as communicator:
        return problem.learn(communicator=communicator)


def test_the_number_of_workers_changes_nothing(noisy_chess):
    alone = learn_with(noisy_chess, 1)
    assert alone.test.accuracy > 0.97
    assert learn_with(noisy_chess, 2) == alone
    assert learn_with(noisy_chess, 32) == alone


def test_a_theory_predicts(family):
    with Problem(family()) as problem:
        theory = problem.learn()
        assert theory.predict("daughter(zoë, eve).") is True
        assert theory.predict(["daughter(ian, tom)", Term("daughter", ["mary", "ann"])]) == [
            False,
            True,
        ]
        with pytest.raises(PrologError, match="son/2"):
            theory.predict("son(ian, tom)")
        with pytest.raises(PrologError, match="Expected one clause"):
            theory.predict("daughter(ian, tom). daughter(eve, tom).")
    with pytest.raises(PrologError, match="does not exist"):
        theory.predict("daughter(zoë, eve)")


def test_a_recursive_theory_predicts_and_leaves_nothing_behind(member):
    with Problem(member) as problem:
        theory = problem.learn()
        assert theory.clauses == [
            "mem(A, B) :-\n    B=[A|_].",
            "mem(A, B) :-\n    B=[_|C],\n    mem(A, C).",
        ]
        assert theory.predict(["mem(7,[5,6,7])", "mem(8,[5,6,7])"]) == [True, False]
        assert problem.coverage(theory.clauses[1])[0].pos == 0
        with ThreadPoolExecutor(4) as pool:
            assert all(again == theory for again in pool.map(Problem.learn, [problem] * 4))


def test_two_problems_in_one_session_stay_apart(family, daughter_rule):
    with (
        Problem(family("prune((_ :- _, _)).", name="pruned"), noise=1) as pruned,
        Problem(family()) as plain,
    ):
        assert pruned.learn().clauses == ["daughter(A, _) :-\n    female(A)."]
        assert plain.learn().clauses == [daughter_rule]


def test_a_looping_rule_meets_the_depth_bound(family, daughter_rule):
    stem = family(
        ":- modeb(1, loops(+person)). :- determination(daughter/2, loops/1). loops(X) :- loops(X)."
    )
    assert learn_with(stem, 2).clauses == [daughter_rule]


@pytest.mark.parametrize(
    ("victim", "where"),
    [("ian", r"daughter\(ian, ?tom\)(?s:.*)old\(A\)"), ("mary", r"old\(mary\)(?s:.*)mary, ?ann")],
    ids=["search", "saturation"],
)
def test_an_error_in_the_background_names_the_example(family, victim, where):
    stem = family(
        f"""
        :- modeb(1, old(+person)). :- determination(daughter/2, old/1).
        old(X) :- ( X == {victim} -> X > 70 ; true ).
        """
    )
    with pytest.raises(PrologError, match=where):
        learn_with(stem, 2)


@pytest.mark.parametrize(
    ("settings", "facts"), [({}, 1), ({"minpos": 2}, 0), ({"minscore": 2}, 0)], ids=str
)
def test_a_seed_that_is_ruled_out_is_neither_listed_nor_predicted(family, settings, facts):
    positives = ["daughter('明子', ann)", "daughter(mary, ann)", "daughter(eve, tom)"]
    with Problem(family(pos=".\n".join([*positives, ""])), **settings) as problem:
        theory = problem.learn()
        assert theory.predict(positives) == [facts == 1, True, True]
    assert (len(theory.rules), theory.uncovered) == (1 + facts, 1)
    assert theory.train == (2 + facts, 0, 1 - facts, 3)


def test_folds_are_stratified_and_seeded(noisy_chess):
    with Problem(noisy_chess) as problem:
        first, again, other = (problem.cross_validate(4, seed=seed) for seed in (1, 1, 2))
    assert first == again != other
    for fold in first.folds:
        assert abs(fold.test.tp + fold.test.fn - problem.positives / 4) < 1
        assert abs(fold.test.fp + fold.test.tn - problem.negatives / 4) < 1
        assert sum(fold.train) + sum(fold.test) == 1500
    assert sum(first.test) == 1500


@pytest.mark.parametrize("name", ["noisy_chess", "member"])
def test_each_fold_is_learned_as_a_problem_of_its_own(request, tmp_path, name):
    stem = request.getfixturevalue(name)
    folds = [tmp_path / f"fold{k}" for k in range(3)]
    for suffix in (".f", ".n"):
        lines = stem.with_suffix(suffix).read_text().splitlines(keepends=True)
        for k, fold in enumerate(folds):
            fold.with_suffix(suffix).write_text("".join(lines[k::3]))
    with Problem(stem) as problem:
        before = problem.learn()
        validation = problem.cross_validate(folds)
        assert problem.learn() == before
    for held_out, theory in zip(folds, validation.folds, strict=True):
        files = {}
        for kind, suffix in [("pos", ".f"), ("neg", ".n")]:
            files[f"test_{kind}"] = held_out.with_suffix(suffix)
            files[f"train_{kind}"] = [f.with_suffix(suffix) for f in folds if f != held_out]
        with Problem(stem, **files) as alone:
            assert alone.learn() == theory


@pytest.mark.parametrize(("folds", "message"), [(1, "at least 2"), (4, "4 folds of 3")])
def test_impossible_folds(family, folds, message):
    with Problem(family()) as problem, pytest.raises(PrologError, match=message):
        problem.cross_validate(folds)


@pytest.mark.slow
def test_two_million_background_facts(tmp_path, swipl):
    header = """:- modeh(1, big(+item)). :- modeb(1, kind(+item, #kind)).
        :- determination(big/1, kind/2). :- write(loaded), nl.\n"""
    facts = "".join(f"kind({n}, {n % 7}).\n" for n in range(2_000_000))
    (tmp_path / "big.b").write_text(header + facts)
    (tmp_path / "big.f").write_text("".join(f"big({7 * n}).\n" for n in range(500)))
    (tmp_path / "big.n").write_text("".join(f"big({7 * n + 1}).\n" for n in range(500)))
    program = """:- use_module(library(prolog_mr/ilp)).
        :- use_module(library(prolog_mr/ilp/coverage/memo), [memo_bytes/1]).
        main :- init_interface([processes(2), workers(1)]),
            load_problem(big, Problem), learn(Problem, [Rule]), learn(Problem, [Again]),
            Rule =@= Again, Rule =@= (big(A) :- kind(A, 0)),
            memo_bytes(Bytes), Bytes < 1_000_000, write(learned)."""
    assert swipl(program) == "loaded\nlearned"
