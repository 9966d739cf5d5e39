"""Telling whether a job is started from inside a function that another job runs.

Prolog knows that of its own workers, but not of the threads to which a function hands work.
Such a job must run in place: the workers that it would wait for are waiting for it.
"""

import threading

_PATIENCE_SECONDS = 1.0


class Call:
    """While this is entered, the thread is calling a user's function for a job."""

    def __enter__(self) -> None:
        self.thread = threading.get_ident()
        self.strangers = threading.enumerate()
        self.running = threading.Lock()
        self.running.acquire()
        _calls.add(self)

    def __exit__(self, *_: object) -> None:
        _calls.discard(self)
        self.running.release()

    def ends_soon(self) -> bool:
        if ended := self.running.acquire(timeout=_PATIENCE_SECONDS):
            self.running.release()
        return ended


_calls: set[Call] = set()


def in_call() -> bool:
    return any(each.thread == threading.get_ident() for each in list(_calls))


def works_for_a_call() -> bool:
    """Whether this thread began during a call that still runs, or outwaits one.

    For a thread that only seems so, the answer is as right, and merely comes from one core.
    """
    me = threading.current_thread()
    if me is threading.main_thread() or in_call():
        return False
    for each in list(_calls):
        if me not in each.strangers or not each.ends_soon():
            each.strangers = [thread for thread in each.strangers if thread is not me]
            return True
    return False
