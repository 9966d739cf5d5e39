"""What differs between two recorded runs."""

import difflib
from collections.abc import Iterator, Mapping

from .page import duration
from .records import Run
from .store import Store


def changes(store: Store, old: Run, new: Run) -> str:
    """Compare the plans, code, inputs, results and stages of two runs."""
    plan = _plan_changes(old, new)
    code = list(_differences(store.predicates(old.code), store.predicates(new.code)))
    if old.code != new.code and not code:
        code = ["declarations or flags changed"]
    inputs = list(_differences(_inputs(old), _inputs(new)))
    lines = [f"From run {old.id} to run {new.id}"]
    for title, found in (("Plan", plan), ("Code", code), ("Inputs", inputs)):
        lines.append(f"{title}: {'changed' if found else 'the same'}")
        lines += [f"  {line}" for line in found]
    lines.append(f"Result: {_result_change(old, new)}")
    lines.append(f"Time: {duration(old.seconds)} -> {duration(new.seconds)}")
    if [stage.label for stage in old.stages] == [stage.label for stage in new.stages]:
        lines += [
            f"  {a.label}: {a.rows_out:,} -> {b.rows_out:,} rows,"
            f" {duration(a.seconds)} -> {duration(b.seconds)}"
            for a, b in zip(old.stages, new.stages, strict=True)
        ]
    return "\n".join(lines)


def _plan_changes(old: Run, new: Run) -> list[str]:
    before, after = old.plan.before, new.plan.before
    matcher = difflib.SequenceMatcher(
        None, [node.hash for node in before], [node.hash for node in after], autojunk=False
    )
    edits = []
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        gone = [node.lines[0] for node in before[start:end]]
        come = [node.lines[0] for node in after[new_start:new_end]]
        if kind != "equal" and gone == come:
            edits += [f"changed {line}" for line in gone]
        elif kind != "equal":
            edits += [f"removed {line}" for line in gone] + [f"added {line}" for line in come]
    if not edits and [node.inputs for node in before] != [node.inputs for node in after]:
        return ["the same steps read other inputs"]
    return edits


def _inputs(run: Run) -> dict[str, str]:
    return {item.name: item.hash for item in run.inputs}


def _differences(old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[str]:
    for name in sorted(old.keys() | new.keys()):
        if name not in new:
            yield f"removed {name}"
        elif name not in old:
            yield f"added {name}"
        elif old[name] != new[name]:
            yield f"changed {name}"


def _result_change(old: Run, new: Run) -> str:
    if old.status == new.status == "done":
        return "the same" if old.result == new.result else "changed"
    return f"{old.status} -> {new.status}"
