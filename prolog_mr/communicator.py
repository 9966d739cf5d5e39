"""The Python interface: processes, communicators and jobs."""

import itertools
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import lru_cache, partial
from types import TracebackType
from typing import Any, Self
lazy from concurrent.futures import Future, ThreadPoolExecutor, wait

from prolog_mr import bridge, calls, loans, values
from prolog_mr.bridge import Goal
from prolog_mr.errors import PrologError
from prolog_mr.values import Term, as_dict
lazy from prolog_mr import callables
lazy from prolog_mr.dataflow import Dataset

Path = str | os.PathLike[str]

# The arguments of job/6, and what makes the result from its answer.
type _Job = tuple[tuple[Any, ...], Callable[[Any], Any]]

_API = "prolog_mr_python_api"
_numbers = itertools.count(1)
_replaceable: dict[str, Communicator] = {}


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
    _replaceable.clear()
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
        with self._job(map, reduce, data, options) as (arguments, finish):
            return finish(bridge.job(_API, "job", *arguments))

    def map(self, map: Goal, data: Any, **options: Any) -> list[Any]:
        """Every item's `map` value, in input order."""
        with self._job(map, None, data, options) as (arguments, finish):
            found: list[Any] = finish(bridge.job(_API, "job", *arguments))
        return found

    def submit(self, map: Goal, reduce: Goal, data: Any, **options: Any) -> Future[Any]:
        """Queue `map_reduce` and return at once. Submitted jobs run in order."""
        settled: Future[Any] = Future()
        try:
            if bridge.call(_API, "in_job") or calls.works_for_a_call():
                settled.set_result(self.map_reduce(map, reduce, data, **options))
                return settled
            with self._job(map, reduce, data, options, later=True) as (arguments, finish):
                job = bridge.call(_API, "prepare", *arguments, kind="job")
        except PrologError as error:
            settled.set_exception(error)
            return settled
        if self._executor is None:
            self._executor = ThreadPoolExecutor(1, f"prolog_mr {self.name}")
        future = self._executor.submit(lambda: finish(bridge.call(_API, "run", job)))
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
        encoder = values.Encoder("sealed")
        items = bridge.data(data, encoder, for_python=callable(map))
        result = bridge.job(
            _API,
            "by_key",
            bridge.goal(map, solutions=True),
            bridge.goal(reduce),
            items,
            callable(map) or encoder.has_sealed,
            bridge.options(communicator=self.name, **options),
        )
        return as_dict(result) if options.get("output") is None else result

    def dataset(self, data: Any) -> Dataset:
        """The start of a lazy pipeline."""
        return Dataset(self.name, data)

    def send_script(self, goal: str | Term) -> None:
        """Run a Prolog goal once in each process that has a team."""
        bridge.call(_API, "script", self.name, bridge.goal(goal))

    def cancel(self) -> None:
        """Cancel the submitted jobs that wait, and stop the one that runs."""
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
        self,
        map: Goal,
        reduce: Goal | None,
        data: Any,
        options: dict[str, Any],
        later: bool = False,
    ) -> AbstractContextManager[_Job]:
        if callable(map):
            return self._python_job(map, reduce, data, options, later)
        given = bridge.options(communicator=self.name, **options) if options else _on(self.name)
        encoder = values.Encoder("sealed")
        goals = _goal(map), "none" if reduce is None else _goal(reduce)
        return nullcontext(((*goals, bridge.data(data, encoder), encoder.has_sealed, given), _same))

    @contextmanager
    def _python_job(
        self,
        map: Callable[..., Any],
        reduce: Goal | None,
        data: Any,
        options: dict[str, Any],
        later: bool,
    ) -> Iterator[_Job]:
        given = bridge.options(communicator=self.name, **options)
        outlives_call = later or options.get("checkpoint") is not None
        with loans.opened() as loan, bridge.blocks(data, None if outlives_call else loan) as items:
            if reduce is not None and not callable(reduce):
                yield (bridge.goal(map), bridge.goal(reduce), items, True, given), _same
                return
            # The values stay in their pickles until they are back in Python.
            form: Any = "block"
            last: Callable[[Any], Any] = _same
            if reduce is not None:
                text = callables.text(reduce)
                last = partial(callables.called, callables.copy(text))
                if options.get("partial") is True:
                    form = Term("combined", [callables.closure(text)])
            goal = callables.closure(callables.text(map), form=form)
            yield (goal, "none", items, False, given), lambda blocks: last(values.joined(blocks))


# Wrapping the same few arguments anew would take a fifth of a tiny job's time.


def _goal(goal: Goal) -> Any:
    return _text_goal(goal) if type(goal) is str else bridge.goal(goal)


@lru_cache
def _text_goal(text: str) -> values.Wrapped:
    return values.Wrapped(*values.wrap(bridge.goal(text)))


@lru_cache
def _on(communicator: str) -> values.Wrapped:
    return values.Wrapped(*values.wrap(bridge.options(communicator=communicator)))


def _same(result: Any) -> Any:
    return result


class Communicator(Jobs):
    """Teams of workers, `{rank: workers}`; by default on every core of every process.

    `data_file` is a Prolog file, or a list of them, that each process loads once. So that a
    notebook's cell can run again, it closes an earlier communicator that holds an older version
    of such a file, or has the same name and files, unless a `with` block is using that.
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
        self._files, self._closed = [os.fspath(file) for file in files], False
        namesake = _replaceable.get(self.name)
        if namesake is not None and namesake._files == self._files:
            namesake.close()
        while True:
            try:
                bridge.call(_API, "create", self.name, "auto" if teams is None else teams, files)
                break
            except PrologError as error:
                _outdated(error).close()
        if files:
            _replaceable[self.name] = self

    def close(self) -> None:
        """Wait for the submitted jobs, and delete the communicator."""
        if self._closed:
            return
        try:
            if self._executor is not None:
                self._executor.shutdown()
        finally:
            self._closed = True
            _replaceable.pop(self.name, None)
            bridge.call(_API, "delete", self.name)

    def __enter__(self) -> Self:
        _replaceable.pop(self.name, None)
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        if kind is not None and not self._closed:
            self.cancel()
        self.close()

    def __repr__(self) -> str:
        return f"Communicator({self.name!r})"


def _outdated(error: PrologError) -> Communicator:
    match error.term:
        case Term("error", (Term("data_file_in_use", (_, "changed", name)), _)) if (
            name in _replaceable
        ):
            return _replaceable[name]
    raise error


def consult(path: Path | None = None, *, text: str | None = None) -> None:
    """Load Prolog rules, from a file or as text, for the jobs that follow.

    A file replaces its earlier version, and a text the earlier texts that define any of its
    predicates.
    """
    if (path is None) == (text is None):
        raise TypeError("consult takes either a path or text=")
    bridge.load("entry/rules")
    if path is None:
        bridge.call("prolog_mr_rules", "consult_text", text)
    else:
        bridge.call("prolog_mr_rules", "consult_file", os.fspath(path))


_default = Jobs("default")
map_reduce = _default.map_reduce
map = _default.map
submit = _default.submit
map_reduce_by_key = _default.map_reduce_by_key
dataset = _default.dataset
send_script = _default.send_script
