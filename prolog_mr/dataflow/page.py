"""The HTML of an explanation: two graphs, a table of stages and a timeline, in plain SVG."""

import math
from collections.abc import Sequence
from html import escape

from .drawing import graph
from .records import Plan, Run

COLOURS = ["#2f6fb3", "#d9822b", "#3a9467", "#a357a8", "#b59a1f", "#2a9bb0", "#8a6a52", "#6672c9"]

STYLE = """
.prolog-mr{font:14px/1.45 system-ui,sans-serif;color:#1d2530;background:#fff;padding:8px 20px 20px;
  max-width:1200px;margin:auto;text-align:left}
.prolog-mr h1{font-size:17px;margin:12px 0 2px;overflow-wrap:anywhere}
.prolog-mr h2{font-size:15px;margin:22px 0 8px}
.prolog-mr p{margin:4px 0;color:#55606e}
.prolog-mr .plans{display:grid;grid-template-columns:repeat(auto-fit,minmax(340px,1fr));gap:0 24px}
.prolog-mr .graph{max-width:max(100%,520px)}
.prolog-mr .scroll{overflow-x:auto;max-width:100%}
.prolog-mr svg text{font:12px ui-monospace,monospace;fill:#1d2530}
.prolog-mr svg .note{fill:#1b6b45;font-style:italic}
.prolog-mr .box{fill:#f3f5f8;stroke:#8a96a6}
.prolog-mr .box.changed{fill:#e6f5ec;stroke:#3a9467}
.prolog-mr .edge{fill:none;stroke:#8a96a6;stroke-width:1.4}
.prolog-mr .timeline{width:100%;min-width:700px}
.prolog-mr .grid{stroke:#dfe3e9}
.prolog-mr .steal{stroke:#c22;fill:#c22;stroke-width:1.5}
.prolog-mr table{border-collapse:collapse;margin:0}
.prolog-mr td,.prolog-mr th{padding:3px 10px;border-bottom:1px solid #dfe3e9;text-align:right;
  white-space:nowrap;color:inherit;background:#fff}
.prolog-mr td:last-child,.prolog-mr th:last-child{text-align:left;white-space:normal}
.prolog-mr i{display:inline-block;width:10px;height:10px;margin-right:6px}
"""


def duration(seconds: float) -> str:
    """A time in the unit that suits it."""
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.1f} ms"


def headline(run: Run) -> str:
    """How a run went, in one sentence."""
    name = f"Run {run.id}" if run.id else "This run"
    outcome = f"{run.status} ({run.error})" if run.error else run.status
    workers = f"{run.workers} worker{'s' * (run.workers != 1)}"
    processes = f"{run.processes} process{'es' * (run.processes != 1)}"
    return f"{name}: {outcome} after {duration(run.seconds)}, on {workers} in {processes}"


def document(plan: Plan, run: Run | None, rows: Sequence[tuple[str, int]] = ()) -> str:
    """A whole page."""
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(plan.summary)}</title></head>\n"
        f"<body>{fragment(plan, run, rows)}</body></html>\n"
    )


def fragment(plan: Plan, run: Run | None, rows: Sequence[tuple[str, int]] = ()) -> str:
    """The page's content, whose style touches nothing around it."""
    status = headline(run) if run else "Not run yet. A run adds its stages and a timeline."
    graphs = "".join(
        f'<div class="scroll"><h2>{title}</h2>{graph(nodes, title)}</div>'
        for title, nodes in (("As written", plan.before), ("Optimised", plan.after))
    )
    measured = f"<h2>Stages</h2>{_stages(run)}<h2>Timeline</h2>{_timeline(run)}" if run else ""
    if rows:
        cells = "".join(f"<tr><td>{n:,}</td><td>{escape(step)}</td></tr>" for step, n in rows)
        measured = f"<h2>Rows after each step</h2><table>{cells}</table>{measured}"
    return (
        f'<div class="prolog-mr"><style>{STYLE}</style><h1>{escape(plan.summary)}</h1>'
        f'<p>{escape(status)}</p><div class="plans">{graphs}</div>{measured}</div>'
    )


def _colour(stage: int) -> str:
    return COLOURS[(stage - 1) % len(COLOURS)]


def _stages(run: Run) -> str:
    rows = "".join(
        f'<tr><td><i style="background:{_colour(number)}"></i>{number}</td>'
        f"<td>{stage.rows_in:,}</td><td>{stage.rows_out:,}</td>"
        f"<td>{duration(stage.seconds)}</td><td>{escape(stage.label)}</td></tr>"
        for number, stage in enumerate(run.stages, 1)
    )
    head = "".join(f"<th>{name}</th>" for name in ("Stage", "Rows in", "Rows out", "Time", "Steps"))
    return f'<div class="scroll"><table><tr>{head}</tr>{rows}</table></div>'


def _timeline(run: Run) -> str:
    if not run.slices:
        return "<p>No worker had anything to do.</p>"
    lanes = sorted({(piece.rank, piece.worker) for piece in run.slices})
    left, width, lane_height = 140, 880, 24
    origin = min(piece.start for piece in run.slices)
    span = max(max(piece.end for piece in run.slices) - origin, 1e-5)
    bottom = len(lanes) * lane_height
    lane_top = {lane: number * lane_height for number, lane in enumerate(lanes)}
    rank_middle = {rank: top + lane_height / 2 for (rank, _), top in reversed(lane_top.items())}

    def x(time: float) -> float:
        return left + width * min(max(time - origin, 0), span) / span

    shapes = []
    power = 10 ** math.floor(math.log10(span / 8))
    step = next(size * power for size in (1, 2, 5, 10, 20) if span <= 8 * size * power)
    for tick in (n * step for n in range(int(span / step) + 1)):
        label = f"{tick:g} s" if span >= 2 else f"{tick * 1000:g} ms"
        at = x(origin + tick)
        shapes.append(
            f'<path class="grid" d="M{at:.1f} 0V{bottom + 4}"/>'
            f'<text x="{at:.1f}" y="{bottom + 18}" text-anchor="middle">{label}</text>'
        )
    shapes += [
        f'<text x="0" y="{top + 16}">rank {rank} worker {worker}</text>'
        for (rank, worker), top in lane_top.items()
    ]
    shapes += [
        f'<rect class="slice" x="{x(piece.start):.1f}" y="{lane_top[piece.rank, piece.worker] + 3}"'
        f' width="{max(x(piece.end) - x(piece.start), 1):.1f}" height="{lane_height - 6}"'
        f' fill="{_colour(piece.stage)}"><title>stage {piece.stage}: {piece.items:,} items in'
        f" {duration(piece.end - piece.start)}</title></rect>"
        for piece in run.slices
    ]
    for steal in run.steals:
        at, thief = x(steal.time), rank_middle.get(steal.thief, 0)
        shapes.append(
            f'<g class="steal"><title>rank {steal.thief} stole from rank {steal.victim}</title>'
            f'<path d="M{at:.1f} {rank_middle.get(steal.victim, 0)}V{thief}"/>'
            f'<circle cx="{at:.1f}" cy="{thief}" r="3.5"/></g>'
        )
    steals = (
        f"Red lines are the {len(run.steals)} steals between processes; the dot marks the thief."
        if run.steals
        else "No process stole from another."
    )
    return (
        '<div class="scroll"><svg class="timeline" role="img" aria-label="Timeline"'
        f' viewBox="0 0 {left + width + 40} {bottom + 24}">{"".join(shapes)}</svg></div>'
        f"<p>Bars are time spent in steps, coloured by stage. {steals}</p>"
    )
