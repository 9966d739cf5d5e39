"""Keyed jobs on two cores: against PySpark, against one thread, and against a barrier.

Times cover reading the input and collecting the result, but not starting swipl or Spark. Every
contender's result is reduced to a digest, and they must agree.
"""

import itertools
import math
import random
import shutil
import string
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from operator import add
from pathlib import Path
from typing import Any

from benchmarks.harness import Row, medians, ratio_row, run_command
from benchmarks.spark import MISSING, spark_context

PROGRAM = Path(__file__).with_suffix(".pl")
VOCABULARY, WORDS_PER_LINE, LINES = 100_000, 12, 600_000  # About 50 MB.
PAGES, EDGES = 10_000, 100_000

# No buffer ever fills, so each worker sends only when it has finished mapping.
BARRIER = "[threshold(100_000_000), memory_limit('64GB')]"

# A private network whose loopback is throttled, with MPI kept off shared memory.
SLOW_LINK_MBIT = 20
SLOW_LINK = [
    *("unshare", "--map-root-user", "--net", "sh", "-c"),
    "PATH=$PATH:/usr/sbin:/sbin && ip link set lo mtu 1500 up"
    f" && tc qdisc add dev lo root tbf rate {SLOW_LINK_MBIT}mbit burst 32kb latency 200ms"
    ' && "$@" && grep lo: /proc/net/dev',
    "sh",
]
OVER_TCP = {
    "MPIR_CVAR_NOLOCAL": "1",
    "UCX_TLS": "tcp,self",
    "UCX_NET_DEVICES": "lo",
    "FI_PROVIDER": "tcp",
}

# It prints what keyed.pl prints.
PYTHON_WORD_COUNT = """
import sys, time, prolog_mr
prolog_mr.init(processes=2, workers=1)
words = lambda line: [(word, 1) for word in line.split(" ")]
prolog_mr.map_reduce_by_key(words, "sum_list", ["loads the library"])
start = time.perf_counter()
counts = prolog_mr.map_reduce_by_key(words, "sum_list", prolog_mr.lines(sys.argv[1]))
print(time.perf_counter() - start, len(counts), sum(count**2 for count in counts.values()))
"""

Digest = tuple[int, float]


class Race:
    """Contenders for one job. Each is timed, and must give the same digest as the others."""

    def __init__(self) -> None:
        self.contenders: dict[str, Callable[[], float]] = {}
        self.digest: Digest | None = None
        self.link_bytes = 0

    def check(self, name: str, digest: Digest) -> None:
        self.digest = keys, weight = self.digest or digest
        if digest[0] != keys or not math.isclose(digest[1], weight, rel_tol=1e-9):
            raise AssertionError(f"{name} gave {digest}, where another gave {self.digest}")

    def prolog(self, name: str, goal: str, *, slow_link: bool = False) -> None:
        command: list[object] = ["swipl", "--stack-limit=8g", PROGRAM, goal]
        if slow_link:
            command = [*SLOW_LINK, "mpiexec", "-n", 2, *command, "mpiexec"]
        self.program(name, command, slow_link=slow_link)

    def program(self, name: str, command: list[object], *, slow_link: bool = False) -> None:
        def measure() -> float:
            output = run_command(command, env=OVER_TCP if slow_link else None).stdout
            seconds, keys, weight, *traffic = output.split()
            self.link_bytes = int(traffic[1]) if traffic else 0
            self.check(name, (int(keys), float(weight)))
            return float(seconds)

        self.contenders[name] = measure

    def spark(self, context: Any, job: Callable[[Any, str], list[Any]], file: Path) -> None:
        def measure() -> float:
            start = time.perf_counter()
            pairs = job(context, str(file))
            seconds = time.perf_counter() - start
            weights = (len(value) if isinstance(value, list) else value**2 for _, value in pairs)
            self.check("PySpark", (len(pairs), sum(weights)))
            return seconds

        if context is not None:
            measure()  # The JVM compiles as it goes, so its first run is not a warm one.
            self.contenders["spark"] = measure

    def run(self) -> dict[str, float]:
        return medians(self.contenders)


def spark_word_count(context: Any, file: str) -> Any:
    words = context.textFile(file).flatMap(lambda line: [(word, 1) for word in line.split(" ")])
    return words.reduceByKey(add).collect()


def spark_inverted_index(context: Any, file: str) -> Any:
    def postings(line: str) -> list[tuple[str, int]]:
        number, *words = line.split(" ")
        document = int(number)
        return [(word, document) for word in words]

    return context.textFile(file).flatMap(postings).groupByKey().mapValues(list).collect()


def spark_page_rank(context: Any, file: str) -> Any:
    def shares(joined: Any) -> list[tuple[int, float]]:
        page, (targets, rank) = joined
        share = 0.85 * rank / len(targets or [None])
        return [(page, 0.15), *((target, share) for target in targets or [])]

    edges = context.textFile(file).map(lambda line: tuple(map(int, line.split(","))))
    links = edges.groupByKey(2).mapValues(list).cache()
    ranks = links.mapValues(lambda _: 1.0)
    for _ in range(10):
        ranks = links.rightOuterJoin(ranks, 2).flatMap(shares).reduceByKey(add, 2)
    result = ranks.collect()
    links.unpersist()
    return result


def zipf_lines(generator: random.Random) -> list[str]:
    alphabets = [string.ascii_lowercase, "бвгджзлмя", "世界😀🎲"]
    words: dict[str, None] = {}
    while len(words) < VOCABULARY:
        (letters,) = generator.choices(alphabets, [18, 1, 1])
        words["".join(generator.choices(letters, k=generator.randint(3, 9)))] = None
    vocabulary = list(words)
    weights = list(itertools.accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))
    return [
        " ".join(generator.choices(vocabulary, cum_weights=weights, k=WORDS_PER_LINE))
        for _ in range(LINES)
    ]


def write(path: Path, lines: Sequence[str]) -> Path:
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def quoted(path: Path) -> str:
    return "'" + str(path).replace("\\", "\\\\").replace("'", "\\'") + "'"


def against_spark(job: str, times: dict[str, float], target: float, detail: str = "") -> Row:
    if "spark" not in times:
        return Row(f"{job}, against PySpark", MISSING, f"{target:g}x")
    return ratio_row(f"{job}, against PySpark", times["spark"], times["ours"], target, detail)


def word_count(context: Any, text: Path) -> Iterator[Row]:
    race = Race()
    race.prolog("ours", f"word_count({quoted(text)}, [])")
    race.prolog("hash table", f"table_loop({quoted(text)})")
    race.program("python", [sys.executable, "-c", PYTHON_WORD_COUNT, text])
    race.spark(context, spark_word_count, text)
    times = race.run()
    job = f"Word count, {text.stat().st_size / 1e6:.0f} MB"
    yield against_spark(job, times, 1.5, "the aim is 2x")
    yield ratio_row(f"{job}, against one Prolog thread", times["hash table"], times["ours"], 1.7)
    in_python = times | {"ours": times["python"]}
    yield against_spark(f"{job}, with a Python map on two processes", in_python, 1.5)


def inverted_index(context: Any, documents: Path) -> Row:
    race = Race()
    race.prolog("ours", f"inverted_index({quoted(documents)}, [])")
    race.spark(context, spark_inverted_index, documents)
    return against_spark("Inverted index of that text", race.run(), 1.5, "the aim is 2x")


def page_rank(context: Any, edges: Path) -> Row:
    race = Race()
    race.prolog("ours", f"page_rank({quoted(edges)})")
    race.spark(context, spark_page_rank, edges)
    return against_spark(f"Ten PageRank rounds on {EDGES:,} edges", race.run(), 2)


def slow_link(documents: Path) -> Row:
    job = f"Grouping over a {SLOW_LINK_MBIT} Mbit/s link, against a barrier"
    probe = [*SLOW_LINK, "true"]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode:
        return Row(job, "skipped: needs network namespaces, ip and tc", "1x")
    race = Race()
    race.prolog("barrier", f"last_documents({quoted(documents)}, {BARRIER})", slow_link=True)
    race.prolog("ours", f"last_documents({quoted(documents)}, [])", slow_link=True)
    times = race.run()
    detail = f"two processes, {race.link_bytes / 1e6:.1f} MB crossed the link"
    return ratio_row(job, times["barrier"], times["ours"], 1, detail)


def bounded_memory(limit_mb: int = 50, record_bytes: int = 500, keys: int = 10007) -> Row:
    per_key = math.ceil(10 * (limit_mb << 20) / record_bytes / keys)
    goal = f"group_records({per_key * keys}, {record_bytes}, {limit_mb << 20})"
    finished = run_command(["swipl", PROGRAM, goal])
    seconds, groups, weight = map(float, finished.stdout.split())
    right = (groups, weight) == (keys, keys * per_key**2)
    return Row(
        f"Grouping {10 * limit_mb} MB with a memory_limit of {limit_mb} MB",
        f"{finished.peak_mb:.0f} MB at the peak",
        f"under {limit_mb + 200} MB",
        right and finished.peak_mb < limit_mb + 200,
        f"{'right' if right else 'WRONG'} answer in {seconds:.1f} s",
    )


def run() -> Iterator[Row]:
    yield bounded_memory()
    generator = random.Random(1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        lines = zipf_lines(generator)
        text = write(folder / "text", lines)
        lines = [f"{number} {line}" for number, line in enumerate(lines)]
        documents = write(folder / "documents", lines)
        yield slow_link(write(folder / "some documents", lines[: LINES // 4]))
        pairs = [f"{generator.randrange(PAGES)},{generator.randrange(PAGES)}" for _ in range(EDGES)]
        with spark_context() as context:
            yield from word_count(context, text)
            yield inverted_index(context, documents)
            yield page_rank(context, write(folder / "edges", pairs))
