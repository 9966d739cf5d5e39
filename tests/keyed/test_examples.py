"""Each program in examples/, against the same computation in plain Python."""

import random
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.fixture
def example(tmp_path):
    def run(name, lines, *arguments):
        file = tmp_path / "input.csv"
        file.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        program = sys.executable if name.endswith(".py") else "swipl"
        command = [program, EXAMPLES / name, *arguments, file]
        done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.splitlines()

    return run


@pytest.fixture
def text():
    generator = random.Random(1)
    words = ["a", "be", "Sea", "dee", "", "e'e", "don\u2019t", "мир", "世界", "😀"]
    return [" ".join(generator.choices(words, k=generator.randrange(6))) for _ in range(500)]


@pytest.mark.parametrize("name", ["word_count.pl", "word_count.py"])
def test_word_count(example, text, name):
    counts = Counter(" ".join(text).split())
    assert example(name, text) == [f"{word}\t{count}" for word, count in sorted(counts.items())]


def test_inverted_index(example, text):
    index = defaultdict(list)
    for number, line in enumerate(text):
        for word in set(line.split()):
            index[word].append(f"d{number}")
    documents = [f"d{number} {line}" for number, line in enumerate(text)]
    expected = [f"{word}\t{' '.join(names)}" for word, names in sorted(index.items())]
    assert example("inverted_index.pl", documents) == expected


def test_sort(example, text):
    assert example("sort.pl", text) == sorted(text)


def test_kmeans(example):
    generator = random.Random(2)
    clusters = [
        [(x + generator.randint(-9, 9), y + generator.randint(-9, 9)) for _ in range(100)]
        for x, y in [(0, 0), (50, 100), (100, 0)]
    ]
    points = [f"{x},{y}" for trio in zip(*clusters, strict=True) for x, y in trio]
    means = [[sum(axis) / 100 for axis in zip(*cluster, strict=True)] for cluster in clusters]
    assert example("kmeans.pl", points, "3") == [f"{x:.4f},{y:.4f}" for x, y in means]


def test_pagerank(example):
    generator = random.Random(3)
    edges = [(generator.randrange(30), generator.randrange(40)) for _ in range(200)]
    degrees = Counter(source for source, _ in edges)
    ranks = dict.fromkeys(sorted({page for edge in edges for page in edge}), 1.0)
    for _ in range(10):
        old, ranks = ranks, dict.fromkeys(ranks, 0.15)
        for source, target in edges:
            ranks[target] += 0.85 * old[source] / degrees[source]
    printed = map(str.split, example("pagerank.pl", [f"{a},{b}" for a, b in edges]))
    assert {int(page): float(rank) for page, rank in printed} == pytest.approx(ranks, abs=1e-5)
