import shutil
import signal
import sqlite3
import stat
import subprocess
import sys
import time
from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest

import prolog_mr
from prolog_mr import PrologError, Steps, dataset, history, replay
from prolog_mr.dataflow import store

WORDS = """
word(Line, Word-{weight}) :- split_string(Line, " ", "", Words), member(Word, Words).
main :- pipeline(lines('*.txt'), [flat_map(word), reduce_by_key(sum_list)], _).
"""

WRITER = """
import sys, prolog_mr
for n in range(int(sys.argv[1])):
    prolog_mr.dataset(range(n)).count()
    print(n, flush=True)
"""


def stored_bytes(home):
    return b"".join(path.read_bytes() for path in home.iterdir())


def test_a_run_is_recorded(tmp_path):
    (tmp_path / "in.txt").write_text("b\na\nb\n")
    dataset(prolog_mr.lines(tmp_path / "in.txt")).distinct().collect()
    (run,) = history()
    assert (run.id, run.status) == (1, "done")
    assert [(stage.rows_in, stage.rows_out) for stage in run.stages] == [(3, 3), (2, 2)]
    assert all(0 < stage.seconds < run.seconds for stage in run.stages)
    ((kind, name, digest),) = run.inputs
    listed = subprocess.run(["sha256sum", name], capture_output=True, text=True).stdout
    assert (kind, digest) == ("file", listed.split()[0])


def test_history_shows_what_changed_and_replay_uses_the_recorded_code(tmp_path, swipl, cli):
    text = tmp_path / "a.txt"
    text.write_text("to be or not to be\n")
    swipl(WORDS.format(weight=1))
    swipl(WORDS.format(weight=2))
    assert cli("history").stdout.count("flat_map(word) -> reduce_by_key(sum_list)") == 2
    assert str(text) in cli("history", 1).stdout
    compared = cli("history", 1, 2).stdout
    for line in ("Plan: the same", "changed word/2", "Inputs: the same", "Result: changed"):
        assert line in compared

    again = cli("replay", 1)
    assert (again.returncode, again.stdout) == (0, "Run 1: the result matches\n")
    text.write_text("not to be\n")
    (tmp_path / "b.txt").write_text("more\n")
    changed = cli("replay", 1)
    assert changed.returncode == 1
    assert changed.stdout.splitlines() == [
        "Run 1: the result differs",
        f"  {tmp_path / 'b.txt'} is a new input",
        f"  {text} has changed",
    ]
    text.unlink()
    (tmp_path / "b.txt").unlink()
    assert replay(1)[1:] == ("not_run", [("missing", str(text))])
    assert len(history()) == 2


def test_changes_of_lists_steps_and_functions(cli):
    dataset([1]).map(lambda x: x + 1).collect()
    dataset([2]).map(lambda x: x + 2).sort().count()
    assert cli("history", 1, 2).stdout.splitlines()[1:-1] == [
        "Plan: changed",
        "  removed map(python('<lambda>'))",
        "  removed collect",
        "  added map(python('<lambda>'))",
        "  added sort",
        "  added count",
        "Code: the same",
        "Inputs: changed",
        "  changed the source list",
        "Result: changed",
    ]
    for items in ([1], [1, 2]):
        dataset(items).sort().collect()
    assert "Plan: the same" in cli("history", 3, 4).stdout


def test_a_run_of_saved_steps_replays(swipl, cli):
    swipl("""triple(X, Y) :- Y is 3 * X.
             main :- pipeline_save(t, [map(triple)]), pipeline(range(1, 3), [saved(t)], _).""")
    assert cli("replay").stdout == "Run 1: the result matches\n"


def test_replay_names_a_list():
    dataset(range(3)).union([4]).collect()
    assert "the list in step 1 was in memory" in str(replay())


def test_a_large_table_is_an_input_and_not_code(swipl, home):
    swipl(""":- dynamic row/2.
             main :- forall(between(1, 10001, N), assertz(row(N, sesame))),
                     pipeline(range(1, 3), [map(row), count], 3).""")
    assert replay()[1:] == ("not_run", [("in_memory", "the table row/2")])
    assert b"sesame" not in stored_bytes(home)


def test_replay_of_dicts_streams_and_saves_in_another_process(tmp_path, cli):
    (tmp_path / "in.jsonl").write_text('{"zeta": 1, "alpha": {"y": 2, "x": [3]}}\n' * 250)
    records = dataset(prolog_mr.jsonl(tmp_path / "in.jsonl")).filter(lambda r: r["zeta"] == 1)
    records.collect()
    assert len(list(records)) == 250
    records.save(tmp_path / "out")
    shutil.rmtree(tmp_path / "out")
    assert [cli("replay", n, "--workers", 3).returncode for n in (1, 2, 3)] == [0, 0, 0]
    assert not (tmp_path / "out").exists()


def test_replay_notices_chance():
    dataset(range(20)).map("[_,R]>>(R is random_float)").collect()
    assert replay().result == "differs"


def test_the_store_is_private_and_holds_no_items(home, tmp_path, swipl):
    (tmp_path / "in.txt").write_text("sesame\n")
    dataset(["sesame"]).union(prolog_mr.lines(tmp_path / "in.txt")).sort().collect()
    with pytest.raises(PrologError):
        dataset(["sesame"]).map("succ").collect()
    swipl("""secret(sesame).
             known(Fact) :- call(Fact).
             main :- pipeline(facts(secret/1), [filter(known)], _).""")
    assert [(run.status, run.error) for run in history()][1] == ("failed", "type_error")
    assert b"sesame" not in stored_bytes(home)
    assert {stat.S_IMODE(path.stat().st_mode) for path in home.iterdir()} == {0o600}
    assert stat.S_IMODE(home.stat().st_mode) == 0o700


def test_recording_keeps_nothing_in_memory(swipl):
    grown = swipl("""
        runs(Blocks) :- forall(between(1, 100, _), pipeline(range(1, 3), [map(succ)], _)),
                        prolog_mr_python_calls:python_call(sys:getallocatedblocks(), Blocks).
        main :- runs(_), runs(Before), runs(After), Grown is After - Before, print(Grown).""")
    assert int(grown) < 500


def test_recording_can_be_turned_off(home, monkeypatch):
    dataset([1]).collect(history=False)
    monkeypatch.setenv("PROLOG_MR_HISTORY", "off")
    dataset([1]).collect()
    assert not home.exists()


def test_the_store_can_be_moved(home, tmp_path, monkeypatch):
    dataset(range(3)).map("succ").collect()
    home.rename(tmp_path / "moved")
    monkeypatch.setenv("PROLOG_MR_HOME", str(tmp_path / "moved"))
    assert replay(1).matches
    dataset([1]).collect()
    assert [run.id for run in history()] == [2, 1]


def test_pruning_spares_saved_pipelines(home, cli):
    Steps().map("succ").save_as("next")
    dataset([1]).filter("\\==(marker)").collect()
    dataset(range(2)).map("succ").collect()
    assert cli("history", "--keep-days", 1).stdout == "Runs removed: 0\n"
    assert cli("history", "--keep", 1).stdout == "Runs removed: 1\n"
    assert b"marker" not in stored_bytes(home)
    assert replay(2).matches
    cli("history", "--keep", 0)
    assert dataset([1]).then(prolog_mr.saved("next")).collect() == [2]
    assert history()[0].id == 3
    assert "next  version 1" in cli("history", "--saved").stdout
    cli("history", "--forget", "next")
    assert "No pipelines" in cli("history", "--saved").stdout


def a_file_in_the_way(home):
    home.write_text("")


def damaged(home):
    home.mkdir()
    (home / "store.sqlite").write_text("not a database " * 100)


def from_the_future(home):
    home.mkdir()
    with closing(sqlite3.connect(home / "store.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")


@pytest.mark.parametrize("spoil", [a_file_in_the_way, damaged, from_the_future])
def test_an_unusable_store_never_fails_a_job(home, cli, spoil):
    spoil(home)
    done = subprocess.run([sys.executable, "-c", WRITER, "3"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "0\n1\n2\n")
    assert done.stderr.count("not being recorded") == 1
    listed = cli("history")
    assert listed.returncode == 1
    assert str(home) in listed.stderr
    assert "Traceback" not in listed.stderr


def test_concurrent_writers_and_a_kill(home):
    def writer(runs):
        return subprocess.Popen([sys.executable, "-c", WRITER, str(runs)], stdout=subprocess.PIPE)

    with writer(10**6) as victim, writer(40) as first, writer(40) as second:
        assert (first.wait(), second.wait()) == (0, 0)
        victim.stdout.readline()
        time.sleep(0.013)
        victim.send_signal(signal.SIGKILL)
        finished = 1 + len(victim.stdout.readlines())
    runs = history(None)
    assert len(runs) - 80 in (finished, finished + 1)
    assert all(run.stages for run in runs)
    with closing(sqlite3.connect(home / "store.sqlite")) as db:
        assert db.execute("PRAGMA integrity_check").fetchone() == ("ok",)


def test_the_store_needs_no_memory_that_writers_share(home):
    """Hosts share files and their locks, but not the index that SQLite maps from a `-shm` file."""
    home.mkdir()
    (home / "store.sqlite-shm").mkdir()
    for _ in range(80):
        dataset([1]).count()
    assert len(history(None)) == 80
    assert (home / "store.sqlite-wal").stat().st_size <= store.LOG_BYTES
    assert not [file for file in psutil.Process().open_files() if str(home) in file.path]


def test_a_saved_pipeline_is_in_the_main_file_at_once(home):
    Steps().map("succ").save_as("next")
    assert [path.name for path in home.iterdir()] == ["store.sqlite"]


def test_a_mount_without_common_locks_is_not_written(tmp_path, monkeypatch):
    mounts = {tmp_path: "rw,vers=3,nolock", tmp_path / "scratch": "rw,local_lock=none"}
    listed = [SimpleNamespace(mountpoint=str(path), opts=opts) for path, opts in mounts.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: listed)
    with pytest.raises(store.StoreError, match="mounted with nolock"):
        store.Store().prune()
    assert store.Store(tmp_path / "scratch" / "home").prune() == 0


@pytest.mark.parametrize("command", ["history", "replay", "explain"])
def test_an_unknown_run(cli, command):
    done = cli(command, 7)
    assert done.returncode == 1
    assert "no run 7" in done.stderr
