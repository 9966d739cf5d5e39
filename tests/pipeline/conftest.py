import pytest


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Each test has a store of its own."""
    monkeypatch.setenv("PROLOG_MR_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("PROLOG_MR_HISTORY", raising=False)
    return tmp_path / "home"
