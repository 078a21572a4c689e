"""A change's `scratchpad.md`, which several processes may append to at once."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import attrs

from opsx_host.errors import Refusal
from opsx_host.files import DRAFT, real, replace
from opsx_host.openspec._entries import (
    TITLES,
    Entry,
    Zone,
    entries_in,
    keeps_everything,
    merged,
    next_id,
    with_entry,
)
from opsx_host.openspec._files import MAX_FILE_BYTES, bytes_inside, decode

MAX_ENTRY_CHARACTERS = 8_000
MAX_SCRATCHPAD_BYTES = 500_000

# A write takes milliseconds, so a lock this old was left by a process that died.
_STALE_SECONDS = 10


def holds_a_change(folder: Path) -> bool:
    """Say whether a folder holds more than a scratchpad, its lock and Finder's litter."""
    try:
        names = {path.name for path in folder.iterdir() if not path.name.startswith(DRAFT)}
    except OSError:
        return False
    return bool(names - {"scratchpad.md", ".scratchpad.md.lock", ".DS_Store"})


@attrs.frozen
class Scratchpad:
    """The append-only notes of one change."""

    _root: Path
    path: Path

    def read(self) -> str:
        """Return the text, or "" if the file is missing, huge or linked from outside."""
        return decode(bytes_inside(self._root, self.path) or b"", "replace")

    def entries(self) -> list[Entry]:
        """List every entry, in the file's order."""
        return entries_in(self.read())

    def live(self) -> list[Entry]:
        """List the entries that no other supersedes."""
        entries = self.entries()
        old = {entry.supersedes for entry in entries if entry.supersedes != entry.id}
        return [entry for entry in entries if entry.id not in old]

    def append(
        self,
        zone: Zone,
        author: str,
        text: str,
        *,
        supersedes: str | None = None,
        evidence: str | None = None,
    ) -> Entry:
        """Add an entry. Evidence that supersedes nothing becomes the last line of its text."""
        author = " ".join(re.sub("[()（）]", " ", _tidy(author)).split())[:80]
        text, evidence = _tidy(text), _tidy(evidence or "") or None
        supersedes = (supersedes or "").strip().upper() or None
        if zone not in TITLES:
            raise Refusal("openspec.bad_zone", zone=zone, zones=tuple(TITLES))
        if not text:
            raise Refusal("openspec.empty_entry")
        if len(text) + len(evidence or "") > MAX_ENTRY_CHARACTERS:
            raise Refusal("openspec.long_entry", limit=MAX_ENTRY_CHARACTERS)
        if supersedes and not evidence:
            raise Refusal("openspec.no_evidence", id=supersedes)
        if evidence and not supersedes:
            text, evidence = f"{text}\nEvidence: {evidence}", None
        if not holds_a_change(self.path.parent):
            raise Refusal("openspec.no_change", name=self.path.parent.name)
        with self._locked():
            before = self._read_for_writing()
            taken = [entry.id for entry in entries_in(before)]
            if supersedes and supersedes not in taken:
                raise Refusal("openspec.unknown_entry", id=supersedes)
            entry = Entry(next_id(zone, taken), zone, author, text, supersedes, evidence)
            after = with_entry(before, entry)
            if len(after.encode()) > MAX_SCRATCHPAD_BYTES:
                raise Refusal("openspec.full", path=self.path, limit=MAX_SCRATCHPAD_BYTES)
            self._write(after)
        return entry

    def restore(self, baseline: str) -> bool:
        """Put back what was lost since `baseline`, keeping all that is new. Say if any was.

        A change that has been archived or deleted since is left alone.
        """
        if keeps_everything(baseline, self.read()) or not holds_a_change(self.path.parent):
            return False
        with self._locked():
            self._write(merged(baseline, self._read_for_writing()))
        return True

    def _read_for_writing(self) -> str:
        content = bytes_inside(self._root, self.path)
        if content is None and os.path.lexists(self.path):
            raise Refusal("openspec.unreadable", path=self.path, limit=MAX_FILE_BYTES)
        try:
            return decode(content or b"")
        except UnicodeDecodeError as error:
            raise Refusal("openspec.not_utf8", path=self.path) from error

    def _write(self, text: str) -> None:
        # Readers take no lock, so they must see either the old file or the new.
        replace(real(self.path), [text.encode(errors="replace")])

    @contextmanager
    def _locked(self) -> Iterator[None]:
        if not real(self.path).is_relative_to(self._root):
            raise Refusal("openspec.outside", path=self.path)
        lock = self.path.with_name(f".{self.path.name}.lock")
        try:
            while not _take(lock):
                time.sleep(0.005)
            try:
                yield
            finally:
                lock.unlink(missing_ok=True)
        except OSError as error:
            raise Refusal("openspec.unwritable", path=self.path, error=error.strerror) from error


def _take(lock: Path) -> bool:
    try:
        lock.touch(exist_ok=False)
    except FileExistsError:
        with suppress(FileNotFoundError):
            if abs(time.time() - lock.lstat().st_mtime) > _STALE_SECONDS:
                lock.unlink()
        return False
    return True


def _tidy(text: str) -> str:
    encodable = text.encode(errors="replace").decode()
    return "\n".join(line.rstrip() for line in encodable.splitlines()).strip()
