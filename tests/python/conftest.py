import subprocess
import sys
import textwrap

import pytest


@pytest.fixture
def script(tmp_path):
    """Run a program in a new Python, in the test's folder, and give what it printed."""

    def run(program, *, status=0, env=None):
        (tmp_path / "job.py").write_text(textwrap.dedent(program), encoding="utf-8")
        done = subprocess.run(
            [sys.executable, "-B", "job.py"],
            cwd=tmp_path,
            env=env,
            capture_output=True,
            text=True,
            timeout=100,
            stdin=subprocess.DEVNULL,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    return run
