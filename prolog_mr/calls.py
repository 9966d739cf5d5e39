"""The calls of users' functions that are under way in this process."""

import threading
import time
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

    def __enter__(self) -> None:
        self.running.acquire()
        _calls.add(self)
        if len(self.items) > 1 and _watching.acquire(blocking=False):
            threading.Thread(target=_watch, name="prolog_mr slices", daemon=True).start()

    def __exit__(self, *_: object) -> None:
        _calls.discard(self)
        self.running.release()

    def ends_soon(self) -> bool:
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


def in_call() -> bool:
    return any(each.thread == threading.get_ident() for each in list(_calls))


def works_for_a_call() -> bool:
    """Whether this thread began during a call that still runs, or outwaits one.

    A job that it starts must then run in place: the workers that it would wait for may be
    waiting for it. If they are not, the answer is as right, and merely comes from one core.
    """
    me = threading.current_thread()
    if me is threading.main_thread() or in_call():
        return False
    for each in list(_calls):
        if me not in each.strangers or not each.ends_soon():
            each.strangers = [thread for thread in each.strangers if thread is not me]
            return True
    return False
