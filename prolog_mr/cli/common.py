"""What the commands share."""

import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from importlib import import_module
lazy import threading

from prolog_mr.output import replace_file


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def add_compute_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("where to compute (by default, on every core)")
    group.add_argument("--workers", type=positive, metavar="N", help="workers per process")
    group.add_argument("--processes", type=positive, metavar="N", help="processes in all")
    group.add_argument(
        "--hosts",
        type=lambda text: text.split(","),
        metavar="A,B",
        help="start a process on each of these hosts",
    )


def start(args: Namespace, *entries: str) -> None:
    """Load the Prolog files `entries`, and start the processes.

    Under `mpiexec` only rank 0 returns.
    """
    from prolog_mr import bridge

    # Prolog loads without the GIL, so Python's own imports can go on meanwhile.
    importing = threading.Thread(target=import_module, args=["prolog_mr.communicator"])
    importing.start()
    try:
        with bridge.engine():
            bridge.start()
            for entry in entries:
                bridge.consult_own(entry)
    finally:
        importing.join()
    from prolog_mr.communicator import init

    init(args.processes, workers=args.workers, hosts=args.hosts)


def write_output(path: str | os.PathLike[str] | None, text: str) -> None:
    """Write to standard output, or replace the file at `path` in one step."""
    if path is None:
        sys.stdout.write(text)
    else:
        replace_file(path, text)
