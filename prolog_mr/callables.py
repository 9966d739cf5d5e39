"""Python callables as goals. The other half is pl/prolog_mr/python/callables.pl.

A callable travels as text inside a Prolog closure. Each job makes its own copy from that text,
and calls it on a slice of items at a time.
"""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
lazy import ctypes
lazy import traceback

from prolog_mr import calls, context, loans, values
from prolog_mr.pickling import packages, reading, writing
from prolog_mr.term import Term
lazy from prolog_mr import views

_GIL_WAS_HELD = 0  # PyGILState_LOCKED
_JOBS_KEPT = 4
_FORMAT = "2"  # The first release's text is a bare pickle.
_HEAD = 13  # The format, and in 12 digits the length of the text without the state of packages.

type Function = Callable[[Any], Any]


class Copy(NamedTuple):
    """`seeds` are the random generators in it, as in context.py."""

    function: Function
    context: context.Context
    seeds: list[tuple[Any, int]]


def closure(pickled: str, *, solutions: bool = False, form: Any = "sealed", name: str = "") -> Term:
    """The goal for a function's `text`. Plans show the `name`."""
    key = hashlib.sha1(pickled.encode("latin-1"), usedforsecurity=False).hexdigest()
    arguments = f"{name} {key}".lstrip(), pickled, "solutions" if solutions else "value", form
    return Term(":", ("prolog_mr_python", Term("python", arguments)))


def text(
    function: Callable[..., Any],
    *,
    stored: bool = False,
    portable: bool = False,
    draws: context.Draws | None = None,
) -> str:
    """A `stored` function has its source. A `portable` one needs none of the user's files."""
    draws = {} if draws is None else draws
    settings = {"stored": stored, "portable": portable, "in_job": calls.in_call(), "draws": draws}
    try:
        pickled, pickler = writing.whole(function, context.FunctionPickler, **settings)
    except RecursionError:
        raise values.too_deep() from None
    return _joined(context.current(None if portable else pickler.strings), pickled, pickler)


def _joined(around: context.Context, pickled: str, pickler: context.FunctionPickler) -> str:
    """The state of the user's packages comes last, where history/code.pl leaves it out."""
    main = writing.SteadyPickler().text((tuple(around), pickled))
    state = pickler.needed and writing.SteadyPickler().text((pickler.needed, pickler.modules))
    return f"{_FORMAT}{_HEAD + len(main):012}{main}{state or ''}"


def copy(text: str, *, elsewhere: bool = False) -> Copy:
    """A new copy of the function of that `text`. `elsewhere` is outside the caller's process."""
    if not text.startswith(_FORMAT):
        path, pickled = reading.load(text)
        around = context.Context(path, None, None, "")
        around.enter_process(elsewhere=elsewhere)
        return Copy(reading.load(pickled), around, [])
    end = int(text[1:_HEAD])
    fields, pickled = reading.load(text[_HEAD:end])
    around = context.Context(*fields)
    around.enter_process(elsewhere=elsewhere)
    if elsewhere and end < len(text):
        packages.follow(*reading.load(text[end:]))
    function, seeds = reading.load(pickled)
    return Copy(function, around, seeds)


def called(made: Copy, argument: Any) -> Any:
    """What the copy gives for `argument`, in its context."""
    with made.context.applied():
        return made.function(argument)


def upgraded(released: str) -> str | None:
    """The first release's text in today's form, or None if it has no bytecode to replace."""
    if "CodeType" not in released:
        return None
    old = copy(released)
    settings = {"stored": True, "portable": True, "draws": {}}
    return _joined(old.context, *writing.whole(old.function, context.FunctionPickler, **settings))


class _Job:
    """What one job keeps in this process. A copy with generators belongs to one worker."""

    def __init__(self) -> None:
        self.copies: dict[tuple[str, int | None], Copy] = {}
        self.encoders: dict[str, values.Encoder] = {}
        self.blocks: dict[int, tuple[str, Any]] = {}

    def find(self, key: str, worker: int) -> Copy | None:
        return self.copies.get((key, None)) or self.copies.get((key, worker))

    def encoder(self, form: Any) -> values.Encoder:
        if form not in self.encoders:
            self.encoders[form] = values.Encoder(form, in_job=True)
        return self.encoders[form]

    def items(self, worker: int, block: str, first: int, most: int) -> Any:
        """A block may last for many slices."""
        if worker not in self.blocks or self.blocks[worker][0] != block:
            self.blocks[worker] = block, values.block_items(block)
        return list(self.blocks[worker][1][first : first + most])


_jobs: dict[int, _Job] = {}
_turns: dict[int, _Job] = {}
_selected: dict[int, tuple[_Job, list[Any]]] = {}


def _recent(jobs: dict[int, _Job], number: int, rank: int) -> _Job:
    if number not in jobs:
        reading.begin_job(elsewhere=rank > 0)
        if rank > 0:
            calls.relay_output()
        jobs[number] = _Job()
    found = jobs[number] = jobs.pop(number)
    if len(jobs) > _JOBS_KEPT:
        del jobs[next(iter(jobs))]
    return found


# What Prolog calls


def select(
    job: int | None, turn: int, worker: int, rank: int, keys: list[str], texts: list[str]
) -> Any:
    """Choose the functions for this worker's next `run`.

    Gives "send" if their texts are needed, and else "seeded" or "ready". A job inside a call,
    or outside any worker, is known by its `turn`.
    """
    try:
        with reading.lock:
            nested = job is None or calls.in_call()
            own = _recent(_turns, turn, rank) if nested else _recent(_jobs, job or 0, rank)
            for key, given in zip(keys, texts, strict=False):
                if own.find(key, worker) is None:
                    made = copy(given, elsewhere=rank > 0)
                    own.copies[key, worker if made.seeds else None] = made
    except BaseException as error:
        return _raised(error)
    if not all(copies := [own.find(key, worker) for key in keys]):
        return "send"
    _selected[worker] = own, copies
    return "seeded" if any(each and each.seeds for each in copies) else "ready"


def run(worker: int, uses: list[str], items: Any, places: Any, form: str) -> tuple[Any, ...]:
    """Pass items through the selected functions. See call_functions/8 in callables.pl.

    A use is `value`, `truth` or `solutions`, or `combine` for a reducer of all the results.
    """
    job, copies = _selected.pop(worker)
    steps = [(use, each.function) for use, each in zip(uses, copies, strict=True)]
    combine = steps.pop()[1] if uses[-1] == "combine" else None
    function = _chain(steps)
    if seeds := [seed for each in copies for seed in each.seeds]:
        function = _reseeding(function, seeds, places)
    call = calls.Call(job.items(worker, **items) if type(items) is dict else items)
    results: list[Any] = []
    failure = None
    try:
        with call, copies[0].context.applied():
            for item in call.items:
                results.append(function(item))
            done = len(results)
            if combine:
                whole, results = results, []  # Its error is that of the first item.
                results = [combine(whole)]
    except BaseException as error:
        done, failure = len(results), _raised(error)
    try:
        loan = form == "block" and type(items) is dict and loans.behind(items["block"])
        encoded = [name] if loan and (name := loan.name(results)) else _encoded(job, results, form)
    except BaseException as error:
        done, failure = _first_unfit(job, results, form), _raised(error)
        encoded = _encoded(job, results[:done], form)
    return done, encoded, failure, "".join(call.printed) or None


def _chain(steps: list[tuple[str, Function]]) -> Function:
    """One function for the steps. Unless they are all maps, or one test, it gives a list."""
    (use, function), *later = steps
    if use == "truth" and not later:
        return lambda item: bool(function(item))
    if any(each != "value" for each, _ in steps):
        return _expanding(steps)
    if not later:
        return function
    rest = _chain(later)
    return lambda item: rest(function(item))


def _expanding(steps: list[tuple[str, Function]]) -> Callable[[Any], list[Any]]:
    if not steps:
        return lambda item: [item]
    (use, function), *later = steps
    rest = _expanding(later)
    if use == "value":
        return lambda item: rest(function(item))
    if use == "truth":
        return lambda item: rest(item) if function(item) else []
    if not later:
        return lambda item: list(_solutions(function(item)))
    return lambda item: [each for part in _solutions(function(item)) for each in rest(part)]


def _solutions(returned: Any) -> Any:
    return () if returned is None else returned


def _reseeding(function: Function, seeds: list[Any], places: Any) -> Function:
    """Items at one place come from one item of the stage. Without places, chance decides."""
    seen: Counter[int] = Counter()
    salt, positions = places or ([int.from_bytes(os.urandom(16))], [0])
    upcoming = iter(positions)

    def reseeded(item: Any) -> Any:
        position = next(upcoming)
        seen[position] += 1
        context.reseed(seeds, [*salt, position, seen[position]])
        return function(item)

    return reseeded


def _encoded(job: _Job, results: list[Any], form: str) -> Any:
    if form == "block":
        return [values.block(results, job.encoder("sealed").definitions, in_job=True)]
    return tuple(job.encoder(form).wrap(results))


def _first_unfit(job: _Job, results: Sequence[Any], form: str) -> int:
    for index, result in enumerate(results):
        try:
            _encoded(job, [result], form)
        except BaseException:
            return index
    return 0


def _raised(error: BaseException) -> tuple[str, str, str, str]:
    """The traceback from the user's function on, and the exception as writing.parts gives it."""
    frames = error.__traceback__
    while frames and frames.tb_next and frames.tb_frame.f_globals is globals():
        frames = frames.tb_next
    told = "".join(traceback.format_exception(type(error), error, frames)).rstrip()
    told = told.encode(errors="backslashreplace").decode()
    parts = _portable(_travelling(error)) or writing.parts(RuntimeError(repr(error)), {})
    return "raised", told, *parts


def _portable(value: Any) -> tuple[str, str] | None:
    try:
        parts = writing.parts(value, {}, in_job=True)
        reading.value(*parts)
    except Exception:
        return None
    return parts


def _travelling(value: Any) -> Any:
    """Each part of an exception that cannot be pickled goes as its repr."""
    if _portable(value):
        return value
    if type(value) in (list, tuple):
        return type(value)(map(_travelling, value))
    if not isinstance(value, BaseException):
        return values.shown(value)
    vars(value).update({name: _travelling(each) for name, each in vars(value).items()})
    value.args = _travelling(value.args)
    return value


def view(value: Any) -> tuple[Any, ...]:
    """See views.view."""
    return tuple(values.Encoder("viewed", in_job=True).wrap(value))


def key(value: Any, purpose: str, nested: bool) -> tuple[Any, ...]:
    """See views.key."""
    try:
        return values.wrap(views.key(value, purpose == "order", nested))
    except Exception as error:
        return _raised(error.with_traceback(None))


def hold_thread_state() -> None:
    """Python keeps its state for this Prolog thread between calls, until the release."""
    ctypes.pythonapi.PyGILState_Ensure()


def release_thread_state() -> None:
    """Undo `hold_thread_state`."""
    ctypes.pythonapi.PyGILState_Release(_GIL_WAS_HELD)
