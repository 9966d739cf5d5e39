import pytest

from tests.processes.chaos import run_seeds


def test_kills_and_freezes_change_no_answer():
    assert run_seeds(range(8), processes=3) == []


@pytest.mark.slow
@pytest.mark.timeout(1200)
@pytest.mark.parametrize("batch", range(4))
def test_two_hundred_seeds(batch):
    assert run_seeds(range(50 * batch, 50 * batch + 50), processes=2 + batch % 2) == []
