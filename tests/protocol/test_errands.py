"""Tiny jobs that go to another process as one message, while other things happen on its line."""

from tests.processes.support import Session

PROGRAM = """
import os, signal, threading, prolog_mr

prolog_mr.consult(text="ratio(X, Y) :- Y is 6/X. pid(_, Pid) :- current_prolog_flag(pid, Pid).")
prolog_mr.init(2, workers=1)
tiny, other = (prolog_mr.Communicator(resources={1: 1}) for _ in range(2))
sums = []

def scheduled():
    for n in range(40):
        sums.append(other.map_reduce("succ", "sum_list", range(n), chunk_size=7))

beside = threading.Thread(target=scheduled)
beside.start()
while beside.is_alive():
    assert tiny.map("ratio", [1, 2, 4]) == [6, 3, 1.5]
assert sums == [n * (n + 1) // 2 for n in range(40)]
[pid] = other.map("pid", [1])
for turn in range(60):
    if turn == 30:
        os.kill(pid, signal.SIGKILL)
    assert tiny.map("ratio", [turn + 1]) == [6 / (turn + 1)]
print(other.map("pid", [1]) != [pid])
"""


def test_errands_share_the_line_and_survive_a_loss(tmp_path):
    with Session(tmp_path, PROGRAM, python=True) as session:
        session.expect("True")
