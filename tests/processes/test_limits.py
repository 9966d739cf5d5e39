"""Past a limit, every interface refuses at once and by name. All runs under a cap on memory."""

import sys

import pytest

from tests.conftest import run, swipl_command

CAPPED = ["sh", "-c", 'ulimit -v 3000000; exec "$@"', "capped"]
WORKERS = "The limit is 1,024 workers in one process, and this asks for 10,000"
PROCESSES = "The limit is 512 processes started on one host, and this asks for 10,000"
REDUCERS = "The limit is 10,000 reducers, and this asks for 1,000,000"
ROUNDS = "rounds of iterate, with loops in loops multiplied, and this asks for 1,000,000"

PROLOG = {
    "init_interface([workers(10000)])": WORKERS,
    "init_interface([workers = 10000])": WORKERS,
    "create_communicator(c, [0-10000])": WORKERS,
    "init_interface([processes(10000)])": PROCESSES,
    "init_interface([processes(10000), hosts([localhost, localhost])])": PROCESSES,
    "map_reduce_by_key(=, length, [a-1], _, [reducers(1000000)])": REDUCERS,
    "length(L, 1000000), pipeline([a-1], [group_by_key], _, [reducers(L)])": REDUCERS,
    "pipeline([1], [iterate(1000, [iterate(1000, [map(succ)])])], _)": ROUNDS,
}
PYTHON = {
    "init(workers=10000)": WORKERS,
    "Communicator(resources={0: 10000})": WORKERS,
    "init(processes=10000)": PROCESSES,
    "map_reduce_by_key(lambda x: [(x, 1)], sum, [1], reducers=10**6)": REDUCERS,
    "dataset([1]).distinct().collect(reducers=10**6)": REDUCERS,
    "dataset([1]).iterate(10**6, Steps().map(abs)).collect()": ROUNDS,
}


def assert_refusals(done, cases):
    """Each line has the CPU seconds of a refusal and its message. The last shows a job after it."""
    *lines, last = done.stdout.splitlines()
    assert last == "5150", done.stderr
    for line, expected in zip(lines, cases.values(), strict=True):
        seconds, message = line.split(" ", 1)
        assert expected in message
        assert len(message) < 400
        assert float(seconds) < 1


def swipl(folder, program):
    (folder / "main.pl").write_text(f":- use_module(library(prolog_mr)).\n{program}")
    return run([*CAPPED, *swipl_command(folder / "main.pl")])


REFUSE = """
refuse(Goal) :-
    statistics(cputime, Start), catch(Goal, Error, true), statistics(cputime, End),
    one_line(Error, Text), Seconds is End - Start, format("~f ~w~n", [Seconds, Text]).
one_line(Error, Text) :-
    message_to_string(Error, Lines), normalize_space(string(Text), Lines).
main :- forall(case(Goal), refuse(Goal)), init_interface([workers(2)]),
        map_reduce(succ, sum_list, range(1, 100), Sum), print(Sum).
"""


def test_from_prolog(tmp_path):
    cases = "".join(f"case(({goal})).\n" for goal in PROLOG)
    assert_refusals(swipl(tmp_path, cases + REFUSE), PROLOG)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_workers_within_the_limit_but_past_the_cap(tmp_path):
    done = swipl(tmp_path, f"case(create_communicator(c, [0-1000])).\n{REFUSE}")
    assert "The system has no room for 1,000 workers in one process" in done.stdout
    assert done.stdout.endswith("5150")


def test_from_python():
    script = f"""
import time
from prolog_mr import *
for call in {list(PYTHON)}:
    start = time.process_time()
    try:
        eval(call)
    except PrologError as error:
        print(f"{{time.process_time() - start:f}}", *str(error).split())
print(map_reduce("succ", "sum_list", range(1, 101)))"""
    assert_refusals(run([*CAPPED, sys.executable, "-c", script]), PYTHON)


@pytest.mark.parametrize(("flag", "message"), [("--workers", WORKERS), ("--processes", PROCESSES)])
def test_from_the_command_line(flag, message):
    done = run([*CAPPED, "prolog-mr", "replay", flag, 10000])
    assert (done.returncode, done.stderr) == (1, f"prolog-mr: {message}\n")
