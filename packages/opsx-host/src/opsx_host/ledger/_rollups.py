"""What one transaction changes in the tables of sums."""

import json
from collections.abc import Iterable, Sequence
from operator import add as plus

from opsx_host.ledger._entries import COST, SUMS, Entry, amounts, key
from opsx_host.ledger._schema import ROLLUPS, Database, marks

Groups = dict[tuple[str, ...], Sequence[int]]

_FINEST = "opsx_by_thread"
_KEYS = ROLLUPS[_FINEST]
_ADDED = ", ".join(f"{name} = sums.{name} + excluded.{name}" for name in SUMS)


class Rollups:
    """Gathers changes and writes them once, in order. Writers that do so cannot deadlock."""

    def __init__(self, database: Database) -> None:
        self._db = database
        self._changes: Groups = {}

    def count(self, entries: Iterable[Entry], *, subtract: bool = False) -> None:
        """Add the costs among some events, or take them away."""
        costs = [entry for entry in entries if entry.type == COST]
        # One parse of all the bodies is quicker than one for each.
        bodies = ",".join(entry.body for entry in costs)
        for entry, cost in zip(costs, json.loads(f"[{bodies}]"), strict=True):
            who = key(cost.get("thread", "")), key(cost.get("agent", ""))
            model = key(f"{cost['provider']}/{cost['model']}")
            account = key(cost.get("account", "unknown"))
            group = (entry.project, entry.item, *who, entry.day, model, account)
            sums = amounts(cost)
            _tally(self._changes, group, _negated(sums) if subtract else sums)

    def move(self, projects: Sequence[str], thread: str, source: str, target: str) -> None:
        """Move a thread's sums, stored or just gathered, from one work item to another."""
        spent = {
            group: sums
            for group, sums in self._changes.items()
            if group[0] in projects and group[1:3] == (source, thread)
        }
        for row in self._db.run(
            f"""SELECT {", ".join(_KEYS + SUMS)} FROM {_FINEST}
            WHERE project IN ({marks(projects)}) AND change = ? AND thread = ?""",
            (*projects, source, thread),
        ):
            _tally(spent, tuple(row[: len(_KEYS)]), list(row[len(_KEYS) :]))
        for (project, _, *rest), sums in spent.items():
            _tally(self._changes, (project, source, *rest), _negated(sums))
            _tally(self._changes, (project, target, *rest), sums)

    def write(self) -> None:
        """Apply the changes to every table, and delete the rows that they empty."""
        for table, keys in ROLLUPS.items():
            places = [_KEYS.index(name) for name in keys]
            groups: Groups = {}
            for whole, sums in self._changes.items():
                _tally(groups, tuple(whole[place] for place in places), sums)
            rows = sorted((names, sums) for names, sums in groups.items() if any(sums))
            self._db.run_each(
                f"""INSERT INTO {table} AS sums VALUES ({marks(keys + SUMS)})
                ON CONFLICT ({", ".join(keys)}) DO UPDATE SET {_ADDED}""",
                [(*names, *sums) for names, sums in rows],
            )
            if lessened := [names for names, sums in rows if min(sums) < 0]:
                same = " AND ".join(f"{name} = ?" for name in keys)
                self._db.run_each(f"DELETE FROM {table} WHERE {same} AND calls = 0", lessened)


def _negated(sums: Sequence[int]) -> list[int]:
    return [-amount for amount in sums]


def _tally(groups: Groups, group: tuple[str, ...], sums: Sequence[int]) -> None:
    groups[group] = list(map(plus, groups[group], sums)) if group in groups else sums
