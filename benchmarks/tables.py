"""Tables: a query against PySpark SQL, rules on a frame, JSON lines, and loading facts.

DuckDB's own time stands beside each row that it can do, as the limit. Times count only if the
contenders agree. `python -m benchmarks.tables NAME...` runs some of the rows in ROW_MAKERS.
"""

import functools
import importlib
import json
import multiprocessing
import os
import random
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

import duckdb
import pandas as pd

import prolog_mr
from benchmarks.harness import Row, duration, medians, ratio_row, timed
from benchmarks.spark import MISSING, spark_context

ROWS, CUSTOMERS = int(os.environ.get("TABLE_ROWS", 1_000_000)), 10_000
RULES = """
:- use_module(library(http/json)).
large(row(_, Amount)) :- Amount >= 5000.
by_customer(row(Customer, Amount), Customer-Amount).
customer_country(row(Customer, Country), Customer-Country).
by_country(_-(Amount-Country), Country-Amount).
falling(_-Sum, Key) :- Key is -Sum.

exempt(東京, air).
exempt('Oslo🙂', rail).
band(Amount, 600) :- Amount >= 8000, !.
band(Amount, 250) :- Amount >= 3000, !.
band(_, 0).
decide(City, Carrier, _, 0) :- exempt(City, Carrier), !.
decide(_, _, Amount, Pay) :- band(Amount, Pay).

amount(Record, Amount) :- get_dict(amount, Record, Amount).
line_amount(Line, Amount) :- atom_json_dict(Line, Record, []), amount(Record, Amount).

plain_load(File, Count) :-
    csv_read_file(File, [_|Rows], [functor(plain), encoding(utf8)]),
    maplist(assertz, Rows),
    length(Rows, Count).
forget :-
    retractall(plain(_, _, _, _, _)), retractall(order(_, _, _, _, _)), garbage_collect_clauses.
"""
QUERY = """select country, sum(amount) as total from {orders} join {customers} using (customer)
    where amount >= 5000 group by country order by total desc, country"""
DECISION = """select *, case when (city, carrier) in (('東京', 'air'), ('Oslo🙂', 'rail')) then 0
    when amount >= 8000 then 600 when amount >= 3000 then 250 else 0 end as pay from frame"""


def run(only: Sequence[str] = ()) -> Iterator[Row]:
    with (
        tempfile.TemporaryDirectory() as scratch,
        mock.patch.dict(os.environ, PROLOG_MR_HOME=scratch),
    ):
        folder = Path(scratch)
        write_inputs(folder)
        prolog_mr.consult(folder / "rules.pl")
        with prolog_mr.Communicator(resources={0: 2}) as team:
            for name, row in ROW_MAKERS.items():
                if name in only or not only:
                    yield row(team, folder, duckdb.connect(config={"threads": 2}))


def write_inputs(folder: Path) -> None:
    draw = random.Random(1)
    orders = pd.DataFrame(
        {
            "id": range(ROWS),
            "customer": draw.choices(range(CUSTOMERS), k=ROWS),
            "city": draw.choices(["東京", "Oslo🙂", "Zürich", "Lima"], k=ROWS),
            "carrier": draw.choices(["air", "rail", "road"], k=ROWS),
            "amount": draw.choices(range(1, 10_000), k=ROWS),
        }
    )
    orders.to_csv(folder / "orders.csv", index=False)
    orders.to_json(folder / "orders.jsonl", orient="records", lines=True, force_ascii=False)
    countries = [f"страна😀{draw.randrange(50):02}" for _ in range(CUSTOMERS)]
    customers = pd.DataFrame({"customer": range(CUSTOMERS), "country": countries})
    customers.to_csv(folder / "customers.csv", index=False)
    (folder / "rules.pl").write_text(f":- encoding(utf8).\n{RULES}", encoding="utf-8")


def compared(job: str, target: float, rival: str, **contenders: Callable[[], Any]) -> Row:
    """The contenders are `ours`, `theirs` and `duck`."""
    answers = []

    def measure(action: Callable[[], Any]) -> Callable[[], float]:
        def fresh() -> float:
            prolog_mr.uncache()
            importlib.import_module("janus_swi").cmd("user", "forget")
            importlib.import_module("prolog_mr.tables.planning")._plan.cache_clear()
            return timed(lambda: answers.append(action()))()

        return fresh

    times = medians({name: measure(action) for name, action in contenders.items()})
    if any(answer != answers[0] for answer in answers):
        raise RuntimeError(f"{job}: the answers differ: {json.dumps(answers)[:500]}")
    detail = f"{ROWS / times['ours']:,.0f} rows a second; DuckDB {duration(times['duck'])}"
    return ratio_row(f"{job}, against {rival}", times["theirs"], times["ours"], target, detail)


def query(team: Any, folder: Path, duck: Any) -> Row:
    job = "Filter, join, aggregate and sort CSV rows"
    paths = {name: str(folder / f"{name}.csv") for name in ("orders", "customers")}

    def ours() -> Any:
        read = functools.partial(prolog_mr.csv, header=True)
        orders = team.dataset(read(paths["orders"], columns=["customer", "amount"]))
        countries = team.dataset(read(paths["customers"])).map("customer_country")
        joined = orders.filter("large").map("by_customer").join(countries).map("by_country")
        return joined.reduce_by_key("sum_list").sort_by("falling").collect()

    with spark_context() as context:
        if context is None:
            return Row(job, MISSING)
        spark = importlib.import_module("pyspark.sql").SparkSession(context)
        spark.conf.set("spark.sql.shuffle.partitions", "2")

        def theirs() -> Any:
            read = {n: spark.read.csv(p, header=True, inferSchema=True) for n, p in paths.items()}
            return list(map(tuple, spark.sql(QUERY, **read).collect()))

        theirs()  # Spark compiles on first use.
        text = QUERY.format(**{name: f"'{path}'" for name, path in paths.items()})
        return compared(
            job, 2, "PySpark SQL", ours=ours, theirs=theirs, duck=lambda: duck.sql(text).fetchall()
        )


def consult(path: str) -> None:
    importlib.import_module("janus_swi").consult(path)


def decide_all(rows: list[tuple[Any, ...]]) -> list[int]:
    call = importlib.import_module("janus_swi").apply_once
    return [call("user", "decide", *row) for row in rows]


def apply(team: Any, folder: Path, duck: Any, *, repeats: bool = True) -> Row:
    """A pure rule runs once for each distinct row, so a frame without repeats is timed too."""
    frame = pd.read_csv(folder / "orders.csv")
    if not repeats:
        frame["amount"] += frame["id"] / ROWS
    inputs = ["city", "carrier", "amount"]
    different = len(frame.drop_duplicates(inputs))
    duck.register("frame", frame)
    context = multiprocessing.get_context("spawn")
    with context.Pool(2, consult, [str(folder / "rules.pl")]) as pool:
        pool.map(decide_all, [[]] * 100, 1)

        def theirs() -> int:
            rows = list(zip(*(frame[name].tolist() for name in inputs), strict=True))
            parts = pool.map(decide_all, [rows[n : n + 20_000] for n in range(0, ROWS, 20_000)])
            return int(frame.assign(pay=[pay for part in parts for pay in part])["pay"].sum())

        def ours() -> int:
            paid = prolog_mr.apply("decide", frame, inputs, ["pay"], communicator=team)
            return int(paid["pay"].sum())

        return compared(
            f"apply of a rule base to a frame of {different:,} distinct rows",
            3,
            "Pool with Janus",
            ours=ours,
            theirs=theirs,
            duck=lambda: int(duck.sql(DECISION).df()["pay"].sum()),
        )


def jsonl(team: Any, folder: Path, duck: Any) -> Row:
    path = str(folder / "orders.jsonl")
    return compared(
        "Reading JSON lines",
        5,
        "library(json) on the same workers",
        ours=lambda: team.map_reduce("amount", "sum_list", prolog_mr.jsonl(path)),
        theirs=lambda: team.map_reduce("line_amount", "sum_list", prolog_mr.lines(path)),
        duck=lambda: duck.read_json(path).sum("amount").fetchall()[0][0],
    )


def load(_team: Any, folder: Path, duck: Any) -> Row:
    janus, path = importlib.import_module("janus_swi"), str(folder / "orders.csv")

    def ours() -> int:
        prolog_mr.load_table("order", path)
        return int(
            janus.query_once("predicate_property(order(_,_,_,_,_), number_of_clauses(N))")["N"]
        )

    return compared(
        "load_table",
        5,
        "csv_read_file and assertz",
        ours=ours,
        theirs=lambda: janus.apply_once("user", "plain_load", path),
        duck=lambda: duck.execute(
            "create or replace table t as from read_csv(?)", [path]
        ).fetchall()[0][0],
    )


ROW_MAKERS: dict[str, Callable[..., Row]] = {
    "query": query,
    "apply": apply,
    "distinct": functools.partial(apply, repeats=False),
    "jsonl": jsonl,
    "load": load,
}

if __name__ == "__main__":
    for found in run(sys.argv[1:]):
        print(*found, sep=" | ", flush=True)
