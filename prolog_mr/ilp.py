"""Inductive logic programming on Aleph's problem files. See docs/ilp.md."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Self, overload

from prolog_mr import bridge
from prolog_mr.values import Term

if TYPE_CHECKING:
    from prolog_mr.communicator import Communicator

__all__ = ["Confusion", "Cover", "CrossValidation", "Interrupted", "Problem", "Theory"]

FilePath = str | os.PathLike[str]
Fold = FilePath | tuple[FilePath, FilePath]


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

    @property
    def accuracy(self) -> float:
        """The share of right predictions, or 0 without examples."""
        return (self.tp + self.tn) / max(1, sum(self))


@dataclass(frozen=True)
class Theory:
    """What was learned. `str(theory)` is a Prolog program."""

    rules: list[Cover]
    train: Confusion
    test: Confusion | None
    uncovered: int
    clauses_built: int
    problem: "Problem" = field(compare=False)

    @property
    def clauses(self) -> list[str]:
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
    def predict(self, examples: str | Term) -> bool: ...  # type: ignore[overload-overlap]

    @overload
    def predict(self, examples: Iterable[str | Term]) -> list[bool]: ...

    def predict(self, examples: str | Term | Iterable[str | Term]) -> bool | list[bool]:
        """Whether the theory and the background prove an example, or each of several."""
        if isinstance(examples, str | Term):
            return self.predict([examples])[0]
        answers = _call("predicted", self.problem.handle, self.clauses, list(examples))
        return [answer == "true" for answer in answers]


@dataclass(frozen=True)
class CrossValidation:
    """The theory of each fold, whose `test` is its result on the examples held out."""

    folds: list[Theory]

    @property
    def test(self) -> Confusion:
        """The results of all folds together."""
        tests = [fold.test for fold in self.folds if fold.test is not None]
        return Confusion(*map(sum, zip(*tests, strict=True)))

    @property
    def accuracy(self) -> float:
        return self.test.accuracy

    def __repr__(self) -> str:
        return f"<CrossValidation of {len(self.folds)} folds: accuracy {self.accuracy:.1%}>"


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped the learner. `theory` has the clauses found so far."""

    def __init__(self, theory: Theory) -> None:
        super().__init__(f"interrupted after {len(theory.rules)} clauses")
        self.theory = theory


class Problem:
    """The files `stem.b`, `stem.f` and `stem.n`. Settings override the problem's own."""

    def __init__(self, stem: FilePath, /, **settings: Any) -> None:
        bridge.load("entry/ilp")
        self.stem = os.fspath(stem)
        self.handle: Term = _call("open_problem", self.stem, list(settings.items()))
        self.positives: int
        self.negatives: int
        self.positives, self.negatives = _call("sizes", self.handle)

    def __repr__(self) -> str:
        return f"<Problem {self.stem!r}: {self.positives} positives, {self.negatives} negatives>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Free the problem's clauses. Its theories can no longer predict."""
        _call("close_problem", self.handle)

    def coverage(
        self, clauses: str | Iterable[str | Term], *, communicator: "Communicator | None" = None
    ) -> list[Cover]:
        given = [clauses] if isinstance(clauses, str) else list(clauses)
        return _covers(_call("covers", self.handle, given, _options(communicator)))

    def learn(
        self, *, checkpoint: FilePath | None = None, communicator: "Communicator | None" = None
    ) -> Theory:
        """Learn the theory that Aleph's `induce` would. Ctrl-C raises `Interrupted`."""
        options = _options(communicator, checkpoint=checkpoint)
        interrupted, report = _call("learned", self.handle, options)
        theory = self._theory(*report)
        if interrupted == "true":
            raise Interrupted(theory)
        return theory

    def cross_validate(
        self,
        folds: int | Sequence[Fold] = 10,
        *,
        seed: int = 0,
        checkpoint: FilePath | None = None,
        communicator: "Communicator | None" = None,
    ) -> CrossValidation:
        """`folds` is a number, or for each fold a stem or its positive and negative file."""
        options = _options(communicator, seed=seed, checkpoint=checkpoint)
        reports = _call("validated", self.handle, folds, options)
        return CrossValidation([self._theory(*report) for report in reports])

    def _theory(
        self, rows: list[Any], train: list[int], test: list[int], uncovered: int, built: int
    ) -> Theory:
        tested = Confusion(*test) if test else None
        return Theory(_covers(rows), Confusion(*train), tested, uncovered, built, self)


def _covers(rows: list[Any]) -> list[Cover]:
    return [Cover(text.removesuffix("\n"), pos, neg) for text, pos, neg in rows]


def _options(communicator: "Communicator | None", **others: Any) -> list[Term]:
    return bridge.options(communicator=communicator and communicator.name, **others)


def _call(name: str, *inputs: Any) -> Any:
    return bridge.call("prolog_mr_ilp_python", name, *inputs)
