"""Keeps what a start has compiled or parsed, in one file, for the next start."""

import marshal
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any

#: Given a key that decides the result, and the work that makes it, returns the result.
Kept = Callable[[str, Callable[[], Any]], Any]


@contextmanager
def keeping(file: Path) -> Iterator[Kept]:
    """Answer from the file where it can, and rewrite it if there was anything new."""
    known = _read(file)
    used: set[str] = set()
    new: dict[str, bytes] = {}

    def kept(key: str, work: Callable[[], Any]) -> Any:
        # A result is handed out only once, since whoever gets it may change it.
        if key in known:
            used.add(key)
            return known.pop(key)
        result = work()
        if key not in used:
            # marshal refuses a table that holds a date.
            with suppress(ValueError):
                new[key] = marshal.dumps(result)
        return result

    yield kept
    if new:
        entries = {key: result for key, result in _read(file).items() if key in used}
        entries.update((key, marshal.loads(result)) for key, result in new.items())
        with suppress(OSError):
            draft = file.with_suffix(f".{os.getpid()}")
            draft.write_bytes(marshal.dumps(entries))
            draft.replace(file)


def _read(file: Path) -> dict[str, Any]:
    try:
        # Mapped, since fresh memory for a copy costs more than the reading.
        with file.open("rb") as opened, mmap(opened.fileno(), 0, access=ACCESS_READ) as content:
            return dict(marshal.loads(content))
    except (OSError, EOFError, ValueError, TypeError):
        return {}
