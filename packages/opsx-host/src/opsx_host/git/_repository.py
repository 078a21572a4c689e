"""A git repository's trees, and the differences between them."""

import hashlib
import io
import os
import subprocess
from collections.abc import Collection
from pathlib import Path
from typing import Literal

import attrs

from opsx_host.git._left_out import in_openspec
from opsx_host.git._process import GitError, records, run, start
from opsx_host.git._snapshot import snapshot
from opsx_host.git._store import OPTIONS, Store

_LARGEST_TEXT = 1024 * 1024
# Beyond this, listing a whole tree is safer than naming paths on a command line.
_MOST_NAMED_PATHS = 100
_MOST_BYTES_IN_A_CHARACTER = 4
_DIFF = ("diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none")


@attrs.frozen
class FileChange:
    """What happened to a file, and the id of its new content unless it was deleted."""

    status: Literal["added", "modified", "deleted"]
    blob: str | None


@attrs.frozen
class Repository:
    """A working tree. Paths are POSIX strings relative to `top`, and trees are git's ids."""

    _store: Store

    @classmethod
    def find(cls, cwd: Path) -> "Repository | None":
        """Return the repository around a folder, unless there is none or it ignores the folder."""
        try:
            repository = cls(Store.find(cwd))
        except GitError:
            return None
        if repository._ignores(cwd):
            return None
        return repository

    @property
    def top(self) -> Path:
        """The top folder of the working tree."""
        return self._store.top

    def snapshot(self, skip: Collection[str] = ()) -> str:
        """Store the working tree's content, with untracked files but not ignored ones.

        Paths in `skip` and in OpenSpec's folders stay as the index has them.
        """
        return snapshot(self._store, skip)

    def content_key(self, tree: str, project_root: Path) -> str:
        """Return a digest of everything in a tree but the project's `openspec` folder."""
        openspec = Path(self._relative(project_root), "openspec")
        levels = [f"{folder.as_posix()}/" for folder in openspec.parents]
        left_out = {path.as_posix() for path in (openspec, *openspec.parents)}
        listing = self._list(tree, "--", *levels)
        kept = [f"{entry}\t{path}" for path, entry in listing.items() if path not in left_out]
        return hashlib.sha256(os.fsencode("\0".join(kept))).hexdigest()

    def changes(self, old: str, new: str) -> dict[str, FileChange]:
        """List what differs outside OpenSpec's folders. A rename is a deletion and an addition."""
        fields = records(self._store.git(*_DIFF, "-z", "--no-renames", old, new))
        found = {}
        for summary, path in zip(fields[::2], fields[1::2], strict=True):
            if in_openspec(self.top, path):
                continue
            *_, blob, letter = summary.split()
            if letter == "D":
                found[path] = FileChange("deleted", None)
            else:
                found[path] = FileChange("added" if letter == "A" else "modified", blob)
        return found

    def blobs(self, tree: str, paths: Collection[str]) -> dict[str, str | None]:
        """Return the id of each file's content, or `None` where the tree has no such file."""
        found = {path: entry.split()[-1] for path, entry in self._entries(tree, paths).items()}
        return {path: found.get(path) for path in paths}

    def has(self, tree: str) -> bool:
        """Say whether a tree is still stored."""
        return self._store.resolve(f"{tree}^{{tree}}") is not None

    def text(self, tree: str, path: str) -> str | None:
        """Return a file's text, or `None` if it is absent, binary or over 1 MB."""
        return self.texts(tree, [path]).get(path)

    def texts(self, tree: str, paths: Collection[str]) -> dict[str, str]:
        """Read many files at once, leaving out those that have no `text`."""
        blobs = {path: blob for path, blob in self.blobs(tree, paths).items() if blob}
        rows = map(str.split, self._cat("--batch-check", blobs.values()).decode().splitlines())
        sizes = {row[0]: int(row[2]) for row in rows if row[1] == "blob"}
        small = [blob for blob, size in sizes.items() if size <= _LARGEST_TEXT]
        output, texts = io.BytesIO(self._cat("--batch", small)), {}
        for blob in small:
            output.readline()
            if b"\0" not in (content := output.read(sizes[blob])):
                texts[blob] = content.decode(errors="replace")
            output.readline()
        return {path: texts[blob] for path, blob in blobs.items() if blob in texts}

    def tree_before(self, folder: Path) -> str:
        """Return the tree from just before a folder was first committed, or else HEAD's."""
        commit = "HEAD"
        if self._store.resolve(commit):
            touching = self._store.git(
                "rev-list", "--topo-order", "HEAD", "--", self._relative(folder)
            )
            if touching:
                commit = touching.split()[-1] + "^"
        return self._store.resolve(f"{commit}^{{tree}}") or self._store.git("mktree")

    def patch(self, old: str, new: str, paths: Collection[str], limit: int) -> str | None:
        """Return a unified diff, or `None` if it is over `limit` characters or unobtainable."""
        try:
            trees = self._only(old, paths), self._only(new, paths)
            most_bytes = limit * _MOST_BYTES_IN_A_CHARACTER
            content = self._read(most_bytes, *_DIFF, "-p", "-M", "-l1000", "--abbrev=7", *trees)
        except GitError:
            return None
        if content is None:
            return None
        text = content.decode(errors="replace")
        return text if len(text) <= limit else None

    def _cat(self, mode: str, blobs: Collection[str]) -> bytes:
        names = "".join(f"{blob}\n" for blob in blobs).encode()
        return os.fsencode(self._store.git("cat-file", mode, input=names)) if blobs else b""

    def _relative(self, folder: Path) -> str:
        return Path(os.path.relpath(folder.resolve(), self.top)).as_posix()

    def _ignores(self, folder: Path) -> bool:
        if folder.resolve() == self.top:
            return False
        try:
            run(self.top, "-c", "core.fsmonitor=", "check-ignore", f"./{self._relative(folder)}")
        except GitError:
            return False
        return True

    def _list(self, tree: str, *args: str) -> dict[str, str]:
        rows = (
            row.split("\t", 1) for row in records(self._store.git("ls-tree", "-z", tree, *args))
        )
        return {path: entry for entry, path in rows}

    def _entries(self, tree: str, paths: Collection[str]) -> dict[str, str]:
        if not paths:
            return {}
        named = paths if len(paths) <= _MOST_NAMED_PATHS else ()
        listing = self._list(tree, "-r", "--", *named)
        return {path: listing[path] for path in sorted(paths) if path in listing}

    def _only(self, tree: str, paths: Collection[str]) -> str:
        """Make a tree of just these files, since git's diff cannot take a long list of paths."""
        with self._store.with_empty_index() as store:
            store.set_entries(self._entries(tree, paths))
            return store.write_tree()

    def _read(self, most_bytes: int, *args: str) -> bytes | None:
        """Return git's output, or `None` if it fails or prints too much."""
        env = self._store.environment()
        with start(self.top, *OPTIONS, *args, env=env, stderr=subprocess.DEVNULL) as process:
            assert process.stdout
            content = process.stdout.read(most_bytes + 1)
            if len(content) > most_bytes:
                process.kill()
                return None
            return None if process.wait() else content
