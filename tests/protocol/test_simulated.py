from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.simulator import ProtocolError, Scenario, simulate
from prolog_mr.protocol.job import JobState
from prolog_mr.protocol.routes import Ring
from prolog_mr.protocol.snapshot import Snapshot, Verdict

COSTS = {
    "even": lambda items: lambda position: 0.001,
    "free": lambda items: lambda position: 0.0,
    "first tenth": lambda items: lambda position: 0.01 if position < items / 10 else 1e-6,
    "last tenth": lambda items: lambda position: 0.01 if position > items * 0.9 else 1e-6,
    "spiky": lambda items: lambda position: 0.02 if position * 7919 % 31 == 0 else 1e-5,
}


@settings(max_examples=150)
@given(
    ranks=st.integers(1, 20),
    items=st.integers(0, 200),
    shape=st.sampled_from(sorted(COSTS)),
    workers=st.integers(1, 3),
    latency=st.sampled_from([1e-5, 1e-3]),
    result_rate=st.sampled_from([20, 1000, 1e9]),
    idle_origin=st.booleans(),
    posts=st.booleans(),
    seed=st.integers(0, 1 << 32),
)
def test_every_chunk_runs_once_and_the_job_ends(
    ranks, items, shape, workers, latency, result_rate, idle_origin, posts, seed
):
    cost = COSTS[shape](items)
    several = ranks > 1
    outcome = simulate(
        Scenario(
            ranks,
            items,
            cost,
            workers,
            latency=latency,
            result_rate=result_rate,
            idle_origin=idle_origin and several,
            post_chance=0.3 * (posts and several),
            seed=seed,
        )
    )
    assert outcome.seconds >= sum(map(cost, range(items))) / (ranks * workers) * 0.999


@pytest.mark.parametrize("ranks", [17, 65, 100, 256])
def test_large_rings(ranks):
    items = 10 * ranks
    assert simulate(Scenario(ranks, items, COSTS["first tenth"](items), seed=ranks)).steals > 0


def test_stealing_spreads_skewed_cost():
    assert simulate(Scenario(4, 4000, COSTS["last tenth"](4000))).efficiency > 0.9


def test_work_on_one_rank_reaches_those_whose_requests_skip_it():
    scenario = Scenario(40, 200_000, lambda position: 0.1 if position < 5000 else 0.0)
    assert simulate(scenario).efficiency > 0.8


def test_the_origin_is_not_sent_more_results_than_it_takes():
    scenario = Scenario(24, 12_000, lambda position: 0.01, handling=0.002, result_rate=100)
    assert simulate(scenario).efficiency > 0.8
    assert simulate(replace(scenario, result_rate=1e9)).efficiency < 0.5


def test_the_same_seed_gives_the_same_run():
    scenario = Scenario(5, 300, COSTS["spiky"](300), post_chance=0.2, seed=7)
    assert simulate(scenario) == simulate(scenario)


def many_runs(post_chance=0.0, ranks=4, **settings):
    items = 15 * ranks
    scenario = Scenario(ranks, items, COSTS["last tenth"](items), latency=0.002, **settings)
    for seed in range(60):
        simulate(replace(scenario, post_chance=post_chance, seed=seed))


@pytest.mark.parametrize("post_chance", [0.0, 0.5])
def test_a_snapshot_that_ignores_channels_is_caught(monkeypatch, post_chance):
    many_runs(post_chance)
    monkeypatch.setattr(Snapshot, "on_data", lambda self, sender: None)
    with pytest.raises(ProtocolError, match="ended early"):
        many_runs(post_chance)


def test_a_snapshot_that_leaves_out_the_short_cuts_is_caught(monkeypatch):
    many_runs(ranks=6)
    make = Ring.__init__

    def plain(self, ranks, rank):
        make(self, ranks, rank)
        del self.successors[1:], self.predecessors[1:]

    monkeypatch.setattr(Ring, "__init__", plain)
    with pytest.raises(ProtocolError, match="ended early"):
        many_runs(ranks=6)


def test_a_report_that_leaves_results_behind_is_caught(monkeypatch):
    many_runs(result_rate=20)
    make = Snapshot.__init__
    monkeypatch.setattr(Snapshot, "__init__", lambda *arguments: make(*arguments[:-1], list))
    with pytest.raises(ProtocolError, match="ended early"):
        many_runs(result_rate=20)


def test_a_team_that_records_while_active_is_caught(monkeypatch):
    advance = Snapshot.advance
    monkeypatch.setattr(Snapshot, "advance", lambda self, passive: advance(self, True))
    with pytest.raises(ProtocolError, match="ended early"):
        many_runs()


def test_an_origin_that_takes_one_snapshot_only_is_caught(monkeypatch):
    advance = Verdict.advance
    monkeypatch.setattr(
        Verdict, "advance", lambda self, passive: advance(self, passive and not self.own.number)
    )
    with pytest.raises(ProtocolError, match="does not end"):
        many_runs()


def test_loot_that_arrives_twice_is_caught(monkeypatch):
    on_request = JobState._on_steal_request
    monkeypatch.setattr(
        JobState,
        "_on_steal_request",
        lambda self, request: [
            copy
            for action in on_request(self, request)
            for copy in [action] * (2 if hasattr(getattr(action, "message", None), "loot") else 1)
        ],
    )
    with pytest.raises(ProtocolError, match="runs twice"):
        many_runs()
