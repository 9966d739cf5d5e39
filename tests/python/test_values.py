import collections
import dataclasses
import datetime as dt
import json
import os
import pathlib
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import prolog_mr
from prolog_mr import Communicator, PrologError, Term

Row = collections.namedtuple("Row", "name price")
NOON = dt.datetime(2024, 1, 2, 12, 0, 0, 500_000)


@dataclasses.dataclass
class Unordered:
    size: int


class Caseless(str):
    def __eq__(self, other):
        return self.lower() == other.lower()

    def __lt__(self, other):
        return self.lower() < other.lower()

    __hash__ = None


@pytest.fixture(scope="module", params=[0, 1], ids=["here", "elsewhere"])
def c(request):
    prolog_mr.end()
    with prolog_mr.init(request.param + 1), Communicator(resources={request.param: 1}) as own:
        yield own


@pytest.mark.parametrize(
    ("value", "view"),
    [
        (Decimal("1.50"), "3r2"),
        (NOON.date(), "date(2024,1,2)"),
        (NOON, "date(2024,1,2,12,0,1r2,0,-,-)"),
        (np.datetime64(NOON, "ns"), "date(2024,1,2,12,0,1r2,0,-,-)"),
        (pd.Timestamp("2024-01-02 13:00+01:00"), "date(2024,1,2,12,0,0,0,'UTC',-)"),
        (NOON.time(), "time(12,0,1r2)"),
        (dt.timedelta(minutes=-1), "seconds(-60)"),
        (Row("字", Decimal("0.5")), "字-1r2"),
        ({"b": [pd.NA, pd.NaT], "a": None}, None),
    ],
)
def test_a_goal_gets_a_view_and_passes_the_value_on(c, value, view):
    if view:
        assert c.map("[X, T]>>format(atom(T), '~q', [X])", [value]) == [view]
    assert repr(c.map("[X, f(X)]>>true", [value])[0][0]) == repr(value)
    assert repr(c.dataset([value]).map(lambda x: x).map("=").collect()) == repr([value])


def test_other_views(c):
    nulls = [None, pd.NA, pd.NaT, np.datetime64("NaT", "s")]
    assert c.dataset(nulls).filter("==(@(none))").count() == 4
    items = [b"a", {1}, pathlib.Path("é"), np.arange(2), np.float32(0.5), {1: 2}]
    assert c.map("=", items) == [[97], {1}, "é", [0, 1], 0.5, {1: 2}]
    assert c.map("[X, S]>>date_time_stamp(X, S)", [NOON]) == [
        NOON.replace(tzinfo=dt.UTC).timestamp()
    ]
    assert c.map(Term("plus", [Decimal(2)]), [1]) == [3]


def test_library_reducers_get_numbers(c):
    prices = [Decimal("0.10"), Decimal("0.20")]
    assert c.map_reduce(lambda x: x, "sum_list", prices) == Fraction(3, 10)
    assert c.map_reduce("=", "max_list", prices) == Fraction(1, 5)
    assert c.map_reduce("=", sum, prices) == Decimal("0.30")
    assert c.dataset(range(4)).map(np.int64).reduce("sum_list") == 6
    assert c.dataset([("a", x) for x in prices]).reduce_by_key("sum_list").to_dict() == {
        "a": Fraction(3, 10)
    }


def test_a_failure_names_the_users_goal_and_shows_the_item(c):
    with pytest.raises(PrologError, match="map atom_number/2 failed") as caught:
        c.map("atom_number", [pathlib.Path("x")])
    assert "PosixPath('x')" in str(caught.value)
    assert caught.value.item == pathlib.Path("x")


def test_arrays_give_a_function_what_iterating_gives(c):
    times = np.array(["2021-03-04T05:06", "NaT"], dtype="datetime64[ns]")
    records = np.array([(1, 2.5)], dtype=[("id", "i4"), ("price", "f8")])
    for array in (times, records, np.ma.array([1, 2], mask=[0, 1]), np.ones((2, 1), "f4")):
        assert c.map(repr, array) == list(map(repr, array))
        assert c.dataset(array).map(repr).collect() == list(map(repr, array))


def test_text_is_text_from_any_source(c, tmp_path):
    (tmp_path / "a.txt").write_text("字\nb\n", encoding="utf-8")
    (tmp_path / "a.jsonl").write_text('"字"\n"c"\n', encoding="utf-8")
    lines = c.dataset(prolog_mr.lines(tmp_path / "a.txt"))
    assert lines.intersection(["字"]).collect() == ["字"]
    both = lines.union(prolog_mr.jsonl(tmp_path / "a.jsonl")).union(["b"])
    assert both.distinct().collect() == ["b", "c", "字"]
    assert both.distinct().filter("string").count() == 3  # A goal still gets what was there.
    assert lines.map("[L, L-1]>>true").join([("b", 2)]).collect() == [("b", (1, 2))]


def test_json_is_as_json_loads_gives_it(c, tmp_path):
    text = '{"z": false, "1": [null, true, {"😀": 1.5}], "a": "true"}'
    (tmp_path / "a.jsonl").write_text(text, encoding="utf-8")
    source = prolog_mr.jsonl(tmp_path / "a.jsonl")
    assert c.map(repr, source) == [repr(json.loads(text))]
    assert repr(c.dataset(source).filter("[R]>>get_dict(z, R, @(false))").collect()) == repr(
        [json.loads(text)]
    )
    assert c.map("get_dict(z)", source) == [False]


def test_saved_items_read_back(c, tmp_path):
    items = [Row("a", Decimal("1.10")), NOON, os.fsdecode(b"caf\xe9"), {"a": np.int8(1)}]
    files = c.dataset(items).save(tmp_path / "out")
    assert c.dataset(prolog_mr.terms(files)).collect() == items
    assert pathlib.Path(files[0]).read_text().endswith("py{a:1}.\n")


@pytest.mark.parametrize("options", [{"partitioner": len}, {"checkpoint": "saved"}, {}])
def test_a_keyed_job_has_pythons_keys_with_any_option(c, options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    keys = [Row("a", 1), ("b",), ("a", Decimal("1.0"))]
    found = c.map_reduce_by_key(lambda key: [(key, 1)], sum, keys, partial=True, **options)
    assert repr(found) == repr({keys[0]: 2, keys[1]: 1})
    (file,) = c.map_reduce_by_key(lambda key: [(key[0], 1)], sum, keys, output="out", **options)
    assert c.dataset(prolog_mr.terms(file)).collect() == [("a", 2), ("b", 1)]


@pytest.mark.parametrize(
    ("step", "items", "error", "cause"),
    [
        ("distinct", [Caseless("a")], TypeError, "Caseless cannot be a key"),
        ("distinct", [(1, object())], TypeError, "object cannot be a key"),
        ("distinct", [np.arange(2)], TypeError, "ndarray cannot be a key"),
        ("distinct", [float("nan")], ValueError, "NaN"),
        ("sort", [Decimal("NaN")], ValueError, "NaN"),
        ("sort", [(1, Caseless("a"))], TypeError, "Caseless cannot be a key"),
        ("sort", [frozenset("a")], TypeError, "frozenset cannot be a key"),
        ("sort", [Unordered(1)], TypeError, "Unordered have no order"),
        ("sort", [{"a": 1}], TypeError, "dict have no order"),
    ],
)
def test_a_key_that_cannot_be_honoured_is_refused(c, step, items, error, cause):
    with pytest.raises(error, match=cause):
        getattr(c.dataset(items), step)().collect()


def test_what_has_no_order_may_follow_what_decides(c):
    items = [(2, {"a": 1}), (1, Unordered(1))]
    assert c.dataset(items).sort().collect() == sorted(items)


def test_a_named_tuple_of_two_is_a_pair(c):
    rows = c.dataset([Row("a", 1), Row("b", 2), Row("a", 3)])
    assert rows.reduce_by_key("sum_list").collect() == [("a", 4), ("b", 2)]
    assert repr(rows.filter_keys(lambda key: key == "b").collect()) == repr([Row("b", 2)])
    assert rows.map_values(str).values().collect() == ["1", "2", "3"]
    assert c.map_reduce_by_key(lambda n: [Row("a", n)], sum, range(3)) == {"a": 3}
    with pytest.raises(PrologError, match="pair") as caught:
        c.map_reduce_by_key(lambda n: [(n, 1) if n < 40 else n], sum, range(99), chunk_size=99)
    assert caught.value.item == 40


def nested(depth, wrap=lambda inner: [inner]):
    value = 0
    for _ in range(depth):
        value = wrap(value)
    return value


def test_depth(c):
    assert c.map("=", [nested(490)]) == [nested(490)]
    assert c.map("term_size", [nested(490, lambda inner: Term("f", [inner]))]) == [980]
    circle = []
    circle += [circle] * 100
    for value in (nested(1_000_000), nested(100_000, lambda inner: {"a": inner}), circle):
        with pytest.raises(ValueError, match="500 levels"):
            c.map("=", [value])
    with pytest.raises(ValueError, match="500 levels"):
        c.map(len, [nested(1_000_000)])
    with pytest.raises(ValueError, match="500 levels") as caught:
        c.map(nested, [1, 1_000_000])
    assert caught.value.__cause__.item == 1_000_000
    nest = "[N, T]>>(length(L, N), foldl([_, A, f(A)]>>true, L, a, T))"
    assert c.map(nest, [990])[0].name == "f"
    with pytest.raises(PrologError, match="1,000 levels"):
        c.map(nest, [20_000])
