import collections
import dataclasses
import fractions
import gc
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor, as_completed

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import prolog_mr
from prolog_mr import Communicator, PrologError, Term, Variable

PROGRAM = """
square(X, Y) :- Y is X*X.
picky(X, X) :- ( X =:= 3 -> throw(dislike(X, [a])) ; true ).
api_city(oslo). api_city(rome).
nap(X, X) :- sleep(X).
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("program") / "program.pl"
    path.write_text(PROGRAM.replace("square", "api_square").replace("picky", "api_picky"))
    return path


@pytest.fixture(scope="module", params=[1, 2], ids=["threads", "processes"])
def c(request, program):
    prolog_mr.end()
    teams = {0: 2} if request.param == 1 else {0: 1, 1: 1}
    with prolog_mr.init(request.param), Communicator("c", teams, program) as communicator:
        yield communicator


def test_jobs(c):
    assert c.map_reduce("api_square", "sum_list", range(1, 101)) == 338350
    assert c.map("plus(10)", (n for n in [1, 2])) == [11, 12]
    assert c.map(Term("plus", [5]), range(9, 0, -4)) == [14, 10, 6]
    assert c.map_reduce("api_square", "length", range(0)) == 0
    assert c.map("arg(1)", prolog_mr.facts("api_city", 1)) == ["oslo", "rome"]
    assert prolog_mr.map_reduce("succ", "max_list", [1, 5, 2]) == 6


scalars = st.one_of(
    st.integers(),
    st.floats(allow_nan=False),
    st.text(st.characters(codec="utf-8")),
    st.sampled_from([None, True, False, "$", "[]", fractions.Fraction(1, 3)]),
)
values = st.recursive(
    scalars,
    lambda inner: st.one_of(
        st.lists(inner, max_size=3),
        st.lists(inner, max_size=4).map(tuple),
        st.dictionaries(st.text("abc", min_size=1), inner, max_size=3),
        st.builds(
            Term, st.sampled_from(["f", "eval", "prolog", "#", "é"]), st.lists(inner, max_size=3)
        ),
    ),
    max_leaves=8,
)


@settings(max_examples=80)
@given(st.lists(values, max_size=4))
def test_values_come_back_unchanged(c, items):
    assert c.map("=", items) == items
    assert c.map("=", items, chunk_size=1) == items  # Never in the calling thread.
    assert c.map(lambda item: item, items) == items


def test_terms_are_hashable_and_variables_keep_their_identity(c):
    (term,) = c.map("[X, f(X, [Y, Y])]>>true", [1])
    assert term == Term("f", (1, [Variable(0), Variable(0)]))
    assert term in {term}
    assert c.map(
        "[f(A, B), R]>>(A == B -> R = same ; R = other)", [Term("f", [Variable("x")] * 2)]
    ) == ["same"]


def test_a_term_unpacks_as_its_arguments(c):
    assert c.map(lambda row: (row[-1], [*row]), [Term("row", ("a", 2))]) == [(2, ["a", 2])]


def test_numpy_values(c):
    assert c.map_reduce("api_square", "sum_list", np.arange(4)) == 14
    assert c.map("=", [np.int32(1), np.float32(0.5), np.bool_(True), np.float64(2)]) == [
        1,
        0.5,
        True,
        2,
    ]
    assert c.map("sum_list", np.ones((2, 3), dtype=int)) == [3, 3]
    assert c.map(lambda row: row.sum(), np.ones((2, 3))) == [3, 3]


def test_callables_get_their_items_as_they_are(c):
    @dataclasses.dataclass
    class Point:
        x: int

    items = [Point(1), b"bytes", {1: 2}, {3}, collections.Counter("aa")]
    assert c.map(lambda item: item, items) == items
    assert c.map_reduce(lambda x: x * x, sum, range(100), partial=True) == 328350


def test_a_python_exception_arrives_as_itself(c):
    with pytest.raises(ZeroDivisionError) as caught:
        c.map(lambda x: 1 / x, [1, 0])
    assert caught.value.__cause__.item == 0


def test_a_prolog_error_carries_its_term(c):
    with pytest.raises(PrologError, match="item 3") as caught:
        c.map("api_picky", range(1, 9))
    assert (caught.value.term, caught.value.item) == (Term("dislike", (3, ["a"])), 3)
    assert caught.value.rank in c.teams


@pytest.mark.parametrize(
    ("action", "error", "cause"),
    [
        (lambda c: c.map("nowhere", [1]), PrologError, "nowhere/2"),
        (lambda c: c.map("broken(", [1]), PrologError, "Syntax error"),
        (lambda c: c.map(3, [1]), TypeError, "goal"),
        (lambda c: c.map("succ", "text"), TypeError, "not str"),
        (lambda c: c.map("succ", [1], chunksize=1), TypeError, "chunksize"),
        (lambda c: Communicator("c"), PrologError, "communicator"),
        (lambda c: Communicator(resources={7: 1}), PrologError, "rank"),
        (lambda c: Communicator(resources={0: 0}), PrologError, "positive_integer"),
        (lambda c: c.map_reduce_by_key("[X, X-1]>>true", "length", [1, 1.0]), ValueError, "1.0"),
    ],
)
def test_bad_input(c, action, error, cause):
    with pytest.raises(error, match=cause):
        action(c)
    assert c.map("succ", [1]) == [2]


def test_futures(c):
    futures = [c.submit("api_square", "sum_list", range(n)) for n in range(10)]
    assert all(isinstance(future, Future) for future in futures)
    assert sorted(future.result() for future in as_completed(futures))[-1] == 204
    assert isinstance(c.submit("api_picky", "length", [3]).exception(), PrologError)


def test_cancel(c):
    running, waiting = (c.submit("nap", "length", [60] * 4) for _ in range(2))
    threading.Event().wait(0.1)
    c.cancel()
    assert waiting.cancelled()
    assert "cancelled" in str(running.exception())
    assert c.map("succ", [1]) == [2]


def test_many_threads_and_nested_jobs(c):
    def nested(n):
        return prolog_mr.submit("succ", "sum_list", range(n)).result()

    with ThreadPoolExecutor(6) as pool:
        sums = list(pool.map(lambda n: c.map_reduce(nested, max, range(n + 1)), range(12)))
    assert sums == [n * (n + 1) // 2 for n in range(12)]


def test_results_are_not_leaked(c):
    def blocks_after_jobs():
        for _ in range(10):
            c.map("[X, X-f(X-X)]>>true", range(1000, 2000))
        gc.collect()
        return sys.getallocatedblocks()

    before = blocks_after_jobs()
    assert blocks_after_jobs() - before < 2000


def test_teams_count_their_items(c):
    with Communicator(resources={0: 1}) as own:
        own.map("succ", range(7))
        assert (own.teams[0].workers, own.teams[0].items) == (1, 7)


def test_a_callable_keeps_its_thread_between_items(c):
    def count(_):
        local = vars(threading).setdefault("_test_local", threading.local())
        local.calls = getattr(local, "calls", 0) + 1
        return local.calls

    assert max(c.map(count, range(100), chunk_size=50)) > 1
