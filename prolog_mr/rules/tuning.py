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
    least_gain: float
    """A rule with less gain is clutter, however sure."""

    def merit(self, body: Body) -> float:
        """A rule's gain beyond its price, for each error, since no later rule can mend those.

        It is positive only for a rule that is worth having.
        """
        covered = self.rows.holds(body)
        gain = mask_gain(covered, self.wanted)
        if gain < self.least_gain or self._precision_of(covered) <= self.wanted.mean():
            return 0
        errors = np.count_nonzero(covered & ~self.wanted) + self.settings.m(len(covered)) / 10 + 1
        return float((gain - self.price.to_add(body)) / errors)

    def surplus(self, body: Body) -> float:
        """A rule's gain beyond its price."""
        return mask_gain(self.rows.holds(body), self.wanted) - self.price.to_add(body)

    def precision(self, body: Body) -> float:
        """The m-estimate of a rule's precision."""
        return self._precision_of(self.rows.holds(body))

    def tuned(self, body: Body) -> Body:
        """With the best thresholds, and without the conditions that may be there by chance."""
        while True:
            for n in range(len(body)):
                body = self._with_best_threshold(body, n)
            if len(body) < 2 or (shorter := self._without_a_condition(body)) is None:
                return body
            body = shorter

    def _with_best_threshold(self, body: Body, n: int) -> Body:
        if not body[n].has_threshold:
            return body
        before, after = body[:n], body[n + 1 :]
        margins = self.rows.margins((*before, replace(body[n], value=None), *after))
        cuts = Cuts.of(margins, self.wanted)
        precisions = self._precision(cuts.hits, cuts.sizes)
        if not len(precisions) or precisions.max() < self.precision(body):
            return body
        return (*before, cuts.placed(precisions.argmax(), body[n], self.rows), *after)

    def _without_a_condition(self, body: Body) -> Body | None:
        covered = self.rows.holds(body)
        precision = self._precision_of(covered)
        options = []
        for n in range(len(body)):
            wider = self.rows.holds(shorter := body[:n] + body[n + 1 :])
            if (wider_precision := self._precision_of(wider)) >= precision:
                options.append((-math.inf, -wider_precision, n, shorter))
            elif wider_precision >= 0:
                earned = mask_gain(covered[wider], self.wanted[wider])
                if (loss := earned - self.price.to_keep(body[n : n + 1])) < 0:
                    options.append((loss, -wider_precision, n, shorter))
        return min(options)[-1] if options else None

    def _precision_of(self, covered: Mask) -> float:
        return float(self._precision(*map(np.count_nonzero, (covered & self.wanted, covered))))

    def _precision(self, hits: Any, sizes: Any) -> Any:
        """It is negative for a rule that the settings refuse."""
        m = self.settings.m(len(self.wanted))
        estimate = (hits + m * self.wanted.mean()) / np.maximum(sizes + m, 1)
        return np.where(self.settings.allow(hits, sizes), estimate, estimate - 2)
