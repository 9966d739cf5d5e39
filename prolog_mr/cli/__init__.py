"""The `prolog-mr` command. Each subcommand is a module, imported only when it is used."""

import argparse
import atexit
import gc
import os
import re
import sys
from collections.abc import Sequence
from importlib import import_module

from prolog_mr.errors import InstallationError, PrologError

COMMANDS = {
    "learn": "learn rules from tables, or Aleph's theory for a problem without Aleph",
    "predict": "classify the rows of a table by rules that were learned from tables",
    "coverage": "count the examples that each clause covers",
    "aleph": "run your own Aleph, accelerated",
    "history": "list recorded pipeline runs, or compare two",
    "explain": "show the plan and the timeline of a recorded run",
    "replay": "run a recorded pipeline again, and compare the result",
    "doctor": "check SWI-Prolog, Janus, MPI and the CPU layout",
}


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    atexit.register(gc.freeze)  # Spares the last collection, just before the process ends.
    try:
        args = _parser(arguments[0] if arguments else None).parse_args(arguments)
        status: int = args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (PrologError, InstallationError, OSError, ValueError) as error:
        print(f"prolog-mr: {_wording(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("prolog-mr: interrupted", file=sys.stderr)
        return 130
    return status


def _wording(error: Exception) -> str:
    """Prolog calls a file a source_sink."""
    return re.sub(
        r"^(\S+: )?source_sink `'?(.*?)'?' does not exist.*", r"\2 does not exist", str(error)
    )


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="prolog-mr", description="MapReduce for SWI-Prolog, across threads and machines."
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == chosen:
            module = import_module(f"prolog_mr.cli.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    return parser
