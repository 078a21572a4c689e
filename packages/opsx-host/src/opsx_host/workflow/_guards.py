"""Who may write what. A write that depends on its content is checked afterwards, and undone."""

import re
from pathlib import Path

import attrs

from opsx_host.openspec import Change, Project, only_ticks_differ, with_ticks_of
from opsx_render.prompts import prompt
from opsx_routing import CRITICS

_ARCHIVING = re.compile(
    r"\bopenspec(?:@\S+)?\s+(?:-\S+\s+)*archive\b(?P<command>[^\n;&|]*)"
    r"|\bmv\s(?P<move>[^\n;&|]*/archive\b[^\n;&|]*)"
)


@attrs.frozen
class Snapshot:
    """A task list or scratchpad, as it was before a write."""

    change: Change
    path: Path
    content: bytes


def check_write(project: Project | None, agent: str, path: Path) -> str | Snapshot | None:
    """Give the reason to refuse a write, or the snapshot by which to check it afterwards."""
    if agent in CRITICS:
        return prompt("guard_reviewer")
    if not project:
        return prompt("guard_no_project") if agent == "planner" else None
    path = path.resolve()
    change = project.change_at(path)
    if change and path == change.scratchpad.path.resolve():
        if not change.exists:
            return prompt("guard_ghost", name=change.name)
        return Snapshot(change, path, change.scratchpad.read().encode())
    inside = path.is_relative_to((project.root / "openspec").resolve())
    if agent == "planner":
        return None if inside else prompt("guard_planner")
    if change and path.is_file() and change.is_task_file(path):
        return Snapshot(change, path, path.read_bytes())
    return prompt("guard_coder") if inside else None


def undo_breach(snapshot: Snapshot) -> str | None:
    """Undo what a write should not have done, and say why. Ticks and new entries stay."""
    change, path = snapshot.change, snapshot.path
    before = snapshot.content.decode(errors="surrogateescape")
    if path == change.scratchpad.path.resolve():
        return prompt("undone_scratchpad") if change.scratchpad.restore(before) else None
    after = path.read_bytes().decode(errors="surrogateescape") if path.is_file() else ""
    if only_ticks_differ(before, after):
        return None
    path.write_bytes(with_ticks_of(before, after).encode(errors="surrogateescape"))
    return prompt("undone_tasks")


def check_command(project: Project | None, command: str) -> str | None:
    """Give the reason to refuse a shell command: it archives a change that has open tasks."""
    if not project:
        return None
    for found in _ARCHIVING.finditer(command):
        words = set(re.split(r"""[\s/"'()`]+""", found["command"] or found["move"] or ""))
        for name in project.names():
            if name in words and (left := project.change(name).progress().open):
                return prompt("guard_archive", name=name, open=left)
    return None
