"""The queries on events, in SQL that SQLite and PostgreSQL both accept."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from typing import cast

import attrs

from opsx_host.errors import Notice
from opsx_host.ledger import _slices, _sums
from opsx_host.ledger._entries import (
    ALIAS,
    COST,
    MOVED,
    Entry,
    Unreadable,
    decode,
    decode_readable,
    encode,
    key,
    read_body,
)
from opsx_host.ledger._rollups import Rollups
from opsx_host.ledger._schema import ROLLUPS, TOUCH, Database, Row, marks
from opsx_host.ledger._values import Balance, Dimension, LedgerError, Scope, Totals
from opsx_host.ledger.records import CLASSES, AnyEvent, Cap, Event, Moved, Opened, WorkItem
from opsx_routing.budget import Money

COLUMNS = ", ".join(Entry._fields)
# Older builds of SQLite take 999 values in a statement.
PAGE = 900
# There may be millions of costs, and only an export reads their rows.
_SURVEYED = 20_000

# The column from which each dimension that has none of its own is read.
_PART_OF = {"month": "day", "provider": "model"}

_UNRESOLVED = "NOT EXISTS (SELECT 1 FROM opsx_events later WHERE later.resolves = opsx_events.id)"


class SqlStore:
    """Events and their roll-ups, which change in the same transaction.

    Every read passes over a row that is unreadable, and notes it by its id in `unreadable`.
    `on_read` is given the rows behind each `history` and `attention`.
    """

    _applies_moves = True

    def __init__(
        self, database: Database, on_read: Callable[[list[Entry]], None] | None = None
    ) -> None:
        self.db = database
        self.unreadable: dict[str, Notice] = {}
        self._on_read = on_read

    def append(self, events: Iterable[Event]) -> int:
        """Store events durably, all or none. Return how many were new."""
        return self.put([encode(event) for event in events])

    def put(self, entries: Sequence[Entry]) -> int:
        """Append events that are already encoded."""
        if not entries:
            return 0
        with self.db.transaction({item for entry in entries for item in entry.items}):
            return len(self._insert(entries))

    def history(self, scope: Scope, *kinds: type[AnyEvent]) -> list[AnyEvent]:
        """Return the events of these classes, oldest first."""
        return cast("list[AnyEvent]", list(map(decode_readable, self.find(scope, kinds))))

    def attention(self, scope: Scope) -> list[Opened]:
        """Return the unresolved attention items, oldest first."""
        return cast("list[Opened]", list(map(decode, self.find(scope, [Opened], unresolved=True))))

    def find(
        self, scope: Scope, kinds: Sequence[type[Event]], *, unresolved: bool = False
    ) -> list[Entry]:
        """Return the rows behind `history` or `attention`."""
        types = [name for name, kind in CLASSES.items() if issubclass(kind, tuple(kinds))]
        if not types:
            return []
        with self.db.transaction():
            where, values = self._where(scope, "item")
            if unresolved:
                where += f" AND {_UNRESOLVED}"
            rows = self._select(types, where, values)
        entries = list(self._usable(rows, scope))
        if self._on_read:
            self._on_read(entries)
        return entries

    def rows(self, where: str, values: Row = ()) -> list[Entry]:
        """Return the rows that meet a condition, unchecked."""
        with self.db.transaction():
            rows = self.db.run(f"SELECT {COLUMNS} FROM opsx_events WHERE {where}", values)
        return [Entry(*row) for row in rows]

    def aliases(self) -> dict[str, str]:
        """Map each earlier name of a project to its present one."""
        with self.db.transaction():
            return self._aliases()

    def balance(self, item: WorkItem, thread: str = "") -> Balance:
        """Read a work item's balance."""
        with self.db.transaction():
            return self._balance(item, key(thread))[0]

    def reserve(self, item: WorkItem, thread: str, size: Callable[[Balance], int]) -> Balance:
        """Set a thread's slice to `size(balance)`, atomically across processes."""
        with self.db.transaction([key(item.name)]):
            owner = self.db.claim()
            balance, dead = self._balance(item, key(thread))
            amount = size(balance)
            _slices.forget(self.db, item, dead)
            _slices.hold(self.db, [item], thread, owner, amount)
        return attrs.evolve(balance, slice=Money(amount))

    def release(self, thread: str) -> None:
        """Return the slices that a thread took through this store."""
        _slices.release(self.db, thread)

    def claim(self, items: Sequence[WorkItem]) -> bool:
        """Take all these work items for as long as this connection lives, or none if one is taken.

        Claiming them again renews a claim that was lost with a connection.
        """
        with self.db.transaction([key(item.name) for item in items]):
            owner = self.db.claim()
            holders = {holder for item in items for holder in self._claimants(item)}
            if any(map(self.db.alive, holders - {owner})):
                return False
            _slices.hold(self.db, items, _slices.CLAIM, owner, 0)
        return True

    def release_claim(self, items: Sequence[WorkItem]) -> None:
        """Give up the work items that were claimed through this store."""
        with self.db.transaction([key(item.name) for item in items]):
            _slices.release_claim(self.db, items)

    def totals(self, scope: Scope, by: Sequence[Dimension] = ()) -> dict[tuple[str, ...], Totals]:
        """Sum the cost events, grouped by some dimensions. With no costs there are no groups."""
        columns = [_PART_OF.get(name, name) for name in by]
        needed = set(columns)
        if scope.item is not None or scope.items is not None:
            needed.add("change")
        if scope.since or scope.until:
            needed.add("day")
        table = next(table for table, keys in ROLLUPS.items() if needed <= set(keys))
        with self.db.transaction():
            groups = _sums.grouped(self.db, table, columns, *self._where(scope, "change"))
            aliases = self._aliases() if "project" in by else {}
        if aliases or not _PART_OF.keys().isdisjoint(by):
            return _sums.regrouped(groups, by, aliases)
        return groups

    def first_day(self, project: str | None) -> date | None:
        """Find the first day with a cost in a project, or in any."""
        with self.db.transaction():
            where, values = self._where(Scope(project=project), "change")
            [[day]] = self.db.run(f"SELECT MIN(day) FROM opsx_by_day WHERE {where}", values)
        return date.fromisoformat(day) if day else None

    def export(self, scope: Scope) -> Iterator[Event]:
        """Stream every event of a known type, oldest first."""
        return (decode(entry) for entry in self.entries(scope) if entry.type in CLASSES)

    def entries(self, scope: Scope) -> Iterator[Entry]:
        """Stream every readable row, oldest first, holding no lock between pages.

        A move takes what was recorded before it, whatever the clocks said. So if there is one, the
        rows come in the order of recording, in which another ledger reaches the same sums.
        """
        order = ["seq"] if self.find(Scope(project=scope.project), [Moved]) else ["at", "seq"]
        keys = ", ".join(order)
        after: Row = (-(10**18),) * len(order)
        width = len(Entry._fields)
        while True:
            with self.db.transaction():
                where, values = self._where(scope, "item")
                rows = self.db.run(
                    f"""SELECT {COLUMNS}, {keys} FROM opsx_events
                    WHERE ({keys}) > ({marks(order)}) AND {where} ORDER BY {keys} LIMIT {PAGE}""",
                    (*after, *values),
                )
            yield from filter(self.is_readable, (Entry(*row[:width]) for row in rows))
            if len(rows) < PAGE:
                return
            after = rows[-1][width:]

    def survey(self) -> None:
        """Look for unreadable rows among the latest costs and all other events."""
        latest = f"seq > (SELECT MAX(seq) FROM opsx_events) - {_SURVEYED}"
        for entry in self.rows(f"type <> '{COST}'") + self.rows(f"type = '{COST}' AND {latest}"):
            self.is_readable(entry)

    def link(self, names: Sequence[str], now: float) -> None:
        """Count what was recorded under a project's other names as its own from now on."""
        project, *others = map(key, names)
        types = [ALIAS, *(name for name in CLASSES if name != COST)]
        with self.db.transaction():
            linked = self._aliases()
            used = [
                other
                for other in others
                if other not in linked
                and self.db.run(
                    f"""SELECT 1 FROM opsx_by_change WHERE project = ? UNION ALL
                    SELECT 1 FROM opsx_events WHERE type <> '{COST}' AND type IN ({marks(types)})
                    AND project = ? LIMIT 1""",
                    (other, *types, other),
                )
            ]
        self.put([Entry(key(f"alias:{old}"), ALIAS, project, old, now, "", "{}") for old in used])

    def probe(self) -> None:
        """Raise unless the store takes writes."""
        with self.db.transaction(()):
            self.db.run(TOUCH)

    def close(self) -> None:
        """Let go of the store, and of this process's slices."""
        self.db.close()

    def is_readable(self, entry: Entry) -> bool:
        """Check a row, and note it in `unreadable` if it fails."""
        try:
            read_body(entry)
        except Unreadable as error:
            self.unreadable[entry.id] = LedgerError(
                "ledger.unreadable",
                place=self.db.name,
                type=entry.type,
                id=entry.id,
                field=error.field,
            ).notice
            return False
        return True

    def _claimants(self, item: WorkItem) -> list[int]:
        where, values = self._where(Scope(project=item.project, item=item.name), "item")
        return _slices.claimants(self.db, where, values)

    def _usable(self, rows: Iterable[Entry], scope: Scope) -> Iterator[Entry]:
        """Yield the readable rows, under the name by which the caller knows their project."""
        for entry in filter(self.is_readable, rows):
            yield entry._replace(project=scope.project or entry.project)

    def _insert(self, entries: Sequence[Entry]) -> list[Entry]:
        seen = self._present("opsx_events", entries)
        new = []
        for entry in entries:
            if entry.id not in seen:
                seen.add(entry.id)
                new.append(entry)
        rollups, start = Rollups(self.db), 0
        # A move sees the costs and aliases before it and none after, however they are batched.
        for end, entry in enumerate(new, start=1):
            if entry.type == MOVED or end == len(new):
                self._add_rows(new[start:end])
                rollups.count(new[start:end])
                start = end
            if entry.type == MOVED and self._applies_moves:
                rollups.move(self._names_of(entry.project), entry.thread, *entry.items)
        if new:
            rollups.write()
        return new

    def _add_rows(self, entries: Sequence[Entry]) -> None:
        self.db.run_each(
            f"INSERT INTO opsx_events ({COLUMNS}, resolves) VALUES ({marks(Entry._fields)}, ?)",
            [(*entry, entry.resolves) for entry in entries],
        )

    def _present(self, table: str, entries: Sequence[Entry]) -> set[str]:
        found: set[str] = set()
        for start in range(0, len(entries), PAGE):
            ids = [entry.id for entry in entries[start : start + PAGE]]
            rows = self.db.run(f"SELECT id FROM {table} WHERE id IN ({marks(ids)})", ids)
            found.update(row[0] for row in rows)
        return found

    def _aliases(self) -> dict[str, str]:
        rows = self.db.run(
            f"SELECT item, project FROM opsx_events WHERE type = '{ALIAS}' AND type <> '{COST}'"
        )
        direct = {row[0]: row[1] for row in rows}
        # A subfolder's path may have become the project's, that an origin, and that a commit.
        latest = direct
        for _ in range(2):
            latest = {old: direct.get(new, new) for old, new in latest.items()}
        return latest

    def _names_of(self, project: str) -> list[str]:
        aliases = self._aliases()
        project = aliases.get(project, project)
        return [project, *(old for old, new in aliases.items() if new == project)]

    def _where(self, scope: Scope, item: str) -> tuple[str, list[str]]:
        terms, values = ["1 = 1"], []
        if scope.project is not None:
            values = self._names_of(key(scope.project))
            terms.append(f"project IN ({marks(values)})")
        if scope.item is not None:
            terms.append(f"{item} = ?")
            values.append(key(scope.item))
        if scope.items is not None:
            terms.append(f"{item} IN ({marks(scope.items)})")
            values.extend(map(key, scope.items))
        if scope.since:
            terms.append("day >= ?")
            values.append(scope.since.isoformat())
        if scope.until:
            terms.append("day <= ?")
            values.append(scope.until.isoformat())
        return " AND ".join(terms), values

    def _select(self, types: Sequence[str], where: str, values: Row) -> list[Entry]:
        # The index leaves out costs, and is used only by a query that says so too.
        indexed = "" if COST in types else f"AND type <> '{COST}'"
        rows = self.db.run(
            f"""SELECT {COLUMNS} FROM opsx_events WHERE type IN ({marks(types)}) {indexed}
            AND {where} ORDER BY at + 0, seq""",
            (*types, *values),
        )
        return [Entry(*row) for row in rows]

    def _spent(self, where: str, values: Row) -> Totals:
        return _sums.grouped(self.db, "opsx_by_change", (), where, values).get((), Totals())

    def _billed(self, where: str, values: Row, threads: Sequence[str]) -> dict[str, int]:
        return _sums.billed(self.db, where, values, threads)

    def _balance(self, item: WorkItem, thread: str) -> tuple[Balance, set[int]]:
        """Read a balance, and the owners of its slices who have died."""
        scope = Scope(project=item.project, item=item.name)
        where, values = self._where(scope, "{item}")
        of_events, of_sums = where.format(item="item"), where.format(item="change")
        slices, dead = _slices.read(self.db, of_events, values)
        billed = self._billed(of_sums, values, [thread, *slices])
        newest_first = reversed(self._select(["cap"], of_events, values))
        cap = next(map(decode, self._usable(newest_first, scope)), None)
        own_slice = slices.pop(thread, 0)
        held = sum(max(0, amount - billed.get(name, 0)) for name, amount in slices.items())
        balance = Balance(
            spent=self._spent(of_sums, values),
            cap=cast("Cap | None", cap),
            own=Money(billed.get(thread, 0)),
            slice=Money(own_slice),
            held=Money(held),
        )
        return balance, dead
