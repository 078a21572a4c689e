"""This machine's quota readings in the ledger, and the calls that it booked between them.

A reading's id is a prefix for its machine and provider, and then its time. So the index of ids
finds the readings of any period, however many years the ledger holds.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable
from datetime import date
from functools import cached_property, partial
from typing import Any, cast

from opsx_host.ledger._entries import COST, Entry, Unreadable, decode, dump, key, read_body
from opsx_host.ledger._machine import machine_id
from opsx_host.ledger._sqlite import Sqlite
from opsx_host.ledger._store import SqlStore
from opsx_host.ledger._values import Scope
from opsx_host.ledger.records import Moved, Reading, WorkItem
from opsx_host.paths import Paths
from opsx_routing.budget import NANO
from opsx_routing.quota import Call

_READING = "reading"
# The sidecar takes a slow answer for an outage, so calls are read two days at a time.
_PAGE = 2 * 86_400

#: Runs a query on the ledger or, in an outage, on this machine's buffer.
Ask = Callable[[Callable[[SqlStore], Any]], Any]


class QuotaRecords:
    """The queries about quota. None of them sees what another machine recorded."""

    def __init__(self, paths: Paths, ask: Ask, in_outage: Callable[[], bool] = bool) -> None:
        self._paths, self._ask = paths, ask
        #: Whether `calls` lacks all but those that wait for the ledger.
        self.in_outage = in_outage

    @cached_property
    def machine(self) -> str:
        """This machine's name in the ledger."""
        return machine_id(self._paths)

    def item(self, provider: str) -> WorkItem:
        """Say where a provider's readings are kept, which is outside every project."""
        return WorkItem(f"machine:{self.machine}", provider)

    def reading_id(self, provider: str, at: float) -> str:
        """Make the id of a reading. Every locale sorts its letters and digits alike."""
        source = hashlib.sha256(key(f"{self.machine}:{provider}").encode()).hexdigest()[:16]
        return f"{_READING}{source}{round(max(0, at) * 1000):015d}"

    def providers(self) -> list[str]:
        """List the providers that have a reading."""
        project = self.item("").project

        def query(store: SqlStore) -> list[str]:
            with store.db.transaction():
                rows = store.db.run(
                    f"""SELECT DISTINCT item FROM opsx_events
                    WHERE type = '{_READING}' AND type <> '{COST}' AND project = ?""",
                    (project,),
                )
            return sorted(row[0] for row in rows)

        return cast("list[str]", self._ask(query))

    def readings(self, provider: str, start: float, end: float) -> list[Reading]:
        """Return the readings of a period, with the nearest before and after it, oldest first."""
        lowest, first, last, highest = (
            self.reading_id(provider, at) for at in (0, start, end, 1e11)
        )

        def query(store: SqlStore) -> list[Entry]:
            return [
                *store.rows("id >= ? AND id < ? ORDER BY id DESC LIMIT 1", (lowest, first)),
                *store.rows("id >= ? AND id <= ? ORDER BY id", (first, last)),
                *store.rows("id > ? AND id <= ? ORDER BY id LIMIT 1", (last, highest)),
            ]

        found = []
        for entry in self._ask(query):
            try:
                found.append(decode(entry))
            except Unreadable:
                self._report(entry)
        return cast("list[Reading]", found)

    def calls(self, provider: str, start: float, end: float, project: str) -> list[Call]:
        """Return the calls to a provider after `start`, until `end`, in every project.

        Each is owned by the work item that it counts on. `project` is the caller's own.
        """
        aliases, moves, is_local = self._ask(lambda store: _context(store, start))
        ours = aliases.get(project, project)

        def name_of(stored: str) -> str:
            name = aliases.get(stored, stored)
            return project if name == ours else name

        moves_of: defaultdict[tuple[str, str], list[Moved]] = defaultdict(list)
        for move in moves:
            moves_of[name_of(move.item.project), move.thread].append(move)
        # A call from before machines were recorded is ours only in a ledger that nobody shares.
        machines = (self.machine, "") if is_local else (self.machine,)
        calls = []
        for entry, cost in self._costs(provider, start, end):
            if cost.get("machine", "") not in machines or cost.get("source") == "batch":
                continue
            home, name = name_of(entry.project), entry.item
            for move in moves_of.get((home, cost.get("thread", "")), ()):
                if move.item.name == name and move.at >= entry.at:
                    name = move.to
            usd = None if cost["value"] is None else cost["value"] / NANO
            tokens = sum(cost.get(kind, 0) for kind in ("input", "cache_write", "output"))
            billed = cost["billing"] != "plan"
            calls.append(Call(entry.at, WorkItem(home, name), usd, tokens, billed))
        return calls

    def _costs(self, provider: str, start: float, end: float) -> list[tuple[Entry, dict[str, Any]]]:
        # The pattern only saves reading other providers' rows. PostgreSQL's own escape is `\`.
        pattern = f"%{dump(provider).replace('!', '!!')}%"
        where = f"at > ? AND at <= ? AND type = '{COST}' AND body LIKE ? ESCAPE '!' ORDER BY at"
        found = []
        while start < end:
            values = (start, min(end, start + _PAGE), pattern)
            for entry in self._ask(partial(SqlStore.rows, where=where, values=values)):
                try:
                    cost = read_body(entry)
                except Unreadable:
                    self._report(entry)
                    continue
                if cost["provider"] == provider:
                    found.append((entry, cost))
            start += _PAGE
        return found

    def _report(self, entry: Entry) -> None:
        self._ask(lambda store: store.is_readable(entry))


def _context(store: SqlStore, start: float) -> tuple[dict[str, str], list[Moved], bool]:
    """Read the projects' other names, the moves since a time, and whether the ledger is a file."""
    moves = store.history(Scope(since=date.fromtimestamp(max(0, start))), Moved)
    return store.aliases(), moves, isinstance(store.db, Sqlite)
