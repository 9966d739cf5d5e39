"""MapReduce for SWI-Prolog, across threads and machines.

Names are imported on first use, so that importing the package does not start Prolog.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from prolog_mr.communicator import *  # noqa: F403
    from prolog_mr.errors import *  # noqa: F403
    from prolog_mr.search import findall as findall
    from prolog_mr.search import minimum as minimum
    from prolog_mr.search import once as once
    from prolog_mr.values import Term as Term
    from prolog_mr.values import Variable as Variable

_NAMES = {
    "communicator": "Communicator consult dataset end facts init map map_reduce map_reduce_by_key "
    "send_script submit",
    "dataflow": "Dataset Explanation Steps history replay saved uncache",
    "errors": "InstallationError OutdatedFunctionError PrologError",
    "search": "findall minimum once",
    "sources": "csv jsonl lines table terms",
    "tables.api": "apply load_table",
    "values": "Term Variable",
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names.split()}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "ilp":
        return import_module("prolog_mr.ilp")
    if name not in _HOMES:
        raise AttributeError(f"module 'prolog_mr' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"prolog_mr.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "ilp"]
