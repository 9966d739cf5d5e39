import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prolog_mr.protocol.job import JobState
from prolog_mr.protocol.simulator import ProtocolError, Scenario, simulate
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
    ranks=st.integers(1, 12),
    items=st.integers(0, 200),
    shape=st.sampled_from(sorted(COSTS)),
    workers=st.integers(1, 3),
    latency=st.sampled_from([1e-5, 1e-3]),
    idle_origin=st.booleans(),
    posts=st.booleans(),
    seed=st.integers(0, 1 << 32),
)
def test_every_chunk_runs_once_and_the_job_ends(
    ranks, items, shape, workers, latency, idle_origin, posts, seed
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
            idle_origin=idle_origin and several,
            post_chance=0.3 * (posts and several),
            seed=seed,
        )
    )
    assert outcome.seconds >= sum(map(cost, range(items))) / (ranks * workers) * 0.999


@pytest.mark.parametrize("ranks", [32, 100, 256])
def test_large_rings(ranks):
    items = 10 * ranks
    assert simulate(Scenario(ranks, items, COSTS["first tenth"](items), seed=ranks)).steals > 0


def test_stealing_spreads_skewed_cost():
    assert simulate(Scenario(4, 4000, COSTS["last tenth"](4000))).efficiency > 0.9


def test_the_same_seed_gives_the_same_run():
    scenario = Scenario(5, 300, COSTS["spiky"](300), post_chance=0.2, seed=7)
    assert simulate(scenario) == simulate(scenario)


def many_runs(post_chance=0.0):
    for seed in range(60):
        cost = COSTS["last tenth"](60)
        simulate(Scenario(4, 60, cost, latency=0.002, post_chance=post_chance, seed=seed))


@pytest.mark.parametrize("post_chance", [0.0, 0.5])
def test_a_snapshot_that_ignores_channels_is_caught(monkeypatch, post_chance):
    many_runs(post_chance)
    monkeypatch.setattr(Snapshot, "on_data", lambda self, sender: None)
    with pytest.raises(ProtocolError, match="ended early"):
        many_runs(post_chance)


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
