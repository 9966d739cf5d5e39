"""The calls of users' functions that are under way in this process."""

import sys
import threading
import time
from contextlib import suppress
from typing import Any

_SLICE_SECONDS = 0.05
_PATIENCE_SECONDS = 1.0


class Call:
    """While this is entered, the thread is looping over `items` with a user's function.

    If that takes long, the list is cut short, so that Prolog gets to look for thieves and
    signals. Reading the clock after each item would cost as much as a cheap function.
    """

    def __init__(self, items: list[Any]) -> None:
        self.items = items
        self.thread = threading.get_ident()
        self.strangers = threading.enumerate()
        self.running = threading.Lock()
        self.printed: list[str] = []

    def __enter__(self) -> None:
        self.running.acquire()
        _calls.add(self)
        if len(self.items) > 1 and _watching.acquire(blocking=False):
            threading.Thread(target=_watch, name="prolog_mr slices", daemon=True).start()

    def __exit__(self, *_: object) -> None:
        _calls.discard(self)
        self.running.release()
        for stream in (sys.stdout, sys.stderr):
            with suppress(AttributeError, OSError, ValueError):
                stream.flush()

    def ends_soon(self) -> bool:
        """Wait a moment for the call to end, and say whether it did."""
        if ended := self.running.acquire(timeout=_PATIENCE_SECONDS):
            self.running.release()
        return ended


_calls: set[Call] = set()
_watching = threading.Lock()


def _watch() -> None:
    """Ends when it finds no call, and then looks again for one that came too late to be seen."""
    while True:
        earlier = _calls.copy()
        time.sleep(_SLICE_SECONDS)
        for each in earlier & _calls.copy():
            del each.items[1:]
        if not _calls:
            _watching.release()
            if not _calls or not _watching.acquire(blocking=False):
                return


class _Relay:
    """Standard output in a worker process. What a call prints goes with its results."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> Any:
        for each in list(_calls):
            if each.thread == threading.get_ident():
                each.printed.append(str.encode(text, errors="backslashreplace").decode())
                return len(text)
        return self._stream.write(text)


def relay_output() -> None:
    """From now on, what calls print in this process goes with their results."""
    if not isinstance(sys.stdout, _Relay):
        sys.stdout = _Relay(sys.stdout)


def write_output(text: str) -> None:
    """For what a job has printed in Prolog, or in another process."""
    print(text, end="", flush=True)


def in_call() -> bool:
    """Whether this thread is inside a user's function."""
    return any(each.thread == threading.get_ident() for each in list(_calls))


def works_for_a_call() -> bool:
    """Whether this thread began during a call that still runs, or outwaits one.

    A job that it starts must then run in place: the workers that it would wait for may be
    waiting for it. If they are not, the answer is as right, and merely comes from one core.
    """
    if not _calls or (me := threading.current_thread()) is threading.main_thread() or in_call():
        return False
    for each in list(_calls):
        if me not in each.strangers or not each.ends_soon():
            each.strangers = [thread for thread in each.strangers if thread is not me]
            return True
    return False
