"""Where our Prolog library is, and which SWI-Prolog it needs."""

from pathlib import Path

LIBRARY = Path(__file__).resolve().parent / "pl"
OLDEST_PROLOG = 90200


def dotted(version: int) -> str:
    return f"{version // 10000}.{version // 100 % 100}.{version % 100}"


def mismatch(embedded: int, swipl: int) -> str:
    """Processes exchange terms and code in forms that change from one release to the next."""
    return (
        f"its janus-swi is built against SWI-Prolog {dotted(embedded)}, not {dotted(swipl)}, "
        "and needs `pip install --force-reinstall --no-cache-dir janus-swi`"
    )
