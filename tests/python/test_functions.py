import contextlib
import decimal
import errno
import functools
import importlib
import io
import os
import pathlib
import random
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import prolog_mr
from prolog_mr import Communicator, loans

MODULE = """
import enum, functools, threading
from typing import TYPE_CHECKING
if TYPE_CHECKING:
    from nowhere import Number

RATE = 1
LOCK = threading.Lock()
MISSING = object()

def scale(x: Number) -> Number:
    with LOCK:
        return x * RATE

@functools.cache
def cached(x):
    return RATE if x == 0 else cached(x - 1)

class Item:
    __slots__ = ("size",)
    def __init__(self, size=MISSING):
        self.size = 1 if size is MISSING else size
    def price(self):
        return self.size * RATE

class Unit(enum.Enum):
    ONE = 1
    def price(self):
        return self.value * RATE
"""


@pytest.fixture(scope="module", params=[0, 1], ids=["here", "elsewhere"])
def c(request):
    prolog_mr.end()
    with prolog_mr.init(request.param + 1), Communicator(resources={request.param: 1}) as own:
        yield own


@pytest.fixture(params=["mine.py", "ours/__init__.py"])
def mine(request, tmp_path, monkeypatch):
    (tmp_path / "ours").mkdir()
    (tmp_path / request.param).write_text(MODULE)
    name = request.param[:4]
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield importlib.import_module(name)
    del sys.modules[name]


def test_modules_are_as_they_are_at_the_call(c, mine):
    def importing(x):
        if name == "mine":
            from mine import scale
        else:
            from ours import scale
        return scale(x)

    name = mine.__name__
    items = c.dataset([mine.Item()]).map(lambda item: item.price())
    for mine.RATE in (2, 3):
        mine.cached.cache_clear()
        functions = [mine.scale, mine.cached, importing, lambda x: mine.Item(x).price()]
        functions += [lambda x: mine.Unit(x).price(), lambda _: getattr(mine, "RATE")]  # noqa: B009
        assert [c.map(function, [1]) for function in functions] == [[mine.RATE]] * 6
        assert items.collect() == [mine.RATE]
    (item,) = c.map(mine.Item, [5])
    mine.RATE = 4
    assert (type(item), item.price()) == (mine.Item, 20)


def test_reloaded_code_runs(c, mine):
    assert c.map(mine.scale, [1]) == [1]
    pathlib.Path(mine.__file__).write_text(MODULE.replace("x * RATE", "x * 100"))
    importlib.reload(mine)
    assert c.map(mine.scale, [1]) == [100]


def test_a_file_that_was_edited_but_not_reloaded_is_never_run(c, mine):
    pathlib.Path(mine.__file__).write_text(MODULE.replace("x * RATE", "x * 100"))
    if mine.__package__ and 1 in c.teams:
        with pytest.raises(RuntimeError, match="module ours has changed"):
            c.map(mine.scale, [1])
    else:
        assert c.map(mine.scale, [1]) == [1]


def test_a_modules_generator_and_function_from_the_script(script, tmp_path):
    (tmp_path / "kit").mkdir()
    (tmp_path / "kit/__init__.py").write_text(
        "import random\nRNG = random.Random(1)\nhook = abs\ndef draw(x): return hook(RNG.random())"
    )
    printed = script("""
        import functools, typing, kit, prolog_mr

        class Draw(typing.NamedTuple):
            number: float
            def double(self):
                return 2 * self.number

        @functools.singledispatch
        def wrap(number): ...
        wrap.register(float, lambda number: Draw(number))

        kit.hook = lambda number: wrap(number)
        prolog_mr.init(2)
        each = [prolog_mr.Communicator(resources={rank: 1}) for rank in (0, 1, 1)]
        print(len({draw.double() for c in each for draw in c.map(kit.draw, range(20))}))
    """)
    assert printed == "60\n"


def test_history_holds_no_secret_that_a_function_was_not_given(c, mine, tmp_path, monkeypatch):
    monkeypatch.setenv("PROLOG_MR_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("A_SECRET", "hush")
    mine.PASSWORD = "hush"
    steps = c.dataset(range(2)).map(mine.scale).filter(lambda _: os.getenv("A_SECRET"))
    assert steps.collect() == [0, 1]
    assert b"hush" not in b"".join(file.read_bytes() for file in (tmp_path / "home").iterdir())
    assert prolog_mr.replay().matches


def test_each_job_has_a_fresh_copy(c):
    seen = set()

    def is_new(x):
        return x not in seen and not seen.add(x)

    for _ in range(2):
        assert c.map(is_new, [1, 2, 1]) == [True, True, False]
        assert c.dataset([1, 2, 1]).filter(is_new).collect() == [1, 2]
        assert c.map(lambda _: prolog_mr.map(is_new, [1, 1]), [0, 0]) == [[True, False]] * 2
    assert not seen


def test_the_context_follows(c, tmp_path, monkeypatch):
    def surroundings(_):
        return os.getcwd(), os.environ.get("PROLOG_MR_TEST"), str(decimal.Decimal(2) / 3)

    for name, digits in (("jan", 2), ("字", 3)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "in.txt").write_text(name, encoding="utf-8")
        monkeypatch.chdir(tmp_path / name)
        monkeypatch.setenv("PROLOG_MR_TEST", name)
        with decimal.localcontext(prec=digits):
            assert c.map(surroundings, [0]) == [surroundings(0)]
        assert c.dataset(prolog_mr.lines("in.txt")).collect() == [name]
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        c.map(lambda x: np.float64(1) / x, [0])


def test_a_cache_notices_what_a_function_depends_on(c, mine, monkeypatch):
    cached = c.dataset([1]).map(lambda x: (mine.scale(x), os.getenv("A_SECRET"), time.time()))
    cached = cached.cache()
    first = cached.collect()
    monkeypatch.setenv("UNREAD", "1")
    assert cached.collect() == first
    monkeypatch.setenv("A_SECRET", "hush")
    assert cached.collect()[0][:2] == (1, "hush")
    mine.RATE = 2
    assert cached.collect()[0][:2] == (2, "hush")


@pytest.mark.parametrize("make", [random.Random, np.random.default_rng, np.random.RandomState])
def test_a_captured_generator_never_repeats(c, make):
    def draws(**options):
        generator = make(5)
        normal = getattr(generator, "gauss", None) or generator.normal
        normal()  # Leaves a deviate in reserve.
        twice = c.dataset(range(20)).flat_map(lambda x: [x, x]).filter("integer")
        return [
            *c.map(lambda _: normal(), range(40), **options),
            *c.map(lambda _: normal(), range(40), **options),
            *twice.map(lambda _: normal()).stream(**options),
        ]

    first = draws()
    assert len(set(first)) == 120
    assert draws(chunk_size=3) == first


class BadRow(ValueError):
    def __init__(self, line, why):
        super().__init__(f"line {line}: {why}")
        self.line, self.lock = line, threading.Lock()


class Gone(FileNotFoundError):
    def __init__(self, name):
        super().__init__(errno.ENOENT, "gone", name)


@pytest.mark.parametrize(
    "make",
    [
        lambda: BadRow(3, "字"),
        lambda: Gone(os.fsdecode(b"caf\xe9")),
        lambda: KeyError(("a", 1)),
        lambda: StopIteration(4),
        lambda: SystemExit(3),
        lambda: UnicodeDecodeError("utf-8", b"\xff", 0, 1, "bad"),
        lambda: ExceptionGroup("both", [BadRow(1, "a"), Gone("b")]),
    ],
)
def test_an_exception_arrives_as_itself(c, make):
    def check(x):
        if x >= 500:
            raise make()

    expected = make()
    for run in (lambda: c.map(check, range(999)), c.dataset(range(999)).map(check).count):
        with pytest.raises(type(expected)) as caught:
            run()
        assert (str(caught.value), caught.value.__cause__.item) == (str(expected), 500)
        for name in ("line", "errno", "filename", "code", "value"):
            assert getattr(caught.value, name, None) == getattr(expected, name, None)


def test_the_earliest_items_error_wins_whichever_step_raises_it(c):
    steps = c.dataset(range(99, -1, -1)).map(lambda x: 1 // (x - 10) * 0 + x)
    with pytest.raises(prolog_mr.PrologError, match="twenty"):
        steps.filter("[X]>>(X =:= 20 -> throw(twenty) ; true)").collect(chunk_size=100)
    with pytest.raises(KeyError, match="30"):
        steps.map("succ").map(lambda x: {}[x] if x == 30 else x).collect(chunk_size=100)


def test_what_passes_between_functions_need_not_pickle(c):
    steps = c.dataset(["a b"]).map(lambda line: (word for word in line.split())).flat_map(list)
    assert steps.collect() == ["a", "b"]
    with pytest.raises(TypeError, match="generator") as caught:
        c.map(lambda n: (x for x in []) if n else n, [0, 0, 7])
    assert caught.value.__cause__.item == 7


def test_a_pool_inside_a_map_may_run_jobs(c):
    def inner(n):
        return prolog_mr.map_reduce(lambda x: x + 1, sum, range(n))

    def outer(n):
        with ThreadPoolExecutor(2) as pool:
            counted = pool.submit(lambda: prolog_mr.dataset(range(n)).count())
            return sum(pool.map(inner, [n, n])) + counted.result()

    assert c.map(outer, [10, 20]) == prolog_mr.map(outer, [10, 20]) == [120, 440]


def test_a_slice_that_turns_slow_can_be_stopped(c):
    start = time.monotonic()
    with pytest.raises(prolog_mr.PrologError, match=r"(?i)time limit"):
        c.map(lambda n: n > 50_000 and time.sleep(0.05), range(100_000), time_limit=0.5)
    assert c.map(abs, [-1]) == [1]
    assert time.monotonic() - start < 30


def test_prints_go_to_the_callers_stdout(c):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        c.map(print, ["字", 1])
        c.map("[X, X]>>write(X)", ["é"])
        c.dataset(["é"]).map(print).count()
    assert printed.getvalue() == "字\n1\néé\n"


def test_prints_are_out_by_the_end_and_a_forked_child_is_refused(script):
    printed = script("""
        import os, sys, prolog_mr
        prolog_mr.init(2)
        prolog_mr.Communicator(resources={1: 1}).map(print, ["字"])
        print("done", flush=True)
        if (child := os.fork()) == 0:
            try:
                prolog_mr.map("succ", [1])
            except RuntimeError as error:
                sys.exit(print("forked" in str(error)))
        print(os.waitpid(child, 0)[1], prolog_mr.map("succ", range(3)))
    """)
    assert printed == "字\ndone\nTrue\n0 [1, 2, 3]\n"


RESUMED = """
import collections, dataclasses, os, pathlib, time, prolog_mr
STOP = {{"a", "b", "字", "the"}}
Pair = collections.namedtuple("Pair", "n known")

@dataclasses.dataclass(frozen=True)
class Box[T]:
    content: T

def work(n):
    with open("calls", "a") as calls:
        calls.write("x")
    if n == 30 and not os.path.exists("mended"):
        raise SystemExit(3)
    time.sleep(0.02)
    return Box(Pair(n * {factor}, str(n) in STOP or n in {{"x", "y", "z"}}))

found = prolog_mr.map(work, range(40), checkpoint="saved")
print(sum(box.content.n for box in found), all(type(box) is Box for box in found))
"""


def test_a_checkpoint_knows_the_same_function_in_another_process(script, tmp_path):
    script(RESUMED.format(factor=1), status=3)
    (tmp_path / "mended").touch()
    script(RESUMED.format(factor=2), status=1)
    (tmp_path / "calls").write_text("")
    assert script(RESUMED.format(factor=1)) == "780 True\n"
    assert len((tmp_path / "calls").read_text()) < 40


def test_items_that_could_change_are_copied_even_in_the_callers_process():
    items = [*range(40_000), [], *map(str, range(40_000))]
    found = prolog_mr.map(lambda item: item.append(1) if item == [] else item, items)
    assert found == [*range(40_000), None, *map(str, range(40_000))]
    assert items[40_000] == []
    assert not loans._loans


@pytest.mark.parametrize("kind", [set, frozenset])
def test_a_captured_set_may_be_reached_from_its_members(kind):
    class Node:
        def size(self, extra):
            return len(self.group) + extra

        plus_one = functools.partialmethod(size, 1)

    group = kind(Node() for _ in range(3))
    for node in group:
        node.group = group
    found = prolog_mr.map(lambda _: [(n.plus_one(), n.group is group) for n in group], [0])
    assert found == [[(4, True)] * 3]
