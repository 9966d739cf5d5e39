"""The HTML of an explanation: two graphs, a table of stages and a timeline, in plain SVG."""

from __future__ import annotations

import math
import textwrap
from collections import defaultdict
from html import escape

from .records import Node, Plan, Run

COLOURS = ["#2f6fb3", "#d9822b", "#3a9467", "#a357a8", "#b59a1f", "#2a9bb0", "#8a6a52", "#6672c9"]
COLUMNS, CHARACTER, LINE, PADDING, GAP = 34, 7.3, 16, 8, 26

STYLE = """
.prolog-mr{font:14px/1.45 system-ui,sans-serif;color:#1d2530;background:#fff;padding:8px 20px 20px;
  max-width:1100px;margin:auto;text-align:left}
.prolog-mr h1{font-size:20px;margin:12px 0 2px;overflow-wrap:anywhere}
.prolog-mr h2{font-size:15px;margin:22px 0 8px}
.prolog-mr p{margin:4px 0;color:#55606e}
.prolog-mr .plans{display:flex;flex-wrap:wrap;gap:0 40px}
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


def document(plan: Plan, run: Run | None) -> str:
    """A whole page."""
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(plan.summary)}</title></head>\n"
        f"<body>{fragment(plan, run)}</body></html>\n"
    )


def fragment(plan: Plan, run: Run | None) -> str:
    """The page's content, whose style touches nothing around it."""
    status = headline(run) if run else "Not run yet. A run adds its stages and a timeline."
    graphs = "".join(
        f'<div class="scroll"><h2>{title}</h2>{_graph(nodes, title)}</div>'
        for title, nodes in (("As written", plan.before), ("Optimised", plan.after))
    )
    measured = f"<h2>Stages</h2>{_stages(run)}<h2>Timeline</h2>{_timeline(run)}" if run else ""
    return (
        f'<div class="prolog-mr"><style>{STYLE}</style><h1>{escape(plan.summary)}</h1>'
        f'<p>{escape(status)}</p><div class="plans">{graphs}</div>{measured}</div>'
    )


def _layers(nodes: list[Node]) -> list[list[int]]:
    """Node indices by row: each node sits just above its first reader."""
    height = [0] * len(nodes)
    for index in reversed(range(len(nodes))):
        for source in nodes[index].inputs:
            height[source - 1] = max(height[source - 1], height[index] + 1)
    rows = defaultdict(list)
    for index, level in enumerate(height):
        rows[level].append(index)
    return [rows[level] for level in sorted(rows, reverse=True)]


def _rows_of(node: Node) -> list[tuple[str, str]]:
    """The style and text of each line in a node's box."""
    parts = [("step", line) for line in node.lines] + [("note", node.note)]
    return [
        (style, row)
        for style, text in parts
        for row in textwrap.wrap(text, COLUMNS, max_lines=3, placeholder="…")
    ]


def _graph(nodes: list[Node], title: str) -> str:
    texts = [_rows_of(node) for node in nodes]
    width = max(len(row) for text in texts for _, row in text) * CHARACTER + 2 * PADDING
    heights = [len(text) * LINE + 2 * PADDING for text in texts]
    layers = _layers(nodes)
    corner: dict[int, tuple[float, float]] = {}
    row_of: dict[int, int] = {}
    top = 1.0
    for row, layer in enumerate(layers):
        for column, index in enumerate(layer):
            corner[index], row_of[index] = (1 + column * (width + GAP), top), row
        top += max(heights[index] for index in layer) + GAP

    shapes = []
    for index, node in enumerate(nodes):
        x, y = corner[index]
        for place, source in enumerate(node.inputs, 1):
            from_x, from_y = corner[source - 1]
            start = (from_x + width / 2, from_y + heights[source - 1])
            end = (x + width * place / (len(node.inputs) + 1), y)
            adjacent = row_of[index] - row_of[source - 1] == 1
            shapes.append(_edge(start, end, None if adjacent else from_x + width + GAP / 2))
    for index, node in enumerate(nodes):
        x, y = corner[index]
        rows = "".join(
            f'<text class="{style}" x="{x + PADDING:.0f}" y="{y + PADDING + 12 + n * LINE:.0f}">'
            f"{escape(row)}</text>"
            for n, (style, row) in enumerate(texts[index])
        )
        shapes.append(
            f"<g><title>{escape('; '.join(node.lines))}</title>"
            f'<rect class="box{" changed" * bool(node.note)}" x="{x:.0f}" y="{y:.0f}"'
            f' width="{width:.0f}" height="{heights[index]}" rx="5"/>{rows}</g>'
        )
    total = max(map(len, layers)) * (width + GAP)
    return (
        f'<svg class="graph" role="img" aria-label="{title}" width="{total:.0f}"'
        f' height="{top - GAP + 2:.0f}">{"".join(shapes)}</svg>'
    )


def _edge(start: tuple[float, float], end: tuple[float, float], gutter: float | None) -> str:
    """An arrow between boxes. One that passes other rows runs down the gutter beside them."""
    (x0, y0), (x1, y1) = start, end
    turn = y1 - GAP / 2
    route = f"V{turn:.0f}" if gutter is None else f"v{GAP / 4:.0f}H{gutter:.0f}V{turn:.0f}"
    return f'<path class="edge" d="M{x0:.0f} {y0:.0f}{route}H{x1:.0f}V{y1:.0f}m-4 -6l4 6l4 -6"/>'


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
        f"<p>Bars have the colour of their stage. {steals}</p>"
    )
