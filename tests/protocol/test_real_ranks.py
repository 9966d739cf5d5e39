"""Six real ranks in the shape of thousands: short cuts, a tree for calls, and paced results."""

import os
import signal
import time
from functools import partial

import pytest

from tests.processes.support import Session, all_gone

LARGE = {"PROLOG_MR_FAN_OUT": "2", "PROLOG_MR_RESULT_RATE": "20"}
PROGRAM = """
:- dynamic offset/1.
note :- map_reduce_rank(R), assertz(noted(R)).
skewed(X, Y-R) :- ( X > 1500 -> sleep(0.02) ; true ),
    map_reduce_rank(R), noted(R), offset(O), Y is X*X + O.
keyed(X, Key-X) :- Key is X mod 3.
fussy(X, X) :- sleep(0.001), ( X mod 50 =:= 0, X > 520 -> throw(at(X)) ; true ).
main :- init_interface([processes(6), workers(1)]),
    send_script(default, note), assertz(offset(1)), map_reduce(skewed, length, [1], _), say(up),
    map_reduce_maplist(skewed, range(1, 1800), Pairs), pairs_keys_values(Pairs, Values, Ranks),
    findall(Y, ( between(1, 1800, X), Y is X*X + 1 ), Values), say(right),
    length(Slow, 300), append(_, Slow, Ranks), sort(Slow, Helpers), say(Helpers),
    map_reduce_by_key(keyed, length, range(1, 600), Counts), say(Counts),
    catch(map_reduce(fussy, length, range(1, 600), _), at(First), say(First)), read(_).
"""

slow = partial(pytest.param, marks=pytest.mark.slow)


@pytest.mark.parametrize("blow", [slow(None), signal.SIGKILL, slow(signal.SIGSTOP)])
def test_the_answer_is_the_same_and_survives_a_loss(tmp_path, blow):
    with Session(tmp_path, PROGRAM, env=os.environ | LARGE) as session:
        session.expect("up")
        first = session.workers()
        if blow:
            time.sleep(0.4)
            first[0].send_signal(blow)
        session.expect("right")
        helpers = session.line()
        assert all_gone(first) if blow else helpers == "[0,1,2,3,4,5]"
        session.expect("[0-200,1-200,2-200]")
        session.expect("550")
