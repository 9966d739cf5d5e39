"""Seeded runs of every kind of job, with kills and freezes at random moments."""

import contextlib
import os
import random
import signal
import tempfile
import threading
from pathlib import Path

import psutil

from aleph_demo.chess import write_problem
from tests.processes.support import Session, all_gone, wait_until

KINDS = ["plain", "keyed", "pipeline", "learn", "search", "table", "checkpointed", "first"]
PROGRAM = """
:- use_module(library(prolog_mr/ilp)).
value(X, Y) :- sleep(0.001), Y is X*X mod 1009.
pair(X, Key-X) :- value(X, Y), Key is Y mod 17.
spread(_-Values, X) :- member(X, Values).
order(row(City, Amount), City-Value) :- value(Amount, Value).
total(City-Sum, row(City, Sum)).
queens(N, Board) :- numlist(1, N, Columns), place(Columns, [], Board).
place([], Board, Board).
place(Columns, Placed, Board) :-
    select(Column, Columns, Free),
    \\+ ( nth1(Distance, Placed, Other), abs(Column - Other) =:= Distance ),
    place(Free, [Column|Placed], Board).
job(plain, Values) :- map_reduce_maplist(value, range(1, 800), Values).
job(keyed, Pairs) :- map_reduce_by_key(pair, =, range(1, 800), Pairs, [threshold(20)]).
job(pipeline, Pairs) :-
    Steps = [map(pair), reduce_by_key(sum_list), join([1-a, 2-b, 2-c]), sort],
    pipeline(range(1, 500), Steps, Pairs).
job(checkpointed, Pairs) :-
    Steps = [map(pair), group_by_key, flat_map(spread), map(pair), sort, map_values(value)],
    pipeline(range(1, 250), Steps, Pairs, [checkpoint(kept)]),
    directory_files(kept, [_, _]).
job(search, Boards) :- map_reduce_findall(Board, queens(9, Board), Boards).
job(first, N) :- map_reduce_once(( between(1, inf, N), N * N mod 10^11 =:= 90001400001 )).
job(table, Rows) :-
    Steps = [map(order), reduce_by_key(sum_list), map(total)],
    pipeline(table('orders*.csv'), [Steps, save(totals, [format(parquet)])], Files),
    pipeline(table(Files), [], Rows).
job(learn, Theory) :- nb_getval(problem, Problem), learn(Problem, Theory).
digest(Kind, Digest) :- job(Kind, Result), variant_sha1(Result, Digest).
serve(Expected) :-
    read(Kind),
    (   memberchk(Kind-Digest, Expected)
    ->  ( digest(Kind, Digest) -> say(right) ; say(wrong) ), serve(Expected)
    ;   true
    ).
main :-
    load_problem(chess, Problem), nb_setval(problem, Problem),
    findall(Kind-Digest, ( member(Kind, KINDS), digest(Kind, Digest) ), Expected),
    init_interface([processes(PROCESSES), workers(1)]),
    say(up),
    serve(Expected).
"""


def strike(session, chance):
    with contextlib.suppress(psutil.Error, IndexError):
        blow = signal.SIGSTOP if chance.random() < 0.2 else signal.SIGKILL
        chance.choice(session.workers()).send_signal(blow)


def run_seeds(seeds, processes):
    """Gives the seeds that were answered wrongly. The expected answers come from one process."""
    segments = set(os.listdir("/dev/shm"))
    wrong = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        scratch = folder / "scratch"
        scratch.mkdir()
        write_problem(folder / "chess", 300, mislabelled=0.05)
        environment = {**os.environ, "TMPDIR": str(scratch), "PROLOG_MR_HOME": name}
        for part, city in enumerate(["Porto", "Zürich", "東京"]):
            rows = "".join(f"{city} {amount % 7},{amount}\n" for amount in range(170))
            (folder / f"orders{part}.csv").write_text(f"city,amount\n{rows}", encoding="utf-8")
        program = PROGRAM.replace("PROCESSES", str(processes)).replace("KINDS", str(KINDS))
        with Session(folder, program, env=environment) as session:
            session.expect("up")
            for seed in seeds:
                chance = random.Random(seed)
                moments = [chance.uniform(0, 0.35), chance.uniform(0, 1.5)][: chance.randint(1, 2)]
                blows = [threading.Timer(at, strike, [session, chance]) for at in moments]
                hang = threading.Timer(90, session.process.kill)
                for timer in [*blows, hang]:
                    timer.start()
                print(f"{KINDS[seed % len(KINDS)]}.", file=session.process.stdin, flush=True)
                answer = session.line()
                for timer in [*blows, hang]:
                    timer.cancel()
                    timer.join()
                assert answer, f"seed {seed}: {session.errors.read_text()}"
                wrong += [seed] * (answer != "right")
            session.family()
            assert session.finish() == 0
            assert all_gone(session.seen)
        assert not list(scratch.iterdir())
    # Some may belong to a test that runs at the same time, and go when that ends.
    new = set(os.listdir("/dev/shm")) - segments
    assert wait_until(lambda: new.isdisjoint(os.listdir("/dev/shm")), 60)
    return wrong
