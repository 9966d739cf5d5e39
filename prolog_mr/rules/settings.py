"""The settings of a fit: ours, and Aleph's with defaults that suit noisy tables."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal

from prolog_mr.rules import prolog

_SEARCH = frozendict(
    evalfn="mestimate",
    noise=math.inf,
    clauselength=5,
    nodes=20_000,
    search="bf",
    openlist=5,  # With `bf`, this makes a beam search.
    explore=True,  # Or the first clause that covers all positives would end a search.
)
_NOT_FOR_TABLES = {"train_pos", "train_neg", "test_pos", "test_neg", "refine", "construct_bottom"}


@dataclass(frozen=True)
class Settings:
    """Those that are applied outside the learner. `search` has all of Aleph's, for the learner."""

    max_rules: int | None
    sample_size: int
    class_weight: Mapping[Any, float] | Literal["balanced"] | None
    seed: int
    seeds: int
    depth: int
    minpos: float
    minacc: float
    noise: float
    search: Mapping[str, Any]

    @classmethod
    def given(
        cls,
        max_rules: int | None = None,
        sample_size: int = 2000,
        class_weight: Any = None,
        **aleph: Any,
    ) -> Settings:
        """Check what the user gave."""
        for name in aleph:
            if name in _NOT_FOR_TABLES or prolog.call("is_setting", name) != "true":
                raise ValueError(f"{name!r} is not a setting for rules from tables")
        if isinstance(class_weight, Mapping):
            class_weight = {
                c: _number("A weight", w, Real, 1e-300) for c, w in class_weight.items()
            }
        elif class_weight not in (None, "balanced"):
            raise ValueError(f'class_weight is None, "balanced" or a dict, not {class_weight!r}')
        return cls(
            max_rules=None if max_rules is None else _number("max_rules", max_rules, Integral, 1),
            sample_size=_number("sample_size", sample_size, Integral, 10),
            class_weight=class_weight,
            seed=_number("seed", aleph.pop("seed", 0), Integral, 0),
            seeds=_number("samplesize", aleph.pop("samplesize", 6), Integral, 0) or 1,
            depth=_number("i", aleph.pop("i", 3), Integral, 0),
            minpos=_number("minpos", aleph.pop("minpos", 2), Real, 0),
            minacc=_number("minacc", aleph.get("minacc", 0), Real, 0),
            noise=_number("noise", aleph.get("noise", math.inf), Real, 0),
            search=_SEARCH | aleph,
        )

    def allow(self, hits: Any, sizes: Any) -> Any:
        """Whether a rule may decide `sizes` rows, with `hits` in its class. It takes arrays."""
        precise = (hits >= self.minacc * sizes) & (sizes - hits <= self.noise)
        return precise & (hits >= max(1, self.minpos))

    def weights(self, classes: list[Any], shares: Any) -> Any:
        """For each class, given their shares of the rows."""
        if self.class_weight == "balanced":
            return 1 / shares
        if unknown := [label for label in self.class_weight or () if label not in classes]:
            raise ValueError(f"class_weight names {unknown[0]!r}, which is not among {classes}")
        return [(self.class_weight or {}).get(label, 1) for label in classes]

    def m(self, rows: int) -> float:
        """The m of the m-estimate. It grows with the rows, so that rules stay broad."""
        return _number("m", self.search.get("m", max(min(20, rows / 5), rows / 20)), Real, 0)  # type: ignore[no-any-return]


def _number(name: str, value: Any, kind: type, least: float) -> Any:
    value = math.inf if value == "inf" else value
    if not isinstance(value, kind) or not least <= value:  # type: ignore[operator]
        whole = "whole " * (kind is Integral)
        raise ValueError(f"{name} is a {whole}number of at least {least}, not {value!r}")
    return value
