"""Replaces a file in one step."""

import os
from pathlib import Path


def replace(path: Path, content: bytes) -> None:
    """Write a file that another omp may be reading. A link in its place is not written through."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("xb") as file:
            file.write(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
