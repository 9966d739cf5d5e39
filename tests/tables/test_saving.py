import os
import subprocess
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import prolog_mr
from prolog_mr import PrologError, dataset, table

NAMES = ["n", "price", "a, 名", "ok"]
ROWS = [(1, 1.0, 'a,"b"\n東🙂', True), (2**40, -2.0, None, False), (3, None, "z", True)]


@pytest.mark.parametrize("form", ["parquet", "csv", "jsonl"])
def test_other_libraries_read_it_back(tmp_path, form):
    [path] = dataset(ROWS).save(tmp_path, format=form, columns=NAMES)
    assert os.listdir(tmp_path) == [f"part-00000.{form}"]
    readers = {
        "parquet": (pd.read_parquet, pl.read_parquet, duckdb.read_parquet),
        "csv": (pd.read_csv, pl.read_csv, duckdb.read_csv),
        "jsonl": (lambda p: pd.read_json(p, lines=True), pl.read_ndjson, duckdb.read_json),
    }
    for read in readers[form]:
        found = pa.table(read(path))
        assert found.column_names == NAMES
        assert repr([tuple(row.values()) for row in found.to_pylist()]) == repr(ROWS)
    assert repr([row.args for row in prolog_mr.map("=", table(tmp_path))]) == repr(ROWS)


@pytest.mark.parametrize("form", ["parquet", "csv", "jsonl"])
def test_a_type_may_show_only_in_the_last_batch(tmp_path, form):
    late = dataset(range(300_000)).map("[N, X]>>(N < 299998 -> X = @(none) ; X is N / 2)")
    late.save(tmp_path, format=form, columns=["x"])
    found = prolog_mr.map("arg(1)", table(tmp_path))
    assert repr([len(found), *found[-3:]]) == "[300000, None, 149999.0, 149999.5]"


def test_a_failed_save_changes_nothing(tmp_path):
    dataset([(1, 2)]).save(tmp_path, format="csv", columns=["a", "b"])
    for items, message in [([(1, 2), (1, "x")], "'b' has no one type"), ([(1, 2, 3)], "not fill")]:
        with pytest.raises(PrologError, match=message):
            dataset(items).save(tmp_path, format="csv", columns=["a", "b"])
    assert [file.read_text() for file in tmp_path.iterdir()] == ['"a","b"\n1,2\n']


def test_dates_and_decimals_pass_through_prolog(tmp_path):
    given = {"day": [date(2024, 1, 2)], "at": [datetime(2024, 1, 2, 3, 4, 5, 6)]}
    given["fare"] = [Decimal("2.5")]
    pl.DataFrame(given).write_parquet(tmp_path / "in.parquet")
    goal = """use_module(library(prolog_mr)),
        pipeline(table('in.parquet'), [save(out, [format(parquet), columns([day,at,fare])])], _)"""
    subprocess.run(["swipl", "-g", goal, "-t", "halt"], cwd=tmp_path, check=True)
    assert pl.read_parquet(tmp_path / "out/part-00000.parquet").to_dict(as_series=False) == given


def test_a_save_clears_what_a_killed_one_left_but_not_a_living_one(tmp_path):
    goal = """use_module(library(prolog_mr/files/output)),
        with_output_directory(out, S, (write_part(S, 0, =([1])), nl, flush_output, read(_)), _)"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["swipl", "-g", goal], cwd=tmp_path, **pipes) as other:
        other.stdout.readline()
        dataset([2]).save(tmp_path / "out")
        during = list(tmp_path.glob("out/.staging*/part-*"))
        other.kill()
    dataset([3]).save(tmp_path / "out")
    assert (len(during), os.listdir(tmp_path / "out")) == (1, ["part-00000.pl"])


@pytest.mark.parametrize("optimise", [True, False])
def test_a_left_join_ends_in_a_frame(optimise):
    joined = dataset([("b", 1), ("a", 2), ("a", 3)]).left_join([("a", 2**60 + 1), ("c", 0)])
    expected = {"k": ["a", "a", "b"], "l": [2, 3, 1], "r": [2**60 + 1, 2**60 + 1, None]}
    for end in (joined.to_arrow, joined.to_pandas, joined.to_polars):
        assert pa.table(end(list(expected), optimise=optimise)).to_pydict() == expected


@pytest.mark.parametrize(("right", "join"), [(10, "broadcast"), (200_000, "shuffle")])
def test_explain_shows_the_rows_after_each_step_and_the_join(right, join):
    pairs = dataset(range(right)).map("[N, N-x]>>true")
    steps = dataset(range(3000)).filter("[N]>>(N mod 3 =:= 0)").flat_map(lambda n: [(n, 1), (n, 2)])
    explained = steps.filter(lambda pair: pair[0] < 30).left_join(pairs).explain(run=True)
    counts = [count for step, count in explained.rows if step != "cache"]
    assert counts == [3000, 1000, 2000, 20, right, right, 20]
    assert f"left_join({join})" in str(explained)
    assert "2,000  flat_map" in str(explained)
    assert "<td>2,000</td>" in explained.html()


def test_nanoseconds_come_back(tmp_path):
    at = pa.array([1600000000123456789, None], pa.timestamp("ns", "UTC"))
    given = pa.table({"at": at, "took": pa.array([1, 2000], pa.duration("ns"))})
    [path] = dataset(given).save(tmp_path, format="parquet", columns=given.column_names)
    assert pa.table(pl.read_parquet(path)).equals(given)
    assert prolog_mr.apply("=", given, ["at"], ["at"]).equals(given)


def test_maps_come_back(tmp_path):
    kind = pa.map_(pa.string(), pa.list_(pa.map_(pa.int64(), pa.int64())))
    cells = [[]] * 70_000 + [[("a", [[(1, 2)], []]), ("b", None)], None]
    given = pa.table({"n": range(len(cells)), "m": pa.array(cells, kind)})
    [path] = dataset(given).save(tmp_path, format="parquet", columns=["n", "m"])
    assert pq.read_table(path)["m"].to_pylist() == cells
    assert duckdb.sql(f"select m from '{path}' where n = 70000").fetchall() == [
        ({"a": [{1: 2}, {}], "b": None},)
    ]
    assert prolog_mr.apply("=", given[-3:], ["m"], ["m"]).equals(given[-3:])


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ([("a", 1), ("a", 2)], "'x' repeats a key"),
        ([(None, 1)], "'x' has a null key"),
        ([(None, 1), ("a", 1)], "'x' has a null key"),
        ([1.5, True], "'x' has no one type"),
        ([{"a": 1.5}, {"a": True}], "'x' has no one type"),
    ],
)
def test_a_nested_value_that_would_change_is_refused(tmp_path, cell, message):
    with pytest.raises(PrologError, match=message):
        dataset([(1, cell)]).save(tmp_path, format="parquet", columns=["n", "x"])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([Fraction(3, 2), 100], [Decimal("1.5"), Decimal("100.0")]),
        ([[Fraction(1, 3), Fraction(1, 2)], [0]], [[1 / 3, 0.5], [0.0]]),
        ([pd.NA, 1], [None, 1]),
        ([pd.NaT, datetime(2024, 1, 2)], [None, datetime(2024, 1, 2)]),
        ([[pd.Timestamp(1)], []], [[pd.Timestamp(1)], []]),
        ([timedelta(1), 5], "int and timedelta"),
        ([datetime(2024, 1, 2), 5], "datetime and int"),
        ([time(1, tzinfo=UTC)], "can have a zone"),
    ],
)
def test_cells_keep_their_values_or_are_refused(cells, expected):
    items = dataset([{1: cell} for cell in cells])
    if isinstance(expected, str):
        with pytest.raises(ValueError, match=expected):
            items.to_arrow()
    else:
        assert repr(items.to_arrow(["1"])["1"].to_pylist()) == repr(expected)


def test_json_lines_pass_through_prolog(tmp_path, put):
    text = '{"a":true,"b":[{"c":null}],"d":"null"}\n{"a":null,"b":[{"c":1}],"d":"true"}\n'
    put("in.jsonl", text)
    goal = """use_module(library(prolog_mr)),
        pipeline(jsonl('in.jsonl'), [save(out, [format(jsonl), columns([a,b,d])])], _)"""
    subprocess.run(["swipl", "-g", goal, "-t", "halt"], cwd=tmp_path, check=True)
    assert (tmp_path / "out/part-00000.jsonl").read_text() == text
