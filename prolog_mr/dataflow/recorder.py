"""What the Prolog planner calls. `home` is PROLOG_MR_HOME as Prolog sees it, or empty."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

lazy from prolog_mr import bridge, callables

from .records import Input, Node, Plan, Run, Slice, Stage, Steal
from .store import Store, StoreError
lazy from .explanation import Explanation

Code = Sequence[Any]
"""The name and hash of each predicate, and the text of them all."""


def _store(home: str) -> Store:
    return Store(Path(home).expanduser() if home else None)


def _plan(fields: Sequence[Any]) -> Plan:
    *head, before, after = fields
    return Plan._make([*head, [Node(*box) for box in before], [Node(*box) for box in after]])


def _hash_mark() -> str:
    """Each major version of SWI-Prolog hashes terms in its own way. The first release had 9."""
    major = bridge.prolog_version() // 10_000
    return "" if major == 9 else f"/{major}"


def _run(report: dict[str, Any]) -> Run:
    """Neighbouring jobs with one label, such as the windows of a stream, make one stage."""
    origin = report["started"]
    stages: list[Stage] = []
    slices: list[Slice] = []
    steals: list[Steal] = []
    workers: dict[int, dict[int, int]] = {}
    for label, rows_in, rows_out, start, end, pieces, thefts in report["stages"]:
        stage = Stage(label, 0, 0, start - origin, 0.0)
        if stages and stages[-1].label == label:
            stage = stages.pop()
        stages.append(
            stage._replace(
                rows_in=stage.rows_in + rows_in,
                rows_out=stage.rows_out + rows_out,
                seconds=stage.seconds + end - start,
            )
        )
        for rank, thread, began, ended, items in pieces:
            team = workers.setdefault(rank, {})
            worker = team.setdefault(thread, len(team))
            times = round(began - origin, 6), round(ended - origin, 6)
            slices.append(Slice(len(stages), rank, worker, *times, items))
        steals += [Steal(thief, victim, round(at - origin, 6)) for thief, victim, at in thefts]
    return Run(
        id=0,
        started=origin,
        seconds=report["ended"] - origin,
        status=report["status"],
        error=report["error"],
        workers=sum(count for _, count in report["teams"]),
        processes=len(report["teams"]),
        code=report["code"],
        result=report["result"] and report["result"] + _hash_mark(),
        plan=_plan(report["plan"]),
        inputs=[Input(*fields) for fields in report["inputs"]],
        stages=stages,
        slices=slices,
        steals=steals,
    )


def record(home: str, report: dict[str, Any], graph: str, code: Code | None) -> int | None:
    """See Store.record."""
    return _store(home).record(_run(report), graph, (dict(code[0]), code[1]) if code else None)


def recorded(home: str, number: int) -> tuple[str, str, str, list[tuple[str, str, str]]]:
    """The hashes of a run's plan, code and result, and its inputs."""
    run = _store(home).run(number)
    digest = run.result.partition("/")[0]
    result = digest if run.result == digest + _hash_mark() else ""
    return run.plan.hash, run.code, result, [(i.kind, i.name, i.hash) for i in run.inputs]


def program(home: str, plan: str, code: str) -> tuple[str, str]:
    """See Store.program."""
    return _store(home).program(plan, code)


def save(home: str, name: str, plan: Sequence[Any], graph: str, digest: str, code: Code) -> int:
    """See Store.save."""
    return _store(home).save(name, _plan(plan), graph, digest, (dict(code[0]), code[1]))


def find(home: str, name: str, version: int | None) -> tuple[str, str] | None:
    """The hashes of the plan and code of a saved pipeline, by default of its latest version."""
    for entry in reversed(_store(home).saved()):
        if entry.name == name and version in (None, entry.version):
            return entry.plan, entry.code
    return None


def upgrade(home: str, key: str, text: str) -> str:
    """A function that the first release stored, in a form that this Python can run.

    One that cannot be upgraded stays as it is, and says why when a step calls it.
    """
    store, digest = _store(home), key.rpartition(" ")[2]
    if (new := store.upgraded(digest)) is None:
        with contextlib.suppress(Exception):
            new = callables.upgraded(text)
            store.upgraded(digest, new)
    return new or text


def versions(home: str) -> list[tuple[str, int]]:
    """The name and version of each saved pipeline."""
    return [(entry.name, entry.version) for entry in _store(home).saved()]


def explanation(home: str, fields: Sequence[Any], report: dict[str, Any] | None) -> Explanation:
    """A plan with the reported run, or else with its latest recorded one, if there is any."""
    plan, store = _plan(fields), _store(home)
    runs = [_run(report)] if report else []
    if not runs and store.path.exists():
        with contextlib.suppress(StoreError):
            runs = store.runs(limit=1, plan=plan.hash)
    return Explanation(plan, runs[0] if runs else None, report["rows"] if report else ())


def run_text(home: str, plan: Sequence[Any], report: dict[str, Any]) -> str:
    """The text of an explanation."""
    return str(explanation(home, plan, report))


def write_page(home: str, plan: Sequence[Any], report: dict[str, Any] | None, path: str) -> None:
    """Write the page of an explanation."""
    explanation(home, plan, report).save(path)
