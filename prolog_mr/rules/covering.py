"""A list of rules, each learned on the rows that the rules before it leave."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from prolog_mr.rules.conditions import Body
from prolog_mr.rules.data import Tables
from prolog_mr.rules.problem import SearchProblem
from prolog_mr.rules.pruning import pruned
from prolog_mr.rules.rows import Integers, Mask, Rows
from prolog_mr.rules.schema import Schema
from prolog_mr.rules.screening import screen
from prolog_mr.rules.settings import Settings
from prolog_mr.rules.splits import Price, mask_gain
from prolog_mr.rules.tuning import Judge

_REACH = 64  # The rows that one path leads to from a row of a sample.
_LINKED_PER_ROW = 4  # A sample with more linked rows than this is made smaller.
_SEARCHES_PER_RULE = 2
_KEPT_PER_CLASS = 3
_LEAST_SHARE = 0.004  # Of the uncertainty about its class, which a rule must remove.


@dataclass
class Covering:
    """`labels` has the number of the class of each row of X."""

    tables: Tables
    schema: Schema
    labels: Integers
    settings: Settings
    _candidates: dict[int, list[Body]] = field(default_factory=dict, init=False)

    def bodies(self) -> list[Body]:
        """The conditions of each rule."""
        rows = Rows.whole(self.tables)
        price = Price.of(self.schema, len(rows))
        return pruned(list(self._found(rows)), rows, self.labels, self.settings, price)

    def _found(self, left: Rows) -> Iterator[Body]:
        """Rules, until none is better than chance."""
        random = np.random.default_rng(self.settings.seed)
        turns = deque(np.argsort(np.bincount(self.labels), kind="stable").tolist())
        for _ in range(self.settings.max_rules or 10 + 5 * len(turns)):
            for _ in range(0, len(turns) + _SEARCHES_PER_RULE, _SEARCHES_PER_RULE):
                for _ in range(_SEARCHES_PER_RULE):
                    self._search(turns[0], left, random)
                    turns.rotate(-1)
                if body := self._best(left):
                    break
            else:
                return
            yield body
            left = Rows(self.tables, left.positions[~left.holds(body)])

    def learner_settings(self, rows: int, share: float = 1) -> dict[str, Any]:
        """For a sample of `rows` that has this `share` of the positive examples."""
        least = max(1, math.floor(self.settings.minpos * share))
        return {**self.settings.search, "m": self.settings.m(rows), "minpos": least}

    def _search(self, label: int, left: Rows, random: np.random.Generator) -> None:
        """Add the learner's clauses to the candidates of a class."""
        all_wanted = self.labels[left.positions] == label
        if all_wanted.all() or all_wanted.sum() < max(1, self.settings.minpos):
            return
        sample = self._sample(left, all_wanted, self.settings.sample_size, random)
        linked = max(len(sample.at(path)) for path in self.schema.paths)
        if (excess := linked / (self.settings.sample_size * _LINKED_PER_ROW)) > 1:
            size = max(round(len(sample) / excess), self.settings.sample_size // 5)
            sample = self._sample(left, all_wanted, size, random)
        wanted = self.labels[sample.positions] == label
        if conditions := screen(sample, wanted, self.schema):
            settings = self.learner_settings(len(sample), wanted.sum() / all_wanted.sum())
            found = SearchProblem(sample, wanted, conditions).search(self.settings.seeds, settings)
            self._candidates.setdefault(label, []).extend(found)

    def _sample(self, left: Rows, wanted: Mask, size: int, random: np.random.Generator) -> Rows:
        """Half of it is wanted, as far as the rows allow."""
        sides = [random.permutation(left.positions[side]) for side in (wanted, ~wanted)]
        few, many = sorted(sides, key=len)
        few = few[: size // 2]
        return Rows(self.tables, np.concatenate([few, many[: size - len(few)]]), reach=_REACH)

    def _best(self, left: Rows) -> Body | None:
        best, top, price = None, 0.0, Price.of(self.schema, len(left))
        for label, bodies in self._candidates.items():
            members = self.labels == label
            if not (wanted := members[left.positions]).any():
                continue
            judge = Judge(
                left, wanted, self.settings, price, _LEAST_SHARE * mask_gain(members, members)
            )
            bodies[:] = sorted(dict.fromkeys(bodies), key=judge.worth, reverse=True)
            bodies[:] = dict.fromkeys(map(judge.tuned, bodies[:_KEPT_PER_CLASS]))
            for body in bodies:
                if (merit := judge.merit(body)) > top:
                    best, top = body, merit
        return best
