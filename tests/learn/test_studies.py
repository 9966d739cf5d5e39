import csv
import json
import pickle
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from prolog_mr import PrologError
from prolog_mr.ilp import Confusion, Problem

NEW_FAMILY = "parent('李', '明子 🌸'). female('明子 🌸'). parent('李', bo).\n"
NEW_EXAMPLES = ["daughter('明子 🌸', '李')", "daughter(bo, '李')"]

# The learned rule reaches the facts only through a tabled rule and a count.
LINEAGE = """\
:- modeh(1, rich(+person)).
:- modeb(1, heirs(+person, #count)).
:- determination(rich/1, heirs/2).
:- op(700, xfx, begat).
:- set(depth, 1000).
:- table above/2.
above(X, Y) :- above(X, Z), Z begat Y.
above(X, Y) :- X begat Y.
heirs(X, N) :- findall(Y, X begat Y, [_]), aggregate_all(count, above(X, _), N).
a begat b. b begat c. d begat e. e begat f.
"""


@pytest.fixture
def new_facts(tmp_path):
    (tmp_path / "new.pl").write_text(NEW_FAMILY, "utf-8")
    return tmp_path / "new.pl"


def test_new_examples_bring_their_own_facts_for_one_call(family, new_facts):
    with Problem(family()) as problem:
        theory = problem.learn()
        asked = [*NEW_EXAMPLES, "daughter(mary, ann)"]
        with ThreadPoolExecutor(4) as pool:
            answers = list(pool.map(theory.predict, [asked] * 8, [new_facts, None] * 4))
        assert answers == [[True, False, True], [False, False, True]] * 4
        assert theory.features(NEW_EXAMPLES, background=new_facts).tolist() == [[True], [False]]
        assert theory.explain(NEW_EXAMPLES[0], new_facts).bindings == {"A": "明子 🌸", "B": "李"}
        assert problem.learn() == theory


def test_rules_and_tables_of_the_background_see_the_new_facts(tmp_path, capfd):
    for name, text in {
        "rich.b": LINEAGE,
        "rich.f": "rich(a). rich(d).",
        "rich.n": "rich(b). rich(e).",
        "first.pl": "b begat c. c begat x.",  # A fact that is repeated counts once.
        "second.pl": "p begat q. q begat r.",
    }.items():
        (tmp_path / name).write_text(text)
    with Problem(tmp_path / "rich") as problem:
        theory = problem.learn()
        assert theory.clauses == ["rich(A) :-\n    heirs(A, 2)."]
        asked = ["rich(a)", "rich(b)", "rich(p)"]
        files = [tmp_path / "first.pl", tmp_path / "second.pl"]
        assert theory.predict(asked, background=files) == [False, True, True]
        assert theory.predict(asked) == [True, False, False]
    assert capfd.readouterr().err == ""


def test_an_unloaded_problem_leaves_its_tables_wrapped(swipl, tmp_path):
    """Without its wrapper's clause, a look at a tabled predicate crashes the process."""
    (tmp_path / "rich.b").write_text(LINEAGE)
    (tmp_path / "rich.f").write_text("rich(a).")
    program = """:- use_module(library(prolog_mr/ilp)).
        main :- load_problem(rich, problem(M)), unload_problem(problem(M)),
            garbage_collect_clauses, \\+ M:above(_, _),
            current_predicate_wrapper(M:above(_, _), Name, _, _), print(Name)."""
    assert swipl(program) == "table"


def test_new_facts_that_cannot_be_used_are_refused(family, tmp_path):
    (tmp_path / "kin.pl").write_text(":- module(study_kin, [twin/1]).\ntwin(eve).\n")
    (tmp_path / "twins.pl").write_text("twin(bo).\n")
    (tmp_path / "broken.pl").write_text("female(bo).\nfemale(b o).\n")
    with Problem(family(":- use_module(kin).")) as problem:
        theory = problem.learn()
        for name, message in [
            ("twins.pl", "twin/1.*study_kin"),
            ("broken.pl", r"broken\.pl:2"),
            ("absent.pl", "absent.pl"),
        ]:
            with pytest.raises(PrologError, match=message):
                theory.predict("daughter(bo, ann)", background=tmp_path / name)


@pytest.mark.parametrize("method", ["predict", "features", "explain"])
@pytest.mark.parametrize("example", ["daughter(Mary, ann)", "daughter(f(_), ann)"])
def test_an_example_with_a_variable_is_refused(family, method, example):
    with Problem(family()) as problem, pytest.raises(PrologError, match="holds a variable"):
        getattr(problem.learn(), method)(example)


def test_features_predictions_and_explanations_agree_with_the_report(noisy_chess):
    with Problem(noisy_chess) as problem:
        theory = problem.learn()
        positives, negatives = problem.examples("pos"), problem.examples("neg")
        matrix = theory.features(positives)
        assert (matrix.dtype, matrix.shape) == (bool, (problem.positives, len(theory.rules)))
        assert matrix.sum(axis=0).tolist() == [rule.pos for rule in theory.rules]
        assert theory.features(negatives).sum(axis=0).tolist() == [r.neg for r in theory.rules]
        assert matrix.any(axis=1).tolist() == theory.predict(positives)
        assert sum(theory.predict(problem.examples("test_neg"))) == theory.test.fp
        for example, row in zip(positives[:30], matrix, strict=False):
            why = theory.explain(example)
            assert (why and why.rule) == (row.argmax() if row.any() else None)
        assert theory.features([]).shape == (0, len(theory.rules))
        with pytest.raises(ValueError, match="positives"):
            problem.examples("positives")


def test_an_explanation_has_the_rule_and_its_bindings(family, daughter_rule):
    with Problem(family("daughter(lilith, nobody).")) as problem:
        theory = problem.learn()
        why = theory.explain("daughter(zoë, eve)")
        assert why[:3] == (0, daughter_rule, {"A": "zoë", "B": "eve"})
        assert str(why) == "daughter(zoë, eve) :-\n    parent(eve, zoë),\n    female(zoë)."
        assert theory.explain("daughter(tom, ann)") is None
        assert theory.explain("daughter(lilith, nobody)").rule is None


@pytest.mark.parametrize("fate", ["kept", "changed", "deleted"])
def test_a_pickled_theory_answers_as_before_in_another_process(family, tmp_path, fate):
    folder = tmp_path / "data"
    (folder / "parts").mkdir(parents=True)
    (folder / "parts" / "near.pl").write_text(":- multifile female/1. female('明子 🌸').", "utf-8")
    (folder / "far.pl").write_text(":- multifile parent/2. parent('李', '明子 🌸').", "utf-8")
    stem = family(f":- ['parts/near', '{folder}/far'].", name="data/family")
    with Problem(stem, test_pos=stem.with_suffix(".f")) as problem:
        theory = problem.learn()
    if fate == "changed":
        (folder / "far.pl").write_text(":- multifile parent/2.")
    elif fate == "deleted":
        shutil.rmtree(folder)
    code = f"""if True:
        import pickle, sys
        from prolog_mr import ilp
        other = ilp.Problem({str(family(name="other"))!r})
        theory = pickle.load(sys.stdin.buffer)
        print(theory.predict({NEW_EXAMPLES!r}), theory.problem.learn() == theory)"""
    done = subprocess.run(
        [sys.executable, "-c", code], input=pickle.dumps(theory), capture_output=True
    )
    assert (done.stdout, done.stderr) == (b"[True, False] True\n", b"")


def test_shares_of_a_confusion_matrix():
    matrix = Confusion(tp=6, fp=2, fn=4, tn=8)
    assert (matrix.precision, matrix.recall, matrix.f1) == (0.75, 0.6, pytest.approx(2 / 3))
    nothing = Confusion(0, 0, 0, 5)
    assert (nothing.precision, nothing.recall, nothing.f1) == (0, 0, 0)


@pytest.mark.parametrize("folds", [None, 3])
def test_a_grid_gives_what_each_choice_gives_alone(noisy_chess, folds):
    with Problem(noisy_chess) as problem:
        before = problem.learn()
        trials = problem.grid({"clauselength": [2, 3], "noise": (0, 40)}, folds, seed=2)
        assert problem.learn() == before
    assert [tuple(trial.settings.values()) for trial in trials] == [
        (2, 0),
        (2, 40),
        (3, 0),
        (3, 40),
    ]
    assert trials[0].result != trials[1].result != trials[3].result
    for settings, result in trials:
        with Problem(noisy_chess, **settings) as alone:
            assert result == (alone.cross_validate(folds, seed=2) if folds else alone.learn())


def test_a_grid_reaches_the_depth_bound_and_definitions_that_read_settings(family):
    more = """
        :- modeb(1, girl(+person)). :- determination(daughter/2, girl/1).
        girl(X) :- deep(X). deep(X) :- deeper(X). deeper(X) :- parent(_, X), female(X).
        prune((_ :- _, _)) :- setting(verbosity, 7).
        """
    stem = family(more, neg="daughter(tom, ann). daughter(ann, eve).")
    with Problem(stem) as problem:
        trials = problem.grid({"depth": [2, 10], "verbosity": [1, 7]})
        assert problem.grid({"explore": [True]})[0].settings == {"explore": True}
        with pytest.raises(PrologError, match="test_pos is fixed"):
            problem.grid({"test_pos": ["a.f"]})
        with pytest.raises(PrologError, match="setting noise is"):
            problem.grid({"noise": [0, "many"]})
    assert len({str(trial.result) for trial in trials}) == 3
    for settings, result in trials:
        with Problem(stem, **settings) as alone:
            assert result == alone.learn()


def test_grid_and_features_on_the_command_line(cli, family, tmp_path, daughter_rule):
    command = ["learn", family(), "--grid", "clauselength=2,3", "--grid", "minpos=2"]
    done = cli(*command, "--json", "-o", "best.pl", "--features", "rules.csv", cwd=tmp_path)
    report = json.loads(done.stdout)
    assert [trial["uncovered"] for trial in report["grid"]] == [3, 0]
    assert report["best"] == {"clauselength": 3, "minpos": 2}
    assert (tmp_path / "best.pl").read_text() == daughter_rule + "\n"
    rows = list(csv.reader((tmp_path / "rules.csv").read_text("utf-8").splitlines()))
    assert rows[0] == ["example", "set", "label", "rule_1"]
    assert rows[3:5] == [
        ["daughter(zoë, eve)", "train", "1", "1"],
        ["daughter(tom, ann)", "train", "0", "0"],
    ]
    alone = cli(*command, "--folds", 3, "--workers", 1)
    spread = cli(*command, "--folds", 3, "--processes", 2, "--checkpoint", tmp_path / "saved")
    assert "shares are of the test examples" in alone.stdout
    assert spread.stdout == alone.stdout, spread.stderr


@pytest.mark.parametrize("strategy", ["cover", "max", "features"])
def test_each_strategy_is_the_scripts_command(swipl, noisy_chess, strategy):
    settings = {"clauselength": 2, "nodes": 30, "minpos": 20}
    with Problem(noisy_chess, **settings) as problem:
        theory = problem.learn(strategy=strategy)
        assert theory != problem.learn()
        assert problem.grid({"nodes": [30]}, strategy=strategy)[0].result == theory
    topic = "features" if strategy == "features" else "theory"
    program = f""":- use_module(library(prolog_mr/induce)).
        main :- with_output_to(string(_), ( read_all('{noisy_chess}'), set(clauselength, 2),
            set(nodes, 30), set(minpos, 20), induce_{strategy} )), show({topic})."""
    shown = re.findall(r"(?:Pos cover = |pos cover = .*\n(?=feature))", swipl(program))
    assert len(shown) == len(theory.rules) > 0


def test_a_misspelt_option_is_an_error(swipl, family):
    family()
    program = """:- use_module(library(prolog_mr/ilp)).
        main :- load_problem(family, Problem),
            forall(member(Goal, [ learn(Problem, _, [timelimit(1)]),
                                  predict(Problem, [], [], _, [backgrond(x)]) ]),
                   catch(Goal, error(domain_error(_, Option), _), print(Option)))."""
    assert swipl(program) == "timelimit(1)backgrond(x)"


def test_studies_from_prolog(swipl, family, new_facts):
    family()
    program = """
        :- use_module(library(prolog_mr/ilp)).
        main :-
            load_problem(family, Problem),
            grid(Problem, [clauselength=[2, 3], noise=[1]], [Settings-Short, _]),
            learn(Problem, Theory),
            Examples = [daughter(bo, '李'), daughter('明子 🌸', '李')],
            predict(Problem, Theory, Examples, Answers, [background('new.pl')]),
            features(Problem, Theory, Examples, Rows, [background('new.pl')]),
            explain(Problem, Theory, daughter(eve, tom), rule(1, (_ :- Proof))),
            print([Settings, Short.train.precision, Short.train.recall, Answers, Rows, Proof]).
    """
    assert swipl(program) == (
        "[[clauselength=2,noise=1],0.75,1.0,[false,true],[[0],[1]],(parent(tom,eve),female(eve))]"
    )
