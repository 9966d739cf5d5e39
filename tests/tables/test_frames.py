import random
from datetime import date, datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import prolog_mr
from prolog_mr import PrologError, Term

FLIGHTS = {
    "carrier": ["東🙂", "ua", None],
    "delay": [200, 10, 300],
    "day": [date(2024, 1, 2), None, date(2023, 5, 6)],
    "at": [datetime(2024, 1, 2, 3, 4, 5, 6), datetime(2020, 1, 1), None],
    "fare": [Decimal("2.50"), Decimal("3.00"), None],
}
RULES = """
decide(Carrier, Delay, 250, late) :- Carrier \\== @(none), Delay > 180.
decide(_, Delay, 0, fine) :- Delay =< 180.
recent(Day) :- Day = date(Year, _, _), Year >= 2024.
"""
frames = pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])


@pytest.fixture(autouse=True, scope="module")
def rules():
    prolog_mr.consult(text=RULES)


def column(frame, name):
    return pa.table(frame)[name].to_pylist()


@frames
def test_a_frame_is_data(make):
    frame = make(FLIGHTS)
    expected = [Term("row", row) for row in zip(*FLIGHTS.values(), strict=True)]
    assert prolog_mr.map("=", frame) == expected
    assert prolog_mr.dataset(frame).collect() == expected
    assert prolog_mr.map(lambda row: row[1], frame) == FLIGHTS["delay"]
    assert prolog_mr.map("arg(1)", prolog_mr.table(frame, columns=["delay"])) == FLIGHTS["delay"]
    assert prolog_mr.map("=", make({"a": []})) == []


def test_string_views_are_text_and_periods_are_refused():
    frame = pa.table({"a": pa.array(["é", None], pa.string_view())})
    assert prolog_mr.map("arg(1)", frame) == ["é", None]
    with pytest.raises(ValueError, match="'p' has periods"):
        prolog_mr.map("=", pd.DataFrame({"p": pd.period_range("2020", periods=2, freq="M")}))


def test_periods_in_parquet_are_refused_unless_left_out(tmp_path, swipl):
    path = tmp_path / "months.parquet"
    pd.DataFrame({"p": pd.period_range("2020", periods=2, freq="M"), "n": [1, 2]}).to_parquet(path)
    assert prolog_mr.map("arg(1)", prolog_mr.table(path, columns=["n"])) == [1, 2]
    with pytest.raises(prolog_mr.PrologError, match="'p' has periods"):
        prolog_mr.map("=", prolog_mr.table(path))
    without_pandas = f"""main :- catch(map_reduce_maplist(=, table('{path}'), _),
                                       error(table_error(Text), _), write(Text))."""
    assert "'p' has periods" in swipl(without_pandas)


def test_a_dataset_does_not_see_later_changes():
    frame = pd.DataFrame({"a": [1, 2]})
    data = prolog_mr.dataset(frame)
    frame.loc[0, "a"] = 9
    assert data.map("arg(1)").collect() == [1, 2]


@frames
def test_apply(make):
    frame = make(FLIGHTS)
    given = "decide", frame, ["carrier", "delay"], ["pay", "why"]
    result = prolog_mr.apply(*given, on_failure="null")
    assert type(result) is type(frame)
    assert (column(result, "pay"), column(result, "why")) == (
        [250, 0, None],
        ["late", "fine", None],
    )
    assert pa.table(frame).column_names == list(FLIGHTS)
    with pytest.raises(PrologError, match=r"decide/4 has no solution for row\(.*none.*300\)"):
        prolog_mr.apply(*given)
    assert column(prolog_mr.apply("recent", frame, ["day"], holds="x"), "x") == [True, False, False]
    for name, values in FLIGHTS.items():
        assert column(prolog_mr.apply("=", frame, [name], ["delay"]), "delay") == values


def test_apply_keeps_row_labels_and_works_on_other_ranks():
    frame = pd.DataFrame({"n": range(3000)}, index=[7, 5, 7] * 1000)
    with prolog_mr.init(processes=2), prolog_mr.Communicator(resources={1: 2}) as other:
        result = prolog_mr.apply("decide(ua)", frame, ["n"], ["pay", "why"], communicator=other)
    assert result.index.equals(frame.index)
    assert result["pay"].tolist() == [250 * (n > 180) for n in range(3000)]


def test_an_error_names_its_row_and_an_impure_rule_runs_once_on_each(capsys):
    frame = pa.table({"n": range(3000)})
    with pytest.raises(PrologError, match="zero") as caught:
        prolog_mr.apply("[N, X]>>(X is 1 / (N - 2500))", frame, outputs=["x"])
    assert caught.value.item == Term("row", [2500])
    with pytest.raises(PrologError, match="odd") as caught:
        prolog_mr.apply("[N, N]>>(N =:= 7 -> throw(odd) ; true)", frame, outputs=["x"])
    assert caught.value.item == Term("row", [7])
    with pytest.raises(PrologError, match="nowhere"):
        prolog_mr.apply("=", frame, outputs=["x"], communicator="nowhere")
    with pytest.raises(PrologError, match=r"no solution for row\(2\)"):
        prolog_mr.apply("[N, N]>>(write(N), N < 2)", frame, outputs=["x"])
    assert capsys.readouterr().out == "012"
    assert prolog_mr.apply("=", frame[:0], outputs=["x"]).shape == (0, 2)


def test_a_column_of_no_one_type_is_refused():
    with pytest.raises(ValueError, match="'a' has no one type"):
        prolog_mr.map("=", pd.DataFrame({"a": [1, "x"]}))
    with pytest.raises(ValueError, match="'b' has no one type"):
        prolog_mr.apply("[X, Y]>>(X > 1 -> Y = x ; Y = 1)", pa.table({"a": [1, 2]}), ["a"], ["b"])


def test_loading_replaces_the_facts_unless_it_fails(put):
    prolog_mr.load_table("flight", pl.DataFrame(FLIGHTS), columns=["carrier", "day"])
    assert prolog_mr.map("[D, C]>>flight(C, D)", [date(2024, 1, 2)]) == ["東🙂"]
    prolog_mr.load_table("flight", put("a.csv", "n\n1\n2\n"))
    with pytest.raises(PrologError, match=r"b\.csv:3"):
        prolog_mr.load_table("flight", put("b.csv", "n\n3\nx\n"), types={"n": int})
    assert prolog_mr.map("arg(1)", prolog_mr.facts("flight", 1)) == [1, 2]
    assert prolog_mr.map("=", prolog_mr.facts("flight", 2)) == []


def test_a_pure_rule_gives_repeated_rows_their_own_answers():
    draw = random.Random(1)
    pools = [0, 1, 55295], [0.0, -0.0, None], ["", "東", None], [None], [True, None], [7, 2**62]
    rows = [[draw.choice(pool) for pool in pools] for _ in range(3000)]
    frame = pa.table(list(map(list, zip(*rows, strict=True))), names=list("abcdef"))
    shown = "[A, B, C, D, E, F, T]>>term_to_atom([A, B, C, D, E, F], T)"
    expected = prolog_mr.map("[Row, T]>>term_to_atom(Row, T)", rows)
    assert prolog_mr.apply(shown, frame, outputs=["t"])["t"].to_pylist() == expected
    nested = pa.table({"a": [[1], [1], [2, 3]]})
    assert prolog_mr.apply("length", nested, outputs=["n"])["n"].to_pylist() == [1, 1, 2]


@pytest.mark.parametrize(
    "goal", ["[_, X]>>(X is random_float)", "[_, X]>>(atom_concat(ran, dom, G), call(G, X))"]
)
def test_an_impure_rule_is_called_on_every_row(goal):
    drawn = prolog_mr.apply(goal, pa.table({"a": [1] * 50}), outputs=["x"])
    assert len(set(drawn["x"].to_pylist())) == 50


@pytest.mark.parametrize(
    "kind",
    [
        pa.date32(),
        pa.timestamp("s"),
        pa.timestamp("ms", "UTC"),
        pa.timestamp("us", "Europe/Oslo"),
        pa.timestamp("ns"),
        pa.decimal128(18, 2),
    ],
    ids=str,
)
def test_a_column_gives_the_terms_that_its_values_give_one_by_one(kind):
    draw = random.Random(1)
    numbers = [None, 0, -1, *(draw.randrange(-700_000, 700_000) for _ in range(300)), None]
    if pa.types.is_decimal(kind):
        column = pa.array(numbers).cast(pa.decimal128(19, 0)).view(kind)
    else:
        column = pa.array([n and n * 12347 ** (kind != pa.date32()) for n in numbers], kind)
    frame, items = pa.table({"x": column}), column.to_pylist()
    expected = prolog_mr.map("[X, T]>>term_to_atom(X, T)", items)
    assert prolog_mr.map("[row(X), T]>>term_to_atom(X, T)", frame) == expected
    shown = prolog_mr.apply("[X, T]>>term_to_atom(X, T)", frame, outputs=["t"])
    assert shown["t"].to_pylist() == expected
    assert repr([row[0] for row in prolog_mr.dataset(frame).collect()]) == repr(items)
