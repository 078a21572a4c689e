"""The tables, and the little that the two databases must each do in their own way."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from random import SystemRandom
from typing import Any, Protocol

from opsx_host.ledger._entries import SUMS
from opsx_host.ledger._values import LedgerError

VERSION = 1

#: Sums of costs, smallest table first. A query reads the first one that has all its dimensions,
#: so that only a question about threads pays for their number.
ROLLUPS = {
    "opsx_by_change": ("project", "change"),
    "opsx_by_day": ("project", "day", "model", "account", "agent"),
    "opsx_by_change_day": ("project", "change", "day", "model", "account", "agent"),
    "opsx_by_thread": ("project", "change", "thread", "agent", "day", "model", "account"),
}

#: A write that changes nothing, to learn whether writes are taken.
TOUCH = "UPDATE opsx_schema SET version = version"

Row = Sequence[Any]


class Database(Protocol):
    """A lazy connection. Statements take `?` and run inside `transaction`."""

    #: Where it is, fit to print.
    name: str

    def transaction(self, writes: Collection[str] | None = None) -> AbstractContextManager[None]:
        """Read one snapshot, or write while no one else writes to the work items so named."""

    def run(self, sql: str, values: Row = ()) -> Sequence[Row]:
        """Run a statement and return its rows."""

    def run_each(self, sql: str, rows: Sequence[Row]) -> None:
        """Run a statement once for each row."""

    def claim(self) -> int:
        """Return an owner's number that is alive for as long as this connection is."""

    def alive(self, owner: int) -> bool:
        """Tell whether an owner's connection is still open."""

    def inspect(self) -> None:
        """Raise if the ledger is unsound or takes no writes. This may be slow."""

    def close(self) -> None:
        """Disconnect. The next transaction connects again."""


def marks(values: Sequence[object]) -> str:
    """Write one placeholder for each value."""
    return ", ".join("?" * len(values))


def new_owner() -> int:
    """Draw an owner's number as `secrets` would, whose imports would slow the sidecar's start."""
    return SystemRandom().getrandbits(62)


def tables(serial: str, keyed: str = "") -> list[str]:
    """List the statements that make an empty ledger. `keyed` ends a table that is read by key."""
    sums = ", ".join(f"{name} BIGINT NOT NULL" for name in SUMS)
    return [
        "CREATE TABLE opsx_schema (version INTEGER NOT NULL)",
        f"INSERT INTO opsx_schema VALUES ({VERSION})",
        f"""CREATE TABLE opsx_events (seq {serial} PRIMARY KEY, id TEXT NOT NULL UNIQUE,
            type TEXT NOT NULL, project TEXT NOT NULL, item TEXT NOT NULL,
            at DOUBLE PRECISION NOT NULL, day TEXT NOT NULL, body TEXT NOT NULL, resolves TEXT)""",
        "CREATE INDEX opsx_order ON opsx_events (at, seq)",
        "CREATE INDEX opsx_history ON opsx_events (type, project, item) WHERE type <> 'cost'",
        "CREATE INDEX opsx_resolves ON opsx_events (resolves) WHERE resolves IS NOT NULL",
        f"""CREATE TABLE opsx_slices (item TEXT, project TEXT, thread TEXT, owner BIGINT NOT NULL,
            amount BIGINT NOT NULL, PRIMARY KEY (item, project, thread)) {keyed}""",
        *(
            f"""CREATE TABLE {table} ({" TEXT, ".join(keys)} TEXT, {sums},
                PRIMARY KEY ({", ".join(keys)})) {keyed}"""
            for table, keys in ROLLUPS.items()
        ),
    ]


def check_version(name: str, rows: Sequence[Row]) -> None:
    """Refuse a ledger whose `opsx_schema` holds anything but a version that this code knows."""
    if len(rows) != 1 or not isinstance(rows[0][0], int):
        raise LedgerError("ledger.damaged", place=name, cause="opsx_schema")
    if rows[0][0] > VERSION:
        raise LedgerError("ledger.newer", place=name, found=rows[0][0], known=VERSION)
