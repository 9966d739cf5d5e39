"""Writing a problem as Aleph's three files."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

Labelled = tuple[str, bool]


def declarations(head: str, body: Iterable[str]) -> list[str]:
    """Modes and determinations for flat templates such as `p(+a,-b)`."""
    lines = [f":- modeh(1, {head})."]
    for template in body:
        lines.append(f":- modeb(*, {template}).")
        lines.append(f":- determination({_indicator(head)}, {_indicator(template)}).")
    return lines


def _indicator(template: str) -> str:
    return f"{template.partition('(')[0]}/{template.count(',') + 1}"


def write_background(stem: Path, lines: Iterable[str]) -> None:
    with open(f"{stem}.b", "w") as file:
        file.writelines(f"{line}\n" for line in lines)


def write_examples(stem: Path, examples: Iterable[Labelled]) -> None:
    with ExitStack() as stack:
        negative, positive = (stack.enter_context(open(f"{stem}.{kind}", "w")) for kind in "nf")
        for atom, label in examples:
            (positive if label else negative).write(f"{atom}.\n")
