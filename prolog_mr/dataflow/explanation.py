"""A plan, and perhaps a run of it, as text and as a page."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from prolog_mr.output import replace_file

from . import page
from .records import Plan, Run


def stage_table(run: Run) -> str:
    """The rows and time of each stage."""
    head = f"{'stage':>5} {'rows in':>12} {'rows out':>12} {'time':>9}  steps"
    rows = [
        f"{number:>5} {stage.rows_in:>12,} {stage.rows_out:>12,}"
        f" {page.duration(stage.seconds):>9}  {stage.label}"
        for number, stage in enumerate(run.stages, 1)
    ]
    return "\n".join([head, *rows])


@dataclass(frozen=True, repr=False)
class Explanation:
    """Prints as text, and shows as a graph and a timeline in a notebook."""

    plan: Plan
    run: Run | None = None
    rows: Sequence[tuple[str, int]] = ()
    """Each step and the number of items after it, if the pipeline was run for this."""

    def __repr__(self) -> str:
        if self.run is None:
            return self.plan.text
        lines = [self.plan.text, "", page.headline(self.run), stage_table(self.run)]
        if self.rows:
            lines += ["", f"{'rows':>12}  after", *(f"{n:>12,}  {step}" for step, n in self.rows)]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return page.fragment(self.plan, self.run, self.rows)

    def html(self) -> str:
        """A page that needs no other file, no script and no network."""
        return page.document(self.plan, self.run, self.rows)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page to a file."""
        replace_file(path, self.html())
