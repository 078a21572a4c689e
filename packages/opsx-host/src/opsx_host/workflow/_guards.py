"""Who may write what. A write that depends on its content is checked afterwards, and undone."""

import os
import re
from pathlib import Path

import attrs

from opsx_host.errors import UserError
from opsx_host.files import real
from opsx_host.openspec import Change, Project, only_ticks_differ, with_ticks_of
from opsx_host.workflow._user_only import check_step
from opsx_render.prompts import prompt
from opsx_routing import CRITICS

_ARCHIVING = re.compile(r"""\bopenspec(?:[@.]\S{1,40})?["']?\s+(?:-\S+\s+){0,8}archive\b(.*)""")
_MOVING = re.compile(r"\bmv\s(.*)")
_WORD = re.compile(r"""[^\s"'()`]+""")


@attrs.frozen
class Snapshot:
    """A task list or scratchpad, as it was before a write."""

    change: Change
    path: Path
    content: bytes

    @property
    def is_scratchpad(self) -> bool:
        """Whether it is the scratchpad."""
        return self.path == real(self.change.scratchpad.path)


def check_write(project: Project | None, agent: str, path: Path) -> str | Snapshot | None:
    """Give the reason to refuse a write, or the snapshot by which to check it afterwards."""
    if agent in CRITICS:
        return prompt("guard_reviewer")
    if not project:
        return prompt("guard_no_project") if agent == "planner" else None
    if "\0" in str(path):
        return None
    target, home = real(path), project.root / "openspec"
    change = project.change_at(target) or project.change_at(path.parent)
    if change and target == real(change.scratchpad.path):
        if not change.exists:
            return prompt("guard_ghost", name=change.name)
        return Snapshot(change, target, change.scratchpad.read().encode())
    folders = {real(home), real(home / "changes"), real(home / "specs")}
    inside = not folders.isdisjoint((target, *target.parents))
    if agent == "planner":
        return None if inside else prompt("guard_planner")
    if change and change.is_task_file(target):
        return Snapshot(change, target, target.read_bytes())
    # A document may be a link to a file elsewhere.
    linked = not folders.isdisjoint(map(real, Path(os.path.normpath(path)).parents))
    return prompt("guard_coder") if inside or linked else None


def undo_breach(snapshot: Snapshot) -> str | None:
    """Undo what a write should not have done, and say why. Ticks and new entries stay."""
    change, path = snapshot.change, snapshot.path
    before = snapshot.content.decode(errors="surrogateescape")
    if snapshot.is_scratchpad:
        return prompt("undone_scratchpad") if change.scratchpad.restore(before) else None
    after = path.read_bytes().decode(errors="surrogateescape") if path.is_file() else ""
    if only_ticks_differ(before, after) or not path.parent.is_dir():
        return None
    path.write_bytes(with_ticks_of(before, after).encode(errors="surrogateescape"))
    return prompt("undone_tasks")


def check_command(project: Project | None, command: str) -> str | None:
    """Give the reason to refuse a shell command: it is the user's, or archives too early."""
    steps = re.split(r"[\n;&|]", re.sub(r"\\\r?\n", " ", command))
    if reason := next(filter(None, map(check_step, steps)), None):
        return reason
    if not project or "archive" not in command:
        return None
    names = project.names()
    for step in steps:
        named = _archived(step)
        for name in names:
            if named is not None and name not in named:
                continue
            try:
                left = project.change(name).progress().open
            except UserError as error:
                return prompt("guard_uncounted", name=name, reason=error)
            if left:
                return prompt("guard_archive" if named else "guard_unnamed", name=name, open=left)
    return None


def _archived(step: str) -> set[str] | None:
    """Name what one simple command archives. `None` is a name that only the shell knows."""
    if found := _ARCHIVING.search(step):
        words = _WORD.findall(found[1])
        if {"--help", "-h"} & set(words):
            return set()
        names = {Path(word).name for word in words if not re.match(r"-|\d?[<>]", word)}
        # A closing quote makes it prose, as in a commit's message.
        unknown = "$" in found[1] or not (names or found[1].startswith(("'", '"', "`")))
        return None if unknown else names
    found = _MOVING.search(step)
    paths = [Path(word) for word in _WORD.findall(found[1])] if found else []
    if not any("archive" in path.parts for path in paths):
        return set()
    return {path.name for path in paths if "archive" not in path.parts}
