"""What a project is called in the ledger."""

import os
import re
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from opsx_host.paths import openspec_root

_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_REMOTE = re.compile(r"(?:\w[\w+.-]*://)?(?:.*@)?([^:/]*)(?::\d+(?=/))?[:/]*(.*?)(?:\.git)?/*")
_SLOW_SECONDS = 0.2
# A first commit, once known, stays.
_SETTLED: dict[Path, list[str]] = {}


def project_id(cwd: Path, env: Mapping[str, str] = os.environ) -> str:
    """Name a project: `OPSX_PROJECT`, else its first commit, else its origin or its path."""
    return project_names(cwd, env)[0]


def project_names(cwd: Path, env: Mapping[str, str]) -> list[str]:
    """List a project's id, then the paths or origin under which it may have been recorded."""
    if chosen := env.get("OPSX_PROJECT", "").strip():
        return [chosen]
    names = _SETTLED.get(cwd) or _look_up(cwd)
    if _COMMIT.fullmatch(names[0]):
        _SETTLED[cwd] = names
    return names


def _look_up(cwd: Path) -> list[str]:
    facts = _git(cwd, "rev-parse", "--is-shallow-repository", "--git-common-dir")
    if not facts:
        here = cwd.resolve()
        return list(dict.fromkeys([str(openspec_root(here) or here), str(here)]))
    shallow, _, found = facts.partition("\n")
    shared = (cwd / found).resolve()
    # A shallow clone's oldest commit is wherever it was cut, which differs from clone to clone.
    first = "" if shallow == "true" else _first_commit(cwd, shared / "opsx-project")
    path = str(shared.parent if shared.name == ".git" else shared)
    origin = _origin(cwd) if first or shallow == "true" else ""
    return [name for name in (first, origin, path) if name]


def _first_commit(cwd: Path, memo: Path) -> str:
    with suppress(OSError, ValueError):
        if _COMMIT.fullmatch(known := memo.read_text("ascii").strip()):
            return known
    began = time.monotonic()
    # First parents lead to one root, which merging an unrelated history does not change.
    first = _git(cwd, "rev-list", "--first-parent", "--max-parents=0", "HEAD", "--")
    if first and time.monotonic() - began > _SLOW_SECONDS:
        with suppress(OSError):
            memo.write_text(f"{first}\n", "ascii")
    return first


def _origin(cwd: Path) -> str:
    """Spell the origin alike for SSH and HTTPS, and without credentials."""
    url = _git(cwd, "config", "--get", "remote.origin.url").partition("?")[0]
    parts = _REMOTE.fullmatch(url) if url else None
    return f"origin:{parts[1]}/{parts[2]}".lower() if parts else ""


def _git(cwd: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(
            ["git", "--no-replace-objects", *arguments],
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
        )
    except (OSError, subprocess.CalledProcessError):
        return ""
    return os.fsdecode(done.stdout).strip()
