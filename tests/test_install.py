"""Installing into a new environment, away from the checkout. This needs a package index."""

import os
import sys

import pytest

from aleph_demo.trains import write_problem
from tests.conftest import ROOT, run, swipl_without_link

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

JOBS = """
import sys, prolog_mr
assert not prolog_mr.__file__.startswith(sys.argv[1])
print(prolog_mr.map_reduce("succ", "sum_list", range(10)))
prolog_mr.init(2)
print(prolog_mr.dataset(range(10)).map("succ").reduce("sum_list"), "mpi4py" in sys.modules)
"""
GOAL = """use_module(library(prolog_mr)), init_interface([processes(2)]),
    map_reduce(succ, sum_list, range(0, 9), Sum),
    prolog_mr_python_calls:python_call(sys:prefix, Prefix), format('~w ~w', [Sum, Prefix])"""


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_install(tmp_path, source):
    def succeed(*command):
        done = run(command, cwd=tmp_path, env=environment, timeout=500)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    environment = {**os.environ, "CC": "cc", "CFLAGS": "-O2 -std=gnu17", "PYTHONPATH": ""}
    environment["XDG_DATA_HOME"] = str(tmp_path / "data")
    prefix = tmp_path / "new one"
    python = prefix / "bin" / "python"
    succeed(sys.executable, "-m", "venv", prefix)
    if source == "wheel":
        succeed(python, "-m", "pip", "wheel", "--no-deps", ROOT)
        (package,) = tmp_path.glob("*.whl")
    else:
        package = f"git+file://{ROOT}"
    succeed(python, "-m", "pip", "install", "--no-cache-dir", package)

    assert succeed(python, "-c", JOBS, ROOT) == "55\n55 False\n"
    write_problem(tmp_path / "trains", 50)
    assert "accuracy 100.0%" in succeed(python.with_name("prolog-mr"), "learn", "trains")

    (library,) = prefix.glob("lib/*/site-packages/prolog_mr/pl")
    assert succeed("swipl", "-p", f"library={library}", "-g", GOAL, "-t", "halt") == f"55 {prefix}"

    swipl = swipl_without_link(tmp_path)
    succeed(python.with_name("prolog-mr"), "doctor", "--link", "--user", "--swipl", swipl)
    assert succeed(swipl, "-g", GOAL, "-t", "halt") == f"55 {prefix}"
