"""format_1/ holds a problem, and the checkpoint that the first release left when it was killed.

By then it had searched two seeds. The background raises an error if the first is searched again.
"""

import shutil
from pathlib import Path

import pytest

from prolog_mr import Communicator, PrologError
from prolog_mr.ilp import Problem


@pytest.fixture
def stem(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("format_1"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "go").touch()
    return tmp_path / "family"


@pytest.mark.usefixtures("swi_prolog_9")
def test_it_resumes_without_the_seeds_that_minpos_rules_out(cli, stem, daughter_rule):
    done = cli("learn", stem, "--checkpoint", ".", "-o", "theory.pl", cwd=stem.parent)
    assert done.returncode == 0, done.stderr
    assert Path("theory.pl").read_text() == f"{daughter_rule}\n"
    assert not Path("prolog_mr.checkpoint").exists()
    assert "searched_again" in cli("learn", stem, cwd=stem.parent).stderr


@pytest.mark.usefixtures("swi_prolog_9")
def test_it_is_refused_for_another_background(stem):
    with stem.with_suffix(".b").open("a") as background:
        background.write("female(tom).\n")
    with Problem(stem) as problem, pytest.raises(PrologError, match="background"):
        problem.learn(checkpoint=stem.parent)


@pytest.mark.usefixtures("swi_prolog_9")
def test_it_is_refused_for_another_strategy(stem):
    with Problem(stem) as problem, pytest.raises(PrologError, match="settings"):
        problem.learn(checkpoint=stem.parent, strategy="cover")


def test_a_new_checkpoint_depends_on_declarations_but_not_on_the_handle(family, tmp_path):
    more = """:- modeb(1, stop(+person)). :- determination(daughter/2, stop/1).
        stop(_) :- throw(error(domain_error(stop, here), _)).\n"""
    with Communicator(resources={0: 1}) as alone:
        for extra, message in [("", "stop"), ("", "stop"), (":- multifile female/1.", "changed")]:
            with (
                Problem(family(more + extra)) as problem,
                pytest.raises(PrologError, match=message),
            ):
                problem.learn(checkpoint=tmp_path / "saved", communicator=alone)
