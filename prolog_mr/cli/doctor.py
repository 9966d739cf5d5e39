"""Check SWI-Prolog, Janus, MPI and the CPU layout, and say how to mend what is wrong.

Each check runs in a process of its own, because a broken library may crash whoever loads it.
"""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from prolog_mr.installation import LIBRARY, OLDEST_PROLOG, dotted

PATIENCE = 60  # Seconds for one check.
PACK = "name(prolog_mr).\ntitle('A link to the Prolog library of the Python package').\n"

INSTALL_PROLOG = (
    "Install SWI-Prolog 9.2 or later, from https://www.swi-prolog.org/Download.html or with"
    " `conda install -c conda-forge swi-prolog`, and put its swipl on PATH."
)
PIP = f"{shlex.quote(sys.executable)} -m pip install"

FACTS_GOAL = """
    current_prolog_flag(version, Version), writeln(Version),
    current_prolog_flag(home, Home), writeln(Home)
"""
LIBRARY_GOAL = """
    absolute_file_name(library(prolog_mr), File, [file_type(prolog), access(read)]), writeln(File)
"""
PYTHON_GOAL = """
    use_module(library(prolog_mr/base/python)),
    catch(python_call(sys:executable, Python), Error, (print_message(error, Error), halt(1))),
    writeln(Python)
"""
LAYOUT_GOAL = """
    getenv('PROLOG_MR_LIBRARY', Library), atom_concat(Library, '/prolog_mr/team/placement', File),
    use_module(File),
    auto_workers(1, 0, Workers), allowed_cpus(Cpus), core_count(Cpus, Cores), length(Cpus, Count),
    format('~d CPU(s) on ~d core(s); ~d worker(s) by default~n', [Count, Cores, Workers]),
    forall(cpu_quota(Quota), format('the control group allows the time of ~2f CPU(s)~n', [Quota])),
    host_sockets(Sockets),
    forall(member(Socket-Near, Sockets), format('socket ~d: CPUs ~w~n', [Socket, Near])),
    (   Sockets = [_]
    ->  writeln('one socket, so workers are not bound')
    ;   writeln('each worker is bound to a socket')
    )
"""
COMPILE_GOAL = """
    getenv('PROLOG_MR_LIBRARY', Library), atom_concat(Library, '/prolog_mr/base/precompile', File),
    use_module(File), precompile
"""
COMPILE_CODE = """
import os, janus_swi
if os.access(os.path.dirname(janus_swi.__file__), os.W_OK):
    janus_swi.query_once("qcompile(library(janus))")
"""
JANUS_CODE = """
import janus_swi
print(janus_swi.query_once("current_prolog_flag(version, V)")["V"])
"""
MPI_CODE = """
import mpi4py
mpi4py.rc.initialize = False
from mpi4py import MPI
print(f"mpi4py {mpi4py.__version__},", *MPI.Get_library_version().splitlines()[0].split())
"""
PROCESSES_CODE = """
import prolog_mr
prolog_mr.init(processes=2, workers=1)
with prolog_mr.Communicator("doctor", {1: 1}) as remote:
    assert remote.map_reduce("succ", "sum_list", [1, 2, 3]) == 9
"""


@dataclass(frozen=True)
class Finding:
    """The outcome of one check. A warning concerns something that not everyone needs."""

    status: Literal["ok", "warning", "problem"]
    subject: str
    detail: str
    remedy: str = ""


class CheckFailed(Exception):
    """A check's process did not succeed. The message is what it last said."""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--compile", action="store_true", help="write .qlf files, which halve the start-up time"
    )
    parser.add_argument("--swipl", metavar="PATH", help="the swipl to check (default: on PATH)")
    parser.add_argument(
        "--link",
        action="store_true",
        help="make swipl find library(prolog_mr) and this Python, and check only that",
    )
    parser.add_argument(
        "--user",
        action="store_true",
        help="link for this user alone, as happens anyway if swipl's home cannot be written",
    )


def run(args: Namespace) -> int:
    healthy = True
    for finding in _examine(args):
        first, *more = finding.detail.splitlines()
        print(f"{finding.status:8} {finding.subject:19} {first}", flush=True)
        for line in [*more, *finding.remedy.splitlines()]:
            print(f"{'':28} {line}", flush=True)
        healthy &= finding.status != "problem"
    return 0 if healthy else 1


def _examine(args: Namespace) -> Iterator[Finding]:
    swipl = _program(args.swipl or "swipl")
    prolog, home = _check_prolog(swipl, args.swipl or "swipl")
    yield prolog
    if swipl and home:
        link = _link_path(home, for_user=args.user)
        if args.link and (link.is_symlink() or _check_library(swipl, link).status != "ok"):
            _make_link(link)
        library = _check_library(swipl, link)
        if args.link and library.status != "ok":
            library = Finding("problem", library.subject, library.detail, "Remove that copy.")
        yield library
        if args.compile:
            yield _compile(swipl)
    if args.link or args.compile:
        return
    janus = _check_janus()
    yield janus
    if swipl and home:
        yield _check_python_from(swipl)
    yield _check_mpi()
    if janus.status == "ok":
        yield _check_processes()
    if swipl and home:
        yield _check_layout(swipl)
    else:
        yield Finding("warning", "CPU layout", "unknown until SWI-Prolog works")


def _program(name: str) -> str | None:
    """Look on PATH, and then in this environment, which need not be activated."""
    return shutil.which(name) or shutil.which(name, path=Path(sys.executable).parent)


def _output(*command: str) -> list[str]:
    environment = {**os.environ, "PROLOG_MR_LIBRARY": str(LIBRARY)}
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=PATIENCE,
            env=environment,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise CheckFailed(str(error)) from error
    if done.returncode < 0:
        raise CheckFailed(f"crashed: {signal.strsignal(-done.returncode)}")
    if done.returncode:
        raise CheckFailed((done.stderr.strip().splitlines() or [f"status {done.returncode}"])[-1])
    return done.stdout.splitlines()


def _prolog(swipl: str, goal: str) -> list[str]:
    return _output(swipl, "-q", "-f", "none", "-g", " ".join(goal.split()), "-t", "halt")


def _python(code: str) -> list[str]:
    return _output(sys.executable, "-c", code)


def _check_prolog(swipl: str | None, name: str) -> tuple[Finding, Path | None]:
    """The finding, and the home directory of a swipl that will do."""
    subject = "SWI-Prolog"
    if swipl is None:
        return Finding("problem", subject, f"{name} was not found", INSTALL_PROLOG), None
    try:
        number, home = _prolog(swipl, FACTS_GOAL)
        version = int(number)
    except (CheckFailed, ValueError) as error:
        return Finding("problem", subject, f"{swipl} does not work: {error}", INSTALL_PROLOG), None
    detail = f"{dotted(version)} at {swipl}"
    if version < OLDEST_PROLOG:
        return Finding("problem", subject, f"{detail} is too old", INSTALL_PROLOG), None
    return Finding("ok", subject, detail), Path(home)


def _link_path(home: Path, *, for_user: bool) -> Path:
    """Where a link to the library is found: among swipl's extensions, or in a pack of the user."""
    extensions = home / "library" / "ext"
    if not for_user and os.access(extensions, os.W_OK):
        return extensions / "prolog_mr"
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    return data / "swi-prolog" / "pack" / "prolog_mr" / "prolog"


def _make_link(link: Path) -> None:
    if link.is_symlink():
        link.unlink()
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(LIBRARY)
    link.with_suffix(".python").write_text(f"{sys.executable}\n", encoding="utf-8")
    if link.name == "prolog":
        link.with_name("pack.pl").write_text(PACK, encoding="utf-8")


def _check_library(swipl: str, link: Path) -> Finding:
    subject = "library(prolog_mr)"
    remedy = (
        f"Run `prolog-mr doctor --link`, which links {link} to {LIBRARY}.\n"
        f"Or start Prolog with `swipl -p {shlex.quote(f'library={LIBRARY}')}`."
    )
    try:
        found = Path(_prolog(swipl, LIBRARY_GOAL)[-1]).resolve().parent
    except CheckFailed:
        return Finding("warning", subject, "swipl does not find it", remedy)
    if found != LIBRARY:
        return Finding("warning", subject, f"swipl finds another copy, in {found}", remedy)
    return Finding("ok", subject, str(found))


def _compile(swipl: str) -> Finding:
    subject = "Quick-load files"
    try:
        _prolog(swipl, COMPILE_GOAL)
        _python(COMPILE_CODE)
    except CheckFailed as error:
        return Finding("warning", subject, str(error), "The library works without them.")
    return Finding("ok", subject, "compiled where they can be written")


def _check_janus() -> Finding:
    subject = "Prolog from Python"
    remedy = (
        "Janus is compiled against one SWI-Prolog. With swipl 9.2 or later on PATH, run\n"
        f"CFLAGS='-O2 -std=gnu17' {PIP} --force-reinstall --no-cache-dir janus-swi"
    )
    try:
        version = int(_python(JANUS_CODE)[-1])
    except CheckFailed as error:
        return Finding("problem", subject, f"Janus does not load: {error}", remedy)
    detail = f"Janus embeds SWI-Prolog {dotted(version)}"
    if version < OLDEST_PROLOG:
        return Finding("problem", subject, f"{detail}, which is too old", remedy)
    return Finding("ok", subject, detail)


def _check_python_from(swipl: str) -> Finding:
    subject = "Python from Prolog"
    try:
        return Finding("ok", subject, f"swipl starts {_prolog(swipl, PYTHON_GOAL)[-1]}")
    except CheckFailed as error:
        remedy = "swipl needs this for several processes, and for the history of pipelines."
        return Finding("warning", subject, str(error).removeprefix("ERROR: "), remedy)


def _check_mpi() -> Finding:
    try:
        return Finding("ok", "MPI", _python(MPI_CODE)[-1])
    except CheckFailed as error:
        remedy = f"One machine needs no MPI. For several, run `{PIP} mpich mpi4py`."
        return Finding("warning", "MPI", f"no MPI library loads: {error}", remedy)


def _check_processes() -> Finding:
    subject = "Two processes"
    try:
        _python(PROCESSES_CODE)
    except CheckFailed as error:
        remedy = "Start your program under mpiexec instead."
        return Finding("warning", subject, f"a job on a second process failed: {error}", remedy)
    return Finding("ok", subject, "a job ran on a second process")


def _check_layout(swipl: str) -> Finding:
    try:
        return Finding("ok", "CPU layout", "\n".join(_prolog(swipl, LAYOUT_GOAL)))
    except CheckFailed as error:
        return Finding("problem", "CPU layout", str(error), "Install prolog_mr again.")
