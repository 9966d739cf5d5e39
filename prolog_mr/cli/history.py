"""List recorded pipeline runs, show or compare them, and prune the store."""

import time
from argparse import ArgumentParser, Namespace

from prolog_mr.dataflow.changes import changes
from prolog_mr.dataflow.explanation import stage_table
from prolog_mr.dataflow.page import duration, headline
from prolog_mr.dataflow.records import Run
from prolog_mr.dataflow.store import Store


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "runs", nargs="*", type=int, metavar="RUN", help="one run to show, or two to compare"
    )
    parser.add_argument(
        "-n", "--limit", type=int, default=20, metavar="N", help="runs to list (default: 20)"
    )
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--saved", action="store_true", help="list the saved pipelines")
    action.add_argument("--forget", metavar="NAME", help="remove a saved pipeline")
    action.add_argument("--keep", type=int, metavar="N", help="remove all but the latest N runs")
    action.add_argument("--keep-days", type=float, metavar="DAYS", help="remove older runs")


def run(args: Namespace) -> int:
    pruning = args.keep is not None or args.keep_days is not None
    if len(args.runs) > 2 or (args.runs and (pruning or args.saved or args.forget)):
        raise ValueError("give one run to show, or two to compare, and no other option")
    if min(args.limit, args.keep or 0, args.keep_days or 0) < 0:
        raise ValueError("a number of runs or days cannot be negative")
    store = Store()
    if pruning:
        before = None if args.keep_days is None else time.time() - args.keep_days * 86400
        print(f"Runs removed: {store.prune(args.keep or 0, before)}")
    elif args.forget:
        store.forget(args.forget)
    elif args.saved:
        print(_saved(store))
    elif len(args.runs) == 2:
        print(changes(store, *map(store.run, args.runs)))
    elif args.runs:
        print(_details(store.run(args.runs[0])))
    else:
        print(_listing(store, args.limit))
    return 0


def _when(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(seconds))


def _listing(store: Store, limit: int) -> str:
    rows = [
        f"{run.id:>5}  {_when(run.started)}  {run.status:<7}  {duration(run.seconds):>9}"
        f"  {run.result[:8]:<8}  {run.plan.summary}"
        for run in store.runs(limit)
    ]
    head = f"{'run':>5}  {'started':<19}  {'status':<7}  {'time':>9}  {'result':<8}  pipeline"
    return "\n".join([head, *rows]) if rows else f"No runs are recorded in {store.path}."


def _details(run: Run) -> str:
    lines = [
        headline(run),
        f"Started   {_when(run.started)}",
        f"Pipeline  {run.plan.summary}",
        f"Plan      {run.plan.hash}",
        f"Code      {run.code}",
        *(f"Input     {item.hash}  {item.name}" for item in run.inputs),
        f"Result    {run.result or 'none'}",
    ]
    return "\n".join([*lines, "", stage_table(run)])


def _saved(store: Store) -> str:
    rows = [
        f"{entry.name}  version {entry.version}  {_when(entry.created)}  {entry.summary}"
        for entry in store.saved()
    ]
    return "\n".join(rows) or f"No pipelines are saved in {store.path}."
