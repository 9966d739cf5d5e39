import contextlib
import subprocess
import sys
import time

import psutil

from tests.conftest import swipl_command

PRELUDE = """:- use_module(library(prolog_mr)).
:- prompt(_, '').
say(Term) :- print(Term), nl, flush_output.
"""


class Session:
    """A program that runs while the test talks to it. Nothing of it outlives the test."""

    def __init__(self, folder, program, *, ranks=None, python=False, prefix=(), env=None):
        script = folder / ("main.py" if python else "main.pl")
        script.write_text(program if python else PRELUDE + program)
        command = [sys.executable, script] if python else swipl_command(script, ranks=ranks)
        self.errors = folder / "errors.txt"
        with self.errors.open("w") as errors:
            self.process = subprocess.Popen(
                [*prefix, *command],
                cwd=folder,
                env=env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                start_new_session=True,
            )
        self.seen = {psutil.Process(self.process.pid)}

    def line(self):
        return self.process.stdout.readline().strip()

    def expect(self, text):
        assert self.line() == text, self.errors.read_text()

    def proceed(self):
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.write("go.\n")
            self.process.stdin.flush()

    def finish(self):
        self.proceed()
        return self.process.wait(60)

    def family(self):
        found = []
        with contextlib.suppress(psutil.Error):
            found = psutil.Process(self.process.pid).children(recursive=True)
        self.seen.update(found)
        return found

    def workers(self):
        """The worker processes that the program has started, without their launcher."""
        found = []
        for process in self.family():
            with contextlib.suppress(psutil.Error):
                if process.cmdline()[2:4] == ["-m", "prolog_mr.cluster.worker"]:
                    found.append(process)
        return found

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        if self.process.poll() is None:
            self.family()
        for process in self.seen:
            with contextlib.suppress(psutil.Error):
                process.kill()
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.close()
        self.process.stdout.close()
        self.process.wait()


def wait_until(condition, seconds=15):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def all_gone(processes, seconds=15):
    def gone(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    return wait_until(lambda: all(map(gone, processes)), seconds)
