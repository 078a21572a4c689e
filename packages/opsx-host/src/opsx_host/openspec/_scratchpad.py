"""A change's `scratchpad.md`, which several processes may append to at once."""

import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import attrs

from opsx_host.errors import UserError
from opsx_host.files import DRAFT, real, replace
from opsx_host.openspec._entries import (
    TITLES,
    Contents,
    Note,
    Zone,
    keeps_everything,
    live_entries,
    next_ids,
    with_new_lines_masked,
)
from opsx_host.openspec._files import MAX_FILE_BYTES, bytes_inside, decode
from opsx_render.secrets import mask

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
class NewNote:
    """An entry that has yet to be written, and so has no id."""

    zone: Zone
    author: str
    text: str
    supersedes: str | None = None
    evidence: str | None = None


@attrs.frozen
class Scratchpad:
    """The append-only notes of one change. Credentials in what is added are masked."""

    _root: Path
    path: Path

    @property
    def is_unreadable(self) -> bool:
        """Whether there is a file, but one that reads as empty because it cannot be read."""
        return os.path.lexists(self.path) and bytes_inside(self._root, self.path) is None

    def read(self) -> str:
        """Return the text, or "" if the file is missing, huge or linked from outside."""
        return decode(bytes_inside(self._root, self.path) or b"", "replace")

    def entries(self) -> list[Note]:
        """List every entry, in the file's order."""
        return Contents(self.read()).entries

    def live(self) -> list[Note]:
        """List the entries that no other supersedes."""
        return live_entries(self.entries())

    def append(
        self,
        zone: Zone,
        author: str,
        text: str,
        *,
        supersedes: str | None = None,
        evidence: str | None = None,
    ) -> Note:
        """Add an entry. Evidence that supersedes nothing becomes the last line of its text."""
        new = NewNote(zone, author, text, supersedes, evidence)
        [entry] = self.extend(lambda _: [new], limit=MAX_SCRATCHPAD_BYTES)
        return entry

    def extend(
        self, choose: Callable[[Sequence[Note]], Iterable[NewNote]], limit: int = MAX_FILE_BYTES
    ) -> list[Note]:
        """Add what `choose` returns for the entries that are there, all in one write or none.

        The file may grow to `limit` bytes, which by default is more than `append` allows.
        """
        if not holds_a_change(self.path.parent):
            raise UserError("openspec.no_change", name=self.path.parent.name)
        with self._locked():
            contents = Contents(self._read_for_writing())
            taken, ids = {entry.id for entry in contents.entries}, next_ids(contents.entries)
            added = []
            for new in map(_checked, choose(contents.entries)):
                if new.supersedes and new.supersedes not in taken:
                    raise UserError("openspec.unknown_entry", id=new.supersedes)
                added.append(Note(next(ids[new.zone]), **attrs.asdict(new)))
            if added:
                after = contents.with_entries(added)
                if len(after.encode()) > limit:
                    raise UserError("openspec.full", path=self.path, limit=limit)
                self._write(after)
        return added

    def restore(self, baseline: str) -> bool:
        """Put back what was lost since `baseline`, and mask what is new. Say if any was lost.

        A change that has been archived or deleted since is left alone.
        """
        text = self.read()
        is_sound = (
            keeps_everything(baseline, text) and with_new_lines_masked(baseline, text) == text
        )
        if is_sound or not holds_a_change(self.path.parent):
            return False
        with self._locked():
            text = with_new_lines_masked(baseline, self._read_for_writing())
            is_whole = keeps_everything(baseline, text)
            self._write(text if is_whole else Contents(baseline).with_new_parts_of(Contents(text)))
        return not is_whole

    def _read_for_writing(self) -> str:
        content = bytes_inside(self._root, self.path)
        if content is None and os.path.lexists(self.path):
            raise UserError("openspec.unreadable", path=self.path, limit=MAX_FILE_BYTES)
        try:
            return decode(content or b"")
        except UnicodeDecodeError as error:
            raise UserError("openspec.not_utf8", path=self.path) from error

    def _write(self, text: str) -> None:
        # Readers take no lock, so they must see either the old file or the new.
        replace(real(self.path), [text.encode(errors="replace")])

    @contextmanager
    def _locked(self) -> Iterator[None]:
        if not real(self.path).is_relative_to(self._root):
            raise UserError("openspec.outside", path=self.path)
        lock = self.path.with_name(f".{self.path.name}.lock")
        try:
            while not _take(lock):
                time.sleep(0.005)
            try:
                yield
            finally:
                lock.unlink(missing_ok=True)
        except OSError as error:
            raise UserError("openspec.unwritable", path=self.path, error=error.strerror) from error


def stored_text(text: str) -> str:
    """Return a text as an entry would hold it."""
    return mask(_tidy(text))


def _checked(new: NewNote) -> NewNote:
    """Put an entry into the form in which it is stored, or refuse it."""
    if new.zone not in TITLES:
        raise UserError("openspec.bad_zone", zone=new.zone, zones=tuple(TITLES))
    author = " ".join(re.sub("[()（）]", " ", _tidy(new.author)).split())[:80]
    text, evidence = _tidy(new.text), _tidy(new.evidence or "")
    supersedes = (new.supersedes or "").strip().upper() or None
    if not text:
        raise UserError("openspec.empty_entry")
    if len(text) + len(evidence or "") > MAX_ENTRY_CHARACTERS:
        raise UserError("openspec.long_entry", limit=MAX_ENTRY_CHARACTERS)
    if supersedes and not evidence:
        raise UserError("openspec.no_evidence", id=supersedes)
    text, evidence = mask(text), mask(evidence)
    if evidence and not supersedes:
        text, evidence = f"{text}\nEvidence: {evidence}", ""
    return NewNote(new.zone, author, text, supersedes, evidence or None)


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
