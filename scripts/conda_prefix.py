"""Build a conda-forge prefix with SWI-Prolog, MPI and Python, without any conda tool.

Usage: python conda_prefix.py PREFIX [MPI], where MPI is `mpich` (the default) or `openmpi`.
"""

import asyncio
import sys
from pathlib import Path

from rattler import VirtualPackage, install, solve

PYTHON = (Path(__file__).resolve().parents[1] / ".python-version").read_text().strip()
PACKAGES = ["swi-prolog >=9.2", f"python {PYTHON}.*", "pip"]


async def build(prefix: Path, mpi: str = "mpich") -> None:
    records = await solve(
        ["conda-forge"], [*PACKAGES, mpi], virtual_packages=VirtualPackage.detect()
    )
    await install(records, prefix, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    asyncio.run(build(Path(sys.argv[1]).resolve(), *sys.argv[2:]))
