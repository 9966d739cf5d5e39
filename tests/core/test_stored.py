"""Checkpoints, caches and saved output never give what is stale, cut short or someone else's."""

import shutil
import stat
from pathlib import Path

import pytest

from tests.conftest import run, swipl_command

FORMAT_1 = Path(__file__).parent / "format_1"
RESULTS = {
    "plain": "91",
    "facts": "[1,4,9,16,25,36]",
    "partial": "[1,2,3,4,5,6]",
    "open": "[10,20,30,40,50,60]",
    "keyed": "[0-12,1-9]",
}


def resume(folder, name, edit=lambda program: program):
    (folder / "jobs.pl").write_text(edit((FORMAT_1 / "jobs.pl").read_text()))
    (folder / "numbers.txt").write_text("1\n2\n3\n4\n5\n6\n")
    (folder / "saved").mkdir()
    shutil.copy(FORMAT_1 / f"{name}.checkpoint", folder / "saved" / "prolog_mr.checkpoint")
    return run(swipl_command("jobs.pl", f"run({name})"), cwd=folder)


@pytest.mark.parametrize("name", RESULTS)
@pytest.mark.usefixtures("swi_prolog_9")
def test_a_checkpoint_of_format_1_resumes(tmp_path, name):
    done = resume(tmp_path, name)
    assert (done.stdout, done.stderr) == (RESULTS[name], "5\n6\n")


@pytest.mark.usefixtures("swi_prolog_9")
def test_a_checkpoint_of_format_1_is_refused_for_other_code(tmp_path):
    done = resume(tmp_path, "plain", lambda program: program.replace("X*X", "X+X"))
    assert "changed(program)" in done.stdout


# Each is a program with value/1, and two things to do before the first run and the second.
CHANGES = {
    "clause": (":- dynamic value/1.", "assertz(value(1))", "asserta(value(2))"),
    "flag/3": ("value(V) :- get_flag(k, V).", "set_flag(k, 1)", "set_flag(k, 2)"),
    "record": ("value(V) :- recorded(k, V).", "recorda(k, 1)", "recorda(k, 2)"),
    "global": ("value(V) :- nb_getval(k, V).", "nb_setval(k, 1)", "nb_setval(k, 2)"),
    "variable": ("value(V) :- getenv(k, A), atom_number(A, V).", "setenv(k, 1)", "setenv(k, 2)"),
    "Prolog flag": (
        "value(V) :- X is 1/2, ( float(X) -> V = 1 ; V = 2 ).",
        "true",
        "set_prolog_flag(prefer_rationals, true)",
    ),
    "table mode": (
        "value(V) :- best(V). best(1). best(2).",
        "table(best(min))",
        "untable(best/1), table(best(max))",
    ),
    "wrapper": ("value(1).", "true", "wrap_predicate(value(V), two, _, V = 2)"),
    "setting": (
        ':- use_module(library(settings)). :- setting(k, integer, 1, "").\n'
        "value(V) :- setting(k, V).",
        "true",
        "set_setting(k, 2)",
    ),
    "rdf": (
        ":- use_module(library(semweb/rdf_db)). value(V) :- rdf(a, b, A), atom_length(A, V).",
        "rdf_assert(a, b, c)",
        "rdf_retractall(a, b, c), rdf_assert(a, b, cc)",
    ),
}


@pytest.mark.parametrize("name", CHANGES)
def test_caches_and_checkpoints_notice_a_change(swipl, name):
    program, first, second = CHANGES[name]
    printed = swipl(f"""{program}
        f(X, V) :- ( X == stop -> sleep(0.05), throw(stop) ; value(V) ).
        cached(V) :- pipeline([a], [map(f), cache], V, [history(false)]).
        saved(E) :- catch(map_reduce_maplist(f, [a, stop], _, [checkpoint(saved)]), E, true).
        main :- {first}, cached(A), saved(stop), saved(stop),
                {second}, cached(B), saved(error(checkpoint(_, Why), _)), print(A-B-Why).""")
    assert printed == "[1]-[2]-changed(program)"


def test_a_checkpoint_is_private_and_ignores_the_order_of_dict_keys(swipl, tmp_path):
    program = """
        f(D, Y) :- dict_pairs(D, _, [_-Y|_]),
                   ( Y =:= 2, exists_file(stop) -> sleep(0.1), throw(stop) ; true ).
        main :- term_string(Dicts, "[t{zqa:1,zqb:5},t{zqa:2,zqb:6}]"),
                catch(map_reduce_maplist(f, Dicts, L, [checkpoint(saved), chunk_size(1)]), L, true),
                print(L)."""
    (tmp_path / "stop").touch()
    assert swipl("known(zqa, zqb)." + program) == "stop"
    assert stat.S_IMODE((tmp_path / "saved" / "prolog_mr.checkpoint").stat().st_mode) == 0o600
    (tmp_path / "stop").unlink()
    assert swipl("known(zqb, zqa)." + program) == "[1,2]"


@pytest.mark.parametrize(
    "goal",
    [
        "aggregate_all(sum(random(1 << 60)), member(_, [X]), Y)",
        "foldl([_, _, R]>>(R is random_float), [X], 0, Y)",
        "get_time(Y)",
        "uuid(Y)",
    ],
)
def test_what_varies_is_never_reused(swipl, goal):
    assert swipl(f"""
        draw(X, Y) :- ignore(X = 1), {goal}.
        main :- findall(Items,
                        ( member(End, [[], [sort], [distinct], [top(1)]]),
                          pipeline([1], [map(draw)|End], Items, [history(false)]) ),
                        Runs),
                is_set(Runs), write(distinct).""")


def test_save_takes_a_name_as_it_is(swipl, tmp_path):
    names = ["run1", "run[1]", "run*", "run?", "{run1}", "$HOME"]
    swipl(f"main :- forall(member(N, {names}), pipeline([N], [save(N)], _, [history(false)])).")
    for name in names:
        assert name in (tmp_path / name / "part-00000.pl").read_text()


@pytest.mark.parametrize(
    "make", ["nest(1000000, Item)", "current_output(Item)", "freeze(Item, true)"]
)
def test_what_cannot_be_saved_whole_is_refused(swipl, tmp_path, make):
    swipl(f"""
        nest(N, T) :- ( N =:= 0 -> T = a ; T = f(U, x), M is N - 1, nest(M, U) ).
        make(_, Item) :- {make}.
        main :- pipeline([kept, +], [save(out)], _, [history(false)]),
                catch(( pipeline([1], [map(make), save(out)], _, [history(false)]), fail ),
                      error(_, _), true).""")
    assert (tmp_path / "out" / "part-00000.pl").read_text() == "kept.\n+ .\n"
