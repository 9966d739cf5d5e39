"""A store that commit c644988 wrote on Python 3.13, and one that today's code leaves behind."""

import runpy
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import prolog_mr
from prolog_mr import OutdatedFunctionError, Steps, bridge, dataset, saved
from prolog_mr.pickling import reading, source_text

RELEASED = Path(__file__).parent / "released"
DESCRIBED = [{"price": "0.05 €", "half": 2.5}]


@pytest.fixture
def store(tmp_path, home, monkeypatch):
    home.mkdir()
    dump = (RELEASED / "store.sql").read_text(encoding="utf-8")
    with closing(sqlite3.connect(home / "store.sqlite")) as db:
        db.executescript(dump.replace("@HERE@", str(tmp_path)))
    for name in ("steps.py", "text.txt"):
        shutil.copy(RELEASED / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    return home / "store.sqlite"


def rows(store):
    with closing(sqlite3.connect(store)) as db:
        tables = "saved", "plans", "code"
        return {row for table in tables for row in db.execute(f"SELECT * FROM {table}")}


def edit(old, new):
    text = Path("steps.py").read_text(encoding="utf-8")
    assert old in text
    Path("steps.py").write_text(text.replace(old, new), encoding="utf-8")


def test_it_lists_and_explains(store, cli):
    assert [run.id for run in prolog_mr.history()] == [4, 3, 2, 1]
    assert "flat_map(python(words))" in cli("explain", 4).stdout
    assert cli("history", "--saved").stdout.count("version 1") == 5
    Path("steps.py").unlink()
    assert "map(python(scale))" in cli("explain", "--saved", "scaled").stdout


def test_the_log_of_a_killed_writer_is_read(store):
    """The release kept its log as SQLite does by default, with an index in a `-shm` file."""
    script = f"""
import os, sqlite3
db = sqlite3.connect({str(store)!r}, isolation_level=None)
db.executescript("PRAGMA journal_mode = WAL; UPDATE runs SET error = 'logged' WHERE id = 4")
os._exit(0)"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=100)
    assert Path(f"{store}-shm").exists()
    assert dataset([1, 2]).then(saved("weigh")).collect() == [3.0, 15.0]
    assert [run.error for run in prolog_mr.history()] == ["", "logged", "", "", ""]


def test_its_runs_replay(store, cli, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", ".")
    verdict = "the result matches" if bridge.prolog_version() < 100_000 else "it now ends"
    for number in range(1, 5):
        assert cli("replay", number).stdout.startswith(f"Run {number}: {verdict}")


def test_its_pipelines_run_and_then_need_no_source(store, swipl):
    before = rows(store)
    edit("import collections\n", "# Moved down.\nimport collections\n")
    assert dataset([1, 2]).then(saved("weigh")).collect() == [3.0, 15.0]
    assert dataset(saved("scaled")).collect() == [1, 4, 7, 10]
    assert dataset([5]).then(saved("describe")).collect() == DESCRIBED
    assert dataset(["b 1 字 b"]).then(saved("count")).collect() == [("b", 2), ("字", 1)]
    assert dataset([999, 10050, 5]).then(saved("dearest")).collect() == ["100.50 €", "9.99 €"]
    Path("steps.py").unlink()
    printed = swipl("""
        main :- init_interface([processes(2)]), create_communicator(c, [1-1], []),
                pipeline(saved(scaled), [saved(describe)], [_, Dict|_], [communicator(c)]),
                get_dict(half, Dict, Half), print(Half).
    """)
    assert printed == "2.0"
    assert rows(store) >= before


@pytest.mark.parametrize(
    "new", ["x * RATE - 1", "x * RATE + 2", "RATE * x + 1", "x * RATE + 1 or 0", "x * RATE +"]
)
def test_an_edited_function_is_named_and_kept(store, new):
    edit("x * RATE + 1", new)
    with pytest.raises(OutdatedFunctionError, match=r"function scale .* steps\.py; save"):
        dataset(saved("scaled")).collect()
    edit(new, "x * RATE + 1")
    assert dataset(saved("scaled")).collect() == [1, 4, 7, 10]


def test_an_edit_that_moves_no_text_is_noticed(tmp_path):
    text = "def test(a, b):\n    if (a and\n        b):\n        return 1\n"
    (code,) = [each for each in compile(text, "", "exec").co_consts if hasattr(each, "co_code")]
    (tmp_path / "same.py").write_text(text)
    (tmp_path / "other.py").write_text(text.replace("and", "or"))
    assert source_text.source_in(str(tmp_path / "same.py"), code)
    assert not source_text.source_in(str(tmp_path / "other.py"), code)


SAVE = """
import runpy, prolog_mr
from prolog_mr.pickling import reading, source_text
reading.VERSION = b"next"
names = runpy.run_path("steps.py")
steps = prolog_mr.Steps().map(names["shifter"](4)).map(names["describe"])
steps.save_as("today")
"""


def test_what_is_saved_today_outlives_this_python(store):
    subprocess.run([sys.executable, "-c", SAVE], check=True, timeout=100)
    Path("steps.py").unlink()
    before = len(reading.recompiled)
    assert dataset([1]).then(saved("today")).collect() == DESCRIBED
    assert len(reading.recompiled) > before


def test_a_saved_version_does_not_depend_on_the_directory(store, monkeypatch):
    steps = Steps().map(runpy.run_path(str(RELEASED / "steps.py"))["describe"])
    first = steps.save_as("here")
    monkeypatch.chdir("home")
    assert steps.save_as("here") == first
