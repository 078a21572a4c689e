"""Finds and ends the processes of one world, however they were detached."""

import contextlib
import os
import signal
from pathlib import Path

MARK = "OPSX_TEST_WORLD"


def running(world: Path) -> dict[int, str]:
    """Command lines by pid, of the processes that inherited this world's mark."""
    mark = os.fsencode(f"{MARK}={world}")
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):  # gone already, or another user's
            if mark in (folder / "environ").read_bytes().split(b"\0"):
                arguments = (folder / "cmdline").read_bytes().replace(b"\0", b" ")
                found[int(folder.name)] = os.fsdecode(arguments).strip()
    return found


def end(world: Path) -> None:
    """Kill them, and any that they start meanwhile."""
    while pids := running(world):
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
