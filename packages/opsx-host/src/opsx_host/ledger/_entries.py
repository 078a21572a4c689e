"""Events as they are stored: a few columns and JSON, so that unknown types and fields survive."""

import hashlib
import json
from datetime import date
from functools import cache, lru_cache
from typing import Any, Literal, NamedTuple

import attrs
import cattrs

from opsx_host.ledger._shapes import misfit
from opsx_host.ledger._values import LedgerError, Totals
from opsx_host.ledger.records import CLASSES, TYPES, Event

COST = "cost"
MOVED = "moved"
#: Says that the project which the entry's `item` names is the entry's `project`.
ALIAS = "alias"
SUMS = Totals._fields

# Seven keys must fit in one row of a PostgreSQL index.
_KEY_BYTES = 320
# A million dollars in one call. Sums of such amounts stay far inside 64 bits.
_LARGEST = 10**15
# In the year 5138. A time beyond it is in the wrong unit.
_LATEST = 1e11


class Entry(NamedTuple):
    """One row of the events table. `day` is the writer's, and `body` holds the other fields."""

    id: str
    type: str
    project: str
    item: str
    at: float
    day: str
    body: str

    @property
    def thread(self) -> str:
        """The thread that it belongs to."""
        return key(json.loads(self.body).get("thread", ""))

    @property
    def resolves(self) -> str | None:
        """The id of the attention item that it resolves, if it is such an event."""
        return key(json.loads(self.body)["opened"]) if self.type == "resolved" else None

    @property
    def items(self) -> tuple[str, ...]:
        """The name of its work item and, for a move, that of the one which it leads to."""
        if self.type == MOVED:
            return self.item, key(json.loads(self.body)["to"])
        return (self.item,)


@lru_cache(maxsize=256)
def key(text: str) -> str:
    """Make a name storable in both databases: valid UTF-8, no NUL, and short enough to index."""
    raw = text.replace("\0", "\\0").encode("utf-8", "backslashreplace")
    if len(raw) > _KEY_BYTES:
        raw = b"%s~%s" % (raw[: _KEY_BYTES - 17], hashlib.sha256(raw).hexdigest()[:16].encode())
    return raw.decode("utf-8", "ignore")


class Unreadable(Exception):
    """A row cannot be used. `field` is the one at fault, such as `body` or `body.value`."""

    def __init__(self, field: str) -> None:
        super().__init__(field)
        self.field = field


def encode(event: Event) -> Entry:
    """Turn an event into a row, or refuse one that no store could hold or read back."""
    fields = attrs.asdict(event)
    del fields["id"], fields["at"], fields["item"]
    name = TYPES[type(event)]
    project, item = key(event.item.project), key(event.item.name)
    try:
        day = date.fromtimestamp(event.at).isoformat()
        entry = Entry(key(event.id), name, project, item, event.at, day, dump(fields))
        read_body(entry)
    except (Unreadable, ValueError, TypeError, OverflowError, OSError) as error:
        raise LedgerError("ledger.bad_event", id=event.id, cause=error) from None
    return entry


def decode(entry: Entry) -> Event:
    """Turn a row of a known type into its event. Fields that this version lacks are left out."""
    return _event(entry, read_body(entry))


def decode_readable(entry: Entry) -> Event:
    """Do the same for a row that is already checked."""
    return _event(entry, json.loads(entry.body))


def _event(entry: Entry, body: dict[str, Any]) -> Event:
    place = {"project": entry.project, "name": entry.item}
    fields = {**body, "id": entry.id, "at": entry.at, "item": place}
    return _converter().structure(fields, CLASSES[entry.type])


def read_body(entry: Entry) -> dict[str, Any]:
    """Check a row and return its body, or raise `Unreadable`."""
    try:
        body = json.loads(entry.body) if isinstance(entry.body, str) else None
    except (ValueError, RecursionError):
        body = None
    return checked(entry, body)


def checked(entry: Entry, body: object) -> dict[str, Any]:
    """Do the same for a body that is already parsed. An unknown type may hold anything."""
    if not isinstance(entry.at, int | float) or not abs(entry.at) < _LATEST:
        raise Unreadable("at")
    is_day = isinstance(entry.day, str) and _is_day(entry.day)
    if not is_day and (entry.type, entry.day) != (ALIAS, ""):
        raise Unreadable("day")
    if not isinstance(body, dict):
        raise Unreadable("body")
    if entry.type in CLASSES and (field := misfit(CLASSES[entry.type], body)):
        raise Unreadable(f"body.{field}")
    if entry.type == COST:
        sums = amounts(body)
        if min(sums) < 0 or max(sums) > _LARGEST:
            raise Unreadable("body")
    return body


def amounts(cost: dict[str, Any]) -> tuple[int, ...]:
    """List what a cost's fields add to each of `SUMS`, in that order."""
    value = cost["value"] or 0
    return (
        1,
        cost.get("input", 0),
        cost.get("output", 0),
        cost.get("cache_read", 0),
        cost.get("cache_write", 0),
        value,
        0 if cost["billing"] == "plan" else value,
        cost.get("lost", 0),
        int(cost["value"] is None),
    )


dump = json.JSONEncoder(separators=(",", ":")).encode


@lru_cache(maxsize=256)
def _is_day(day: str) -> bool:
    try:
        return date.fromisoformat(day).isoformat() == day
    except ValueError:
        return False


@cache
def _converter() -> cattrs.Converter:
    converter = cattrs.Converter(detailed_validation=False)
    # A later version may add a value to any of these sets.
    converter.register_structure_hook_func(
        lambda kind: getattr(kind, "__origin__", None) is Literal, lambda value, _: str(value)
    )
    return converter
