"""This machine's stand-in for a ledger: what it last knew, and the events that wait for it."""

import json
from collections.abc import Sequence
from pathlib import Path

from opsx_host.ledger._entries import COST, MOVED, SUMS, Entry, dump, encode, key
from opsx_host.ledger._rollups import Rollups
from opsx_host.ledger._schema import Row, marks
from opsx_host.ledger._sqlite import Sqlite
from opsx_host.ledger._store import COLUMNS, SqlStore
from opsx_host.ledger.port import Balance, Scope, Totals, add
from opsx_host.ledger.records import CLASSES, WorkItem

_TABLES = (
    "CREATE TABLE opsx_waiting (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE)",
    "CREATE TABLE opsx_delivered (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE)",
    """CREATE TABLE opsx_known (project TEXT, change TEXT, calls INTEGER, spent TEXT,
        PRIMARY KEY (project, change)) WITHOUT ROWID""",
    """CREATE TABLE opsx_known_threads (project TEXT, change TEXT, thread TEXT, billed INTEGER,
        PRIMARY KEY (project, change, thread)) WITHOUT ROWID""",
)
# How many delivered costs are recognised if they are replayed during an outage.
_RECENT = 5000
_BATCH = 500
_COPIED = [kind for name, kind in CLASSES.items() if name != COST]

#: A work item's account, as it stood for a thread.
Reading = tuple[WorkItem, str, Balance]


class Spool(SqlStore):
    """A small ledger of its own. Its costs are those that wait, on top of the known balances.

    Its other events are copies, which stay after delivery to answer `history` in an outage.
    """

    # It has too few of a thread's costs for that. The ledger moves them on delivery.
    _applies_moves = False

    def __init__(self, path: Path | None, wait: float = 0.2) -> None:
        super().__init__(Sqlite(path, wait, _TABLES))

    def put(self, entries: Sequence[Entry]) -> int:
        """Keep events until they are delivered."""
        with self.db.transaction(()):
            delivered = self._present("opsx_delivered", entries)
            new = self._insert([entry for entry in entries if entry.id not in delivered])
            self.db.run_each("INSERT INTO opsx_waiting (id) VALUES (?)", [(e.id,) for e in new])
        return len(new)

    def waiting(self) -> int:
        """Count the events that wait."""
        with self.db.transaction():
            return int(self.db.run("SELECT COUNT(*) FROM opsx_waiting")[0][0])

    def deliver(self, ledger: SqlStore) -> int:
        """Send the events that wait. One that is sent twice, as after a crash, counts once."""
        sent = 0
        while entries := self._next():
            ledger.put(entries)
            self.settle(entries, *balances(ledger, entries))
            sent += len(entries)
        ledger.unreadable |= self.unreadable
        return sent

    def hand_over(self, other: "Spool") -> None:
        """Move the known balances and the events that wait to a better spool."""
        with self.db.transaction():
            items = self.db.run("SELECT project, change, spent FROM opsx_known")
        known = [(WorkItem(*row[:2]), "", Balance(spent=_totals(row[2]))) for row in items]
        while entries := self._next():
            other.put(entries)
            self.settle(entries)
        other.copy(self.find(Scope(), _COPIED), *known)

    def settle(self, entries: Sequence[Entry], *known: Reading) -> None:
        """Note that the ledger has these events, and these balances with them counted."""
        costs = [entry for entry in entries if entry.type == COST]
        with self.db.transaction(()):
            waited = self._present("opsx_waiting", entries)
            gone = list({entry.id: entry for entry in costs if entry.id in waited}.values())
            self.db.run_each("DELETE FROM opsx_waiting WHERE id = ?", [(id,) for id in waited])
            self.db.run_each("DELETE FROM opsx_events WHERE id = ?", [(e.id,) for e in gone])
            rollups = Rollups(self.db)
            rollups.count(gone, -1)
            if gone:
                rollups.write()
            self._insert([entry for entry in entries if entry.type != COST])
            self.db.run_each(
                "INSERT OR IGNORE INTO opsx_delivered (id) VALUES (?)", [(e.id,) for e in costs]
            )
            self.db.run(
                "DELETE FROM opsx_delivered WHERE seq <= (SELECT MAX(seq) FROM opsx_delivered) - ?",
                (_RECENT,),
            )
            for entry in entries:
                if entry.type == MOVED:
                    self._forget(entry)
            for reading in known:
                self._remember(*reading)

    def copy(self, entries: Sequence[Entry], *known: Reading) -> None:
        """Keep events other than costs, and balances, that were read elsewhere."""
        with self.db.transaction(()):
            self._insert([entry for entry in entries if entry.type != COST])
            for reading in known:
                self._remember(*reading)

    def inherit(self, other: "Spool", item: WorkItem, thread: str) -> None:
        """Take over what a spool that can no longer be written knows of a work item."""
        scope = Scope(project=item.project, item=item.name)
        self.copy(other.find(scope, _COPIED), (item, thread, other.balance(item, thread)))

    def _next(self) -> list[Entry]:
        """Read the next events to send. An unreadable one stays in the spool, but waits no more."""
        while True:
            with self.db.transaction():
                rows = self.db.run(
                    f"""SELECT {COLUMNS} FROM opsx_waiting CROSS JOIN opsx_events USING (id)
                    ORDER BY opsx_waiting.seq LIMIT {_BATCH}"""
                )
            entries = [Entry(*row) for row in rows]
            unreadable = [(entry.id,) for entry in entries if not self._is_readable(entry)]
            if not unreadable:
                return entries
            with self.db.transaction(()):
                self.db.run_each("DELETE FROM opsx_waiting WHERE id = ?", unreadable)

    def _forget(self, move: Entry) -> None:
        """Drop the balances that a move has lowered."""
        place = move.project, move.item
        self.db.run("DELETE FROM opsx_known WHERE project = ? AND change = ?", place)
        self.db.run(
            "DELETE FROM opsx_known_threads WHERE project = ? AND change = ? AND thread = ?",
            (*place, move.thread),
        )

    def _remember(self, item: WorkItem, thread: str, balance: Balance) -> None:
        # Moves aside, spend only grows, so a reading that was overtaken on its way here is dropped.
        place = key(item.project), key(item.name)
        if balance.spent.calls:
            self.db.run(
                """INSERT INTO opsx_known VALUES (?, ?, ?, ?)
                ON CONFLICT (project, change) DO UPDATE
                SET calls = excluded.calls, spent = excluded.spent WHERE excluded.calls > calls""",
                (*place, balance.spent.calls, dump(balance.spent._asdict())),
            )
        if balance.own:
            self.db.run(
                """INSERT INTO opsx_known_threads VALUES (?, ?, ?, ?)
                ON CONFLICT (project, change, thread) DO UPDATE
                SET billed = excluded.billed WHERE excluded.billed > billed""",
                (*place, key(thread), balance.own),
            )
        if balance.cap:
            self._insert([encode(balance.cap)])

    def _spent(self, where: str, values: Row) -> Totals:
        rows = self.db.run(
            f"SELECT spent FROM opsx_known WHERE {where} ORDER BY calls DESC LIMIT 1", values
        )
        return add([super()._spent(where, values), *(_totals(spent) for (spent,) in rows)])

    def _billed(self, where: str, values: Row, threads: Sequence[str]) -> dict[str, int]:
        billed = super()._billed(where, values, threads)
        for thread, known in self.db.run(
            f"""SELECT thread, MAX(billed) FROM opsx_known_threads
            WHERE {where} AND thread IN ({marks(threads)}) GROUP BY thread""",
            (*values, *threads),
        ):
            billed[thread] = billed.get(thread, 0) + known
        return billed


def balances(ledger: SqlStore, entries: Sequence[Entry]) -> list[Reading]:
    """Read the accounts that some events have changed."""
    changed = {
        (WorkItem(entry.project, name), entry.thread)
        for entry in entries
        if entry.type in (COST, MOVED)
        for name in entry.items
    }
    return [(item, thread, ledger.balance(item, thread)) for item, thread in changed]


def _totals(text: str) -> Totals:
    sums = json.loads(text)
    return Totals(**{name: sums.get(name, 0) for name in SUMS})
