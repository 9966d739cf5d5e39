"""What the comparison with Aleph cannot show: clocks, warnings, workers and checkpoints."""

import pytest

from prolog_mr import Communicator, PrologError
from prolog_mr.ilp import Problem

SLOW = """:- modeb(1, slow(+person)). :- determination(daughter/2, slow/1).
    slow(tom) :- !, sleep(30).
    slow(_).\n"""
PEOPLE = "person(ann). person(mary). person(tom). person(eve). person(ian). person(zoë).\n"


def learn(stem, workers=1, settings=None, **options):
    with Problem(stem, **settings or {}) as problem, Communicator(resources={0: workers}) as team:
        return problem.learn(communicator=team, **options)


@pytest.mark.parametrize(
    ("strategy", "settings"),
    [
        ("cover", {}),
        ("max", {}),
        ("induce", {"samplesize": 4, "seed": 7}),
        ("cover", {"samplesize": 3}),
    ],
)
def test_strategies_do_not_depend_on_the_workers(noisy_chess, strategy, settings):
    settings = settings | {"nodes": 30}
    alone = learn(noisy_chess, 1, settings, strategy=strategy)
    assert any(":-" in clause for clause in alone.clauses)
    assert learn(noisy_chess, 3, settings, strategy=strategy) == alone


def test_the_seed_decides_the_sample(noisy_chess):
    first, again, other = (
        learn(noisy_chess, 2, {"samplesize": 1, "nodes": 30, "seed": seed}) for seed in (1, 1, 2)
    )
    assert first == again != other


@pytest.mark.parametrize("workers", [1, 2])
def test_abduction_completes_the_background(family, workers):
    more = """:- set(abduce, true). :- abducible(girl/1). :- modeh(1, girl(+person)).
        :- set(clauselength, 2). daughter(X, Y) :- parent(Y, X), girl(X).\n"""
    with Problem(family(more)) as problem, Communicator(resources={0: workers}) as team:
        theory = problem.learn(communicator=team)
        assert theory.clauses == ["girl(A) :-\n    female(A)."]
        assert (theory.train, theory.uncovered) == ((3, 0, 0, 3), 0)
        assert theory.predict(["daughter(mary, ann)", "daughter(tom, ann)"]) == [True, False]


def test_refine_sees_a_clause_as_it_gave_it(family):
    more = """:- set(refine, user). :- set(construct_bottom, false).
        refine(false, (daughter(_, _) :- true)).
        refine((daughter(A, B) :- true), (daughter(A, B) :- female(A), parent(B, A))).\n"""
    assert learn(family(more)).clauses == ["daughter(A, B) :-\n    female(A),\n    parent(B, A)."]


def test_a_search_of_p_progol_sets_the_score_too(family):
    old = learn(family(":- set(search, compression)."))
    assert old == learn(family(), settings={"search": "heuristic", "evalfn": "compression"})
    assert old != learn(family())


def test_positives_alone_give_a_rule(family):
    theory = learn(family(PEOPLE, neg=None), settings={"evalfn": "posonly", "clauselength": 2})
    assert theory.clauses == ["daughter(A, B) :-\n    parent(B, A)."]
    with pytest.raises(PrologError, match="person/1 gives none"):
        learn(family(neg=None), settings={"evalfn": "posonly"})


@pytest.mark.parametrize(("strategy", "samplesize"), [("induce", 0), ("induce", 1), ("max", 0)])
def test_a_time_limit_gives_the_rules_so_far_and_can_be_resumed(
    family, tmp_path, strategy, samplesize
):
    waiting = f""":- modeb(1, waits(+person)). :- determination(daughter/2, waits/1).
        waits(stranger) :- \\+ exists_file('{tmp_path}/go'), example_saturated(daughter(S, _)),
            S == stranger, repeat, sleep(0.01), fail.\n"""
    known = "daughter(mary, ann). daughter(eve, tom). daughter(zoë, eve).\n"
    stem = family(waiting, pos=known + "daughter(stranger, ann).\n")
    run = {"settings": {"samplesize": samplesize, "seed": 1}, "strategy": strategy}
    stopped = learn(stem, time_limit=1, checkpoint=tmp_path / "saved", **run)
    assert not stopped.complete and len(stopped.clauses) == 1
    (tmp_path / "go").touch()
    resumed = learn(stem, checkpoint=tmp_path / "saved", **run)
    assert resumed.complete and resumed.clauses == [*stopped.clauses, "daughter(stranger, ann)."]
    assert resumed.clauses_built == learn(stem, **run).clauses_built


def test_a_proof_that_outlasts_prooftime_fails(swipl, family):
    family(SLOW + "female(tom).\n", neg="daughter(tom, ann).\n")
    program = """:- use_module(library(prolog_mr/ilp)).
        main :- load_problem(family, Problem, [prooftime=0.2, clauselength=2]),
            learn(Problem, [(_ :- Body)|_]),
            functor(Body, Name, _), print(Name)."""
    assert swipl(program) == "slow"


@pytest.mark.parametrize("settings", [{}, {"refine": "auto"}], ids=str)
def test_searchtime_ends_a_search(family, settings):
    stem = family("prune(_) :- sleep(0.02), fail.")
    assert ":-" not in str(learn(stem, settings=settings | {"searchtime": 0.01}))
    assert ":-" in str(learn(stem, settings=settings | {"searchtime": 600}))


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"evalfn": "accuracy"}, "evalfn=accuracy"),
        ({"minpos": 4}, "only 3 positive"),
        ({"minscore": 4}, "more than 3"),
    ],
)
def test_a_hopeless_task_says_why_and_calls_nothing(family, capfd, settings, reason):
    stem = family(
        ":- modeb(1, boom(+person)). :- determination(daughter/2, boom/1). boom(_) :- throw(boom)."
    )
    assert learn(stem, settings=settings).clauses_built == 0
    assert reason in capfd.readouterr().err


@pytest.mark.parametrize(
    ("background", "warning"),
    [
        ("", "no modeh/2"),
        (":- modeh(1, t(+a)).", "No rule can have a body"),
        (":- modeh(1, t(+a)). :- modeb(1, p(+a)). :- determination(t/1, p/2). p(1).", "p/2"),
    ],
)
def test_missing_declarations_get_a_warning(tmp_path, capfd, background, warning):
    for suffix, text in {"b": background, "f": "t(1). t(2).", "n": "t(3)."}.items():
        (tmp_path / f"t.{suffix}").write_text(text)
    assert learn(tmp_path / "t").clauses == ["t(1).", "t(2)."]
    assert warning in capfd.readouterr().err


@pytest.mark.parametrize(
    ("name", "value", "missing"),
    [("refine", "user", "refine/2"), ("check_redundant", True, "redundant/2")],
)
def test_a_setting_without_its_definition_is_an_error(family, name, value, missing):
    with pytest.raises(PrologError, match=missing):
        learn(family(), settings={name: value})


@pytest.mark.parametrize("start", ["false", "aleph_false"])
def test_definitions_may_call_helpers(family, daughter_rule, start):
    stem = family(
        f"""refine({start}, daughter(_, _)).
        refine(daughter(A, B), Clause) :-
            aleph_append([female(A)], [parent(B, A)], Body),
            list_to_clause([daughter(A, B)|Body], Clause).
        prune(Clause) :- nlits(Clause, Length), Length > 2, \\+ in(Clause, female(_))."""
    )
    assert learn(stem, settings={"refine": "user"}).clauses == [daughter_rule]


@pytest.mark.parametrize(("place", "head"), [(0, "t(A, yes)"), (2, "t(A, _)"), (3, "t(A, yes)")])
def test_features_leave_the_dependent_argument_free(tmp_path, place, head):
    (tmp_path / "t.b").write_text(
        ":- modeh(1, t(+a, #c)). :- modeb(1, r(+a)). :- determination(t/2, r/1). r(1). r(2)."
    )
    (tmp_path / "t.f").write_text("t(1, yes). t(2, yes).")
    (tmp_path / "t.n").write_text("t(3, yes).")
    features = learn(tmp_path / "t", settings={"dependent": place}, strategy="features")
    assert features.clauses == [f"{head} :-\n    r(A)."]


def test_a_problem_may_set_its_own_random_seed(noisy_chess, tmp_path):
    (tmp_path / "seeded.b").write_text(f":- set_random(seed(2)).\n:- ['{noisy_chess}.b'].\n")
    files = {"train_pos": f"{noisy_chess}.f", "train_neg": f"{noisy_chess}.n"}
    settings = {"samplesize": 1, "nodes": 30}
    seeded = learn(tmp_path / "seeded", 2, settings | files).clauses
    assert seeded == learn(noisy_chess, 2, settings | {"seed": 2}).clauses
    assert seeded != learn(noisy_chess, 2, settings).clauses


def test_a_variable_counts_as_true(family, capfd):
    plain, explored = (learn(family(), settings={"explore": on}) for on in (False, True))
    capitalised = learn(family(":- set(explore, False)."))
    assert plain.clauses_built != capitalised.clauses_built == explored.clauses_built
    assert "value of explore is a variable" in capfd.readouterr().err
