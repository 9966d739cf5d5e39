"""Losing a process, and losing everything."""

import signal
import time

import pytest

from tests.processes.support import Session, all_gone, wait_until

SLOW = """
:- use_module(library(process)).
slow(X, Y) :- sleep(0.005), Y is X*X.
die :- current_prolog_flag(pid, Pid), process_kill(Pid, kill), sleep(10).
"""


@pytest.mark.parametrize(
    ("processes", "blow"), [(2, signal.SIGKILL), (3, signal.SIGKILL), (3, signal.SIGSTOP)]
)
def test_a_lost_process_costs_time_only(tmp_path, processes, blow):
    (tmp_path / "data.pl").write_text("base(1000).")
    program = f"""{SLOW}
        :- dynamic offset/1, scripts/1.
        note :- map_reduce_rank(R), assertz(scripts(R)).
        value(X, Y) :- slow(X, Square), base(B), offset(O), map_reduce_rank(R),
            findall(S, scripts(S), [R]), Y is Square + B + O.
        main :- init_interface([processes({processes}), workers(1)]),
            create_communicator(c, auto, data), send_script(c, note), assertz(offset(1)),
            map_reduce(value, length, [1], _, [communicator(c)]), say(up),
            map_reduce_maplist(value, range(1, 600), Values, [communicator(c)]),
            findall(Y, ( between(1, 600, X), Y is X*X + 1001 ), Values), say(right), read(_)."""
    with Session(tmp_path, program) as session:
        session.expect("up")
        first = session.workers()
        time.sleep(0.3)
        first[-1].send_signal(blow)
        session.expect("right")
        assert all_gone(first)
        assert len(session.workers()) == processes - 1


def test_a_process_lost_between_jobs_is_replaced(tmp_path):
    program = """main :- init_interface([processes(2)]), create_communicator(far, [1-1]), say(up),
        read(_), map_reduce(succ, sum_list, [1, 2], Sum, [communicator(far)]), say(Sum)."""
    with Session(tmp_path, program) as session:
        session.expect("up")
        session.workers()[0].kill()
        session.proceed()
        session.expect("5")


def test_output_already_sent_counts_once(swipl):
    program = f"""{SLOW}
        emit(X, Key-X) :- sleep(0.002), Key is X mod 3,
            (   X > 300, \\+ map_reduce_rank(0), \\+ exists_file(died)
            ->  open(died, write, Out), close(Out), die
            ;   true
            ).
        main :- init_interface([processes(3), workers(1)]),
            map_reduce_by_key(emit, length, range(1, 600), Pairs, [threshold(1)]),
            exists_file(died), print(Pairs)."""
    assert swipl(program) == "[0-200,1-200,2-200]"


def test_an_item_that_kills_three_processes_is_named(swipl):
    program = f"""{SLOW}
        poison(X, X) :-
            (   X =:= 150
            ->  map_reduce_rank(Rank), open(deaths, append, Out), write(Out, Rank), close(Out), die
            ;   sleep(0.001)
            ).
        main :- init_interface([processes(2), workers(1)]),
            catch(map_reduce(poison, length, range(101, 160), _, [chunk_size(30)]),
                  error(item_kills_process(Item, _), _), true),
            read_file_to_string(deaths, Deaths, []),
            map_reduce(slow, sum_list, [1, 2], Sum), print(Item-Deaths-Sum)."""
    assert swipl(program) == '150-"111"-5'


def test_a_busy_process_is_not_taken_for_dead(tmp_path):
    program = """
import ctypes, os, prolog_mr

def hog(seconds):
    ctypes.PyDLL(None).sleep(seconds)  # Keeps the interpreter lock.
    return os.getpid()

prolog_mr.init(2)
with prolog_mr.Communicator("far", {1: 1}) as far:
    print(far.map(hog, [0]) == far.map(hog, [4]))
"""
    with Session(tmp_path, program, python=True) as session:
        session.expect("True")


def test_under_mpiexec_a_death_ends_everything_with_an_error(tmp_path):
    program = f"""{SLOW}
        fatal(X, X) :- ( map_reduce_rank(1) -> die ; sleep(0.01) ).
        main :- init_interface, map_reduce(fatal, length, range(1, 100000), _)."""
    with Session(tmp_path, program, ranks=3) as session:
        assert session.finish() != 0


RESUMABLE = """
logged(X, Y) :- sleep(0.01), format(user_error, '~w~n', [X]), Y is X*FACTOR.
main :- catch(( map_reduce(logged, sum_list, range(1, LAST), Sum, [checkpoint(saved)]), say(Sum) ),
              error(checkpoint(_, Cause), _), say(Cause)).
"""


def resumable(factor=2, last=300):
    return RESUMABLE.replace("FACTOR", str(factor)).replace("LAST", str(last))


@pytest.fixture
def checkpoint(tmp_path):
    with Session(tmp_path, resumable()) as session:
        assert wait_until(lambda: len(session.errors.read_text().split()) > 120)
        session.process.kill()
    return tmp_path / "saved" / "prolog_mr.checkpoint"


@pytest.mark.parametrize("damage", [lambda data: data, lambda data: data[:-9] + b"garbage"])
def test_a_killed_job_resumes(tmp_path, checkpoint, damage):
    checkpoint.write_bytes(damage(checkpoint.read_bytes()))
    with Session(tmp_path, resumable()) as session:
        session.expect("90300")
        assert len(session.errors.read_text().split()) < 260
    assert not checkpoint.exists()


def test_a_checkpoint_of_other_work_is_refused_and_kept(tmp_path, checkpoint):
    stored = checkpoint.read_bytes()
    for program, cause in [(resumable(factor=3), "program"), (resumable(last=9), "data")]:
        with Session(tmp_path, program) as session:
            session.expect(f"changed({cause})")
        assert checkpoint.read_bytes() == stored
    checkpoint.write_bytes(stored.replace(b"checkpoint 2", b"checkpoint 3"))
    with Session(tmp_path, resumable()) as session:
        session.expect("format")
