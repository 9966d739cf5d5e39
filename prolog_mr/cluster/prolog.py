"""What the controller asks of this process's Prolog side, pl/prolog_mr/cluster/link.pl."""

import itertools
from typing import Any

from prolog_mr import bridge
from prolog_mr.protocol.messages import Parcel

_payloads: dict[int, str] = {}
_keys = itertools.count()

take = _payloads.pop


def _hand(payload: str) -> int:
    key = next(_keys)
    _payloads[key] = payload
    return key


def _link(name: str, *inputs: Any) -> Any:
    return bridge.apply("prolog_mr_link", name, *inputs)


def join(rank: int, count: int, index: int, masks: list[list[int]], restartable: bool) -> None:
    _link("join", rank, count, index, masks, restartable)


def beat(signal: str) -> None:
    _link("beat", signal)


def flush() -> None:
    _link("flush")


def start_job(job: int, order: str, share: Parcel) -> None:
    _link("start_job", job, _hand(order), _hand(share.payload))


def give(job: int, parcel: Parcel) -> None:
    _link("give_parcel", job, _hand(parcel.payload))


def take_half(job: int, thief: int) -> tuple[Parcel, str] | None:
    if (taken := _link("take_parcel", job, thief)) is None:
        return None
    width, payload, note = taken
    return Parcel(width, payload), note


def run_post(job: int, sender: int, payload: str) -> None:
    _link("receive_post", job, sender, len(payload), _hand(payload))


def look_up(job: int) -> None:
    _link("look_up", job)


def finish_job(job: int, cancelled: bool) -> None:
    _link("finish_job", job, cancelled)


def serve_call(call: int, caller: int, payload: str) -> None:
    _link("serve_call", call, caller, _hand(payload))


def deliver(inbox: int, sender: int, payload: str) -> None:
    _link("deliver", inbox, sender, _hand(payload))


def finished(job: int) -> None:
    _link("finished", job)


def lost(inbox: int, cause: str) -> None:
    _link("lost", inbox, cause)
