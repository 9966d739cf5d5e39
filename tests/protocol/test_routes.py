import pytest

from prolog_mr.protocol.results import Results
from prolog_mr.protocol.routes import Ring, branches


def lap(ranks, thief):
    asked = [Ring(ranks, thief).next_asked(thief)]
    while asked[-1] != thief:
        asked.append(Ring(ranks, asked[-1]).next_asked(thief))
    return asked[:-1]


def test_a_small_ring_asks_everyone():
    assert lap([0, 2, 5, 9], 5) == [2, 0, 9]
    assert lap([0], 0) == []


def test_a_lap_of_a_large_ring_is_short():
    assert [100 - rank for rank in lap(range(101), 100)] == [1, 2, 3, 4, 8, 12, 16, 32, 48, 64]
    assert len(lap(range(4096), 7)) == 18


@pytest.mark.parametrize("count", [2, 5, 6, 17, 65, 1000])
def test_loot_travels_on_channels_that_the_snapshot_records(count):
    ranks = range(0, 3 * count, 3)
    for rank in lap(ranks, 3):
        for _ in range(3):
            if rank != 3:
                ring = Ring(ranks, rank)
                sender, rank = rank, ring.towards(3)
                assert rank in ring.successors
                assert sender in Ring(ranks, rank).predecessors
        assert rank == 3


@pytest.mark.parametrize("fan_out", [1, 2, 16])
@pytest.mark.parametrize("caller", [0, 3])
def test_a_call_reaches_each_target_once(fan_out, caller):
    def reached(rank, targets):
        found = branches(rank, targets, fan_out)
        assert rank != 0 or len(found.keys() - {0}) <= fan_out
        for child, below in found.items():
            yield from below if child == rank else reached(child, below)

    targets = [0, 2, *range(3, 300, 2)]
    assert sorted(reached(caller, targets)) == targets


def test_results_wait_for_their_turn_and_keep_their_order():
    results = Results(1, 0, interval=0.2)
    steps = [results.add("a"), results.add("b"), results.on_tick(), results.add("c")]
    steps.append(results.on_tick())
    sent = [[action.message.payloads for action in actions] for actions in steps]
    assert sent == [[["a"]], [], [], [], [["b", "c"]]]
