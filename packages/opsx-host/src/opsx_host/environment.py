"""Gives commands and the sidecar the same variables, from the user's own `.env` files."""

import io
import os
import re
from collections.abc import Iterator
from pathlib import Path

from opsx_host.paths import Paths, omp_folder

_NAME = re.compile(r"\b(?:OPSX_|PG)\w+", re.ASCII)
_QUOTED = re.compile(r"""[^=]*=\s*["']""")


def fill_environment() -> None:
    """Set each `OPSX_*` and `PG*` variable that is unset or empty from the files that omp reads.

    The first file to give a value wins, as in omp. A project's `.env` is never read.
    """
    agent_dir = Paths.outside_omp(Path.cwd(), os.environ).agent_dir
    for folder in (agent_dir, omp_folder(os.environ), Path.home()):
        text = _read(folder / ".env")
        if unset := {name for name in _NAME.findall(text) if not os.environ.get(name)}:
            values = dict(_assignments(text))
            os.environ.update({name: values[name] for name in unset if values.get(name)})


def _read(path: Path) -> str:
    """omp, too, passes over a file that it cannot read."""
    try:
        return path.read_text("utf-8-sig", "replace") if path.is_file() else ""
    except OSError:
        return ""


def _assignments(text: str) -> Iterator[tuple[str, str]]:
    # `dotenv_values` would log each line that it cannot read, though that line may not be ours.
    from dotenv.parser import parse_stream

    for line in parse_stream(io.StringIO(text)):
        if not line.key or line.value is None or "\0" in line.value:
            continue
        if _QUOTED.match(line.original.string):
            yield line.key, line.value
        else:
            # For omp, a comment needs no space before it.
            yield line.key, line.value.partition("#")[0].rstrip()
