"""A plan's graph as SVG, in rows from its sources down to its ending."""

import textwrap
from html import escape
from typing import NamedTuple

from .records import Node

COLUMNS, CHARACTER, LINE, PADDING, GAP = 36, 7.3, 16, 8, 26


class Passage(NamedTuple):
    """A place kept free in a row for the edge to one input of a node further down."""

    reader: int
    place: int
    row: int


def graph(nodes: list[Node], title: str) -> str:
    """The boxes and arrows of a plan."""
    texts = [_text(node) for node in nodes]
    width = max(len(line) for text in texts for _, line in text) * CHARACTER + 2 * PADDING
    heights = [len(text) * LINE + 2 * PADDING for text in texts]
    row_of = _rows(nodes)
    corners: dict[int | Passage, tuple[float, float]] = {}
    bottoms: list[float] = []
    right = 0.0
    for row in _arrange(nodes, row_of):
        x, top = 1.0, bottoms[-1] + GAP if bottoms else 1.0
        for slot in row:
            corners[slot] = x, top
            x += GAP + (width if isinstance(slot, int) else 0)
        right = max(right, x)
        bottoms.append(top + max(heights[slot] for slot in row if isinstance(slot, int)))

    shapes = []
    for index, node in enumerate(nodes):
        x, y = corners[index]
        for place, number in enumerate(node.inputs, 1):
            source = number - 1
            from_x, from_y = corners[source]
            path = f"M{from_x + width / 2:.0f} {from_y + heights[source]}V{bottoms[row_of[source]]}"
            for passed in range(row_of[source] + 1, row_of[index]):
                at, top = corners[Passage(index, place, passed)]
                path += f"L{at:.0f} {top}V{bottoms[passed]}"
            path += f"L{x + width * place / (len(node.inputs) + 1):.0f} {y - 8}v8m-4 -6l4 6l4 -6"
            shapes.append(f'<path class="edge" d="{path}"/>')
        shapes.append(_box(node, texts[index], x, y, width, heights[index]))
    return (
        f'<svg class="graph" role="img" aria-label="{title}" width="{right:.0f}"'
        f' viewBox="0 0 {right:.0f} {bottoms[-1] + 1}">{"".join(shapes)}</svg>'
    )


def _rows(nodes: list[Node]) -> list[int]:
    """The row of each node, which is just above that of its first reader."""
    height = [0] * len(nodes)
    for index in reversed(range(len(nodes))):
        for number in nodes[index].inputs:
            height[number - 1] = max(height[number - 1], height[index] + 1)
    top = max(height)
    return [top - level for level in height]


def _arrange(nodes: list[Node], row_of: list[int]) -> list[list[int | Passage]]:
    """What each row holds, in the order of what it leads to in the row below."""
    rows: list[list[int | Passage]] = [[len(nodes) - 1]]
    for row in reversed(range(row_of[-1])):
        slots: list[int | Passage] = []
        for slot in rows[-1]:
            if isinstance(slot, int):
                edges = [(slot, place) for place, _ in enumerate(nodes[slot].inputs, 1)]
            else:
                edges = [(slot.reader, slot.place)]
            for reader, place in edges:
                source = nodes[reader].inputs[place - 1] - 1
                slots.append(source if row_of[source] == row else Passage(reader, place, row))
        rows.append(list(dict.fromkeys(slots)))
    return rows[::-1]


def _text(node: Node) -> list[tuple[str, str]]:
    """The style and text of each line in a node's box."""
    parts = [("step", line) for line in node.lines] + [("note", node.note)]
    return [
        (style, line)
        for style, text in parts
        for line in textwrap.wrap(text, COLUMNS, max_lines=3, placeholder="…")
    ]


def _box(
    node: Node, text: list[tuple[str, str]], x: float, y: float, width: float, height: int
) -> str:
    lines = "".join(
        f'<text class="{style}" x="{x + PADDING:.0f}" y="{y + PADDING + 12 + n * LINE:.0f}">'
        f"{escape(line)}</text>"
        for n, (style, line) in enumerate(text)
    )
    return (
        f"<g><title>{escape('; '.join(node.lines))}</title>"
        f'<rect class="box{" changed" * bool(node.note)}" x="{x:.0f}" y="{y:.0f}"'
        f' width="{width:.0f}" height="{height}" rx="5"/>{lines}</g>'
    )
