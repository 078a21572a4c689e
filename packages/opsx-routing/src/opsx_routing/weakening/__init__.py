"""Finds the edits that can make checks pass without making the code right.

It matches lines and does not parse, so a flag tells a reviewer where to look and proves nothing.
"""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Literal, TypeVar

import attrs

from opsx_routing.weakening._check_config import changes_checks, configures_checks
from opsx_routing.weakening._test_files import OUTSIDE, Contents, is_test_file, may_hold_tests, read

__all__ = ["ChangedFile", "Flag", "flags", "is_watched"]

T = TypeVar("T")


@attrs.frozen
class ChangedFile:
    """A file's text before and after a change. None is absent. The path has forward slashes."""

    path: str
    before: str | None
    after: str | None


@attrs.frozen
class Flag:
    """One kind of weakening in one file, with the tests that it concerns where they are known."""

    kind: Literal["test_deleted", "test_skipped", "test_edited", "check_config"]
    path: str
    names: tuple[str, ...] = ()


def is_watched(path: str, commands: Collection[str]) -> bool:
    """Say whether a change to this file could be flagged, given the checks' commands."""
    return may_hold_tests(path) or configures_checks(path, commands)


def flags(files: Iterable[ChangedFile], commands: Collection[str]) -> list[Flag]:
    """Flag the files, in their order. What only moved from one of them to another is let be."""
    versions = [(file, read(file.path, file.before), read(file.path, file.after)) for file in files]
    moved = Contents()
    for _, before, after in versions:
        moved.tests.update(after.tests - before.tests)
        moved.lines.update(after.lines - before.lines)
        moved.skips.update(before.skips - after.skips)
    found = []
    for file, before, after in versions:
        is_config = configures_checks(file.path, commands)
        if is_config and changes_checks(file.path, file.before, file.after):
            found.append(Flag("check_config", file.path))
        if before.tests or after.tests or not is_config:
            found += _test_flags(file, before, after, moved)
    return found


def _test_flags(
    file: ChangedFile, before: Contents, after: Contents, moved: Contents
) -> list[Flag]:
    deleted = _not_moved(before.tests - after.tests, moved.tests)
    skipped = [name for name, _ in _not_moved(after.skips - before.skips, moved.skips)]
    edited = [name for name, _ in _not_moved(before.lines - after.lines, moved.lines)]
    found = []
    if deleted or (edited and file.after is None and not before.tests and is_test_file(file.path)):
        found.append(Flag("test_deleted", file.path, _names(deleted)))
        # A deleted test takes its decorators and helpers with it.
        deleted.append(OUTSIDE)
    if skipped:
        found.append(Flag("test_skipped", file.path, _names(skipped)))
    explained = {*deleted, *skipped}
    if edited := [name for name in edited if name not in explained]:
        found.append(Flag("test_edited", file.path, _names(edited)))
    return found


def _not_moved(differences: Counter[T], moved: Counter[T]) -> list[T]:
    """List what no opposite difference in another file accounts for. Each of those counts once."""
    left = [key for key, count in differences.items() if count > moved[key]]
    moved.subtract(differences & moved)
    return left


def _names(names: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for name in names if name != OUTSIDE))
