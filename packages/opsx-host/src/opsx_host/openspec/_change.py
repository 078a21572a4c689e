"""One change: its tasks, its documents and its scratchpad."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

import attrs

from opsx_host.errors import UserError
from opsx_host.files import real
from opsx_host.openspec._files import bytes_inside, text_inside, walk
from opsx_host.openspec._schema import matches, schema_of
from opsx_host.openspec._scratchpad import Scratchpad, holds_a_change
from opsx_host.openspec._tasks import Progress, open_tasks_in, progress_in
from opsx_render.pack import Document

MAX_TASK_BYTES = 20_000_000
"""The most that a change's task lists may hold together."""


@attrs.frozen
class Change:
    """A folder under `openspec/changes/`, which need not exist. Each call reads the disk anew."""

    root: Path
    name: str

    @property
    def path(self) -> Path:
        """The change's folder."""
        return self.root / "openspec" / "changes" / self.name

    @property
    def exists(self) -> bool:
        """Whether the folder holds more than a scratchpad."""
        return holds_a_change(self.path)

    @property
    def scratchpad(self) -> Scratchpad:
        """The notes that the agents share."""
        return Scratchpad(self.root, self.path / "scratchpad.md")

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
        """Read the change's artifacts, without the scratchpad."""
        patterns = schema_of(self.root, self.path).artifacts
        scratchpad = real(self.scratchpad.path)
        return [
            Document(path.relative_to(self.root).as_posix(), text_inside(self.root, path))
            for path in walk(self.root, self.path)
            if real(path) != scratchpad
            and (real(path).is_dir() or any(self._fits(path, pattern) for pattern in patterns))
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
