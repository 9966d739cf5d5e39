"""Which rank a message goes to next, so that no path grows with the number of ranks."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence

GROWTH = 4  # Each stride of a ring is this many times the one before.


class Ring:
    """The ranks of a job, in rising order, as one of them sees them.

    A rank has a channel to the next one, and short cuts to those that are 4, 16, 64 and so on
    places ahead. Up to four ranks are a plain ring.
    """

    def __init__(self, ranks: Sequence[int], rank: int) -> None:
        self._ranks = ranks
        self._place = bisect_left(ranks, rank)
        self._strides = [1]
        while self._strides[-1] * GROWTH < len(ranks):
            self._strides.append(self._strides[-1] * GROWTH)
        self.successors = [self._ahead(stride) for stride in self._strides]
        self.predecessors = [self._ahead(-stride) for stride in self._strides]

    def next_asked(self, thief: int) -> int:
        """A request goes back 1, 2, 3, 4, 8, 12, 16, 32, ... places from its thief, then home."""
        distance = self._distance(thief)
        stride = self._stride(distance)
        return self._ahead(-stride) if distance + stride < len(self._ranks) else thief

    def towards(self, thief: int) -> int:
        """The successor that brings loot nearest to its thief."""
        return self._ahead(self._stride(self._distance(thief)))

    def _ahead(self, places: int) -> int:
        return self._ranks[(self._place + places) % len(self._ranks)]

    def _distance(self, rank: int) -> int:
        return (bisect_left(self._ranks, rank) - self._place) % len(self._ranks)

    def _stride(self, distance: int) -> int:
        """The longest that goes no further than `distance`."""
        return self._strides[bisect_left(self._strides, distance + 1, lo=1) - 1]


def branches(rank: int, targets: Iterable[int], fan_out: int) -> dict[int, list[int]]:
    """`targets`, by the child of `rank` that leads to them in the tree of all ranks.

    The root is rank 0. The path between two ranks is always the same, so what is sent along it
    stays in order. A target that is not below `rank` is its own branch.
    """
    found = defaultdict(list)
    for target in targets:
        child = target
        while (parent := (child - 1) // fan_out) > rank:
            child = parent
        found[child if parent == rank else target].append(target)
    return found
