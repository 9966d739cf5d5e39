"""Where our Prolog library is, and which SWI-Prolog it needs."""

from pathlib import Path

LIBRARY = Path(__file__).resolve().parent / "pl"
OLDEST_PROLOG = 90200
