"""A list of rules, each learned on the rows that the rules before it leave."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from prolog_mr.rules.conditions import Body
from prolog_mr.rules.data import Tables
from prolog_mr.rules.problem import SearchProblem
from prolog_mr.rules.pruning import class_counts, pruned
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
_ODDS = 5  # Against chance, for each class, which a whole list must have.


class _Found(NamedTuple):
    body: Body
    surplus: float


@dataclass
class Covering:
    """`labels` has the number of the class of each row of X."""

    tables: Tables
    schema: Schema
    labels: Integers
    settings: Settings
    _candidates: dict[int, list[Body]] = field(default_factory=dict, init=False)

    def bodies(self) -> list[Body]:
        """The conditions of each rule.

        A price is about what the best of the chance rules would gain, so noise often pays it. A
        list that does little more than that is dropped whole, unless it makes no error: a few clean
        rows cannot show more.
        """
        rows = Rows.whole(self.tables)
        found = list(self._rules(rows))
        price = Price.of(self.schema, len(rows))
        bodies = pruned([rule.body for rule in found], rows, self.labels, self.settings, price)
        counts = class_counts(list(map(rows.holds, bodies)), self.labels)
        is_sure = sum(rule.surplus for rule in found) >= math.log(_ODDS * counts.shape[1])
        return bodies if is_sure or counts.max(axis=1).sum() == len(rows) else []

    def _rules(self, left: Rows) -> Iterator[_Found]:
        """Rules, until none pays its price."""
        random = np.random.default_rng(self.settings.seed)
        turns = deque(np.argsort(np.bincount(self.labels), kind="stable").tolist())
        for _ in range(self.settings.max_rules or 10 + 5 * len(turns)):
            if (rule := self._next_rule(left, turns, random)) is None:
                return
            yield rule
            left = Rows(self.tables, left.positions[~left.holds(rule.body)])

    def _next_rule(
        self, left: Rows, turns: deque[int], random: np.random.Generator
    ) -> _Found | None:
        """The classes take `turns` to be searched, until there is a rule or all have had one."""
        for _ in range(math.ceil(len(turns) / _SEARCHES_PER_RULE) + 1):
            for _ in range(_SEARCHES_PER_RULE):
                self._search(turns[0], left, random)
                turns.rotate(-1)
            if rule := self._best(left):
                return rule
        return None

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

    def _best(self, left: Rows) -> _Found | None:
        best, top, price = None, 0.0, Price.of(self.schema, len(left))
        for label, bodies in self._candidates.items():
            members = self.labels == label
            if not (wanted := members[left.positions]).any():
                continue
            judge = Judge(
                left, wanted, self.settings, price, _LEAST_SHARE * mask_gain(members, members)
            )
            bodies[:] = sorted(dict.fromkeys(bodies), key=judge.precision, reverse=True)
            bodies[:] = dict.fromkeys(map(judge.tuned, bodies[:_KEPT_PER_CLASS]))
            for body in bodies:
                if (merit := judge.merit(body)) > top:
                    best, top = _Found(body, judge.surplus(body)), merit
        return best
