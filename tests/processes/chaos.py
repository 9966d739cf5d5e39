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

KINDS = ["plain", "keyed", "pipeline", "learn"]
PROGRAM = """
:- use_module(library(prolog_mr/ilp)).
value(X, Y) :- sleep(0.001), Y is X*X mod 1009.
pair(X, Key-X) :- value(X, Y), Key is Y mod 17.
job(plain, Values) :- map_reduce_maplist(value, range(1, 800), Values).
job(keyed, Pairs) :- map_reduce_by_key(pair, =, range(1, 800), Pairs, [threshold(20)]).
job(pipeline, Pairs) :-
    Steps = [map(pair), reduce_by_key(sum_list), join([1-a, 2-b, 2-c]), sort],
    pipeline(range(1, 500), Steps, Pairs).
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
    Kinds = [plain, keyed, pipeline, learn],
    findall(Kind-Digest, ( member(Kind, Kinds), digest(Kind, Digest) ), Expected),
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
        program = PROGRAM.replace("PROCESSES", str(processes))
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
    assert wait_until(lambda: set(os.listdir("/dev/shm")) <= segments)
    return wrong
