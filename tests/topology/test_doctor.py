"""`prolog-mr doctor` on a healthy installation, and on ones with a part missing or broken."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.conftest import ROOT, run, swipl_without_link


def line(done, subject):
    return next(line for line in done.stdout.splitlines() if line[9:].startswith(subject))


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def test_a_healthy_installation(cli):
    done = cli("doctor")
    assert done.returncode == 0
    for subject in ["SWI-Prolog", "library(prolog_mr)", "Prolog from", "Python from", "MPI"]:
        assert line(done, subject).startswith("ok")
    assert f"{len(os.sched_getaffinity(0))} CPU(s)" in line(done, "CPU layout")


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        (None, "was not found"),
        ("echo 90004; echo /usr/lib/swi-prolog", "9.0.4"),
        ("kill -SEGV $$", "crashed"),
    ],
)
def test_a_swipl_that_will_not_do(cli, tmp_path, body, complaint):
    swipl = script(tmp_path / "swipl", body) if body else tmp_path / "swipl"
    done = cli("doctor", "--link", "--swipl", swipl)
    assert done.returncode == 1
    assert complaint in line(done, "SWI-Prolog")
    assert "Install SWI-Prolog 9.2" in done.stdout


@pytest.mark.parametrize(
    ("package", "subject", "status", "remedy"),
    [("janus_swi", "Prolog from Python", 1, "janus-swi"), ("mpi4py", "MPI", 0, "mpich")],
)
def test_a_library_that_does_not_load(cli, tmp_path, package, subject, status, remedy):
    (tmp_path / f"{package}.py").write_text("raise ImportError('no such shared object')")
    done = cli("doctor", env={**os.environ, "PYTHONPATH": str(tmp_path)})
    assert done.returncode == status
    assert "no such shared object" in line(done, subject)
    assert remedy in done.stdout
    assert line(done, "CPU layout").startswith("ok")


@pytest.mark.parametrize("options", [[], ["--user"]])
def test_link_lets_another_swipl_run_a_job(cli, tmp_path, options):
    swipl = swipl_without_link(tmp_path)
    environment = {**os.environ, "XDG_DATA_HOME": str(tmp_path / "data")}
    job = "use_module(library(prolog_mr)), map_reduce_by_key([X,k-X]>>true, =, [1], P), print(P)"

    def run_job():
        command = [swipl, "-g", job, "-t", "halt"]
        return subprocess.run(command, env=environment, capture_output=True, text=True).stdout

    assert run_job() == ""
    for _ in range(2):
        assert cli("doctor", "--link", "--swipl", swipl, *options, env=environment).returncode == 0
    assert run_job() == "[k-[1]]"
    assert (tmp_path / "data").exists() == bool(options)
    (record,) = tmp_path.rglob("*.python")
    assert os.path.samefile(record.read_text().strip(), sys.executable)


def test_a_python_that_swipl_cannot_use(cli):
    done = cli("doctor", env={**os.environ, "PROLOG_MR_PYTHON": "/no/such/python"})
    assert "There is no Python at /no/such/python" in line(done, "Python from")


@pytest.mark.slow
def test_compiling_leaves_no_file_to_be_read_from_source(tmp_path):
    library = tmp_path / "pl"
    shutil.copytree(ROOT / "prolog_mr" / "pl", library, ignore=shutil.ignore_patterns("*.qlf"))
    goal = f"use_module('{library}/prolog_mr/base/precompile'), precompile"
    assert run(["swipl", "-g", goal, "-t", "halt"]).stderr == ""
    left = [path.stem for path in library.rglob("*.pl") if not path.with_suffix(".qlf").exists()]
    assert sorted(left) == ["aleph", "precompile"]
