"""A ledger as JSON lines: a header, one event a line, and a closing line that counts them."""

import io
import json
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import IO, Any

import attrs
import msgspec

from opsx_host.errors import UserError
from opsx_host.ledger._entries import Entry, Unreadable, checked, dump, key
from opsx_host.ledger._garbage import without_collection
from opsx_host.ledger._sqlite import Sqlite
from opsx_host.ledger._store import SqlStore
from opsx_host.ledger._values import LedgerError, Scope

__all__ = ["Imported", "export_events", "import_events"]

FORMAT = 1
_NAME = "opsx-ledger"
_LONGEST = 4_000_000
_SHOWN = 5
_OBJECT = msgspec.json.Decoder(dict[str, Any])
# Each batch holds the ledger's lock, and running agents wait for it.
_BATCH = 10_000
_SERVER_BATCH = 1000


@attrs.frozen
class Imported:
    """How many of a file's events were new, and how many the ledger had."""

    new: int
    known: int


def export_events(store: SqlStore, scope: Scope, out: IO[str]) -> int:
    """Write the readable events, those of unknown types too, and return how many."""
    out.write(f"{dump({'format': _NAME, 'version': FORMAT})}\n")
    events = 0
    for entry in store.entries(scope):
        head = dump(dict(zip(Entry._fields[:-1], entry, strict=False)))
        body = entry.body
        if not (body.isascii() and body.isprintable()):
            # Another program wrote it, and an export has one line of ASCII for each event.
            body = dump(json.loads(body))
        out.write(f'{head[:-1]},"body":{body}}}\n')
        events += 1
    out.write(f"{dump({'events': events})}\n")
    return events


@without_collection()
def import_events(
    store: SqlStore, source: io.BufferedReader, name: str, *, partial: bool = False
) -> Imported:
    """Check a whole export, and only then append it. `partial` accepts a wrong closing line."""
    size = min(_BATCH, _SERVER_BATCH)
    if isinstance(store.db, Sqlite):
        size = _BATCH
        store.db.expect_import()
    # The checked events wait in a nameless file, because an export may not fit in memory.
    with tempfile.TemporaryFile() as batches:
        entries = _read(source, name, partial)
        events = 0
        while batch := list(islice(entries, size)):
            batches.write(msgspec.json.encode(batch) + b"\n")
            events += len(batch)
        batches.seek(0)
        done = new = 0
        for line in batches:
            batch = msgspec.json.decode(line, type=list[Entry])
            try:
                new += store.put(batch)
            except LedgerError as error:
                raise LedgerError(
                    "ledger.interrupted", problem=error, done=done, events=events
                ) from None
            done += len(batch)
    return Imported(new, events - new)


def _read(source: io.BufferedReader, name: str, partial: bool) -> Iterator[Entry]:
    problems: list[UserError] = []
    bad = events = counted = 0
    begun = closed = False
    for number, line in _lines(source):
        try:
            fields, body = _parse(line)
            if fields.get("format") == _NAME and isinstance(version := fields.get("version"), int):
                if version > FORMAT:
                    raise UserError("ledger.newer_export", file=name, found=version, known=FORMAT)
                begun, closed = True, False
            elif "id" not in fields and isinstance(fields.get("events"), int):
                counted, closed = counted + fields["events"], True
            elif begun:
                yield _entry(fields, body)
                events += 1
        except _BadLine as error:
            bad += 1
            if bad <= _SHOWN:
                problems.append(UserError("ledger.bad_line", line=number, problem=error))
        if not begun:
            break
    if not begun:
        raise UserError("ledger.not_export", file=name)
    if bad:
        raise UserError("ledger.bad_lines", file=name, count=bad, lines=problems)
    if not (partial or (closed and counted == events)):
        raise UserError("ledger.cut_short", file=name, found=events)


class _BadLine(UserError):
    """What is wrong with one line."""


def _lines(source: io.BufferedReader) -> Iterator[tuple[int, str]]:
    # PowerShell's `>` writes UTF-16.
    text = io.TextIOWrapper(source, json.detect_encoding(source.peek(4)), "replace")
    number = 0
    while line := text.readline(_LONGEST + 1):
        number += 1
        if len(line) > _LONGEST:
            yield number, line
            return
        if line := line.lstrip("\ufeff").strip():
            yield number, line


def _parse(line: str) -> tuple[dict[str, Any], str]:
    """Return a line's fields, and its `body` as it is stored."""
    if len(line) > _LONGEST:
        raise _BadLine("ledger.too_long", limit=_LONGEST)
    # An export is ASCII, so this character stands for bytes that could not be decoded.
    if "\ufffd" in line:
        raise _BadLine("ledger.not_text")
    with suppress(ValueError, RecursionError):
        fields = _OBJECT.decode(line)
        if (body := msgspec.json.encode(fields.get("body"))).isascii():
            return fields, body.decode()
    # json is several times slower, but it escapes what is not ASCII, and reads NaN.
    with suppress(ValueError, RecursionError):
        if isinstance(fields := json.loads(line), dict):
            return fields, dump(fields.get("body"))
    raise _BadLine("ledger.not_json")


def _entry(fields: dict[str, Any], body: str) -> Entry:
    names = []
    for column in ("id", "type", "project", "item"):
        name = fields.get(column)
        if not name or not isinstance(name, str):
            raise _BadLine("ledger.bad_field", field=column)
        names.append(key(name))
    entry = Entry._make([*names, fields.get("at"), fields.get("day"), body])
    try:
        checked(entry, fields.get("body"))
    except Unreadable as error:
        raise _BadLine("ledger.bad_field", field=error.field) from None
    return entry
