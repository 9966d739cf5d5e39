"""Everything that Aleph prints is the same with and without us, times apart."""

import re
import shutil
import subprocess

import pytest

CLASSIC_EXAMPLES = [
    ("abduce", "read_all(gp), induce"),
    ("constraints", "read_all(fam), induce_constraints"),
    ("features", "read_all(train), induce_features, show(train_pos), show(train_neg)"),
    ("gcws", "read_all(cal), rdhyp, sphyp, show(gcws)"),
    ("good", "read_all(train), sat(1), reduce, show(good)"),
    ("interactive", "read_all(animals), induce_tree"),
    ("modes", "read_all(train), induce_modes"),
    ("numbers", "read_all(guess), sat(1), reduce"),
    ("numbers", "read_all(ineq), sat(1), reduce"),
    ("numbers", "read_all(line), sat(1), reduce"),
    ("numbers", "read_all(miline), sat(1), reduce"),
    ("portray", "read_all(train), sat(1), reduce"),
    ("posonly", "read_all(animals), induce"),
    ("recursion", "read_all(mem), induce"),
    ("refine", "read_all(train), sat(1), reduce"),
    ("trains", "read_all(train), induce"),
    ("tree", "read_all(animals), induce_tree"),
    ("tree", "read_all(weather), induce_tree"),
    ("tree", "read_all(wedge), induce_tree"),
]

MODULE_EXAMPLES = [
    ("abduce", "induce(X)"),
    ("animals", "induce_tree(X)"),
    ("constraints", "induce_constraints(X)"),
    ("features", "induce_features(X)"),
    ("gcws", "rdhyp, sphyp, show(gcws), addgcws"),
    ("good", "sat(1), reduce, show(good), good_clauses(X)"),
    ("interactive_animals", "induce_tree(X)"),
    ("interactive_mem", "induce_incremental(X)"),
    ("modes", "induce_modes(X)"),
    ("numbers_guess", "sat(1), reduce(X)"),
    ("numbers_ineq", "sat(1), reduce(X)"),
    ("numbers_line", "sat(1), reduce(X)"),
    ("numbers_miline", "sat(1), reduce(X)"),
    ("portray_train", "sat(1), reduce(X)"),
    ("posonly", "induce(X)"),
    ("recursion", "induce(X)"),
    ("refine", "sat(1), reduce(X)"),
    ("train", "induce(X)"),
    ("weather", "induce_tree(X)"),
    ("wedge", "induce_tree(X)"),
]

COMMANDS = [
    "induce",
    "induce_max",
    "induce_cover",
    "set(search, rls), set(rls_type, gsat), set(tries, 2), set(moves, 4), induce_theory",
    "sat(2), reduce, covers, coversn, addhyp, sat(5), reduce, addhyp, show(theory), show(posleft)",
    "set(caching, true), induce",
    "set(caching, true), set(lazy_negs, true), induce_cover",
    "set(lazy_negs, true), induce",
    "set(lazy_negs, true), set(evalfn, compression), induce",
    "set(noise, 0), set(minacc, 0.8), set(search, heuristic), induce",
    "set(evalfn, wracc), set(minposfrac, 0.1), set(explore, true), induce",
    "set(evalfn, posonly), set(gsamplesize, 30), induce",
    "set(search, df), set(openlist, 3), induce",
    "set(search, ibs), set(openlist, 2), sat(1), reduce",
    "set(search, ils), sat(1), reduce",
    "set(search, ar), set(pos_fraction, 0.2), sat(1), reduce",
    "set(search, scs), set(scs_sample, 20), induce_cover",
    "set(search, rls), set(rls_type, rrr), set(tries, 3), set(moves, 20), sat(1), reduce",
    "set(refine, auto), set(construct_bottom, false), set(nodes, 60), induce",
    "set(samplesize, 3), induce",
    "set(subsample, true), set(subsamplesize, 25), sat(1), reduce",
    "set(proof_strategy, sld), induce",
    "set(prooftime, 30), sat(1), reduce",
    "set(depth, 2), induce",
    "set(depth, 4), induce",
    "set(splitvars, true), set(check_redundant, true), sat(1), reduce",
    "set(gcws, true), induce",
    "assertz((prune((_ :- _, B)) :- B = red(_))), set(prune_defs, true), induce",
    "assertz((cost(_, [P, N, L], C) :- C is 2*N + L - P)), set(evalfn, user), induce",
    "assertz((cost(_, _, C) :- covers(P), coversn(N), C is N - P)), set(evalfn, user),"
    " set(lazy_on_cost, true), sat(1), reduce",
    "assertz((false :- hypothesis(_, (_, big(_)), _))), set(lazy_on_contradiction, true), induce",
    "determination(good/1, good/1), modeb(1, good(+box)), check_recursive_calls, induce",
    "determination(good/1, seen/1), modeb(1, seen(+thing)), induce, flag(seen, N, N), print(N)",
    "sat(1), reduce, retractall(red(_)), assertz(red(t3)), sat(1), reduce",
    "induce, consult(other), read_all(boxes), consult(other), induce",
]


def transcript(directory, load, goal, *, typed="", accelerate):
    hook = "use_module(library(prolog_mr/aleph))" if accelerate else "true"
    run = f"catch(({goal} -> true ; print(failed)), error(Formal, _), print(Formal))"
    goals = [load, hook, "set_random(seed(1))", run]
    done = subprocess.run(
        ["swipl", "-q", *(word for goal in goals for word in ("-g", goal)), "-t", "halt"],
        cwd=directory,
        input=typed,
        capture_output=True,
        text=True,
        timeout=30,
    )
    assert "prolog_mr" not in done.stderr
    lines = (line for line in done.stdout.splitlines() if "time" not in line)
    return [re.sub(r"_G?\d+|<stream>\(\w+\)", "_", line) for line in lines]


def assert_same(directory, load, goal, typed=""):
    plain = transcript(directory, load, goal, typed=typed, accelerate=False)
    assert len(plain) > 5
    assert transcript(directory, load, goal, typed=typed, accelerate=True) == plain


@pytest.mark.slow
@pytest.mark.parametrize(("folder", "goal"), CLASSIC_EXAMPLES)
def test_classic_example(pack, tmp_path, folder, goal):
    directory = shutil.copytree(pack / "examples" / folder, tmp_path / folder)
    typed = (pack / "examples" / "gcws_in.txt").read_text() if folder == "gcws" else ""
    assert_same(directory, f"consult('{pack}/aleph_orig.pl')", goal, typed)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "goal"), MODULE_EXAMPLES)
def test_module_example(pack, tmp_path, name, goal):
    load = f"asserta(file_search_path(library, '{pack}')), consult('{pack}/examples/{name}.pl')"
    typed = {
        "gcws": (pack / "examples" / "gcws_in.txt").read_text(),
        "interactive_mem": "mem(1,[1]).\novergeneral.\nshow(constraints).\nnone.\nok.\nok.\nnone.\n"
        "none.\n",
    }
    assert_same(tmp_path, load, f"{goal}, print(X)", typed.get(name, ""))


@pytest.mark.slow
@pytest.mark.parametrize("goal", COMMANDS)
def test_command_and_setting(pack, boxes, goal):
    (boxes.parent / "other.pl").write_text("big(t1). big(t2). big(t9). big(t40).\n")
    load = f"consult('{pack}/aleph_orig.pl'), read_all(boxes), set(verbosity, 1)"
    assert_same(boxes.parent, load, goal)
