"""The file that takes the results of prompts."""

import json
from collections.abc import Collection, Iterable
from pathlib import Path

from opsx_host.errors import UsageError
from opsx_host.files import replace


def check_output(path: Path, batches: Collection[str]) -> None:
    """Refuse a file that holds anything but results which are about to be written again."""
    if not path.parent.is_dir():
        raise UsageError("batch.no_folder", path=path.parent)
    if not path.exists():
        return
    if path.is_file():
        with path.open("rb") as file:
            if all(_batch_of(line) in batches for line in file):
                return
    raise UsageError("batch.output_exists", path=path)


def write_output(path: Path, lines: Iterable[str]) -> None:
    """Replace the file whole, so that a failure leaves the earlier results."""
    replace(path, (f"{line}\n".encode() for line in lines))


def _batch_of(line: bytes) -> str | None:
    try:
        return str(json.loads(line)["batch"])
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
