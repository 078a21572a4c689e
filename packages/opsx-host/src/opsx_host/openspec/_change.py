"""One change: its tasks, its documents and its scratchpad."""

import os
from contextlib import suppress
from pathlib import Path

import attrs

from opsx_host.files import real
from opsx_host.openspec._files import bytes_inside, text_inside, walk
from opsx_host.openspec._globs import matches
from opsx_host.openspec._schema import schema_of
from opsx_host.openspec._scratchpad import Scratchpad, holds_a_change
from opsx_host.openspec._tasks import Progress, Task, tasks_in
from opsx_render.pack import Document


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
        files = [path for path in walk(self.root, self.path) if real(path).exists()]
        for pattern in (schema_of(self.root, self.path).tracks, "tasks.md"):
            if found := {real(path): path for path in files if self._fits(path, pattern)}:
                return list(found.values())
        return []

    def is_task_file(self, path: Path) -> bool:
        """Say whether a path leads to one of the task lists. A relative one starts at the root."""
        lists = {real(file) for file in self.task_files() if file != self.scratchpad.path}
        return real(self.root / path) in lists

    def tasks(self) -> list[Task]:
        """List the tasks, file after file."""
        contents = (bytes_inside(self.root, path) or b"" for path in self.task_files())
        return [task for raw in contents for task in tasks_in(raw.decode("utf-8", "replace"))]

    def progress(self) -> Progress:
        """Count the tasks, as `openspec list` does."""
        tasks = self.tasks()
        return Progress(sum(task.done for task in tasks), len(tasks))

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

    def _fits(self, path: Path, pattern: str) -> bool:
        return matches(pattern, path.relative_to(self.path).as_posix())
