"""Pipelines: each optimisation on and off, two jobs against PySpark, and the cost of a small run.

Every run starts with empty caches, and is recorded in a store of its own. Times count only if
the contenders agree on the answer.
"""

import math
import operator
import os
import random
import statistics
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any
from unittest import mock

import prolog_mr
from benchmarks.harness import Row, duration, medians, ratio_row, timed
from benchmarks.spark import MISSING, spark_context
from prolog_mr.communicator import Communicator
from prolog_mr.values import Term

PASSES = ["fuse", "aggregate", "reorder", "cache", "broadcast"]
ORDERS, CUSTOMERS, POINTS, CLUSTERS, ROUNDS = 1_000_000, 10_000, 100_000, 8, 10

Centres = list[tuple[float, float]]


def run() -> Iterator[Row]:
    program = Path(__file__).with_suffix(".pl")
    with (
        tempfile.TemporaryDirectory() as scratch,
        mock.patch.dict(os.environ, PROLOG_MR_HOME=scratch, PROLOG_MR_HISTORY="on"),
        Communicator(resources={0: 2}, data_file=program) as team,
    ):
        folder = Path(scratch)
        write_inputs(folder)
        yield small_run(team)
        yield from optimisations(team, folder)
        yield from against_spark(team, folder)


def write_inputs(folder: Path) -> None:
    rng = random.Random(1)
    orders = [
        f"{n},{rng.randrange(CUSTOMERS)},p{rng.randrange(500)},{rng.randrange(1, 10_000)}\n"
        for n in range(ORDERS)
    ]
    (folder / "orders.csv").write_text("".join(orders))
    (folder / "some_orders.csv").write_text("".join(orders[: ORDERS // 10]))
    customers = (f"{n},имя😀{n},country{rng.randrange(50)}\n" for n in range(CUSTOMERS))
    (folder / "customers.csv").write_text("".join(customers))
    middles = [(rng.uniform(10, 90), rng.uniform(10, 90)) for _ in range(CLUSTERS)]
    points = (
        f"{round(rng.gauss(x, 2), 3)},{round(rng.gauss(y, 2), 3)}\n"
        for x, y in rng.choices(middles, k=POINTS)
    )
    (folder / "points.csv").write_text("".join(points))


def race(
    jobs: Mapping[str, Callable[[], Any]], agree: Callable[[Any, Any], bool] = operator.eq
) -> dict[str, float]:
    """Median times, after one warming run of each job."""

    def fresh(job: Callable[[], Any]) -> Any:
        prolog_mr.uncache()
        return job()

    first, second = map(fresh, jobs.values())
    if not agree(first, second):
        raise RuntimeError(f"{' and '.join(jobs)} disagree: {first} and {second}")
    return medians({name: timed(lambda job=job: fresh(job)) for name, job in jobs.items()})


def small_run(team: Communicator) -> Row:
    dataset = team.dataset(list(range(100))).map("add(1)").filter("odd").map("double")
    seconds = statistics.median(timed(dataset.collect)() for _ in range(300))
    recorded = len(prolog_mr.history(None))
    return Row(
        "Three steps on 100 items, recorded",
        duration(seconds),
        "under 5 ms",
        seconds < 0.005 and recorded == 300,
        f"from Python; {recorded} of 300 runs are in the store",
    )


def optimisations(team: Communicator, folder: Path) -> Iterator[Row]:
    numbers = team.dataset(range(1_000_000))
    chain = numbers.map("add(1)").map("double").map("add(3)").filter("odd").map("double")
    sums = numbers.map("bucket(1000)").reduce_by_key("sum_list")
    groups = numbers.map("bucket(100000)").group_by_key().filter_keys("rare")
    orders = team.dataset(prolog_mr.csv(folder / "some_orders.csv"))

    def loop(**options: Any) -> list[int]:
        return [orders.filter(f"above({n * 1000})").count(**options) for n in range(ROUNDS)]

    cases: list[tuple[str, str, Callable[..., Any]]] = [
        ("fuse", "Fusion: five steps on a million integers", chain.count),
        ("aggregate", "Local aggregation: a million pairs, 1,000 keys", sums.collect),
        ("reorder", "Filter ahead of a shuffle: a million pairs, 2% kept", groups.collect),
        ("cache", "Caching: ten queries on 100,000 CSV rows", loop),
    ]
    for name, title, job in cases:
        others = [other for other in PASSES if other != name]
        times = race({"on": job, "off": lambda job=job, others=others: job(optimise=others)})
        yield ratio_row(title, times["off"], times["on"], 1.5, "on against off")


def against_spark(team: Communicator, folder: Path) -> Iterator[Row]:
    titles = "Filter, join and aggregate a million CSV rows", "Ten k-means rounds, 100,000 points"
    with spark_context() as spark:
        if spark is None:
            yield from (Row(title, MISSING, "1.5x") for title in titles)
            return
        times = race(
            {"ours": lambda: revenue(team, folder), "spark": lambda: spark_revenue(spark, folder)}
        )
        joins = "against PySpark RDDs, whose join shuffles; ours broadcasts the 10,000 customers"
        yield ratio_row(titles[0], times["spark"], times["ours"], 1.5, joins)
        path = folder / "points.csv"
        start = [parse_point(line) for line in path.read_text().splitlines()[:CLUSTERS]]
        times = race(
            {
                "ours": lambda: k_means(team, path, start),
                "spark": lambda: spark_k_means(spark, path, start),
            },
            lambda a, b: all(math.dist(p, q) < 1e-6 for p, q in zip(a, b, strict=True)),
        )
        yield ratio_row(titles[1], times["spark"], times["ours"], 1.5, "against PySpark RDDs")


def revenue(team: Communicator, folder: Path) -> Any:
    countries = team.dataset(prolog_mr.csv(folder / "customers.csv")).map("customer_country")
    orders = team.dataset(prolog_mr.csv(folder / "orders.csv"))
    joined = orders.filter("large_order").map("by_customer").join(countries)
    return joined.map("by_country").reduce_by_key("sum_list").to_dict()


def spark_revenue(spark: Any, folder: Path) -> Any:
    def rows(name: str) -> Any:
        return spark.textFile(str(folder / name), 2).map(lambda line: line.split(","))

    countries = rows("customers.csv").map(lambda row: (int(row[0]), row[2]))
    orders = rows("orders.csv").filter(lambda row: int(row[3]) >= 5000)
    joined = orders.map(lambda row: (int(row[1]), int(row[3]))).join(countries, 2)
    return joined.map(lambda pair: pair[1][::-1]).reduceByKey(operator.add).collectAsMap()


def parse_point(line: str) -> tuple[float, float]:
    x, y = line.split(",")
    return float(x), float(y)


def k_means(team: Communicator, path: Path, centres: Centres) -> Centres:
    points = team.dataset(prolog_mr.csv(path)).cache()
    for _ in range(ROUNDS):
        nearest = Term("nearest", [[Term("centre", (n, *xy)) for n, xy in enumerate(centres)]])
        means = points.map(nearest).reduce_by_key("add_sums").map_values("mean").to_dict()
        centres = [means.get(n, centre) for n, centre in enumerate(centres)]
    return centres


def spark_k_means(spark: Any, path: Path, centres: Centres) -> Centres:
    def nearest(centres: Centres) -> Callable[[tuple[float, float]], Any]:
        def assign(point: tuple[float, float]) -> Any:
            x, y = point
            best, index = math.inf, 0
            for n, (cx, cy) in enumerate(centres):
                if (distance := (x - cx) * (x - cx) + (y - cy) * (y - cy)) < best:
                    best, index = distance, n
            return index, (x, y, 1)

        return assign

    lines = spark.textFile(str(path), 2)
    points = lines.map(lambda line: tuple(map(float, line.split(",")))).cache()
    for _ in range(ROUNDS):
        pairs = points.map(nearest(centres))
        sums = pairs.reduceByKey(lambda a, b: (a[0] + b[0], a[1] + b[1], a[2] + b[2]))
        means = {n: (x / count, y / count) for n, (x, y, count) in sums.collect()}
        centres = [means.get(n, centre) for n, centre in enumerate(centres)]
    points.unpersist(blocking=True)
    return centres
