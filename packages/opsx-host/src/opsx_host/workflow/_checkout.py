"""The project's working tree at one moment, and which of its differences are a change's own."""

import hashlib
import os
import stat
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from opsx_host.git import FileChange, Repository, run
from opsx_host.ledger import Based, Checked, Worked, WorkItem
from opsx_host.openspec import Change
from opsx_host.workflow._workspace import Workspace

#: The content of files, by their path in the repository. `None` is a file that is not there.
Blobs = dict[str, str | None]


class Checkout:
    """Asks git at most once, and only when it must. Make a new one to look again."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        project = workspace.project
        self.root = project.code_root if project else workspace.cwd
        self._content_keys: dict[str, str] = {}

    @cached_property
    def id(self) -> str:
        """Its name in the ledger. Checks and diffs hold only where they were made."""
        return hashlib.sha256(f"{self.workspace.machine} {self.root}".encode()).hexdigest()[:16]

    @cached_property
    def repository(self) -> Repository | None:
        """The repository, if it is in one."""
        return Repository.find(self.root)

    @cached_property
    def checked(self) -> list[Checked]:
        """Every run of the checks here, for any change, oldest first."""
        events = self.workspace.store.history(self.workspace.scope(), Checked)
        return [event for event in events if event.checkout == self.id]

    @property
    def produced(self) -> tuple[str, ...]:
        """The files that the checks themselves write, which are nobody's work."""
        return self.checked[-1].produced if self.checked else ()

    @cached_property
    def tree(self) -> str:
        """Its content as a git tree, or "" outside git."""
        return self.repository.snapshot(self.produced) if self.repository else ""

    def content_key(self, tree: str) -> str:
        """Name a tree's content apart from `openspec/`, or give "" outside git."""
        if self.repository and tree and tree not in self._content_keys:
            self._content_keys[tree] = self.repository.content_key(tree, self.root)
        return self._content_keys.get(tree, "")

    def base(self, item: WorkItem) -> str | None:
        """Return the tree on which the work on a change began here, if any has."""
        events = self.workspace.store.history(self.workspace.scope(item), Based)
        return next((event.tree for event in reversed(events) if event.checkout == self.id), None)

    def start_of(self, change: Change, item: WorkItem) -> str:
        """Return the tree that a change's diff starts from: its base, else its history's."""
        base = self.base(item)
        if not self.repository or (base and self.repository.has(base)):
            return base or ""
        return self.repository.tree_before(change.path)

    def differences(self, item: WorkItem, since: str, until: str = "") -> dict[str, FileChange]:
        """List the files that differ from a tree, but for those that only other changes wrote."""
        if not (self.repository and since and self.repository.has(since)):
            return {}
        until = until or self.tree
        changes, (own, others) = self.repository.changes(since, until), self._writes(item)
        foreign = self._as_left(others, changes.keys() - own, until) | set(self.produced)
        return {path: change for path, change in changes.items() if path not in foreign}

    def written(self, item: WorkItem, since: str) -> set[str]:
        """List what a coder that began on a tree may have written.

        Of two coders at work together, each gets the files that the other did not announce.
        """
        if not (self.repository and since and self.repository.has(since)):
            return set()
        changed = self.repository.changes(since, self.tree).keys() - set(self.produced)
        own, others = self._writes(item)
        announced = {path for event in others if not event.tree for path in event.paths}
        return changed - self._as_left(others, (changed & announced) - own, self.tree)

    def own_files(self, change: Change, item: WorkItem) -> Blobs:
        """Return the content of the files in a change's diff."""
        differences = self.differences(item, self.start_of(change, item))
        return {path: difference.blob for path, difference in differences.items()}

    def uncommitted(self, change: Change) -> list[str]:
        """List a change's own files that differ from HEAD, those that it has restored included."""
        item = self.workspace.item(change.name)
        own = self.own_files(change, item).keys() | self._writes(item)[0]
        head = run(self.root, "rev-parse", "HEAD^{tree}")
        return [path for path in self.differences(item, head) if path in own]

    def differing(self, files: Blobs) -> list[str]:
        """List the files that no longer have this content. git is asked only if one was touched."""
        if not (files and self.repository):
            return []
        paths, known = tuple(files), self.workspace.last_blobs
        stamp = _stamp(self.repository.top, paths)
        if stamp is None or paths not in known or known[paths][0] != stamp:
            known[paths] = (stamp, self.repository.blobs(self.tree, paths))
        return [path for path, blob in files.items() if known[paths][1][path] != blob]

    def note_work(
        self, item: WorkItem, thread: str, paths: Collection[str], tree: str = ""
    ) -> None:
        """Record that files will be written for a change, or were, leaving `tree`."""
        if paths:
            at, names = self.workspace.clock(), tuple(sorted(paths))
            event = Worked(
                at=at, item=item, thread=thread, checkout=self.id, paths=names, tree=tree
            )
            self.workspace.store.append([event])

    def _as_left(self, writes: list[Worked], paths: set[str], until: str) -> set[str]:
        """Pick the files that are still as these writes left them, or are being written."""
        found, remaining = set(), set(paths)
        for event in reversed(writes):
            latest = remaining.intersection(event.paths)
            remaining -= latest
            if not event.tree:
                found |= latest
            elif latest and self.repository and self.repository.has(event.tree):
                found |= latest - self.repository.changes(event.tree, until).keys()
        return found

    def _writes(self, item: WorkItem) -> tuple[set[str], list[Worked]]:
        """Return what a change wrote here, and what others wrote since its work began."""
        own: set[str] = set()
        others: list[Worked] = []
        for event in self.workspace.store.history(self.workspace.scope(), Based, Worked):
            if isinstance(event, Worked) and event.checkout == self.id:
                if event.item == item:
                    own.update(event.paths)
                else:
                    others.append(event)
            elif isinstance(event, Based) and (event.checkout, event.item) == (self.id, item):
                others.clear()
        return own, others


def _stamp(top: Path, paths: Iterable[str]) -> object:
    """Take the files' sizes and times. A submodule's say nothing, which gives `None`."""
    stamps = {}
    for path in paths:
        with suppress(OSError):
            status = os.lstat(f"{top}/{path}")
            if stat.S_ISDIR(status.st_mode):
                return None
            stamps[path] = (status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
    return stamps
