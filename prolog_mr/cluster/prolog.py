"""What the controller asks of this rank's Prolog side, pl/prolog_mr/cluster/link.pl."""

from functools import partial

from prolog_mr import bridge
from prolog_mr.protocol.messages import Parcel

_tell = partial(bridge.tell, "prolog_mr_link")


def join(rank: int, count: int, index: int, masks: list[list[int]], restartable: bool) -> None:
    _tell("join", rank, count, index, masks, restartable)


def note_hosts(hosts: list[str]) -> None:
    _tell("note_hosts", hosts)


def unset(variables: list[str]) -> None:
    _tell("unset", variables)


def beat(signal: str) -> None:
    _tell("beat", signal)


def flush() -> None:
    _tell("flush")


def start_job(job: int, order: str, slice_seconds: float, share: Parcel) -> None:
    _tell("start_job", job, order, slice_seconds, share.payload)


def give(job: int, parcel: Parcel) -> None:
    _tell("give_parcel", job, parcel.payload)


def take_half(job: int, thief: int) -> tuple[Parcel, str] | None:
    if (taken := bridge.ask("prolog_mr_link", "take_parcel", job, thief)) is None:
        return None
    width, payload, note = taken
    return Parcel(width, payload), note


def run_post(job: int, sender: int, payload: str) -> None:
    _tell("receive_post", job, sender, payload)


def keep_spare(job: int) -> None:
    _tell("keep_spare", job)


def nudge(job: int) -> None:
    _tell("nudge", job)


def finish_job(job: int, cancelled: bool) -> None:
    _tell("finish_job", job, cancelled)


def serve_call(call: int, caller: int, payload: str) -> None:
    _tell("serve_call", call, caller, payload)


def run_errand(payload: str) -> str:
    answer: str = bridge.ask("prolog_mr_errands", "run_errand", payload)
    return answer


def deliver(inbox: int, sender: int, payloads: list[str]) -> None:
    _tell("deliver", inbox, sender, payloads)


def finished(job: int) -> None:
    _tell("finished", job)


def lost(inbox: int, cause: str) -> None:
    _tell("lost", inbox, cause)
