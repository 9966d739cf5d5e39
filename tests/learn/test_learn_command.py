import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

# The second seed's saturation announces itself, and then waits until a file appears.
PAUSING = """
:- modeb(1, pause(+person)). :- determination(daughter/2, pause/1).
pause(stranger) :- open(paused, write, S), close(S), repeat, sleep(0.01), exists_file(go), !, fail.
:- set(depth, 100).
"""
WITH_STRANGER = "daughter(mary, ann).\ndaughter(eve, tom).\ndaughter(stranger, ann).\n"


def start_until_paused(stem, *options):
    command = ["prolog-mr", "learn", stem, *options]
    process = subprocess.Popen(command, cwd=stem.parent, stdout=subprocess.PIPE, text=True)
    while not stem.with_name("paused").exists():
        assert process.poll() is None
        time.sleep(0.02)
    return process


def test_each_rule_comes_with_its_cover(cli, family, daughter_rule):
    done = cli("learn", family())
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith(f"% pos 3, neg 0\n{daughter_rule}\n\n% Training accuracy 100.0%")


def test_reports_count_the_positives_that_no_rule_covers(cli, family, daughter_rule):
    command = ["learn", family(pos=WITH_STRANGER), "--set", "minpos=2"]
    shown = f"% pos 2, neg 0\n{daughter_rule}\n\n% No rule covers 1 of the 3 positive examples.\n"
    assert cli(*command).stdout.startswith(shown)
    assert json.loads(cli(*command, "--json").stdout)["uncovered"] == 1


def test_json_settings_and_test_files(cli, family, tmp_path):
    (tmp_path / "unseen.f").write_text("daughter(eve, tom).\ndaughter(ian, ann).\n")
    options = ["--set", "clauselength=2", "--set", "noise=1", "--set", "test_pos=./unseen.f"]
    done = cli("learn", family(), *options, "--json", "-o", "theory.pl", cwd=tmp_path)
    clause = "daughter(A, _) :-\n    female(A)."
    report = json.loads(done.stdout)
    assert report["theory"] == [{"clause": clause, "pos": 3, "neg": 1}]
    shares = {"accuracy": 0.5, "precision": 1, "recall": 0.5, "f1": 2 / 3}
    assert report["test"] == {"tp": 1, "fp": 0, "fn": 1, "tn": 0} | shares
    assert (tmp_path / "theory.pl").read_text() == clause + "\n"


def test_a_refused_setting_leaves_the_output_alone(cli, family, tmp_path):
    (tmp_path / "theory.pl").write_text("old.\n")
    done = cli("learn", family(), "--set", "resample=2", "-o", tmp_path / "theory.pl")
    assert done.returncode == 1
    assert "resample=2" in done.stderr and "prolog-mr aleph" in done.stderr
    assert (tmp_path / "theory.pl").read_text() == "old.\n"


def test_folds_are_the_same_on_processes(cli, noisy_chess):
    alone = cli("learn", noisy_chess, "--folds", 3, "--json", "--workers", 1)
    spread = cli("learn", noisy_chess, "--folds", 3, "--json", "--processes", 2)
    assert len(json.loads(alone.stdout)["folds"]) == 3
    assert spread.stdout == alone.stdout, spread.stderr


def test_fold_files_stand_in_for_the_example_files(cli, family, tmp_path):
    stem = family()
    for suffix in "fn":
        file = tmp_path / f"family.{suffix}"
        for number, line in enumerate(file.read_bytes().splitlines(), 1):
            (tmp_path / f"part{number}.{suffix}").write_bytes(line)
        file.unlink()
    done = cli("learn", stem, "--fold-files", tmp_path / "part")
    assert "% Test accuracy 83.3%" in done.stdout, done.stdout + done.stderr
    assert "there are files for 3" in cli(*done.args[1:], "--folds", 5).stderr


def test_ctrl_c_keeps_the_rules_found_so_far(family, daughter_rule):
    process = start_until_paused(family(PAUSING, pos=WITH_STRANGER))
    process.send_signal(signal.SIGINT)
    output, _ = process.communicate(timeout=20)
    assert process.returncode == 130
    assert daughter_rule in output


def test_a_time_limit_gives_the_rules_found_so_far(cli, family, daughter_rule, tmp_path):
    stem = family(PAUSING, pos=WITH_STRANGER)
    done = cli("learn", stem, "--time-limit", 1, "-o", "theory.pl", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert "stopped early" in done.stdout and "No rule covers 1 of the 3" in done.stdout
    assert (tmp_path / "theory.pl").read_text() == daughter_rule + "\n"
    assert "seconds" in cli("learn", stem, "--time-limit", "soon").stderr


def test_a_checkpoint_resumes_after_a_kill(cli, family, daughter_rule, tmp_path):
    searched = "pause(mary) :- open(searched, write, S), close(S), fail.\n"
    stem = family(PAUSING + searched, pos=WITH_STRANGER)
    process = start_until_paused(stem, "--checkpoint", "saved")
    process.kill()
    process.communicate()
    (tmp_path / "go").touch()
    (tmp_path / "searched").unlink()
    changed = cli("learn", stem, "--checkpoint", "saved", "--set", "noise=1", cwd=tmp_path)
    assert changed.returncode == 1 and "settings" in changed.stderr
    done = cli("learn", stem, "--checkpoint", "saved", "-o", "theory.pl", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "theory.pl").read_text() == f"{daughter_rule}\ndaughter(stranger, ann).\n"
    assert not (tmp_path / "searched").exists()


def test_folds_with_a_checkpoint(cli, noisy_chess, tmp_path):
    plain = cli("learn", noisy_chess, "--folds", 3)
    assert "Mean test accuracy" in plain.stdout
    assert cli("learn", noisy_chess, "--folds", 3, "--checkpoint", tmp_path).stdout == plain.stdout


@pytest.mark.usefixtures("swi_prolog_9")
def test_folds_resume_from_a_checkpoint_of_the_first_release(cli, tmp_path):
    """That release was killed after one fold, whose theory is learned again."""
    shutil.copytree(Path(__file__).with_name("format_1_folds"), tmp_path, dirs_exist_ok=True)
    (tmp_path / "go").touch()
    done = cli("learn", "family", "--folds", 4, "--checkpoint", ".", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == cli("learn", "family", "--folds", 4, cwd=tmp_path).stdout
    assert not (tmp_path / "prolog_mr.checkpoint").exists()


def test_from_prolog(swipl, family):
    family()
    program = """
        :- use_module(library(prolog_mr/ilp)).
        main :-
            load_problem(family, Problem, [noise=0, i(1)]),
            learn(Problem, Theory, [report(Report)]),
            Theory =@= [(daughter(A, B) :- parent(B, A), female(A))],
            coverage(Problem, Theory, Covers),
            predict(Problem, Theory, [daughter(eve, tom), daughter(tom, eve)], Answers),
            cross_validate(Problem, 3, Folds),
            length(Folds.folds, Count),
            print([Report.train.tp, Covers, Answers, Count]).
    """
    assert swipl(program) == "[3,[cover(3,0)],[true,false],3]"


def test_demo():
    done = subprocess.run([sys.executable, "-m", "aleph_demo"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "short(B),\n        closed(B),\n        triangle(B)." in done.stdout
    assert "unseen positions: 99." in done.stdout
