"""Rules from tables as scikit-learn estimators."""

import os
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from prolog_mr import sources
from prolog_mr.rules import data
from prolog_mr.rules.conditions import Rule
from prolog_mr.rules.model import Model, Sources, split_target
from prolog_mr.rules.rows import Floats, Mask

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
    from sklearn.metrics import accuracy_score
    from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data
except ModuleNotFoundError as error:
    raise ImportError(
        "RuleClassifier and RuleFeatures need scikit-learn: pip install 'prolog_mr[sklearn]'"
    ) from error


class _RuleEstimator(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        *,
        tables: Sources = None,
        links: Iterable[tuple[str, str]] | None = None,
        background: str | os.PathLike[str] | None = None,
        max_rules: int | None = None,
        sample_size: int = 2000,
        class_weight: str | dict[Any, float] | None = None,
        random_state: int | None = None,
        **settings: Any,
    ) -> None:
        self.tables = tables
        self.links = links
        self.background = background
        self.max_rules = max_rules
        self.sample_size = sample_size
        self.class_weight = class_weight
        self.random_state = random_state
        self._settings = settings

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The arguments of the constructor, with those of Aleph's settings that were given."""
        return {**super().get_params(deep=False), **self._settings}

    def set_params(self, **params: Any) -> Self:
        """Any name but the constructor's own is one of Aleph's settings, which `fit` checks."""
        own = {name: params.pop(name) for name in self._get_param_names() if name in params}
        super().set_params(**own)
        self._settings = self._settings | params
        return self

    def fit(self, X: Any, y: Any, tables: Sources = None) -> Self:
        """Learn rules for `y`: labels, or a column's name. `tables` add to `self.tables`."""
        if y is None:
            raise ValueError("Learning rules requires y to be passed, but the target y is None")
        main = data.read(self._checked(X, reset=True), data.MAIN)
        if isinstance(y, str):
            main, labels = split_target(main, y)
        else:
            labels = column_or_1d(y, warn=True)
        name = y if isinstance(y, str) else getattr(y, "name", None)
        given = self.get_params()
        if (seed := given.pop("random_state")) is not None:
            is_generator = isinstance(seed, np.random.RandomState)
            given["seed"] = seed.randint(2**31) if is_generator else seed
        own = given.pop("tables")
        self.model_ = Model.fit(
            main,
            labels,
            tables={**(own or {}), **tables} if tables else own,
            links=given.pop("links"),
            background=given.pop("background"),
            target=None if name is None else str(name),
            settings=given,
        )
        self.rules_, self.classes_ = self.model_.rules, self.model_.classes
        self.n_features_in_ = main.num_columns
        if _has_names(X):
            self.feature_names_in_ = np.array(main.column_names, object)
        return self

    def to_prolog(self) -> str:
        """The rules as a Prolog program, which defines `predict(Row, Class)`."""
        check_is_fitted(self)
        return self.model_.to_prolog()

    def write_problem(self, stem: str | os.PathLike[str], label: Any = None) -> None:
        """Write Aleph's `stem.b`, `stem.f` and `stem.n` for one class, by default the last."""
        check_is_fitted(self)
        self.model_.write_problem(stem, label)

    def __str__(self) -> str:
        return str(self.rules_) if hasattr(self, "rules_") else repr(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.target_tags.required = True
        return tags

    def _checked(self, X: Any, *, reset: bool) -> Any:
        if _has_names(X):
            return X
        return validate_data(self, X, reset=reset, dtype=_dtype(X), ensure_all_finite=False)

    def _matches(self, X: Any, tables: Sources) -> Mask:
        check_is_fitted(self)
        return self.model_.matches(self._checked(X, reset=False), tables)


class RuleClassifier(ClassifierMixin, _RuleEstimator):  # type: ignore[misc]
    """Classifies rows by a list of readable rules, which may speak of linked tables.

    `tables` maps names to frames or files, and each of `links` pairs two columns of keys, as in
    `("id", "item.order")`. `background` is a file of Prolog rules and modes. Further keywords are
    Aleph's settings. After `fit`, `rules_` has the rules. docs/rules.md has the rest.

    Each method that takes rows also takes `tables`, which replace the related tables of that name.
    """

    def predict(self, X: Any, tables: Sources = None) -> Any:
        """The class of each row."""
        chosen = self.predict_proba(X, tables).argmax(axis=1)
        return self.classes_[chosen]

    def predict_proba(self, X: Any, tables: Sources = None) -> Floats:
        """For each row, the shares of `classes_` among the training rows of its rule."""
        deciding = self._matches(X, tables).argmax(axis=1)
        return np.asarray(np.array([rule.probabilities for rule in self.rules_])[deciding])

    def explain(self, X: Any, tables: Sources = None) -> list[Rule]:
        """The rule that decides each row."""
        return [self.rules_[n] for n in self._matches(X, tables).argmax(axis=1).tolist()]

    def score(self, X: Any, y: Any, sample_weight: Any = None, tables: Sources = None) -> float:
        """The share of the rows that are predicted right."""
        return float(accuracy_score(y, self.predict(X, tables), sample_weight=sample_weight))


class RuleFeatures(TransformerMixin, _RuleEstimator):  # type: ignore[misc]
    """Learns as `RuleClassifier` does, and gives a column for each rule that has conditions."""

    def transform(self, X: Any, tables: Sources = None) -> Floats:
        """1 where a row meets a rule's conditions, whatever the earlier rules say, and else 0."""
        return self._matches(X, tables)[:, : self._width].astype(float)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """The conditions of each rule, in words."""
        check_is_fitted(self)
        return np.array([rule.text for rule in self.rules_[: self._width]], object)

    @property
    def _width(self) -> int:
        """If no rule was found, the one without conditions gives the next step a column."""
        return max(1, len(self.rules_) - 1)


def _has_names(X: Any) -> bool:
    return data.is_file(X) or sources.is_frame(X)


def _dtype(X: Any) -> Any:
    """NumPy would make text of all the numbers in lists that also hold text."""
    return object if isinstance(X, list | tuple) else None
