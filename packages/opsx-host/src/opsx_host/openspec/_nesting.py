"""Recognises a folder that only groups changes. OpenSpec takes neither it nor them for one."""

import os
from pathlib import Path

from opsx_host.openspec._files import walk
from opsx_host.openspec._schema import METADATA, matches, schema_of

_MAX_DEPTH = 3


def wraps_changes(root: Path, folder: Path) -> bool:
    """Say whether a folder has no file of its own, and a change somewhere below it."""
    _, folders, files = next(os.walk(folder), ("", [], []))
    if not folders or any(not name.startswith(".") for name in files):
        return False
    return not _looks_like_a_change(root, folder) and _has_change_below(root, folder, _MAX_DEPTH)


def _has_change_below(root: Path, folder: Path, depth: int) -> bool:
    return depth > 0 and any(
        _looks_like_a_change(root, child) or _has_change_below(root, child, depth - 1)
        for child in folder.glob("[!.]*/")
        if not child.is_symlink()
    )


def _looks_like_a_change(root: Path, folder: Path) -> bool:
    patterns = (METADATA, *schema_of(root, folder).artifacts, "specs/**")
    files = [path.relative_to(folder).as_posix() for path in walk(root, folder)]
    return any(matches(pattern, file) for pattern in patterns for file in files)
