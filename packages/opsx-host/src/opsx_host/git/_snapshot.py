"""Stores the content of a working tree as a git tree."""

import os
import stat
from collections.abc import Collection, Iterator
from pathlib import Path

import attrs

from opsx_host.git._left_out import in_openspec, is_generated
from opsx_host.git._process import GitError, joined, records
from opsx_host.git._store import Store

_LARGEST_READ = 50 * 1024 * 1024
_STATUS = ("--porcelain=v2", "-z", "-uall", "--no-renames", "--ignore-submodules=none")


@attrs.frozen
class _Difference:
    """A path at which the working tree differs from the index."""

    path: str
    #: The entry that takes it out of the index, if the file is gone.
    removal: str | None = None
    #: In a conflict, the entry of the current branch.
    ours: str | None = None


def snapshot(store: Store, skip: Collection[str]) -> str:
    """Store the working tree. Paths in `skip` and OpenSpec's files stay as the index has them."""
    try:
        return _attempt(store, frozenset(skip))
    except (GitError, OSError):
        # A file may have been removed or rewritten just as it was read.
        pass
    try:
        return _attempt(store, frozenset(skip))
    except OSError as error:
        raise GitError("git.failed", folder=store.top, reason=error) from error


def _attempt(users: Store, skip: frozenset[str]) -> str:
    with users.with_copied_index() as store:
        entries: dict[str, str] = {}
        files = []
        for difference in _differences(store):
            path = difference.path
            if path in skip or in_openspec(store.top, path):
                # No tree can be written while the index holds a conflict.
                if difference.ours:
                    entries[path] = difference.ours
            elif difference.removal and _is_behind_link(store.top / path):
                entries[path] = difference.removal
            elif entry := _entry_without_content(store, path):
                entries[path] = entry
            else:
                files.append(path)
        store.set_entries(entries)
        if files:
            options = ("--add", "--remove", "--replace", "-z", "--stdin")
            store.git("update-index", *options, input=joined(files))
        return store.write_tree()


def _differences(store: Store) -> Iterator[_Difference]:
    for record in records(store.git("status", *_STATUS)):
        if record.startswith("? ") and not is_generated(record[2:]):
            yield _Difference(record[2:].removesuffix("/"))
        elif record.startswith("1 "):
            _, states, *_, blob, path = record.split(" ", 8)
            if states.endswith("D"):
                yield _Difference(path, removal=f"0 {blob}")
            elif not states.endswith("."):
                yield _Difference(path)
        elif record.startswith("u "):
            _, _, _, _, our_mode, _, mode, _, our_blob, _, path = record.split(" ", 10)
            removal = None if int(mode) else f"0 {our_blob}"
            yield _Difference(path, removal, ours=f"{our_mode} {our_blob}")


def _is_behind_link(file: Path) -> bool:
    """Say whether a folder above a file became a symbolic link, which git refuses to look past."""
    return any(folder.is_symlink() for folder in file.parents)


def _entry_without_content(store: Store, path: str) -> str | None:
    """Return the entry for a nested repository, or for a file that is too large or unreadable."""
    file = store.top / path
    try:
        facts = file.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stat.S_ISLNK(facts.st_mode):
        return None
    if stat.S_ISDIR(facts.st_mode):
        if (file / ".git").exists():
            return f"160000 {_nested_state(Store.find(file))}"
        return None
    if stat.S_ISREG(facts.st_mode) and facts.st_size <= _LARGEST_READ and os.access(file, os.R_OK):
        return None
    # The zero byte makes git treat the description as binary.
    description = f"\0{facts.st_size} {facts.st_mtime_ns}".encode()
    return "100644 " + store.git("hash-object", "-w", "--stdin", input=description)


def _nested_state(nested: Store) -> str:
    """Return a clean repository's commit, as git would record it, or else an id of its content."""
    tree = snapshot(nested, ())
    if tree == nested.resolve("HEAD^{tree}"):
        return nested.git("rev-parse", "HEAD")
    # Hashed again, so that the id names no object that could be mistaken for a file or a folder.
    return nested.git("hash-object", "--stdin", input=tree.encode())
