"""Pipelines: lazy datasets, their explanations, and the store of recorded runs.

The planner is in Prolog, in pl/prolog_mr/pipeline. Importing this package does not start it.
"""

from .dataset import Dataset, Steps
from .explanation import Explanation
from .records import Run
from .store import Store
from .verdict import Verdict
from .written import Saved, saved
lazy from . import planner

__all__ = [
    "Dataset",
    "Explanation",
    "Run",
    "Saved",
    "Steps",
    "Verdict",
    "history",
    "replay",
    "saved",
    "uncache",
]


def history(limit: int | None = 20) -> list[Run]:
    """The latest recorded runs, newest first."""
    return Store().runs(limit)


def replay(run: int | Run | None = None) -> Verdict:
    """Run a recorded run again with its recorded code; by default the latest."""
    if not isinstance(run, Run):
        run = Store().run(run)
    result, changes = planner.call("replay", run.id).args
    return Verdict(run.id, result, [(change.name, change.args[0]) for change in changes])


def uncache() -> None:
    """Free all cached results."""
    planner.call("uncache")
