import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).resolve().parents[1]
BIN = Path(sys.executable).parent
MPIEXEC = ["mpiexec"]
if (BIN / "ompi_info").exists():
    MPIEXEC += ["--oversubscribe", "--allow-run-as-root", "--bind-to", "none"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    # A shell starts a background job with Ctrl-C ignored, which the programs under test inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.environ["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    home = os.environ["PROLOG_MR_HOME"] = tempfile.mkdtemp(prefix="prolog_mr_home_")
    config.add_cleanup(lambda: shutil.rmtree(home, ignore_errors=True))


def run(command, **options):
    options = {"timeout": 110, "stdin": subprocess.DEVNULL, **options}
    if "input" in options:
        del options["stdin"]
    return subprocess.run([*map(str, command)], capture_output=True, text=True, **options)


def swipl_command(script, goal="main", ranks=None):
    launcher = [] if ranks is None else [*MPIEXEC, "-n", str(ranks)]
    return [*launcher, "swipl", "--on-error=status", "-q", "-g", goal, "-t", "halt", str(script)]


def swipl_without_link(folder):
    """A swipl with a home of its own, in which library(prolog_mr) is not installed."""
    home = run(["swipl", "-g", "current_prolog_flag(home, H), write(H)", "-t", "halt"]).stdout
    ours = shutil.ignore_patterns("prolog_mr*", "doc", "demo", "xpce")
    shutil.copytree(home, folder / "home", copy_function=os.symlink, ignore=ours)
    program = folder / "swipl"
    program.write_text(f'#!/bin/sh\nexec swipl --home="{folder / "home"}" "$@"\n')
    program.chmod(0o755)
    return program


@pytest.fixture
def swipl(tmp_path):
    """Run `main` of a program in a new swipl, in the test's folder, and give what it printed."""

    def run_program(program, *, ranks=None):
        script = tmp_path / "main.pl"
        script.write_text(":- use_module(library(prolog_mr)).\n" + program, encoding="utf-8")
        done = run(swipl_command(script, ranks=ranks), cwd=tmp_path)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run_program


@pytest.fixture
def cli():
    return lambda *arguments, **options: run(["prolog-mr", *arguments], **options)


@pytest.fixture(scope="session")
def swi_prolog_9():
    if "version 9." not in run(["swipl", "--version"]).stdout:
        pytest.skip("these checkpoints are bound to SWI-Prolog 9, whose hashes they hold")


@pytest.fixture(scope="session")
def shared_ilp():
    path = ROOT.parent / "shared" / "ilp"
    if not path.is_dir():
        pytest.skip("the public ILP problems are not in ../shared/ilp")
    return path


@pytest.fixture(scope="session")
def aleph():
    if "ALEPH" not in os.environ:
        pytest.skip("the variable ALEPH does not name a copy of Aleph")
    return Path(os.environ["ALEPH"])


def pytest_collect_file(parent, file_path):
    if file_path.suffix == ".plt":
        return PlunitFile.from_parent(parent, path=file_path)


class PlunitFile(pytest.File):
    """One item, or with a first line `% on: threads, processes, mpiexec` one for each of those."""

    def collect(self):
        first_line = self.path.read_text(encoding="utf-8").partition("\n")[0]
        named = first_line.startswith("% on:")
        for where in first_line[5:].replace(",", " ").split() if named else ["threads"]:
            yield PlunitRun.from_parent(self, name=where)


class PlunitRun(pytest.Item):
    def runtest(self):
        start, ranks = {
            "threads": ("true", None),
            "processes": ("init_interface([processes(3)])", None),
            "mpiexec": ("init_interface", 3),
        }[self.name]
        goal = f"{start}, set_test_options([timeout(100)]), run_tests"
        with tempfile.TemporaryDirectory() as folder:
            done = run(swipl_command(self.path, goal, ranks), cwd=folder)
        if done.returncode != 0:
            lines = (done.stdout + done.stderr).splitlines()
            pytest.fail("\n".join(line for line in lines if " passed (" not in line), pytrace=False)

    def reportinfo(self):
        return self.path, 0, f"{self.path.name} on {self.name}"
