"""Paths that are not the project's code."""

import re
from pathlib import Path

_GENERATED = re.compile(
    r"""
    (?:^|/)
    (?: __pycache__ | \.venv | node_modules | \.DS_Store | Thumbs\.db | \.coverage(?:\.[^/]+\.\w+)?
      | [^/]+\.(?:pyc|pyo|egg-info|tsbuildinfo) | \.(?:pytest|mypy|ruff|import_linter)_cache
      | \.(?:hypothesis|tox|nox|eslintcache|nyc_output|parcel-cache|turbo|gradle)
    )
    (?:/|\Z)
    """,
    re.VERBOSE,
)
_OPENSPEC = re.compile(r"(?<![^/])openspec/")
_OPENSPEC_PARTS = ("changes/", "specs/")


def is_generated(path: str) -> bool:
    """Say whether a path is one that common tools leave behind."""
    return bool(_GENERATED.search(path))


def in_openspec(top: Path, path: str) -> bool:
    """Say whether a path is under a folder named `openspec` that holds changes or specs."""
    for found in _OPENSPEC.finditer(path):
        folder, rest = path[: found.end()], path[found.end() :]
        if rest.startswith(_OPENSPEC_PARTS):
            return True
        if any((top / folder / part).is_dir() for part in _OPENSPEC_PARTS):
            return True
    return False
