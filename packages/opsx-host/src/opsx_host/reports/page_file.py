"""Puts the report on disk, whole or not at all, and never in a database's place."""

import os
from pathlib import Path

from opsx_host.errors import UserError
from opsx_host.files import real, replace
from opsx_host.paths import Paths

__all__ = ["page_path", "save_page"]

_SQLITE = b"SQLite format 3\0"
_COMPANIONS = ("-wal", "-shm", "-journal")


def page_path(name: str, paths: Paths) -> Path:
    """Resolve the file that the user named, or refuse it.

    Call this before the ledger is opened: closing any handle on it would drop SQLite's locks.
    """
    path = real(paths.cwd / os.path.expanduser(name))  # noqa: PTH111
    if name.endswith(("/", os.sep)) or (path.exists() and not path.is_file()):
        raise UserError("report.not_a_file", file=name)
    if not path.parent.is_dir():
        raise UserError("report.no_folder", file=name)
    ending = next((end for end in _COMPANIONS if path.name.endswith(end)), "")
    database = path.parent / path.name.removesuffix(ending)
    if database == paths.ledger.resolve() or _is_sqlite(database):
        raise UserError("report.database", file=name)
    return path


def save_page(path: Path, html: str) -> None:
    """Write a file in one step. One that is replaced keeps its permissions."""
    try:
        replace(path, [html.encode()])
    except OSError as error:
        raise UserError("report.not_written", file=path, cause=error.strerror) from None


def _is_sqlite(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE
