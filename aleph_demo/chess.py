"""Illegal positions of white king and rook against black king, with white to move."""

import itertools
import random
from collections.abc import Iterator
from pathlib import Path

from aleph_demo.files import Labelled, declarations, write_background, write_examples

Square = tuple[int, int]
LINES = range(1, 9)


def is_illegal(king: Square, rook: Square, enemy: Square) -> bool:
    """Two pieces share a square, the kings touch, or the black king is in check."""
    if rook in (king, enemy) or max(abs(king[0] - enemy[0]), abs(king[1] - enemy[1])) <= 1:
        return True
    for along, across in [(0, 1), (1, 0)]:
        if rook[across] == enemy[across]:
            low, high = sorted([rook[along], enemy[along]])
            return not (king[across] == rook[across] and low < king[along] < high)
    return False


def positions(rng: random.Random, count: int, mislabelled: float) -> Iterator[Labelled]:
    for _ in range(count):
        a, b, c, d, e, f = rng.choices(LINES, k=6)
        label = is_illegal((a, b), (c, d), (e, f)) != (rng.random() < mislabelled)
        yield f"illegal({a},{b},{c},{d},{e},{f})", label


def write_problem(stem: Path, count: int, *, mislabelled: float = 0.0, seed: int = 0) -> None:
    """Write `count` training positions, a share of them mislabelled, and a clean test set."""
    rng = random.Random(seed)
    test = stem.with_name(f"{stem.name}_test")
    write_examples(stem, positions(rng, count, mislabelled))
    write_examples(test, positions(rng, min(count, 10_000), 0.0))
    body = [
        f"{name}(+{axis},+{axis})" for name in ("next_to", "below") for axis in ("file", "rank")
    ]
    pairs = list(itertools.product(LINES, repeat=2))
    write_background(
        stem,
        [
            *declarations("illegal(+file,+rank,+file,+rank,+file,+rank)", body),
            f":- set(noise, {count // 100}).",
            f":- set(minpos, {max(2, count // 500)}).",
            ":- set(minacc, 0.9).",
            ":- set(clauselength, 5).",
            f":- set(test_pos, '{test.name}.f').",
            f":- set(test_neg, '{test.name}.n').",
            *(f"next_to({x}, {y})." for x, y in pairs if abs(x - y) == 1),
            *(f"below({x}, {y})." for x, y in pairs if x < y),
        ],
    )
