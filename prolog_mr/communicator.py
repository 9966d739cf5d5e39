"""The Python interface: processes, communicators and jobs."""

import itertools
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self

from prolog_mr import bridge
from prolog_mr.bridge import Goal
from prolog_mr.errors import PrologError
from prolog_mr.values import Term, as_dict

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

    from prolog_mr.dataflow import Dataset

Path = str | os.PathLike[str]

_API = "prolog_mr_python_api"
_JOB_OPTIONS = {
    "partial",
    "on_failure",
    "chunk_size",
    "time_limit",
    "item_time_limit",
    "checkpoint",
}
_numbers = itertools.count(1)


@dataclass(frozen=True)
class Interface:
    """What `init` returns. As a context manager it calls `end` on leaving."""

    processes: int

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        end()


def init(
    processes: int | None = None, *, workers: int | None = None, hosts: Sequence[str] | None = None
) -> Interface:
    """Join or start the other processes. Under `mpiexec` only rank 0 returns."""
    if isinstance(hosts, str):
        raise TypeError("hosts is a list of host names")
    given = bridge.options(processes=processes, workers=workers, hosts=hosts and list(hosts))
    return Interface(bridge.call(_API, "init", given))


def end() -> None:
    """Cancel all jobs, delete all communicators and end the other processes."""
    bridge.call(_API, "end")


def facts(name: str, arity: int, indices: Sequence[int | tuple[int, int]] | None = None) -> Term:
    """A predicate's facts as data: all, or those at 1-based positions and `(first, last)` runs."""
    indicator = Term("/", (name, arity))
    return Term("facts", (indicator,) if indices is None else (indicator, list(indices)))


@dataclass(frozen=True)
class Team:
    """The workers of a communicator in one process, and what they have done so far."""

    workers: int
    sockets: list[int]
    items: int
    busy_time: float
    steals: int


class Jobs:
    """The jobs of a communicator that exists in Prolog under `name`."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._executor: ThreadPoolExecutor | None = None
        self._submitted: set[Future[Any]] = set()

    def map_reduce(self, map: Goal, reduce: Goal, data: Any, **options: Any) -> Any:
        """What `reduce` gives for the list of every item's `map` value, in input order."""
        return bridge.call(_API, "job", *self._job(map, reduce, data, options))

    def map(self, map: Goal, data: Any, **options: Any) -> list[Any]:
        """Every item's `map` value, in input order."""
        values: list[Any] = bridge.call(_API, "job", *self._job(map, None, data, options))
        return values

    def submit(self, map: Goal, reduce: Goal, data: Any, **options: Any) -> "Future[Any]":
        """Queue `map_reduce` and return at once. Submitted jobs run in order."""
        from concurrent.futures import Future, ThreadPoolExecutor

        try:
            if bridge.call(_API, "in_job"):
                return _settled(Future(), self.map_reduce(map, reduce, data, **options))
            job = bridge.call(_API, "prepare", *self._job(map, reduce, data, options))
        except PrologError as error:
            failed: Future[Any] = Future()
            failed.set_exception(error)
            return failed
        if self._executor is None:
            self._executor = ThreadPoolExecutor(1, f"prolog_mr {self.name}")
        future = self._executor.submit(bridge.call, _API, "run", job)
        self._submitted.add(future)
        future.add_done_callback(self._submitted.discard)
        future.add_done_callback(lambda _: bridge.call(_API, "discard", job))
        return future

    def map_reduce_by_key(self, map: Goal, reduce: Goal, data: Any, **options: Any) -> Any:
        """A dict from each key that `map` emits to what `reduce` gives for its values.

        A Python `map` returns an iterable of `(key, value)`. With `output`, the result is the
        list of files written.
        """
        if (partitioner := options.get("partitioner")) is not None:
            options["partitioner"] = bridge.goal(partitioner)
        result = bridge.call(
            _API,
            "by_key",
            bridge.goal(map, solutions=True),
            bridge.goal(reduce),
            bridge.data(data, for_python=callable(map)),
            bridge.options(communicator=self.name, **options),
        )
        return as_dict(result) if options.get("output") is None else result

    def dataset(self, data: Any) -> "Dataset":
        """The start of a lazy pipeline."""
        from prolog_mr.dataflow import Dataset

        return Dataset(self.name, data)

    def send_script(self, goal: str | Term) -> None:
        """Run a Prolog goal once in each process that has a team."""
        bridge.call(_API, "script", self.name, bridge.goal(goal))

    def cancel(self) -> None:
        """Cancel the submitted jobs that wait, and stop the one that runs."""
        from concurrent.futures import wait

        running = [future for future in list(self._submitted) if not future.cancel()]
        bridge.call(_API, "cancel", self.name)
        while wait(running, timeout=0.02).not_done:  # It was only about to begin.
            bridge.call(_API, "cancel", self.name)

    @property
    def teams(self) -> dict[int, Team]:
        """The team on each rank."""
        found = {
            (term.name, *term.args[:-1]): term.args[-1]
            for term in bridge.call(_API, "properties", self.name)
        }
        fields = ("sockets", "items", "busy_time", "steals")
        return {
            rank: Team(workers, *(found[field, rank] for field in fields))
            for rank, workers in found["teams",]
        }

    def _job(
        self, map: Goal, reduce: Goal | None, data: Any, options: dict[str, Any]
    ) -> tuple[Any, ...]:
        if unknown := options.keys() - _JOB_OPTIONS:
            raise TypeError(f"unknown option {min(unknown)!r}; there are {sorted(_JOB_OPTIONS)}")
        return (
            bridge.goal(map),
            "none" if reduce is None else bridge.goal(reduce),
            bridge.data(data, for_python=callable(map)),
            bridge.options(communicator=self.name, **options),
        )


def _settled(future: "Future[Any]", result: Any) -> "Future[Any]":
    future.set_result(result)
    return future


class Communicator(Jobs):
    """Teams of workers, `{rank: workers}`; by default on every core of every process.

    `data_file` is a Prolog file, or a list of them, that each process loads once.
    """

    def __init__(
        self,
        name: str | None = None,
        resources: Mapping[int, int] | str | None = None,
        data_file: Path | Sequence[Path] = (),
    ) -> None:
        super().__init__(f"communicator_{next(_numbers)}" if name is None else name)
        teams = list(resources.items()) if isinstance(resources, Mapping) else resources
        files = [data_file] if isinstance(data_file, str | os.PathLike) else list(data_file or ())
        bridge.call(_API, "create", self.name, "auto" if teams is None else teams, files)
        self._closed = False

    def close(self) -> None:
        """Wait for the submitted jobs, and delete the communicator."""
        if self._closed:
            return
        try:
            if self._executor is not None:
                self._executor.shutdown()
        finally:
            self._closed = True
            bridge.call(_API, "delete", self.name)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        if kind is not None and not self._closed:
            self.cancel()
        self.close()

    def __repr__(self) -> str:
        return f"Communicator({self.name!r})"


_default = Jobs("default")
map_reduce = _default.map_reduce
map = _default.map
submit = _default.submit
map_reduce_by_key = _default.map_reduce_by_key
dataset = _default.dataset
send_script = _default.send_script
