"""Keeps what errors have taught in a file, which every omp and command of this machine reads."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import attrs

from opsx_host.files import replace
from opsx_routing import Outage, Outages


class OutageFile:
    """A file that is missing, damaged or read-only costs only the sharing."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._outages = Outages()
        self._version: tuple[int, int] | None = None

    def read(self) -> Outages:
        """Return what is known, by any process."""
        with suppress(OSError, ValueError, TypeError, AttributeError, KeyError):
            status = self._path.stat()
            if self._version != (status.st_ino, status.st_mtime_ns):
                self._version = (status.st_ino, status.st_mtime_ns)
                stored = json.loads(self._path.read_bytes()).items()
                self._outages = Outages(
                    {
                        name: Outage(it["kind"], float(it["until"]), bool(it["reported"]))
                        for name, it in stored
                    }
                )
        return self._outages

    def update(self, learn: Callable[[Outages], Outages]) -> None:
        """Change what is known."""
        before = self.read()
        self._outages = learn(before)
        if self._outages == before:
            return
        import fcntl

        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.with_suffix(".lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                # Another process may have written since the first read.
                self._outages, self._version = before, None
                self._outages = learn(self.read())
                stored = {name: attrs.asdict(it) for name, it in self._outages.known.items()}
                replace(self._path, [json.dumps(stored).encode()])
