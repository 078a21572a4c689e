"""Finds where a path leads, and replaces a file in one step."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

__all__ = ["DRAFT", "real", "replace"]

#: How the name of a file that is still being written begins.
DRAFT = ".opsx-draft-"


def real(path: Path) -> Path:
    """Resolve links and `..`. Unlike `Path.resolve`, this puts up with a loop of links."""
    return Path(os.path.realpath(path))


def replace(path: Path, content: Iterable[bytes], *, overwrite: bool = True) -> None:
    """Write a file so that a reader, or a failure, finds either all of the old or all of the new.

    It keeps its permissions. A link in its place is not written through. Without `overwrite`, a
    file that exists stays as it is, and `FileExistsError` is raised.
    """
    draft = path.with_name(DRAFT + os.urandom(8).hex())
    try:
        with draft.open("xb") as file:
            if path.is_file():
                shutil.copymode(path, draft)
            file.writelines(content)
            file.flush()
            os.fsync(file.fileno())
        if overwrite:
            draft.replace(path)
        else:
            os.link(draft, path)
    finally:
        with suppress(OSError):
            draft.unlink()
