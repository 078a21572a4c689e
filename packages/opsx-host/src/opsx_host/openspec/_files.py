"""Reads a project's files, and never one that a link puts outside it."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from opsx_host.files import real

MAX_FILE_BYTES = 2_000_000


def bytes_inside(root: Path, path: Path, limit: int = MAX_FILE_BYTES) -> bytes | None:
    """Read a regular file under `root`, unless it is unreadable or has more than `limit` bytes."""
    # Many of the files asked for do not exist, and resolving links takes ten times as long.
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file can raise)
        return None
    target = real(path)
    try:
        inside = target.is_relative_to(root)
        return target.read_bytes() if inside and target.stat().st_size <= limit else None
    except OSError:
        return None


def text_inside(root: Path, path: Path) -> str | None:
    """Read a file under `root`, if it is text."""
    content = bytes_inside(root, path)
    try:
        text = None if content is None else decode(content)
    except UnicodeDecodeError:
        return None
    return None if text is None or "\0" in text else text


def decode(content: bytes, errors: str = "strict") -> str:
    """Decode UTF-8, or the UTF-16 that PowerShell writes, and drop the byte order mark."""
    return content.decode(json.detect_encoding(content), errors)


def walk(root: Path, folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """List a folder's files. A linked folder outside `root` is listed instead of entered."""
    here = real(folder)
    if here in above:
        return
    try:
        with os.scandir(folder) as found:
            entries = sorted(found, key=lambda entry: entry.name)
    except OSError:
        return
    for entry in entries:
        path = folder / entry.name
        leaves = entry.is_symlink() and not real(path).is_relative_to(root)
        if not leaves and os.path.isdir(path):  # noqa: PTH112 (Path.is_dir can raise)
            yield from walk(root, path, above | {here})
        else:
            yield path
