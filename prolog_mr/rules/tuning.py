"""A clause from a sample, judged and adjusted on all the rows that are left."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from prolog_mr.rules.conditions import Body
from prolog_mr.rules.rows import Mask, Rows
from prolog_mr.rules.settings import Settings
from prolog_mr.rules.splits import Cuts, Price, mask_gain


@dataclass(frozen=True)
class Judge:
    """Of rules for the class that `wanted` marks."""

    rows: Rows
    wanted: Mask
    settings: Settings
    price: Price
    least: float
    """A rule with less gain is clutter, however sure."""

    def merit(self, body: Body) -> float:
        """A rule's gain beyond its price, for each error, since no later rule can mend those.

        It is positive only for a rule that is worth having.
        """
        covered = self.rows.holds(body)
        gain = mask_gain(covered, self.wanted)
        if gain < self.least or self._worth_of(covered) <= self.wanted.mean():
            return 0
        errors = np.count_nonzero(covered & ~self.wanted) + self.settings.m(len(covered)) / 10 + 1
        return float((gain - self.price.to_add(body)) / errors)

    def surplus(self, body: Body) -> float:
        """A rule's gain beyond its price."""
        return mask_gain(self.rows.holds(body), self.wanted) - self.price.to_add(body)

    def worth(self, body: Body) -> float:
        """The m-estimate of a rule's precision."""
        return self._worth_of(self.rows.holds(body))

    def tuned(self, body: Body) -> Body:
        """With the best thresholds, and without the conditions that may be there by chance."""
        while True:
            for n in range(len(body)):
                body = self._moved(body, n)
            if len(body) < 2 or (shorter := self._pruned(body)) is None:
                return body
            body = shorter

    def _moved(self, body: Body, n: int) -> Body:
        if not body[n].has_threshold:
            return body
        before, after = body[:n], body[n + 1 :]
        margins = self.rows.margins((*before, replace(body[n], value=None), *after))
        cuts = Cuts.of(margins, self.wanted)
        worths = self._worth(cuts.hits, cuts.sizes)
        if not len(worths) or worths.max() < self.worth(body):
            return body
        return (*before, cuts.placed(worths.argmax(), body[n], self.rows), *after)

    def _pruned(self, body: Body) -> Body | None:
        covered = self.rows.holds(body)
        worth = self._worth_of(covered)
        options = []
        for n in range(len(body)):
            wider = self.rows.holds(shorter := body[:n] + body[n + 1 :])
            if (shorter_worth := self._worth_of(wider)) >= worth:
                options.append((-math.inf, -shorter_worth, n, shorter))
            elif shorter_worth >= 0:
                earned = mask_gain(covered[wider], self.wanted[wider])
                if (loss := earned - self.price.to_keep(body[n : n + 1])) < 0:
                    options.append((loss, -shorter_worth, n, shorter))
        return min(options)[-1] if options else None

    def _worth_of(self, covered: Mask) -> float:
        return float(self._worth(*map(np.count_nonzero, (covered & self.wanted, covered))))

    def _worth(self, hits: Any, sizes: Any) -> Any:
        """It is negative for a rule that the settings refuse."""
        m = self.settings.m(len(self.wanted))
        estimate = (hits + m * self.wanted.mean()) / np.maximum(sizes + m, 1)
        return np.where(self.settings.allow(hits, sizes), estimate, estimate - 2)
