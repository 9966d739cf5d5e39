"""The functions in store.sql. Any edit here, even of the layout, parts them from their bytecode."""

import collections
import dataclasses

RATE = 3
Pair = collections.namedtuple("Pair", "key value", defaults=[0])


@dataclasses.dataclass(frozen=True, order=True)
class Price:
    cents: int
    currency: str = "€"

    def text(self):
        return f"{self.cents / 100:.2f} {self.currency}"


def scale(x):
    return x * RATE + 1


def words(line):
    for word in line.split():
        if any(letter.isalpha() for letter in word[:3]):
            yield word, 1


def describe(x):
    return {"price": Price(x).text(), "half": Pair(x).key - x / 2}


def shifter(by):
    return lambda x: x + by
