"""library(prolog_mr/induce). The expected layouts are what Aleph prints."""

import re
import subprocess

import pytest

from tests.learn.conftest import FAMILY, NEGATIVES, POSITIVES

OURS = "use_module(library(prolog_mr/induce))"
WITH_STRANGER = "daughter('明子 🌸', ann).\n" + POSITIVES
RULE = "daughter(A,B) :-\n   parent(B,A), female(A).\n"
LISTING = f"""
[theory]

[Rule 2] [Pos cover = 3 Neg cover = 0]
{RULE}
[Training set performance]
         Actual
       +        -\x20
     + 3        0        3\x20
Pred\x20
     - 1        3        4\x20

       4        3        7\x20

Accuracy = 0.8571428571428571
[Training set summary] [[3,0,1,3]]
"""


def drive(folder, goal, load=OURS):
    command = ["swipl", "-q", "-g", load, "-g", goal, "-t", "halt"]
    return subprocess.run(
        command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8"
    )


def printed(folder, quiet, goal, load=OURS):
    """What `goal` prints, after the commands `quiet`."""
    done = drive(folder, f"with_output_to(string(_), ({quiet})), writeln(now), {goal}", load)
    assert done.returncode == 0, done.stderr
    assert load != OURS or re.fullmatch("(Warning: .*No rule can be found.*\n)*", done.stderr)
    return done.stdout.partition("now\n")[2]


def test_the_listing_and_the_rule_file(family):
    folder = family(pos=WITH_STRANGER).parent
    shown = printed(folder, "read_all(family), set(minpos, 2)", "induce, write_rules('rules.pl')")
    assert shown.startswith(LISTING)
    assert re.search(r"\n\[time taken\] \[.*\]\n\[total clauses constructed\] \[\d+\]\n$", shown)
    assert (folder / "rules.pl").read_text() == RULE


def test_the_script_seeds_the_samples(noisy_chess):
    def rules(seed):
        goal = f"read_all(chess), set(samplesize, 1), set(nodes, 5), set_random(seed({seed}))"
        return printed(noisy_chess.parent, f"{goal}, induce", "show(theory)")

    assert rules(1) == rules(1) != rules(2)


def test_the_script_shares_its_module_with_the_problem(family):
    goal = """
        read_all(family), set(noise, 1), assertz(prune((_ :- _, _))), induce, daughter(ann, x),
        setting(train_pos, 'family.f'), example(1, neg, daughter(tom, ann)), female(eve),
        retractall(prune(_)), read_all(family), setting(noise, 0), induce"""
    shown = "findall(X, female(X), All), length(All, N), print(N), show(daughter/2)"
    assert printed(family().parent, goal, shown) == f"4\n[definition] [daughter/2]\n{RULE}"


def test_definitions_call_alephs_helpers_unless_they_define_their_own(family):
    more = "prune((_ :- Body)) :- goals_to_list(Body, Goals), sum(Goals, 2). sum([_, _], 2)."
    folder = family(more).parent
    printed(folder, "read_all(family), set(noise, 1), induce", "write_rules(rules)")
    assert (folder / "rules").read_text() == "daughter(A,B) :-\n   female(A).\n"


def test_an_earlier_theory_is_background_for_another_target(family, tmp_path):
    family()
    (tmp_path / "next.b").write_text(
        ":- modeh(1, proud(+person)). :- modeb(1, daughter(-person, +person)).\n"
        ":- determination(proud/1, daughter/2)."
    )
    (tmp_path / "next.f").write_text("proud(ann). proud(tom).")
    (tmp_path / "next.n").write_text("proud(ian).")
    printed(tmp_path, "read_all(family), induce, read_all(next), induce", "write_rules(rules)")
    assert (tmp_path / "rules").read_text() == "proud(A) :-\n   daughter(B,A).\n"


def test_several_stems_and_test_files(family, tmp_path):
    family()
    (tmp_path / "more.f").write_text("daughter(ian, ann).\n")
    quiet = "read_all(family, [family, more], family), set(minpos, 2), induce"
    goal = "test(['more.f', 'family.f'], show, C, T), print(C/T), set(test_pos, 'more.f')"
    shown = printed(tmp_path, quiet, f"{goal}, show(theory)")
    assert shown.startswith("[not covered] daughter(ian,ann)\n[covered] daughter(mary,ann)\n")
    assert "\n3/4\n" in shown and shown.endswith("[Test set summary] [[0,0,1,0]]\n")


def test_one_step_at_a_time(family):
    folder = family(pos=WITH_STRANGER).parent
    quiet = "read_all(family), sat(2), reduce, covers(3), coversn(0), addhyp"
    left = printed(folder, quiet, "show(hypothesis), show(posleft)")
    assert left == f"[hypothesis]\n{RULE}\n[positives left]\ndaughter('明子 🌸',ann).\n"
    printed(folder, f"{quiet}, induce, induce", "write_rules(rules)")
    assert (folder / "rules").read_text("utf-8") == RULE + "daughter('明子 🌸',ann).\n"


def test_features(family):
    folder = family().parent
    quiet = "read_all(family), set(clauselength, 3)"
    shown = printed(folder, quiet, "induce_features, feature(1, _), write_features(f)")
    assert shown == (
        "[features from good clauses]\n[pos cover = 3 neg cover = 0] [pos-neg] [3]\n"
        "feature(1,(daughter(A,B):-parent(B,A),female(A))).\n"
    )
    fact = "feature(1, [3, 0, 3, 3], _, daughter(A, B), (parent(B, A), female(A)))"
    assert f"'$aleph_feature'(feature, {fact}).\n" in (folder / "f").read_text()


@pytest.mark.parametrize("header", ["", ":- module(mine, [])."], ids=["user", "module"])
def test_the_one_file_form_can_be_loaded_again(tmp_path, header):
    (tmp_path / "one.pl").write_text(
        f"""{header}
        :- {OURS}. :- aleph. :- aleph_set(minpos, 2).
        :- begin_bg. {FAMILY} :- end_bg.
        :- begin_in_pos. {WITH_STRANGER} :- end_in_pos.
        :- begin_in_neg. {NEGATIVES}
        """,
        "utf-8",
    )
    quiet = "consult(one), induce(_), consult(one), induce([(_ :- _), _]), induce(anything)"
    assert printed(tmp_path, quiet, "aleph:write_rules(rules, user), show(theory)") == LISTING
    assert (tmp_path / "rules").read_text() == RULE


@pytest.mark.parametrize(
    ("goal", "message"),
    [
        ("read_all(absent)", "absent.b"),
        ("read_all(family, absent)", "absent.f"),
        ("read_all(family), reduce", "sat/1"),
        ("read_all(family), sat(9)", "positive_example `9'"),
        ("read_all(family), set(search, ibs), induce", "search=ibs"),
        ("read_all(family), show(everything)", "everything"),
    ],
)
def test_mistakes_are_named(family, goal, message):
    done = drive(family().parent, goal)
    assert done.returncode != 0 and message in done.stderr


def test_processes_change_nothing(noisy_chess):
    shown = []
    for where in ["workers(1)", "processes(2), workers(1)"]:
        start = f"use_module(library(prolog_mr)), init_interface([{where}]), read_all(chess)"
        shown.append(printed(noisy_chess.parent, f"{start}, induce", "show(theory)"))
    assert shown[0] == shown[1] and "[Test set summary]" in shown[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("quiet", "goal"),
    [
        ("induce", "show(theory), show(modes), show(determinations), show(sizes)"),
        ("induce_cover", "show(theory)"),
        ("set(clauselength, 2), induce_max", "show(theory)"),
        ("set(print, 1), sat(3), reduce, addhyp, induce", "show(theory)"),
        ("induce_features", "show(features)"),
        ("set(verbosity, 1), sat(2), reduce", "show(bottom), show(hypothesis), covers, coversn"),
    ],
)
def test_the_output_is_alephs(aleph, noisy_chess, quiet, goal):
    [source] = [*aleph.parent.rglob("aleph_orig.pl")][:1]
    quiet = f"read_all(chess), set(verbosity, 0), set(nodes, 100), {quiet}"
    theirs = printed(noisy_chess.parent, quiet, goal, f"consult('{source}')")
    assert printed(noisy_chess.parent, quiet, goal) == theirs != ""
