"""The main program of the Python that a plain `swipl` starts: see pl/prolog_mr/base/companion.pl.

Up to the greeting it runs on older Pythons too, so that a wrong one can say what it lacks.
"""

import os
import signal
import sys

_environment = dict(os.environb)  # As swipl last described it.


def main(version: int, descriptors: list[int]) -> None:
    # Out of reach of Ctrl-C, which is for swipl to handle. It stays in swipl's session, so that the
    # system hangs up on it if it is stopped when swipl ends.
    os.setpgid(0, 0)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # It prints from the background.
    for descriptor in descriptors:
        os.set_inheritable(descriptor, False)
    complaint = _complaint(version)
    os.write(descriptors[1], f"{complaint or 'ready'}\n".encode("ascii", "backslashreplace"))
    if complaint:
        os._exit(1)

    from prolog_mr import bridge
    from prolog_mr.cluster import linux

    linux.continue_when_parent_ends()
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    bridge.consult_own("entry/companion")
    bridge.apply("prolog_mr_companion_end", "serve", descriptors)


def _complaint(version: int) -> str | None:
    if sys.version_info < (3, 15):  # noqa: UP036
        return "it is older than 3.15"
    try:
        import prolog_mr.companion

        if not os.path.samefile(prolog_mr.companion.__file__, __file__):
            return f"it has another copy, in {os.path.dirname(prolog_mr.companion.__file__)}"
        from prolog_mr import bridge, installation
    except Exception as error:
        return " ".join(str(error).split()).rstrip(".")
    if bridge.prolog_version() != version:
        return installation.mismatch(bridge.prolog_version(), version)
    return None


def follow(directory: str, variables: list[list[str]]) -> None:
    """Take over what swipl has changed. Each character of a variable stands for a byte."""
    global _environment
    now = {name.encode("latin-1"): value.encode("latin-1") for name, value in variables if name}
    for name in _environment.keys() - now.keys():
        os.environb.pop(name, None)
    os.environb.update(now.items() - _environment.items())
    _environment = now
    if os.access(directory, os.X_OK):
        os.chdir(directory)


def keep_thread_state() -> None:
    import ctypes

    ctypes.pythonapi.PyGILState_Ensure()


if __name__ == "__main__":
    main(int(sys.argv[1]), list(map(int, sys.argv[2:])))
