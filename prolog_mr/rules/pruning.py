"""A whole list of rules, without the rules and conditions that it can do without.

A condition that looked good on its own often just sets aside rows which a later rule then
gives the same class.
"""

import functools
import math
from collections.abc import Callable, Iterator

import numpy as np

from prolog_mr.rules.conditions import Body
from prolog_mr.rules.rows import Integers, Mask, Rows
from prolog_mr.rules.settings import Settings
from prolog_mr.rules.splits import Price


def class_counts(masks: list[Mask], labels: Integers) -> Integers:
    """For each rule and for the rest, the rows of each class that meet no earlier rule."""
    deciding = np.full(len(labels), len(masks))
    for number, mask in reversed(list(enumerate(masks))):
        np.putmask(deciding, mask, number)
    shape = len(masks) + 1, int(labels.max()) + 1
    return np.bincount(deciding * shape[1] + labels, minlength=math.prod(shape)).reshape(shape)


def pruned(
    bodies: list[Body], rows: Rows, labels: Integers, settings: Settings, price: Price
) -> list[Body]:
    """Each condition that stays adds at least its price to the log-likelihood of the list."""
    holds: Callable[[Body], Mask] = functools.cache(rows.holds)

    def judged(bodies: list[Body]) -> tuple[float, list[Body]]:
        """The list without the rules that the settings no longer allow, after its cost."""
        counts = class_counts(list(map(holds, bodies)), labels)
        sizes = counts.sum(axis=1)
        if not (allowed := settings.allow(counts.max(axis=1), sizes)[:-1]).all():
            first = int(allowed.argmin())
            return judged(bodies[:first] + bodies[first + 1 :])
        shares = np.maximum(counts, 1) / np.maximum(sizes, 1)[:, None]
        return sum(map(price.to_keep, bodies)) - float((counts * np.log(shares)).sum()), bodies

    cost, before = judged(bodies)[0], math.inf
    while cost < before:
        before = cost
        for number in reversed(range(len(bodies))):
            options = map(judged, _simpler(bodies, number))
            cost, bodies = min([(cost, bodies), *options], key=lambda option: option[0])
    return bodies


def _simpler(bodies: list[Body], number: int) -> Iterator[list[Body]]:
    before, body, after = bodies[:number], bodies[number], bodies[number + 1 :]
    yield before + after
    if len(body) > 1:
        for n in range(len(body)):
            yield [*before, body[:n] + body[n + 1 :], *after]
