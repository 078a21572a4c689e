"""The buffer: a SQLite file that holds events during an outage, and the last known balances."""

import hashlib
import json
import os
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import attrs

from opsx_host.ledger._address import Address, named_url
from opsx_host.ledger._entries import COST, MOVED, Entry, dump, encode, key
from opsx_host.ledger._rollups import Rollups
from opsx_host.ledger._schema import Row, marks
from opsx_host.ledger._sqlite import Sqlite
from opsx_host.ledger._store import SqlStore
from opsx_host.ledger._values import Balance, Dimension, LedgerError, Scope, Totals, add
from opsx_host.ledger.records import WorkItem
from opsx_host.paths import Paths
from opsx_routing.budget import Money

_TABLES = (
    "CREATE TABLE opsx_waiting (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE)",
    """CREATE TABLE opsx_known (project TEXT, change TEXT, calls INTEGER, spent TEXT,
        PRIMARY KEY (project, change)) WITHOUT ROWID""",
    """CREATE TABLE opsx_known_threads (project TEXT, change TEXT, thread TEXT, billed INTEGER,
        PRIMARY KEY (project, change, thread)) WITHOUT ROWID""",
)
_NEXT_WAITING = "id IN (SELECT id FROM opsx_waiting) ORDER BY seq LIMIT 500"


@attrs.define
class Known:
    """What a process has seen of the ledger, kept in memory."""

    #: Events other than costs, by their ids.
    entries: dict[str, Entry] = attrs.field(factory=dict)
    #: Each work item's newest balance. Its `held` counts only the slices of other processes.
    items: dict[WorkItem, Balance] = attrs.field(factory=dict)
    threads: dict[tuple[WorkItem, str], Balance] = attrs.field(factory=dict)

    def read(self, store: SqlStore, item: WorkItem, thread: str) -> Balance:
        """Read a balance, and keep it."""
        return self.note_balance(item, thread, store.balance(item, thread))

    def note_balance(self, item: WorkItem, thread: str, balance: Balance) -> Balance:
        """Keep a balance that was just read, and return it."""
        self.threads[item, thread] = balance
        held: int = balance.held
        for (other_item, other_thread), other in self.threads.copy().items():
            if other_item == item and other_thread != thread:
                held -= max(0, other.slice - other.own)
        self.items[item] = attrs.evolve(balance, held=Money(max(0, held)))
        return balance

    def note_entries(self, entries: Sequence[Entry]) -> None:
        """Keep events that the ledger has."""
        for entry in entries:
            if entry.type != COST:
                self.entries[entry.id] = entry._replace(project=key(entry.project))

    def store_in(self, ledger: SqlStore, entries: Sequence[Entry]) -> int:
        """Put events in the ledger, and keep the balances that they change."""
        new = ledger.put(entries)
        self.note_entries(entries)
        changed = {
            (WorkItem(entry.project, name), entry.thread)
            for entry in entries
            if entry.type in (COST, MOVED)
            for name in entry.items
        }
        for item, thread in changed:
            self.read(ledger, item, thread)
        return new

    def hand_to(self, buffer: "Buffer") -> None:
        """Give a buffer all that it needs to stand in for the ledger, slices included."""
        buffer.remember(self)
        for (item, thread), balance in self.threads.copy().items():
            if balance.slice:
                buffer.set_slice(item, thread, balance.slice)


class Buffer(SqlStore):
    """A small ledger of its own. Its costs are those that wait, on top of the known balances.

    Its other events stay after delivery, to answer `history` in the next outage.
    """

    # It has too few of a thread's costs for that. The ledger moves them on delivery.
    _applies_moves = False

    def __init__(self, path: Path | None) -> None:
        super().__init__(Sqlite(path, wait=1, extra=_TABLES))
        self._held_elsewhere: dict[WorkItem, int] = {}

    def put(self, entries: Sequence[Entry]) -> int:
        """Keep events until they are delivered."""
        with self.db.transaction(()):
            new = self._insert(entries)
            self.db.run_each("INSERT INTO opsx_waiting (id) VALUES (?)", [(e.id,) for e in new])
        return len(new)

    def totals(self, scope: Scope, by: Sequence[Dimension] = ()) -> dict[tuple[str, ...], Totals]:
        """Sum the costs that wait. Only a work item's grand total includes its known balance."""
        if by or scope.since or scope.until or not (scope.project and scope.item):
            return super().totals(scope, by)
        spent = self.balance(WorkItem(scope.project, scope.item)).spent
        return {(): spent} if spent.calls else {}

    def set_slice(self, item: WorkItem, thread: str, amount: int) -> None:
        """Give a thread the slice that it had in the ledger."""
        self.reserve(item, thread, lambda _: amount)

    def count_waiting(self) -> int:
        """Count the events that wait."""
        with self.db.transaction():
            return int(self.db.run("SELECT COUNT(*) FROM opsx_waiting")[0][0])

    def deliver(self, ledger: SqlStore) -> int:
        """Send the events that wait. One that is sent twice, as after a crash, counts once.

        An unreadable one stays in the file, but waits no more.
        """
        sent = 0
        while entries := self.rows(_NEXT_WAITING):
            readable = list(filter(self.is_readable, entries))
            ledger.unreadable |= self.unreadable
            known = Known()
            known.store_in(ledger, readable)
            with self.db.transaction(()):
                self._remove_costs(readable)
                ids = [(entry.id,) for entry in entries]
                self.db.run_each("DELETE FROM opsx_waiting WHERE id = ?", ids)
                self._remember(known, delivered=readable)
            sent += len(readable)
        return sent

    def remember(self, known: Known) -> None:
        """Save what was seen of the ledger."""
        with self.db.transaction(()):
            self._remember(known)

    def _remove_costs(self, entries: Sequence[Entry]) -> None:
        # Another process may have delivered some of them meanwhile.
        waiting = self._present("opsx_waiting", entries)
        costs = [entry for entry in entries if entry.type == COST and entry.id in waiting]
        self.db.run_each("DELETE FROM opsx_events WHERE id = ?", [(e.id,) for e in costs])
        rollups = Rollups(self.db)
        rollups.count(costs, subtract=True)
        rollups.write()

    def _remember(self, known: Known, delivered: Sequence[Entry] = ()) -> None:
        # Spend only grows, so the larger of two readings is the newer. A move is the exception.
        # The copies are needed because a call that timed out may still be adding to `known`.
        for entry in [*delivered, *self._insert(list(known.entries.values()))]:
            if entry.type == MOVED:
                source = entry.project, entry.item
                self.db.run("DELETE FROM opsx_known WHERE project = ? AND change = ?", source)
                self.db.run(
                    "DELETE FROM opsx_known_threads WHERE (project, change, thread) = (?, ?, ?)",
                    (*source, entry.thread),
                )
        for item, balance in known.items.copy().items():
            self._held_elsewhere[item] = balance.held
            spent = balance.spent
            self.db.run(
                """INSERT INTO opsx_known VALUES (?, ?, ?, ?)
                ON CONFLICT (project, change) DO UPDATE
                SET calls = excluded.calls, spent = excluded.spent WHERE excluded.calls > calls""",
                (key(item.project), key(item.name), spent.calls, dump(spent._asdict())),
            )
            if balance.cap:
                self._insert([encode(balance.cap)])
        for (item, thread), balance in known.threads.copy().items():
            self.db.run(
                """INSERT INTO opsx_known_threads VALUES (?, ?, ?, ?)
                ON CONFLICT (project, change, thread) DO UPDATE
                SET billed = excluded.billed WHERE excluded.billed > billed""",
                (key(item.project), key(item.name), key(thread), balance.own),
            )

    def _balance(self, item: WorkItem, thread: str) -> tuple[Balance, set[int]]:
        balance, dead = super()._balance(item, thread)
        held = Money(balance.held + self._held_elsewhere.get(item, 0))
        return attrs.evolve(balance, held=held), dead

    def _spent(self, where: str, values: Row) -> Totals:
        rows = self.db.run(
            f"SELECT spent FROM opsx_known WHERE {where} ORDER BY calls DESC LIMIT 1", values
        )
        known = [Totals(**json.loads(spent)) for (spent,) in rows]
        return add([super()._spent(where, values), *known])

    def _billed(self, where: str, values: Row, threads: Sequence[str]) -> dict[str, int]:
        billed = super()._billed(where, values, threads)
        for thread, known in self.db.run(
            f"""SELECT thread, MAX(billed) FROM opsx_known_threads
            WHERE {where} AND thread IN ({marks(threads)}) GROUP BY thread""",
            (*values, *threads),
        ):
            billed[thread] = billed.get(thread, 0) + known
        return billed


def buffer_files(paths: Paths, env: Mapping[str, str], *, make: bool = False) -> list[Path]:
    """List where this ledger's buffer may be: beside the local ledger, else in a temporary folder.

    `make` creates that folder. It is left out if it is missing, or if another user could write it.
    """
    name = "local"
    if url := named_url(env):
        try:
            name = _digest(Address.read(url).name)
        except LedgerError:
            name = "bad-url"
    folders = [paths.ledger.with_name("spool")]
    with suppress(OSError):
        spare = Path(tempfile.gettempdir(), f"opsx-spool-{_digest(str(paths.agent_dir))}")
        if make:
            spare.mkdir(0o700, exist_ok=True)
        found = spare.lstat()
        if os.name == "nt" or (found.st_uid == os.getuid() and not found.st_mode & 0o022):
            folders.append(spare)
    return [folder / f"{name}.db" for folder in folders]


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]
