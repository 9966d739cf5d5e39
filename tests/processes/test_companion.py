"""The Python that a plain swipl starts: finding it, calling it, and losing it."""

import os
import shutil
import signal
import sys
import time

import pytest

from tests.conftest import run, swipl_command
from tests.processes.support import PRELUDE, Session, all_gone

CALLS = ":- use_module(library(prolog_mr/base/python)).\n"
VALUES = """
outcome(Call, Outcome) :- catch(python_call(Call, Outcome), error(Outcome, _), true).
report(Text) :- Big is 7**99, format(string(Long), '~*c', [300000, 0x1F600]),
    Calls = [ sorted(["日本", 'я', "😀"]), abs(Big), divmod(7, 2), repr(_{a:[1.5, @(none)]}),
              len(Long), str(eval(abs(-1))), int(x) ],
    maplist(outcome, Calls, Outcomes), variant_sha1(Outcomes, Hash), last(Outcomes, Raised),
    format(atom(Text), '~w ~q', [Hash, Raised]).
"""


def test_calls_give_the_same_in_both_hosts(swipl, tmp_path):
    apart = swipl(f":- encoding(utf8).\n{CALLS}{VALUES}main :- report(Text), write(Text).")
    program = """if True:
        from prolog_mr import bridge
        bridge.start()
        bridge.janus.consult("main.pl")
        print(bridge.apply("user", "report"), end="")"""
    assert run([sys.executable, "-c", program], cwd=tmp_path).stdout == apart
    assert "python_raised('ValueError',\"invalid literal" in apart


def test_it_is_the_python_of_the_package_and_ends_before_swipl(tmp_path):
    program = CALLS + "main :- python_call(sys:prefix, Prefix), say(Prefix), read(_)."
    (tmp_path / "swipl").symlink_to(shutil.which("swipl"))
    environment = {**os.environ, "PATH": str(tmp_path)}
    with Session(tmp_path, program, env=environment) as session:
        session.expect(f"'{sys.prefix}'")
        (companion,) = session.family()
        assert companion.net_connections("all") == []
        assert session.finish() == 0
        assert not companion.is_running()


def test_it_follows_the_environment_and_the_directory(swipl, tmp_path):
    (tmp_path / "my folder").mkdir()
    program = f"""{CALLS}
        seen(Value) :- python_call(os:getenv('COLOUR'), Value).
        main :- seen(@(none)), setenv('COLOUR', red), seen(red), unsetenv('COLOUR'), seen(@(none)),
            working_directory(_, 'my folder'), python_call(os:getcwd(), Here), write(Here)."""
    assert swipl(program) == str(tmp_path / "my folder")


def test_a_slow_call_holds_up_no_other_and_can_be_left(swipl):
    program = f"""{CALLS}
        main :- python_call(abs(0), _),
            catch(call_with_time_limit(0.1, python_call(time:sleep(1000), _)),
                  time_limit_exceeded, true),
            numlist(1, 300, Items),
            map_reduce_maplist([X, Y]>>snapshot(python_call(operator:neg(X), Y)), Items, Values),
            sum_list(Values, Sum), print(Sum)."""
    assert swipl(program) == "-45150"


def test_one_that_is_stuck_does_not_outlive_a_killed_swipl(tmp_path):
    program = (
        CALLS
        + """main :- python_call(abs(0), _), say(up),
        python_call(exec("sum(range(10**15))", py{}), _)."""
    )
    with Session(tmp_path, program) as session:
        session.expect("up")
        time.sleep(0.2)
        family = session.family()
        session.process.kill()
        assert all_gone(family)


def test_after_its_death_the_next_call_starts_another(swipl):
    program = f"""{CALLS}
        main :- catch(python_call(os:'_exit'(3), _), error(python_unavailable(Why), _), true),
            python_call(abs(-1), One), print(Why-One)."""
    assert swipl(program) == "died(exit(3))-1"


@pytest.mark.parametrize(
    ("blow", "during"), [(signal.SIGKILL, True), (signal.SIGKILL, False), (signal.SIGSTOP, True)]
)
def test_losing_it_costs_a_job_time_only(tmp_path, blow, during):
    program = """slow(X, X) :- sleep(0.005).
        main :- init_interface([processes(3), workers(1)]), say(up), read(_),
            map_reduce(slow, sum_list, range(1, 600), Sum), say(Sum), read(_)."""
    with Session(tmp_path, program) as session:
        session.expect("up")
        companion = session.family()[0]
        if during:
            session.proceed()
            time.sleep(0.3)
        companion.send_signal(blow)
        if not during:
            assert all_gone([companion])
            session.proceed()
        session.expect("180300")
        family = session.family()
        assert session.finish() == 0
        assert all_gone([*family, *session.seen])


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        (None, "There is no Python at"),
        ("exit 7", "it ended with status 7"),
        (f'exec {sys.executable} -I -S "$@"', "No module named 'prolog_mr'"),
        (f'exec {sys.executable} "$1" "$2" 80000 "$4" "$5" "$6" "$7"', "not 8.0.0"),
    ],
    ids=["missing", "broken", "without the package", "for another Prolog"],
)
def test_a_python_that_will_not_do_is_one_line_with_the_remedy(tmp_path, body, complaint):
    python = tmp_path / "python"
    if body:
        python.write_text(f"#!/bin/sh\n{body}\n")
        python.chmod(0o755)
    script = tmp_path / "main.pl"
    script.write_text(PRELUDE + "main :- init_interface([processes(2)]).")
    done = run(swipl_command(script), env={**os.environ, "PROLOG_MR_PYTHON": str(python)})
    (line,) = done.stderr.splitlines()
    assert done.returncode != 0
    assert complaint in line
    assert "prolog-mr doctor --link" in line


def test_a_pipeline_without_python_only_goes_unrecorded(tmp_path):
    script = tmp_path / "main.pl"
    script.write_text(PRELUDE + "main :- pipeline([1], [map(succ)], Items), say(Items).")
    done = run(swipl_command(script), env={**os.environ, "PROLOG_MR_PYTHON": "/no/such/python"})
    assert done.stdout == "[2]\n"
    assert "There is no Python at /no/such/python" in done.stderr


def test_a_saved_python_function_runs_from_swipl(swipl, tmp_path):
    program = """if True:
        import prolog_mr
        prolog_mr.dataset(range(5)).map(lambda x: f"😀{x}").map(len).save_as("lengths")"""
    done = run([sys.executable, "-c", program], cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert swipl("main :- pipeline(saved(lengths), [], Items), print(Items).") == "[2,2,2,2,2]"


@pytest.mark.parametrize("closed", ["<&-", "<&- 2>&-"])
def test_swipl_may_have_standard_streams_closed(tmp_path, closed):
    script = tmp_path / "main.pl"
    script.write_text(PRELUDE + CALLS + "main :- python_call(abs(-1), One), say(One).")
    done = run(["sh", "-c", f'exec "$@" {closed}', "sh", *swipl_command(script)], timeout=30)
    assert done.stdout == "1\n"
