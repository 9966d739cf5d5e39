"""What came of a replay."""

from typing import NamedTuple

_RESULTS = {
    "matches": "the result matches",
    "differs": "the result differs",
    "not_run": "cannot be run again",
    "no_recorded_result": (
        "it now ends, but had no result to compare with, or one from another major version of"
        " SWI-Prolog"
    ),
}
_CHANGES = {
    "changed": "{} has changed",
    "added": "{} is a new input",
    "missing": "{} is missing",
    "in_memory": "{} was in memory, and only its hash is kept",
}


class Verdict(NamedTuple):
    """`result` is matches, differs, not_run or no_recorded_result.

    `changes` pairs changed, added, missing or in_memory with the name of an input.
    """

    run: int
    result: str
    changes: list[tuple[str, str]]

    @property
    def matches(self) -> bool:
        """Whether the replay gave the recorded result."""
        return self.result == "matches"

    def __str__(self) -> str:
        notes = [_CHANGES[kind].format(name) for kind, name in self.changes]
        if self.result == "differs" and not notes:
            notes = ["no input changed, so a step depends on chance, time or unrecorded state"]
        return "\n  ".join([f"Run {self.run}: {_RESULTS[self.result]}", *notes])
