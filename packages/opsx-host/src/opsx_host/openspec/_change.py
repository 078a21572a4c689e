"""One change: its tasks, its documents and its scratchpad."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from unicodedata import normalize

import attrs

from opsx_host.errors import UserError
from opsx_host.files import real
from opsx_host.openspec._files import bytes_inside, decode, text_inside, walk
from opsx_host.openspec._markdown import requirements_in, why_in
from opsx_host.openspec._nesting import wraps_changes
from opsx_host.openspec._schema import METADATA, dependencies, matches, schema_of, setting
from opsx_host.openspec._scratchpad import Scratchpad, holds_a_change
from opsx_host.openspec._tasks import (
    Progress,
    TaskGroup,
    groups_in,
    open_tasks_in,
    progress_in,
    without_ticks,
)
from opsx_render.pack import Document, clean

MAX_TASK_BYTES = 20_000_000
"""The most that a change's task lists may hold together."""


@attrs.frozen
class Change:
    """A folder under `openspec/changes/`, which need not exist. Each call reads the disk anew."""

    root: Path
    name: str
    #: Where an archived change is, from `openspec/changes/`.
    archived_as: str | None = None

    @property
    def path(self) -> Path:
        """The change's folder."""
        return self.root / "openspec" / "changes" / (self.archived_as or self.name)

    @property
    def exists(self) -> bool:
        """Whether the folder holds more than a scratchpad, and does not just group changes."""
        return holds_a_change(self.path) and not wraps_changes(self.root, self.path)

    @property
    def scratchpad(self) -> Scratchpad:
        """The notes that the agents share."""
        return Scratchpad(self.root, self.path / "scratchpad.md")

    @property
    def receipt_path(self) -> Path:
        """The record of what was verified."""
        return self.path / "opsx-receipt.json"

    @property
    def skips_specs(self) -> bool:
        """Whether the change declares that it needs no delta specs."""
        return setting(self.root, self.path / METADATA, "skip_specs") in ("true", "True", "TRUE")

    def depends_on(self) -> list[str]:
        """Name the changes that must come first. A declaration that cannot be read is refused."""
        return dependencies(self.root, self.path / METADATA)

    def why(self) -> str:
        """Return the proposal's text under `## Why`, else its first paragraph."""
        return why_in(text_inside(self.root, self.path / "proposal.md") or "")

    def requirements(self) -> set[tuple[str, str]]:
        """List the capability and the name of each requirement that the delta specs touch."""
        specs = self.path / "specs"
        return {
            (path.parent.relative_to(specs).as_posix(), name)
            for path in walk(self.root, specs)
            if path.name == "spec.md" and path.parent != specs and self._fits(path, "specs/**/*.md")
            for name in requirements_in(self._text_of(path))
        }

    def is_artifact(self, path: Path) -> bool:
        """Say whether a path from the root, existing or not, is the plan's or the receipt."""
        if "\0" in str(path):
            return False
        target, folder = real(self.root / path), real(self.path)
        # Any of these may be a link, so they are compared by where they lead.
        known = (self.path / METADATA, self.receipt_path, *self._document_paths())
        if target in map(real, known) or target.is_relative_to(real(self.path / "specs")):
            return True
        if folder not in target.parents or target == real(self.scratchpad.path):
            return False
        inside = target.relative_to(folder).as_posix()
        return any(matches(it, inside) for it in schema_of(self.root, self.path).artifacts)

    def digest(self) -> str:
        """Hash what the plan says. Ticks, line ends and the folder's place do not count."""
        lists, texts = self.task_files(), {}
        for path in self._document_paths():
            name, text = path.relative_to(self.path).as_posix(), self._text_of(path)
            texts[normalize("NFC", name)] = without_ticks(text) if path in lists else text
        plan = [setting(self.root, self.path / METADATA, "schema"), self.skips_specs, texts]
        return hashlib.sha256(json.dumps(plan, sort_keys=True).encode()).hexdigest()

    def task_groups(self) -> list[TaskGroup]:
        """List the tasks by their `##` headings, in order."""
        return list(chain.from_iterable(map(groups_in, self._task_lists())))

    def task_files(self) -> list[Path]:
        """List the existing files whose boxes count."""
        files = [path for path in walk(self.root, self.path) if os.path.exists(path)]  # noqa: PTH110
        for pattern in (schema_of(self.root, self.path).tracks, "tasks.md"):
            if found := {real(path): path for path in files if self._fits(path, pattern)}:
                return list(found.values())
        return []

    def is_task_file(self, path: Path) -> bool:
        """Say whether a path leads to one of the task lists. A relative one starts at the root."""
        lists = {real(file) for file in self.task_files() if file != self.scratchpad.path}
        return real(self.root / path) in lists

    def open_tasks(self) -> Iterator[str]:
        """Give the open tasks' texts in order, parsing no further than they are taken."""
        return chain.from_iterable(map(open_tasks_in, self._task_lists()))

    def progress(self) -> Progress:
        """Count the tasks, as `openspec list` does. A list that cannot be read is refused."""
        return progress_in(*self._task_lists())

    def documents(self) -> list[Document]:
        """Read the change's artifacts, without the scratchpad and the receipt."""
        return [
            Document(path.relative_to(self.root).as_posix(), text_inside(self.root, path))
            for path in self._document_paths()
        ]

    def stamp(self) -> frozenset[tuple[str, int, int]]:
        """Take the sizes and times of the change's files, which is quicker than reading them."""
        found = set()
        for folder, _, names in os.walk(self.path):
            for path in (Path(folder, name) for name in names):
                with suppress(OSError):
                    status = path.stat()
                    found.add((str(path), status.st_size, status.st_mtime_ns))
        return frozenset(found)

    def _document_paths(self) -> list[Path]:
        patterns = schema_of(self.root, self.path).artifacts
        ours = (real(self.scratchpad.path), real(self.receipt_path))
        return [
            path
            for path in walk(self.root, self.path)
            if real(path) not in ours
            and (real(path).is_dir() or any(self._fits(path, pattern) for pattern in patterns))
        ]

    def _text_of(self, path: Path) -> str:
        """Read a file, even one that is too long for the pack or is not UTF-8."""
        content = bytes_inside(self.root, path, MAX_TASK_BYTES) or b""
        return clean(decode(content, "backslashreplace"))

    def _task_lists(self) -> list[bytes]:
        # A broken link or a folder in the list's place is not the same as having no list.
        paths = self.task_files() or filter(os.path.lexists, [self.path / "tasks.md"])
        contents, room = [], MAX_TASK_BYTES
        for path in paths:
            content = bytes_inside(self.root, path, room)
            if content is None:
                shown, limit = path.relative_to(self.root).as_posix(), MAX_TASK_BYTES // 10**6
                raise UserError("openspec.tasks_unreadable", path=shown, limit=limit)
            contents.append(content)
            room -= len(content)
        return contents

    def _fits(self, path: Path, pattern: str) -> bool:
        return matches(pattern, path.relative_to(self.path).as_posix())
