"""opsx's own object folder and temporary indexes, which keep git from writing to the user's."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import attrs

from opsx_host.git._process import GitError, joined, run

_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=",
    "core.quotePath=false",
    "core.safecrlf=false",
    "core.splitIndex=false",
    "diff.suppressBlankEmpty=false",
    "index.skipHash=true",
)
OPTIONS = ("--literal-pathspecs", *(word for setting in _SETTINGS for word in ("-c", setting)))


@attrs.frozen
class Store:
    """Runs git so that it reads the repository's objects and writes new ones beside them."""

    top: Path
    common_dir: Path
    index: Path

    @classmethod
    def find(cls, cwd: Path) -> "Store":
        """Locate the repository around a folder."""
        places = run(cwd, "rev-parse", "--show-toplevel", "--git-common-dir", "--git-path", "index")
        return cls(*((cwd / place).resolve() for place in places.split("\n")))

    def git(self, *args: str, input: bytes | None = None) -> str:
        """Run git at the top of the working tree."""
        return run(self.top, *OPTIONS, *args, input=input, env=self.environment())

    def environment(self) -> dict[str, str]:
        """Return the variables that point git at this store, whose folder is made if missing."""
        private = self.common_dir / "opsx" / "objects"
        try:
            private.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise GitError("git.failed", folder=self.top, reason=error) from error
        # Unquoted, a colon in the path would separate two folders.
        escaped = (self.common_dir / "objects").as_posix().replace("\\", "\\\\").replace('"', '\\"')
        return {
            "GIT_OBJECT_DIRECTORY": str(private),
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": f'"{escaped}"',
            "GIT_INDEX_FILE": str(self.index),
        }

    @contextmanager
    def with_empty_index(self) -> Iterator["Store"]:
        """Give the same store with a temporary index."""
        with tempfile.TemporaryDirectory(prefix="opsx-index-") as folder:
            yield attrs.evolve(self, index=Path(folder, "index"))

    @contextmanager
    def with_copied_index(self) -> Iterator["Store"]:
        """Give the same store with a temporary copy of its index."""
        with self.with_empty_index() as copy:
            with suppress(FileNotFoundError):
                # git rereads any file that is as new as the index, so the copy must be no newer.
                written = self.index.stat().st_mtime_ns
                shutil.copyfile(self.index, copy.index)
                os.utime(copy.index, ns=(written, written))
            yield copy

    def set_entries(self, entries: Mapping[str, str]) -> None:
        """Put `MODE ID` at each path of a temporary index. Mode 0 removes the path."""
        if entries:
            lines = joined(f"{entry}\t{path}" for path, entry in entries.items())
            self.git("update-index", "-z", "--index-info", input=lines)

    def write_tree(self) -> str:
        """Store a temporary index as a tree."""
        return self.git("write-tree", "--missing-ok")

    def resolve(self, name: str) -> str | None:
        """Return the id of the object with this name, if there is one."""
        try:
            return self.git("rev-parse", "--verify", "--quiet", name)
        except GitError:
            return None
