"""Inductive logic programming on Aleph's problem files. See docs/ilp.md."""

import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Literal, NamedTuple, Self, overload
lazy import tempfile
lazy from pathlib import Path

lazy import numpy as np

from prolog_mr import bridge
from prolog_mr.values import Term
lazy from prolog_mr.communicator import Communicator

__all__ = [
    "Confusion",
    "Cover",
    "CrossValidation",
    "Explanation",
    "Interrupted",
    "Problem",
    "Theory",
    "Trial",
]

type FilePath = str | os.PathLike[str]
type Folds = int | Sequence[FilePath | tuple[FilePath, FilePath]]
type Background = FilePath | Sequence[FilePath] | None
type Example = str | Term
type Strategy = Literal["induce", "cover", "max", "features"]

_BOOLEANS = frozendict(true=True, false=False)
_reopening = threading.Lock()


class Cover(NamedTuple):
    """A clause, and the numbers of positive and negative examples that it covers."""

    clause: str
    pos: int
    neg: int


class Confusion(NamedTuple):
    """True and false positives, and false and true negatives."""

    tp: int
    fp: int
    fn: int
    tn: int

    @classmethod
    def total(cls, parts: Iterable[Self]) -> Self:
        """The sum of several matrices."""
        return cls(*map(sum, zip(*parts, strict=True)))

    @property
    def accuracy(self) -> float:
        """The share of right predictions, or 0 without examples."""
        return (self.tp + self.tn) / max(1, sum(self))

    @property
    def precision(self) -> float:
        """The share of predicted positives that are positive, or 0 if there are none."""
        return self.tp / max(1, self.tp + self.fp)

    @property
    def recall(self) -> float:
        """The share of positives that are predicted, or 0 if there are none."""
        return self.tp / max(1, self.tp + self.fn)

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall."""
        return 2 * self.tp / max(1, 2 * self.tp + self.fp + self.fn)


class Explanation(NamedTuple):
    """Why an example is predicted. `str(explanation)` is `instance`."""

    rule: int | None  # An index into the theory's rules; None if the background alone proves it.
    clause: str
    bindings: dict[str, Any]
    instance: str  # The clause, with the bindings in place of its variables.

    def __str__(self) -> str:
        return self.instance


@dataclass(frozen=True)
class Theory:
    """What was learned. `str(theory)` is a Prolog program."""

    rules: list[Cover]
    train: Confusion
    test: Confusion | None
    uncovered: int
    clauses_built: int
    complete: bool
    problem: Problem = field(compare=False)

    @property
    def clauses(self) -> list[str]:
        """The rules as Prolog text, in order."""
        return [rule.clause for rule in self.rules]

    def __str__(self) -> str:
        return "".join(f"{clause}\n" for clause in self.clauses)

    def __repr__(self) -> str:
        tested = f", {self.test.accuracy:.1%} in testing" if self.test else ""
        return (
            f"<Theory of {len(self.rules)} clause(s): "
            f"accuracy {self.train.accuracy:.1%} in training{tested}>"
        )

    @overload
    def predict(  # type: ignore[overload-overlap]
        self, examples: Example, background: Background = None
    ) -> bool: ...

    @overload
    def predict(self, examples: Iterable[Example], background: Background = None) -> list[bool]: ...

    def predict(
        self, examples: Example | Iterable[Example], background: Background = None
    ) -> bool | list[bool]:
        """Whether the theory and the background prove an example, or each of several.

        The files in `background` add to the problem's own, for this call.
        """
        if isinstance(examples, str | Term):
            return self.predict([examples], background)[0]
        return [answer == "true" for answer in self._ask("predicted", list(examples), background)]

    def features(
        self, examples: Example | Iterable[Example], background: Background = None
    ) -> np.typing.NDArray[np.bool]:
        """A row for each example and a column for each rule, true where the rule proves it."""
        given = [examples] if isinstance(examples, str | Term) else list(examples)
        digits = "".join(self._ask("feature_digits", given, background)).encode()
        return np.equal(np.frombuffer(digits, np.uint8), ord("1")).reshape(
            len(given), len(self.rules)
        )

    def explain(self, example: Example, background: Background = None) -> Explanation | None:
        """The first rule that proves the example, or None if it is not predicted."""
        if not (answer := self._ask("explained", example, background)):
            return None
        rule, text, bindings = answer
        instance = text.removesuffix("\n")
        clause = instance if rule is None else self.rules[rule].clause
        return Explanation(rule, clause, dict(bindings), instance)

    def _ask(self, name: str, given: Any, background: Background) -> Any:
        options = bridge.options(background=background)
        return _call(name, self.problem.handle, self.clauses, given, options)


@dataclass(frozen=True)
class CrossValidation:
    """The theory of each fold, whose `test` is its result on the examples held out."""

    folds: list[Theory]

    @property
    def test(self) -> Confusion:
        """The results of all folds together."""
        return Confusion.total(fold.test for fold in self.folds if fold.test is not None)

    @property
    def accuracy(self) -> float:
        """The accuracy on the held-out examples of all folds."""
        return self.test.accuracy

    def __repr__(self) -> str:
        return f"<CrossValidation of {len(self.folds)} folds: accuracy {self.accuracy:.1%}>"


class Trial(NamedTuple):
    """One choice of settings from a grid, and what was learned with it."""

    settings: dict[str, Any]
    result: Theory | CrossValidation


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped the learner. `theory` has the clauses found so far."""

    def __init__(self, theory: Theory) -> None:
        super().__init__(f"interrupted after {len(theory.rules)} clauses")
        self.theory = theory


class Problem:
    """The files `stem.b`, `stem.f` and `stem.n`. Settings override the problem's own.

    It keeps the text of its files, so that it pickles whole.
    """

    def __init__(self, stem: FilePath, /, **settings: Any) -> None:
        bridge.load("entry/ilp")
        self.stem = os.fspath(stem)
        self.settings = settings
        self._handle: Term | None = _call("open_problem", self.stem, list(settings.items()))
        self.positives: int
        self.negatives: int
        self.positives, self.negatives, files = _call("contents", self._handle)
        self._files = [_File(role, path, _read(path)) for role, path in files]

    @property
    def handle(self) -> Term:
        """The problem in Prolog. One that was unpickled is loaded at its first use."""
        with _reopening:
            if self._handle is None:
                self._handle = self._reopen()
            return self._handle

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_handle": None, "_copies": None}

    def _reopen(self) -> Term:
        """Read the files where they were if they are unchanged, and else from copies."""
        bridge.load("entry/ilp")
        root = ""
        if any(_read(file.path) != file.text for file in self._files):
            self._copies = tempfile.TemporaryDirectory(prefix="prolog_mr-problem-")
            root = self._copies.name
            for file in self._files:
                copy = Path(root + file.path)
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(file.text or b"")
        examples: dict[str, list[str]] = {}
        for file in self._files:
            examples.setdefault(file.role, []).append(root + file.path)
        del examples["program"]
        main = Term("copy", (root, self._files[0].path))
        handle: Term = _call("open_problem", main, list((self.settings | examples).items()))
        return handle

    def __repr__(self) -> str:
        return f"<Problem {self.stem!r}: {self.positives} positives, {self.negatives} negatives>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Free the problem's clauses. Its theories can no longer predict."""
        _call("close_problem", self.handle)

    def examples(self, kind: Literal["pos", "neg", "test_pos", "test_neg"]) -> list[str]:
        """The examples of one kind, as Prolog text."""
        if kind not in ("pos", "neg", "test_pos", "test_neg"):
            raise ValueError(f"examples are pos, neg, test_pos or test_neg, not {kind!r}")
        return list(_call("examples", self.handle, kind))

    def coverage(
        self, clauses: str | Iterable[str | Term], *, communicator: Communicator | None = None
    ) -> list[Cover]:
        """How many positives and negatives each clause covers."""
        given = [clauses] if isinstance(clauses, str) else list(clauses)
        return _covers(_call("covers", self.handle, given, _options(communicator)))

    def learn(
        self,
        *,
        strategy: Strategy = "induce",
        seeds: int | None = None,
        time_limit: float | None = None,
        checkpoint: FilePath | None = None,
        communicator: Communicator | None = None,
    ) -> Theory:
        """Learn the theory that Aleph would. Ctrl-C raises `Interrupted`.

        After `time_limit` seconds the theory has the rules so far, and is not `complete`.
        With the strategy `max`, `seeds` limits the searches to that many of the first positives.
        """
        options = _options(
            communicator,
            strategy=strategy,
            seeds=seeds,
            time_limit=time_limit,
            checkpoint=checkpoint,
        )
        interrupted, report = _call("learned", self.handle, options)
        theory = self._theory(report)
        if interrupted == "true":
            raise Interrupted(theory)
        return theory

    def cross_validate(
        self,
        folds: Folds = 10,
        *,
        seed: int = 0,
        strategy: Strategy = "induce",
        time_limit: float | None = None,
        checkpoint: FilePath | None = None,
        communicator: Communicator | None = None,
    ) -> CrossValidation:
        """`folds` is a number, or for each fold a stem or its positive and negative file."""
        options = _options(
            communicator,
            folds=folds,
            seed=seed,
            strategy=strategy,
            time_limit=time_limit,
            checkpoint=checkpoint,
        )
        [(_, reports)] = _call("tried", self.handle, [], options)
        return CrossValidation(list(map(self._theory, reports)))

    def grid(
        self,
        settings: Mapping[str, Iterable[Any]],
        folds: Folds | None = None,
        *,
        seed: int = 0,
        strategy: Strategy = "induce",
        time_limit: float | None = None,
        checkpoint: FilePath | None = None,
        communicator: Communicator | None = None,
    ) -> list[Trial]:
        """Learn, or with `folds` cross-validate, under each combination of the values."""
        options = _options(
            communicator,
            folds=folds,
            seed=seed,
            strategy=strategy,
            time_limit=time_limit,
            checkpoint=checkpoint,
        )
        axes = [
            (name, [values] if isinstance(values, str) else list(values))
            for name, values in settings.items()
        ]
        trials = []
        for values, reports in _call("tried", self.handle, axes, options):
            theories = list(map(self._theory, reports))
            result = theories[0] if folds is None else CrossValidation(theories)
            chosen = (
                _BOOLEANS.get(value, value) if isinstance(value, str) else value for value in values
            )
            trials.append(Trial(dict(zip(settings, chosen, strict=True)), result))
        return trials

    def _theory(self, report: list[Any]) -> Theory:
        rows, train, test, uncovered, built, complete = report
        tested = Confusion(*test) if test else None
        return Theory(
            _covers(rows), Confusion(*train), tested, uncovered, built, complete == "true", self
        )


class _File(NamedTuple):
    role: str  # "program", or the setting that names such a file.
    path: str
    text: bytes | None


def _read(path: str) -> bytes | None:
    """None for what cannot be read again, such as a pipe or a file that is gone."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return None
    with open(path, "rb") as file:
        return file.read()


def _covers(rows: list[Any]) -> list[Cover]:
    return [Cover(text.removesuffix("\n"), pos, neg) for text, pos, neg in rows]


def _options(communicator: Communicator | None, **others: Any) -> list[Term]:
    return bridge.options(communicator=communicator and communicator.name, **others)


def _call(name: str, *inputs: Any) -> Any:
    return bridge.call("prolog_mr_ilp_python", name, *inputs)


def __getattr__(name: str) -> Any:
    """The estimators of docs/rules.md. Only they need scikit-learn, so `__all__` omits them."""
    if name not in ("RuleClassifier", "RuleFeatures"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("prolog_mr.rules.estimators"), name)
