"""The ledger as the sidecar uses it: it always answers, and soon."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from functools import cached_property
from typing import TypeVar, cast

import attrs

from opsx_host.ledger._courier import Courier
from opsx_host.ledger._entries import Entry, encode, key
from opsx_host.ledger._nearby import Nearby
from opsx_host.ledger._opening import database
from opsx_host.ledger._project import project_names
from opsx_host.ledger._quota import QuotaRecords
from opsx_host.ledger._spool import Spool, balances
from opsx_host.ledger._store import SqlStore, events_of
from opsx_host.ledger.port import AnyEvent, Balance, Dimension, LedgerError, Scope, Totals
from opsx_host.ledger.records import Event, Opened, Resolved, WorkItem
from opsx_host.paths import Paths
from opsx_render import Notice

Result = TypeVar("Result")
Account = tuple[WorkItem, str]

PATIENCE = 0.8
_RETRY = 1.0
_LONGEST_RETRY = 60


def open_steady(
    paths: Paths, env: Mapping[str, str], on_trouble: Callable[[Notice], None]
) -> "Steady":
    """Open the ledger for the sidecar. Nothing is touched before the first call."""
    return Steady(paths, dict(env), on_trouble)


class Steady:
    """Answers from the ledger, or from a spool during an outage. For use from one thread.

    Only the courier's thread touches the ledger. During an outage no call waits for it, and it
    tries again by itself. `on_trouble` is called in the caller's thread.
    """

    def __init__(
        self, paths: Paths, env: Mapping[str, str], on_trouble: Callable[[Notice], None]
    ) -> None:
        self._places, self._env, self._on_trouble = paths, env, on_trouble
        self._nearby = Nearby(paths, env)
        self._courier: Courier | None = None
        self._down = threading.Event()
        self._ready = self._told_of_memory = False
        self._told_of_rows: set[str] = set()
        self._failures, self._retry_at = 0, 0.0
        self._seen: set[Account] = set()
        self._noted: dict[Account, Balance] = {}
        self._slices: set[Account] = set()
        self._released: set[str] = set()
        self._held_elsewhere: dict[WorkItem, int] = {}
        self.quota = QuotaRecords(paths, lambda query: self._ask(query, query), self._down.is_set)

    @property
    def in_outage(self) -> bool:
        """Whether answers come from the spool."""
        return self._down.is_set()

    def append(self, events: Iterable[Event]) -> int:
        """Store events durably. One that no store could hold is reported and left out."""
        entries, accounts = [], set()
        for event in events:
            try:
                entries.append(encode(event))
                accounts.add((event.item, event.thread))
            except LedgerError as error:
                self._on_trouble(error.notice)

        def there(ledger: SqlStore) -> int:
            # Read first: a ledger that refuses the write may still tell the balance.
            for account in accounts - self._seen:
                self._read(ledger, account)
            new = ledger.put(entries)
            known = balances(ledger, entries)
            self._nearby.use(lambda spool: spool.settle(entries, *known))
            # With other threads' slices to tell apart, `_read` has more to note.
            self._noted |= {(item, thread): it for item, thread, it in known if not it.held}
            return new

        return self._ask(there, lambda spool: spool.put(entries), *accounts) if entries else 0

    def history(self, scope: Scope, *kinds: type[AnyEvent]) -> list[AnyEvent]:
        """Return the events of these classes, oldest first."""

        def there(ledger: SqlStore) -> list[AnyEvent]:
            found = self._copied(ledger.find(scope, kinds), scope)
            return cast("list[AnyEvent]", events_of(found, scope))

        return self._ask(there, lambda spool: spool.history(scope, *kinds), *_accounts(scope))

    def attention(self, scope: Scope) -> list[Opened]:
        """Return the unresolved attention items, oldest first."""

        def there(ledger: SqlStore) -> list[Opened]:
            found = self._copied(ledger.find(scope, [Opened], unresolved=True), scope)
            if len(self._nearby.use(lambda spool: spool.attention(scope))) > len(found):
                self._copied(ledger.find(Scope(project=scope.project), [Resolved]), scope)
            return cast("list[Opened]", events_of(found, scope))

        return self._ask(there, lambda spool: spool.attention(scope), *_accounts(scope))

    def balance(self, item: WorkItem, thread: str = "") -> Balance:
        """Read a work item's account."""
        return self._ask(
            lambda ledger: self._read(ledger, (item, thread)),
            lambda spool: self._with_others(item, spool.balance(item, thread)),
            (item, thread),
        )

    def reserve(self, item: WorkItem, thread: str, size: Callable[[Balance], int]) -> Balance:
        """Set a thread's slice. In an outage, that is atomic among this machine's processes.

        A slice may not outlast an outage. It is not restored, since others may have its money.
        """

        def there(ledger: SqlStore) -> Balance:
            self._read(ledger, (item, thread))
            return ledger.reserve(item, thread, size)

        def here(spool: Spool) -> Balance:
            def sized(balance: Balance) -> int:
                return size(self._with_others(item, balance))

            return self._with_others(item, spool.reserve(item, thread, sized))

        balance = self._ask(there, here, (item, thread))
        self._slices.add((item, thread))
        self._nearby.use(lambda spool: spool.reserve(item, thread, lambda _: balance.slice))
        return balance

    def release(self, thread: str) -> None:
        """Return a thread's slices."""
        ended = {account for account in self._seen | self._slices if account[1] == thread}
        self._seen -= ended
        for account in ended:
            self._noted.pop(account, None)
        if ended & self._slices:
            self._slices -= ended
            self._nearby.use(lambda spool: spool.release(thread))
            self._ask(lambda ledger: ledger.release(thread), lambda _: self._released.add(thread))

    def totals(self, scope: Scope, by: Sequence[Dimension] = ()) -> dict[tuple[str, ...], Totals]:
        """Sum the cost events. In an outage, groups hold only the costs that wait."""

        def here(spool: Spool) -> dict[tuple[str, ...], Totals]:
            if not (by or scope.since or scope.until) and (accounts := _accounts(scope)):
                spent = spool.balance(*accounts[0]).spent
                return {(): spent} if spent.calls else {}
            return spool.totals(scope, by)

        return self._ask(lambda ledger: ledger.totals(scope, by), here, *_accounts(scope))

    def first_day(self, project: str | None) -> date | None:
        """Find the first day with a cost. In an outage, it is not known."""
        return self._ask(lambda ledger: ledger.first_day(project), lambda _: None)

    def export(self, scope: Scope) -> Iterator[Event]:
        """Return every event at once. `open_ledger` is the one that streams."""
        return iter(self._ask(lambda it: list(it.export(scope)), lambda it: list(it.export(scope))))

    def close(self) -> None:
        """Let go of the store, and of this process's slices. What waits stays in the spool."""

        def last() -> None:
            self._retry_at = 0
            self._retry()
            self._ledger.close()

        if self._courier:
            self._courier.stop(last, PATIENCE / 2)
        self._nearby.close()
        self._courier, self._slices = None, set()

    @cached_property
    def _ledger(self) -> SqlStore:
        return SqlStore(database(self._places, self._env))

    def _ask(
        self,
        there: Callable[[SqlStore], Result],
        here: Callable[[Spool], Result],
        *accounts: Account,
    ) -> Result:
        problem = None
        if not self.in_outage:
            try:
                self._courier = self._courier or Courier(self._retry, _RETRY)
                # Loading the driver takes a while, which is no fault of the server's.
                ledger = self._ledger
                result = self._courier.run(lambda: there(self._caught_up(ledger)), PATIENCE)
            except LedgerError as error:
                problem = error.notice
            except TimeoutError:
                problem = Notice("ledger.slow", place=self._ledger.db.name)
            except Exception as error:
                problem = Notice("ledger.unexpected", cause=type(error).__name__)
            else:
                self._failures = 0
                self._tell_of_unreadable(ledger)
                return result
        self._seen.update(accounts)
        result = self._nearby.use(here, *accounts)
        for spool in self._nearby.each():
            self._tell_of_unreadable(spool)
        if problem:
            # An outage lasts until a call succeeds. A ledger that passes the retry and then fails
            # the call is given ever longer rests, so that it cannot hold up every call.
            rest = min(_LONGEST_RETRY, 4**self._failures - 1)
            self._failures, self._retry_at = self._failures + 1, time.monotonic() + rest
            self._down.set()
            if self._failures == 1:
                self._on_trouble(Notice("ledger.outage", problem=problem))
        if self._nearby.in_memory and not self._told_of_memory:
            self._told_of_memory = True
            self._on_trouble(Notice("ledger.no_spool"))
        return result

    def _tell_of_unreadable(self, store: SqlStore) -> None:
        # A copy, because the courier's thread may be adding to it.
        for id, notice in store.unreadable.copy().items():
            if id not in self._told_of_rows:
                self._told_of_rows.add(id)
                self._on_trouble(notice)

    def _caught_up(self, ledger: SqlStore) -> SqlStore:
        if not self._ready:
            ledger.link(project_names(self._places.cwd, self._env), time.time())
            self._ready = True
        for spool in self._nearby.each():
            try:
                spool.deliver(ledger)
            except LedgerError as error:
                if dict(error.notice.fields).get("place") != spool.db.name:
                    raise
        while self._released:
            ledger.release(thread := next(iter(self._released)))
            self._released.discard(thread)
        return ledger

    def _retry(self) -> None:
        if not self.in_outage or time.monotonic() < self._retry_at:
            return
        with suppress(LedgerError):
            ledger = self._ledger
            for account in set(self._seen):
                self._read(ledger, account)
            ledger.probe()
            self._caught_up(ledger)
            self._down.clear()

    def _read(self, ledger: SqlStore, account: Account) -> Balance:
        balance = ledger.balance(*account)

        def note(spool: Spool) -> int:
            spool.copy((), (*account, balance))
            return spool.balance(*account).held if balance.held else 0

        if balance != self._noted.get(account, Balance()):
            self._held_elsewhere[account[0]] = max(0, balance.held - self._nearby.use(note))
            self._noted[account] = balance
        self._seen.add(account)
        return balance

    def _copied(self, entries: list[Entry], scope: Scope) -> list[Entry]:
        if entries:
            named = [
                entry._replace(project=key(scope.project or entry.project)) for entry in entries
            ]
            self._nearby.use(lambda spool: spool.copy(named))
        return entries

    def _with_others(self, item: WorkItem, balance: Balance) -> Balance:
        return attrs.evolve(balance, held=balance.held + self._held_elsewhere.get(item, 0))


def _accounts(scope: Scope) -> list[Account]:
    return [(WorkItem(scope.project, scope.item), "")] if scope.project and scope.item else []
