"""Who may write what. A write that depends on its content is checked afterwards, and undone."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import attrs

from opsx_host.errors import UserError
from opsx_host.files import real
from opsx_host.openspec import Change, Project, only_ticks_differ, with_ticks_of
from opsx_render.prompts import prompt
from opsx_routing import AGENTS, CRITICS


@attrs.define
class _Copy:
    """A task list or scratchpad, as it was before a write."""

    change: Change
    path: Path
    content: bytes

    @property
    def is_scratchpad(self) -> bool:
        """Whether it is the scratchpad."""
        return self.path == real(self.change.scratchpad.path)


class WriteGuard:
    """Keeps a copy of each file that a pending call will write. A call is a thread and an id."""

    def __init__(self) -> None:
        self._pending: dict[tuple[str, str], list[_Copy]] = {}

    def before_call(
        self, call: tuple[str, str], project: Project | None, agent: str, paths: Iterable[Path]
    ) -> str | None:
        """Give the reason to refuse a write by one of the four agents."""
        copies = []
        for path in paths if agent in AGENTS else ():
            found = _check_write(project, agent, path)
            if isinstance(found, str):
                return found
            if found:
                copies.append(found)
        if copies:
            self._pending[call] = copies
        return None

    def after_call(self, call: tuple[str, str], *, failed: bool) -> str:
        """Undo what a call should not have done, and say why."""
        reasons = []
        for copy in self._pending.pop(call, ()):
            # After a call that failed, what differs in a task list is someone else's edit.
            if (copy.is_scratchpad or not failed) and (reason := _undo_breach(copy)):
                reasons.append(reason)
                if not copy.is_scratchpad:
                    # A copy that was taken during the breach would bring it back.
                    for other in self._copies_of(copy.path):
                        other.content = copy.content
        return " ".join(reasons)

    @contextmanager
    def writing_notes(self, change: Change | None) -> Iterator[None]:
        """Guard old and new notes against a pending write, which may or may not have run yet."""
        racing = self._copies_of(real(change.scratchpad.path)) if change else []
        with suppress(UserError):
            for copy in racing:
                _undo_breach(copy)
        yield
        for copy in racing:
            copy.content = copy.change.scratchpad.read().encode()

    def forget(self, thread: str) -> None:
        """Drop the calls of a thread that has ended."""
        self._pending = {call: it for call, it in self._pending.items() if call[0] != thread}

    def _copies_of(self, path: Path) -> list[_Copy]:
        return [copy for copies in self._pending.values() for copy in copies if copy.path == path]


def _check_write(project: Project | None, agent: str, path: Path) -> str | _Copy | None:
    """Give the reason to refuse a write, or the copy by which to check it afterwards."""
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
        return _Copy(change, target, change.scratchpad.read().encode())
    if change and target == real(change.receipt_path):
        return prompt("guard_receipt")
    folders = {real(home), real(home / "changes"), real(home / "specs")}
    inside = not folders.isdisjoint((target, *target.parents))
    if agent == "planner":
        return None if inside else prompt("guard_planner")
    if change and change.is_task_file(target):
        return _Copy(change, target, target.read_bytes())
    if change and change.exists and not (change.is_artifact(target) or change.is_artifact(path)):
        return None
    # A document may be a link to a file elsewhere.
    linked = not folders.isdisjoint(map(real, Path(os.path.normpath(path)).parents))
    return prompt("guard_coder") if inside or linked else None


def _undo_breach(copy: _Copy) -> str | None:
    """Undo what a write should not have done, and say why. Ticks and new entries stay."""
    change, path = copy.change, copy.path
    before = copy.content.decode(errors="surrogateescape")
    if copy.is_scratchpad:
        return prompt("undone_scratchpad") if change.scratchpad.restore(before) else None
    after = path.read_bytes().decode(errors="surrogateescape") if path.is_file() else ""
    if only_ticks_differ(before, after) or not path.parent.is_dir():
        return None
    path.write_bytes(with_ticks_of(before, after).encode(errors="surrogateescape"))
    return prompt("undone_tasks")
