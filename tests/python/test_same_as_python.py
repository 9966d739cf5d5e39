"""Random pipelines over many kinds of value, against plain Python on a list."""

import collections
import dataclasses
import datetime as dt
import enum
import os
import pathlib
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import prolog_mr

EXAMPLES = int(os.environ.get("PROLOG_MR_EXAMPLES", "40"))
Point = collections.namedtuple("Point", "x y")


@dataclasses.dataclass(frozen=True, order=True)
class City:
    name: str
    size: int
    note: str = dataclasses.field(default="", compare=False)


class Colour(enum.Enum):
    RED = 1
    GREEN = 2


@pytest.fixture(scope="module", params=[1, 3], ids=["one process", "three"])
def c(request):
    prolog_mr.end()
    teams = {0: 2} if request.param == 1 else {0: 1, 1: 1, 2: 1}
    with prolog_mr.init(request.param), prolog_mr.Communicator(resources=teams) as communicator:
        yield communicator


small = st.integers(-2, 2)
texts = st.text(st.sampled_from("ab\0é\u2019字\ud7ff\udce9\ue000😀"), max_size=2)
numbers = st.one_of(
    small,
    st.booleans(),
    st.sampled_from([2**70, float(2**70), 2**53 + 1, 2.0**53, -0.0, 0.1, 0.5, float("inf")]),
    st.sampled_from([Fraction(1, 10), Fraction(1, 2), Fraction(2), Fraction(10**400, 3)]),
    st.sampled_from(["0.1", "0.50", "1.0", "1.00", "-999.00", "1E+2", "-Infinity"]).map(Decimal),
)
zones = st.sampled_from([dt.UTC, dt.timezone(dt.timedelta(hours=1))])
start = dt.datetime(2023, 12, 31, 23)
moments = small.map(lambda hours: start + dt.timedelta(hours=hours, microseconds=hours % 2))
words = st.text("a/é😀", max_size=3)
ORDERED = [
    numbers,
    texts,
    st.lists(numbers, max_size=3).map(tuple) | st.builds(Point, small, numbers),
    st.tuples(texts, st.lists(small, max_size=3).map(tuple)),
    st.builds(City, texts, small, texts),
    st.binary(max_size=2),
    words.map(pathlib.PurePosixPath) | words.map(pathlib.Path),
    moments,
    moments.map(dt.datetime.date),
    moments.map(dt.datetime.time),
    st.builds(lambda moment, zone: moment.replace(tzinfo=zone), moments, zones),
    moments.map(lambda moment: moment - start),
    moments.map(lambda moment: np.datetime64(moment, "ns")),
    small.map(np.int32) | small.map(np.float32) | small,
]
UNORDERED = [
    st.frozensets(numbers | texts, max_size=2),
    st.sampled_from([*Colour, None, int, City, 1j, 1 + 0j, 1, b"a", "a", ("a",)]),
]
RECORD = np.array([(1, 2.5)], dtype=[("id", "i4"), ("price", "f8")])[0]
payloads = st.recursive(
    st.one_of(*ORDERED, *UNORDERED, st.just(RECORD)).filter(lambda x: type(x) is not frozenset),
    lambda inner: (
        st.fixed_dictionaries({"b": inner, "a": small})
        | st.lists(inner, max_size=2)
        | st.dictionaries(words | small, inner, max_size=3)
    ),
    max_leaves=3,
)


def groups(pairs):
    found = {}
    for key, value in pairs:
        found.setdefault(key, []).append(value)
    return found


def by_key(pairs):
    return sorted(pairs, key=lambda pair: pair[0])


def cogroup(left, right):
    lefts, rights = groups(left), groups(right)
    return by_key((key, (lefts.get(key, []), rights.get(key, []))) for key in {**lefts, **rights})


def tag(pair):
    return pair[0], {"z": pair[1], "a": None}


def first(pair):
    return pair[0]


# Each takes pairs to pairs: as a dataset, and as a list.
STEPS = {
    "map": (lambda d, _: d.map(tag), lambda xs, _: list(map(tag, xs))),
    "flat_map": (
        lambda d, _: d.flat_map(lambda pair: [pair] * (len(repr(pair[0])) % 3)),
        lambda xs, _: [x for x in xs for _ in range(len(repr(x[0])) % 3)],
    ),
    "filter": (lambda d, _: d.filter(first), lambda xs, _: list(filter(first, xs))),
    "filter_keys": (lambda d, _: d.filter_keys(bool), lambda xs, _: list(filter(first, xs))),
    "map_values": (
        lambda d, _: d.map_values(lambda value: Point(value, 0)),
        lambda xs, _: [(key, Point(value, 0)) for key, value in xs],
    ),
    "Prolog filter": (lambda d, _: d.filter("[_-_]>>true"), lambda xs, _: xs),
    "cache": (lambda d, _: d.cache(), lambda xs, _: xs),
    "union": (lambda d, ys: d.union(ys), lambda xs, ys: xs + ys),
    "group": (lambda d, _: d.group_by_key(), lambda xs, _: by_key(groups(xs).items())),
    "count": (
        lambda d, _: d.reduce_by_key("length"),
        lambda xs, _: by_key((key, len(values)) for key, values in groups(xs).items()),
    ),
    "Prolog sum": (
        lambda d, _: d.map_values("[_, 2]>>true").reduce_by_key("sum_list"),
        lambda xs, _: by_key((key, 2 * len(values)) for key, values in groups(xs).items()),
    ),
    "sum": (
        lambda d, _: d.map_values(lambda _: 1).reduce_by_key(sum, partial=True),
        lambda xs, _: by_key((key, len(values)) for key, values in groups(xs).items()),
    ),
    "last": (
        lambda d, _: d.reduce_by_key(lambda values: values[-1]),
        lambda xs, _: by_key((key, values[-1]) for key, values in groups(xs).items()),
    ),
    "join": (
        lambda d, ys: d.join(ys),
        lambda xs, ys: by_key((k, (x, y)) for k, x in xs for y in groups(ys).get(k, [])),
    ),
    "cogroup": (lambda d, ys: d.cogroup(ys), cogroup),
    "sort_by": (lambda d, _: d.sort_by(first), lambda xs, _: by_key(xs)),
    "top_by": (
        lambda d, _: d.top(3, by=first),
        lambda xs, _: sorted(xs, key=first, reverse=True)[:3],
    ),
}
ON_KEYS = {
    "sort": (lambda d, _: d.sort(), lambda xs, _: sorted(xs)),
    "top": (lambda d, _: d.top(2), lambda xs, _: sorted(xs, reverse=True)[:2]),
    "distinct": (lambda d, _: d.distinct(), lambda xs, _: sorted(dict.fromkeys(xs))),
    "intersection": (
        lambda d, ys: d.intersection(ys),
        lambda xs, ys: sorted(x for x in dict.fromkeys(xs) if x in set(ys)),
    ),
}
for_each = settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck))


def two_lists(kinds):
    return st.sampled_from(kinds).flatmap(
        lambda keys: st.tuples(*[st.lists(st.tuples(keys, payloads), max_size=8)] * 2)
    )


@for_each
@given(
    two_lists(ORDERED),
    st.lists(st.sampled_from(sorted(STEPS)), max_size=3),
    st.sampled_from([None, *sorted(ON_KEYS)]),
    st.sampled_from([{}, {"chunk_size": 1}, {"optimise": False}]),
)
def test_pipelines(c, lists, names, ending, options):
    expected, other = lists
    dataset = c.dataset(expected)
    for name in names:
        dataset, expected = STEPS[name][0](dataset, other), STEPS[name][1](expected, other)
    if ending:
        keys = list(map(first, other))
        dataset = ON_KEYS[ending][0](dataset.keys(), keys)
        expected = ON_KEYS[ending][1](list(map(first, expected)), keys)
    assert repr(dataset.collect(history=False, **options)) == repr(expected)


@for_each
@given(two_lists([*ORDERED, *UNORDERED]))
def test_jobs(c, lists):
    pairs = lists[0] + lists[1]
    assert c.map(first, pairs) == list(map(first, pairs))
    values = [value for _, value in pairs]
    assert repr(c.map(lambda value: value, values)) == repr(values)
    expected = {key: repr(values) for key, values in groups(pairs).items()}
    assert c.map_reduce_by_key(lambda pair: [pair], repr, pairs) == expected
    counts = collections.Counter(map(first, pairs))
    summed = c.map_reduce_by_key(lambda pair: [(pair[0], np.int8(1))], "sum_list", pairs)
    assert sorted(map(repr, summed.items())) == sorted(map(repr, counts.items()))
    assert c.dataset(pairs).reduce_by_key("length").to_dict(history=False) == counts
