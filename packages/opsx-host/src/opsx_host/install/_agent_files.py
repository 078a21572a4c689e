"""Copies of the agents in a project's `.omp/agents/`, which omp prefers to the plugin's."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

from opsx_host import __version__
from opsx_host.errors import UserError
from opsx_host.files import replace
from opsx_host.paths import shipped
from opsx_render import Check, Notice
from opsx_render.pack import clean

Outcome = Literal["created", "updated", "unchanged", "conflict"]

# A comment in the frontmatter, so that omp skips it and it costs no tokens.
_MARKER = "# Managed by omp-opsx-addon"
_MARKER_LINE = f"{_MARKER}, which overwrites edits. Delete this line to make the file yours.\n"
_VERSION_FILE = ".addon-version"


def agents_dir(cwd: Path) -> Path:
    """The folder of a project's own agents."""
    return cwd / ".omp" / "agents"


def install_agents(cwd: Path) -> dict[str, Outcome]:
    """Write a marked copy of each agent. A file without the marker is never overwritten."""
    folder = agents_dir(cwd)
    outcomes = {}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, wanted in _marked_copies().items():
            outcomes[name] = _outcome(folder / name, wanted)
            if outcomes[name] in ("created", "updated"):
                replace(folder / name, [wanted.encode()])
        replace(folder / _VERSION_FILE, [f"{__version__}\n".encode()])
    except OSError as error:
        raise UserError("openspec.unwritable", path=folder, error=error.strerror) from error
    return outcomes


def refresh_agents(cwd: Path) -> list[str]:
    """Update the marked copies that differ, and name them. A read-only folder is skipped."""
    folder = agents_dir(cwd)
    updated = []
    for name, wanted in _outdated_copies(cwd).items():
        with suppress(OSError):
            replace(folder / name, [wanted.encode()])
            updated.append(name)
    with suppress(OSError):
        if updated and (folder / _VERSION_FILE).exists():
            replace(folder / _VERSION_FILE, [f"{__version__}\n".encode()])
    return updated


def check_agents(cwd: Path) -> list[Check]:
    """Warn of marked copies that differ from the plugin's agents."""
    stale = tuple(_outdated_copies(cwd))
    if not stale:
        return []
    finding = Notice("doctor.agents_stale", names=stale)
    return [Check("agents", "warn", finding, Notice("doctor.agents_stale_fix"))]


def _marked_copies() -> dict[str, str]:
    """Give the text of each of the plugin's agents with the marker added, by file name."""
    return {
        path.name: path.read_text("utf-8").replace("---\n", f"---\n{_MARKER_LINE}", 1)
        for path in sorted(shipped("agents").glob("*.md"))
    }


def _outdated_copies(cwd: Path) -> dict[str, str]:
    """Give the new text of each marked copy that differs, by file name."""
    folder = agents_dir(cwd)
    return {
        name: text
        for name, text in _marked_copies().items()
        if _outcome(folder / name, text) == "updated"
    }


def _outcome(path: Path, wanted: str) -> Outcome:
    """Say what installing `wanted` at this path would do."""
    if not os.path.lexists(path):
        return "created"
    try:
        is_plain = path.is_file() and not path.is_symlink()
        found = clean(path.read_text("utf-8", "replace")) if is_plain else ""
    except OSError:
        return "conflict"
    # Only the frontmatter counts: a prompt that quotes the marker is still its author's.
    if f"\n{_MARKER}" not in found.partition("\n---")[0]:
        return "conflict"
    return "unchanged" if found == wanted else "updated"
