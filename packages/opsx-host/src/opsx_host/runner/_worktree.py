"""A change's own git worktree and branch. The user's checkout is only ever read."""

import fcntl
import os
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import attrs

from opsx_host import git
from opsx_host.errors import UserError
from opsx_host.files import replace
from opsx_host.openspec import Change, with_ticks_of
from opsx_host.workflow import branch_of, commit_of, is_ancestor, is_merged

_SECONDS_FOR_LEFTOVERS = 10


@attrs.frozen
class Worktree:
    """`source` is the top of the user's checkout, and `place` the project's path below it."""

    source: Path
    place: Path
    name: str
    top: Path
    #: Variables to add for whatever runs in it.
    env: Mapping[str, str] = attrs.field(factory=dict)

    @property
    def root(self) -> Path:
        """The project's folder in the worktree."""
        return self.top / self.place

    @property
    def branch(self) -> str:
        """The branch's name."""
        return branch_of(self.name)

    @property
    def tip(self) -> str | None:
        """The branch's newest commit, if it exists."""
        return commit_of(self.source, f"refs/heads/{self.branch}")

    def note(self, subject: str) -> Path:
        """Name a small file beside the worktree, which says how far its set-up has come."""
        return self.top.with_name(f".{self.name}.{subject}")

    @contextmanager
    def locked(self) -> Iterator[int]:
        """Wait a little for the processes of a killed run, which hold this lock until they end."""
        self.top.parent.mkdir(parents=True, exist_ok=True)
        deadline = time.monotonic() + _SECONDS_FOR_LEFTOVERS
        with self.note("lock").open("w") as file:
            while time.monotonic() < deadline:
                with suppress(BlockingIOError):
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                time.sleep(0.1)
            yield file.fileno()

    def is_unused(self, starts_from: Sequence[str]) -> bool:
        """Say whether no agent has had the worktree, and the branch has no commit of its own."""
        if self.top.exists() and self.note("ready").exists():
            return False
        tip, start = self.tip, self.note("start")
        # The commit that it started from may have been amended since, and so be missing from HEAD.
        if not tip or (start.exists() and start.read_text("ascii") == tip):
            return True
        own = ("rev-list", "--ignore-missing", "--no-merges", "--max-count=1")
        has_commits = git.run(self.source, *own, tip, "--not", "HEAD", *starts_from)
        return not has_commits or is_merged(self.source / self.place, self.name, tip)

    def require_own(self, archived: int, *, anew: bool) -> None:
        """Refuse the work of an earlier change, given how many of this name are archived."""
        noted = self.note("archived")
        if anew:
            noted.write_text(str(archived), "ascii")
        elif noted.exists() and int(noted.read_text("ascii") or archived) < archived:
            code = "run.earlier_worktree" if self.top.exists() else "run.earlier_branch"
            raise UserError(code, branch=self.branch, path=self.top)

    def open(self, starts_from: Sequence[str], *, anew: bool) -> None:
        """Make the worktree, or take up an earlier run's. With `anew`, it starts from HEAD."""
        making = self.note("making")
        if making.exists():
            # A run was killed while making it, so it holds no work.
            shutil.rmtree(self.top, ignore_errors=True)
        if anew:
            self.note("begun").unlink(missing_ok=True)
        if is_new := not self.top.exists():
            self._refuse_if_checked_out()
            making.touch()
            self.note("ready").unlink(missing_ok=True)
            if anew:
                self._move_branch(self._start(starts_from))
                self.note("documents").unlink(missing_ok=True)
            else:
                self.note("begun").touch()
            git.run(self.source, "worktree", "add", "-f", "-f", str(self.top), self.branch)
            making.unlink()
        self.require_branch()
        lock = git.run(self.top, "rev-parse", "--git-path", "index.lock")
        (self.top / lock).unlink(missing_ok=True)
        if anew and not is_new:
            self._catch_up(self._start(starts_from))

    def require_branch(self) -> None:
        """Refuse a worktree that somebody has taken to another branch."""
        if git.run(self.top, "branch", "--show-current") != self.branch:
            raise UserError("run.other_branch", path=self.top, branch=self.branch)

    def bring_settings(self, patterns: Iterable[str]) -> list[str]:
        """Copy `.omp/`, what OpenSpec needs, and the files of `run.copy`. Returns their paths."""
        project = self.source / self.place
        found = [self.source / folder / ".omp" for folder in (self.place, *self.place.parents)]
        found += [path for pattern in patterns for path in project.glob(pattern)]
        files = [file for path in found for file in _files(path)]
        copied = [self._copy(file) for file in files if not self._has_newer(file)]
        changes = project / "openspec" / "changes"
        for file in _files(project / "openspec"):
            is_open_change = changes in file.parents and changes / "archive" not in file.parents
            if not is_open_change and not (self.top / file.relative_to(self.source)).exists():
                self._copy(file)
        (self.root / "openspec" / "changes").mkdir(parents=True, exist_ok=True)
        return copied

    def bring_change(self, change: Change, *, anew: bool) -> str:
        """Copy the user's documents when they are new or edited. Returns their digest.

        The run's ticks are kept, unless it starts `anew`.
        """
        ours, seen, digest = Change(self.root, self.name), self.note("documents"), change.digest()
        if not anew and ours.exists and seen.exists() and seen.read_text("ascii") == digest:
            return digest
        for file in _files(ours.path):
            theirs = change.path / file.relative_to(ours.path)
            if (anew or seen.exists()) and ours.is_artifact(file) and not theirs.exists():
                file.unlink()
        for file in _files(change.path):
            target = ours.path / file.relative_to(change.path)
            if not anew and change.is_task_file(file) and target.is_file():
                texts = (it.read_bytes().decode(errors="surrogateescape") for it in (file, target))
                merged = _with_all_ticks(*texts)
                replace(target, [merged.encode(errors="surrogateescape")])
            elif anew or change.is_artifact(file) or not target.exists():
                self._copy(file)
        seen.write_text(digest, "ascii")
        return digest

    def remove(self) -> None:
        """Take away a worktree whose work is all committed. The branch stays."""
        if self.top.exists():
            self.note("making").touch()
            git.run(self.source, "worktree", "remove", "-f", "-f", str(self.top))
            self.note("making").unlink()

    def _catch_up(self, start: str) -> None:
        """Write only the files that differ in `start`, so what was set up by hand stays."""
        if paths := git.run(self.top, "diff-tree", "-r", "--name-only", "-z", "HEAD", start):
            restore = ("--literal-pathspecs", "restore", "--staged", "--worktree")
            listed = ("--pathspec-from-file=-", "--pathspec-file-nul")
            git.run(self.top, "reset", "--quiet")
            git.run(self.top, *restore, f"--source={start}", *listed, input=os.fsencode(paths))
        self._move_branch(start)

    def _move_branch(self, commit: str) -> None:
        git.run(self.source, "update-ref", f"refs/heads/{self.branch}", commit)
        self.note("start").write_text(commit, "ascii")

    def _start(self, starts_from: Sequence[str]) -> str:
        """Return HEAD, with the dependencies merged in. No working tree is needed for that."""
        start = git.run(self.source, "rev-parse", "HEAD")
        for commit in starts_from:
            if is_ancestor(self.source, start, commit):
                start = commit
            elif not is_ancestor(self.source, commit, start):
                start = self._merged(start, commit)
        return start

    def _merged(self, first: str, second: str) -> str:
        try:
            tree = git.run(self.source, "merge-tree", "--write-tree", first, second)
        except git.GitError:
            raise UserError("run.conflict", name=self.name) from None
        message = f"chore: merge the dependencies of {self.name}"
        return git.run(self.source, "commit-tree", tree, "-p", first, "-p", second, "-m", message)

    def _refuse_if_checked_out(self) -> None:
        where = "--format=%(worktreepath)"
        path = git.run(self.source, "for-each-ref", where, f"refs/heads/{self.branch}")
        if path and Path(path).exists():
            raise UserError("run.checked_out", branch=self.branch, path=path)

    def _has_newer(self, file: Path) -> bool:
        """Once work has begun, a newer file in the worktree may be part of it."""
        target = self.top / file.relative_to(self.source)
        if file.name == "opsx.yml" or not (self.note("begun").exists() and target.exists()):
            return False
        return target.stat().st_mtime > file.stat().st_mtime

    def _copy(self, file: Path) -> str:
        path = file.relative_to(self.source)
        target = self.top / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.unlink(missing_ok=True)
        # A link's content is copied, or a write in the worktree could reach the user's file.
        shutil.copy2(file, target)
        return path.as_posix()


def _files(path: Path) -> list[Path]:
    return [file for file in (path, *path.rglob("*")) if file.is_file()]


def _with_all_ticks(users: str, ours: str) -> str:
    """A run never takes a tick back, so whichever list has more of them is the later one."""
    merged = with_ticks_of(users, ours)
    return max(merged, users, key=lambda text: text.lower().count("[x]"))
