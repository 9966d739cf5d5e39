"""MapReduce for SWI-Prolog, across threads and machines.

Names are imported on first use, so that importing the package does not start Prolog.
"""

lazy from . import ilp
lazy from .communicator import (
    Communicator,
    consult,
    dataset,
    end,
    facts,
    init,
    map,
    map_reduce,
    map_reduce_by_key,
    send_script,
    submit,
)
lazy from .dataflow import Dataset, Explanation, Steps, history, replay, saved, uncache
lazy from .errors import InstallationError, OutdatedFunctionError, PrologError
lazy from .search import findall, minimum, once
lazy from .sources import csv, jsonl, lines, table, terms
lazy from .tables.api import apply, load_table
lazy from .values import Term, Variable

__all__ = [
    "Communicator",
    "Dataset",
    "Explanation",
    "InstallationError",
    "OutdatedFunctionError",
    "PrologError",
    "Steps",
    "Term",
    "Variable",
    "apply",
    "consult",
    "csv",
    "dataset",
    "end",
    "facts",
    "findall",
    "history",
    "ilp",
    "init",
    "jsonl",
    "lines",
    "load_table",
    "map",
    "map_reduce",
    "map_reduce_by_key",
    "minimum",
    "once",
    "replay",
    "saved",
    "send_script",
    "submit",
    "table",
    "terms",
    "uncache",
]
