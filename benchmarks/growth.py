"""Each feature through each interface, on an input and on one ten times as large.

Times are of whole processes. A job may take twelve times as long and as much memory, which allows
for sorting.
"""

import gzip
import itertools
import json
import random
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from aleph_demo import chess
from benchmarks.harness import Finished, Row, duration, run_command

PROGRAM = Path(__file__).with_suffix(".pl")
ITEMS, EXAMPLES_PER_ITEM, MOST_GROWTH = 100_000, 0.1, 12

PRELUDE = f"""
import sys
import prolog_mr as mr
from prolog_mr import ilp
size = int(sys.argv[1])
mr.send_script(mr.Term("consult", [{str(PROGRAM)!r}]))
orders, parquet = mr.csv("orders"), mr.table("orders.parquet")
"""

# The name of a feature in growth.pl, the same in Python, and the same as a command.
FEATURES: list[tuple[str, str | None, str, str | None]] = [
    ("Sum of a list", "sum", "mr.map_reduce('square', 'sum_list', list(range(size)))", None),
    ("Map over a list", "map", "mr.map('square', list(range(size)))", None),
    ("... on two processes", "processes", "mr.init(2); mr.map('square', list(range(size)))", None),
    ("... with a checkpoint", "checkpoint", "mr.map('square', range(size), checkpoint='c')", None),
    ("... with a Python map", None, "mr.map(lambda x: x * x, list(range(size)))", None),
    ("Word count", "lines", "mr.map_reduce_by_key('word', 'sum_list', mr.lines('text'))", None),
    ("... of gzip", "gzip", "mr.map_reduce_by_key('word', 'sum_list', mr.lines('text.gz'))", None),
    (
        "... with a Python map, on two processes",
        None,
        "mr.init(2); mr.map_reduce_by_key(lambda line: [(w, 1) for w in line.split()], "
        "'sum_list', mr.lines('text'))",
        None,
    ),
    ("Sum of CSV", "csv", "mr.map_reduce('amount', 'sum_list', orders)", None),
    ("Sum of JSON lines", "jsonl", "mr.map_reduce('field', 'sum_list', mr.jsonl('json'))", None),
    ("Sum of terms", "terms", "mr.map_reduce('amount', 'sum_list', mr.terms('terms'))", None),
    ("Grouping", "group", "mr.map_reduce_by_key('by_customer', '=', orders)", None),
    ("Sort and save", "sort", "mr.dataset(orders).sort_by('amount').save('sorted')", "replay"),
    ("Join", "join", "pairs = mr.dataset(orders).map('by_order'); pairs.join(pairs).count()", None),
    ("Stream", "stream", "sum(mr.dataset(orders).map('amount'))", None),
    ("Sum of Parquet", "table", "mr.map_reduce('amount', 'sum_list', parquet)", None),
    ("`load_table`", "load_table", "mr.load_table('order', 'orders.parquet')", None),
    ("Parquet saved as CSV", "save_table", "mr.dataset(parquet).save('copy', format='csv')", None),
    (
        "`apply` to a frame",
        None,
        "import pyarrow.parquet as pq; "
        "mr.apply('square', pq.read_table('orders.parquet'), inputs=['amount'], outputs=['y'])",
        None,
    ),
    ("All solutions", "findall", "mr.findall('between(1, N, X), square(X, Y)', N=size)", None),
    (
        "The first solution",
        "once",
        "mr.once('between(1, inf, X), square(X, Y), Y > 100 * N**2', N=size)",
        None,
    ),
    (
        "Coverage",
        "coverage",
        "ilp.Problem('chess').coverage(open('clauses').read().splitlines())",
        "coverage chess clauses",
    ),
    ("Learning", "learn", "ilp.Problem('chess').learn()", "learn chess"),
    ("Ten folds", "folds", "ilp.Problem('chess').cross_validate(10)", "learn chess --folds 10"),
]


def write_inputs(folder: Path, size: int) -> None:
    chance = random.Random(size)
    orders = [(n, f"c{chance.randrange(size // 20)}", chance.randrange(9999)) for n in range(size)]
    text = "".join(
        " ".join(f"{first}{int(chance.paretovariate(0.3)) % size}" for first in "wwwwwwя😀") + "\n"
        for _ in range(size)
    )
    names = ("order", "customer", "amount")
    contents = {
        "text": text,
        "orders": "".join("{},{},{}\n".format(*order) for order in orders),
        "terms": "".join("row({},{},{}).\n".format(*order) for order in orders),
        "json": "".join(json.dumps(dict(zip(names, o, strict=True))) + "\n" for o in orders),
        "clauses": "".join(
            "illegal(A,B,C,D,E,F) :- below({},{}), next_to({},{}).\n".format(*variables)
            for variables in itertools.permutations("ABCDEF", 4)
        ),
    }
    folder.mkdir()
    for name, content in contents.items():
        (folder / name).write_text(content)
    (folder / "text.gz").write_bytes(gzip.compress(text.encode(), 1))
    pq.write_table(pa.table([*zip(*orders, strict=True)], names), folder / "orders.parquet")
    chess.write_problem(folder / "chess", int(size * EXAMPLES_PER_ITEM), mislabelled=0.03)


def measure(interface: str, how: str, folder: Path) -> Finished:
    commands: dict[str, list[object]] = {
        "Prolog": ["swipl", "-g", f"feature({how}, {folder.name})", "-t", "halt", PROGRAM],
        "Python": [sys.executable, "-c", PRELUDE + how, folder.name],
        "command": ["prolog-mr", *how.split()],
    }
    return run_command(commands[interface], folder, {"PROLOG_MR_HOME": str(folder)})


def row(feature: str, ways: dict[str, str | None], folders: list[Path]) -> Row:
    runs = {
        interface: list(map(partial(measure, interface, how), folders))
        for interface, how in ways.items()
        if how is not None
    }
    growth = max(
        max(large.seconds / small.seconds, large.peak_mb / small.peak_mb)
        for small, large in runs.values()
    )
    detail = "; ".join(
        f"{interface} {duration(small.seconds)}, then {duration(large.seconds)} "
        f"in {large.peak_mb:.0f} MB"
        for interface, (small, large) in runs.items()
    )
    return Row(feature, f"{growth:.1f}x", f"{MOST_GROWTH}x", growth <= MOST_GROWTH, detail)


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folders = [Path(name, str(size)) for size in (ITEMS, 10 * ITEMS)]
        for folder in folders:
            write_inputs(folder, int(folder.name))
        for feature, prolog, python, command in FEATURES:
            yield row(feature, {"Prolog": prolog, "Python": python, "command": command}, folders)
