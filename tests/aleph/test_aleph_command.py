import os
import re
import subprocess

import pytest

PROBLEMS = [
    "alz_amine",
    "alz_acetyl",
    "carcinogenesis",
    "imdb",
    "mesh",
    "mutagenesis",
    "proteins",
    "pyrimidines",
    "trains1000",
    "uwcse",
]
RULE = "good(A) :-\n    holds(A, B),\n    red(B),\n    big(B).\n"


def failure(done):
    assert (done.returncode, done.stdout) == (1, "")
    assert "Traceback" not in done.stderr
    return done.stderr


def test_says_how_to_install_aleph(cli, boxes, tmp_path):
    bare = {name: value for name, value in os.environ.items() if name != "ALEPH"}
    bare |= {name: str(tmp_path) for name in ("HOME", "XDG_DATA_HOME", "XDG_DATA_DIRS")}
    assert "pack install aleph" in failure(cli("aleph", boxes, env=bare))
    assert "aleph_orig.pl" in failure(cli("aleph", boxes, "--aleph", tmp_path))


@pytest.mark.parametrize("text", ["aleph_version(5).\ninduce.\n", "induce.\n"])
def test_refuses_a_stranger(cli, boxes, tmp_path, text):
    (tmp_path / "other.pl").write_text(text)
    assert "does not recognise" in failure(cli("aleph", boxes, "--aleph", tmp_path / "other.pl"))


def test_library_says_that_aleph_comes_first():
    goal = "use_module(library(prolog_mr/aleph))"
    done = subprocess.run(["swipl", "-g", goal, "-t", "halt"], capture_output=True, text=True)
    assert "no Aleph to accelerate" in done.stderr


def test_refuses_an_edited_prover(cli, pack, boxes, tmp_path):
    source = (pack / "aleph_orig.pl").read_text(encoding="latin-1")
    edited = tmp_path / "edited.pl"
    edited.write_text(source.replace("Proved > Allowed", "Proved >= Allowed"), encoding="latin-1")
    assert "index_prove1/9" in failure(cli("aleph", boxes, "--aleph", edited))


def test_writes_the_theory_and_nothing_else(cli, aleph, boxes, tmp_path):
    done = cli("aleph", "boxes.b", "-o", "theory.pl", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "")
    theory = (tmp_path / "theory.pl").read_text()
    assert RULE in theory and "good(b" not in theory
    assert f"% {done.stderr}" in cli("learn", boxes).stdout
    assert done.stderr.startswith("No rule covers")


def test_files_as_people_save_them(cli, aleph, boxes):
    clean = cli("aleph", boxes).stdout
    for suffix in (".b", ".f", ".n"):
        file = boxes.with_suffix(suffix)
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().rstrip().replace(b"\n", b"\r\n"))
    assert RULE in clean
    assert cli("aleph", boxes).stdout == clean


def test_negatives_may_be_missing_but_not_positives(cli, aleph, boxes):
    boxes.with_suffix(".n").unlink()
    assert cli("aleph", boxes).stdout == "good(_).\n"
    boxes.with_suffix(".f").unlink()
    assert "boxes.f" in failure(cli("aleph", boxes))


def test_settings_override_the_problem(cli, aleph, boxes):
    settings = ["--set", "clauselength=2", "--set", "minpos=1", "--set", "nois=1"]
    done = cli("aleph", boxes, *settings, "--verbose")
    assert "good(b" in done.stdout and ":-" not in done.stdout
    assert "no setting called nois" in done.stderr and "Training set performance" in done.stderr
    assert "noise" in failure(cli("aleph", boxes, "--set", "noise=many"))


@pytest.mark.parametrize(
    ("addition", "status", "words"),
    [
        (":- modeb(1, shiny(+thing)).", 0, ["shiny/1"]),
        ("big(T) :- T > 1.", 1, ["bottom clause of the example good(b"]),
        ("red(t1 t2).", 0, ["boxes.b:", "Syntax error"]),
        (
            ":- set(i, 2).\nbig(T) :- example(_, neg, good(B)), holds(B, T), T > 1.",
            1,
            ["while proving the example good(b", "with the clause good(A):-"],
        ),
    ],
)
def test_problems_in_the_background_are_named(cli, aleph, boxes, addition, status, words):
    with boxes.with_suffix(".b").open("a") as background:
        background.write(addition)
    done = cli("aleph", boxes)
    assert done.returncode == status
    assert [word for word in words if word not in done.stderr] == [], done.stderr


@pytest.mark.parametrize("form", [".b", ".pl"])
def test_folds_are_the_learners(cli, aleph, boxes, tmp_path, form):
    parts = {"bg": ".b", "in_pos": ".f", "in_neg": ".n"}
    sections = "".join(
        f":- begin_{part}.\n{boxes.with_suffix(suffix).read_text()}:- end_{part}.\n"
        for part, suffix in parts.items()
    )
    sections = sections.replace(":- begin_bg.\n", "").replace(
        "int(N) :-", ":- begin_bg.\nint(N) :-"
    )
    one_file = ":- use_module(library(aleph)).\n:- aleph.\n" + sections
    one_file = one_file.replace(", determination", ".\n:- determination")
    boxes.with_suffix(".pl").write_text(re.sub(r"(, |:- )set\(", r"\1aleph_set(", one_file))
    options = [boxes.with_suffix(form), "--folds", 3, "--seed", 4, "-o"]
    done = cli("aleph", *options, tmp_path / "theirs.pl")
    assert "Mean test accuracy" in done.stdout, done.stderr
    assert done.stdout == cli("learn", *options, tmp_path / "ours.pl").stdout
    assert (tmp_path / "theirs.pl").read_text() == (tmp_path / "ours.pl").read_text()


def test_one_file_form_runs_on_the_module(cli, pack):
    done = cli("aleph", pack / "examples" / "train.pl")
    assert done.stdout == "eastbound(A) :-\n    has_car(A, B),\n    short(B),\n    closed(B).\n"


@pytest.mark.slow
@pytest.mark.parametrize("where", ["--workers=1", "--workers=2", "--workers=8", "--processes=2"])
@pytest.mark.parametrize("name", PROBLEMS)
def test_public_problem(cli, aleph, shared_ilp, name, where):
    done = cli("aleph", shared_ilp / name / name, where)
    assert done.stdout == (shared_ilp / name / "expected_theory.pl").read_text()


def test_finds_the_installed_pack(cli, pack, boxes, tmp_path):
    packs = tmp_path / "swi-prolog" / "pack"
    packs.mkdir(parents=True)
    (packs / "aleph").symlink_to(pack.parent)
    environment = {name: value for name, value in os.environ.items() if name != "ALEPH"}
    done = cli("aleph", boxes, env=environment | {"XDG_DATA_HOME": str(tmp_path)})
    assert RULE in done.stdout, done.stderr
