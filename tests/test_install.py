"""Installing into a new environment, away from the checkout. This needs a package index."""

import os
import sys

import pytest

from aleph_demo.trains import write_problem
from tests.conftest import ROOT, run

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

JOBS = """
import sys, prolog_mr
assert not prolog_mr.__file__.startswith(sys.argv[1])
print(prolog_mr.map_reduce("succ", "sum_list", range(10)))
prolog_mr.init(2)
print(prolog_mr.dataset(range(10)).map("succ").reduce("sum_list"), "mpi4py" in sys.modules)
"""


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_install(tmp_path, source):
    def succeed(*command):
        done = run(command, cwd=tmp_path, env=environment, timeout=500)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    environment = {**os.environ, "CC": "cc", "CFLAGS": "-std=gnu17", "PYTHONPATH": ""}
    python = tmp_path / "new" / "bin" / "python"
    succeed(sys.executable, "-m", "venv", "new")
    if source == "wheel":
        succeed(python, "-m", "pip", "wheel", "--no-deps", ROOT)
        (package,) = tmp_path.glob("*.whl")
    else:
        package = f"git+file://{ROOT}"
    succeed(python, "-m", "pip", "install", "--no-cache-dir", package)

    assert succeed(python, "-c", JOBS, ROOT) == "55\n55 False\n"
    write_problem(tmp_path / "trains", 50)
    assert "accuracy 100.0%" in succeed(python.with_name("prolog-mr"), "learn", "trains")
    (library,) = tmp_path.glob("new/lib/*/site-packages/prolog_mr/pl")
    goal = """use_module(library(prolog_mr)), init_interface([processes(2)]),
        map_reduce(succ, sum_list, range(0, 9), Sum), module_property(prolog_mr, file(File)),
        print(Sum-File)"""
    printed = succeed("swipl", "-p", f"library={library}", "-g", goal, "-t", "halt")
    assert printed == f"55-'{library}/prolog_mr.pl'"
