"""How often each word occurs, with a map written in Python.

Usage: python examples/word_count.py FILE...
"""

import sys

import prolog_mr


def words(line: str) -> list[tuple[str, int]]:
    return [(word, 1) for word in line.split()]


with prolog_mr.Communicator() as communicator:
    counts = communicator.map_reduce_by_key(words, "sum_list", prolog_mr.lines(sys.argv[1:]))
for word, count in counts.items():
    print(word, count, sep="\t")
