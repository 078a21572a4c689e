"""The ledger as the sidecar uses it. While the ledger fails or hangs, a buffer answers."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from opsx_host.errors import Notice
from opsx_host.ledger._address import named_url
from opsx_host.ledger._buffer import Buffer, Known, buffer_files
from opsx_host.ledger._entries import encode
from opsx_host.ledger._opening import database
from opsx_host.ledger._project import project_names
from opsx_host.ledger._quota import QuotaRecords
from opsx_host.ledger._store import SqlStore
from opsx_host.ledger._values import Balance, Dimension, LedgerError, Scope, Totals
from opsx_host.ledger.records import AnyEvent, Event, Opened, Resolved, WorkItem
from opsx_host.paths import Paths

Result = TypeVar("Result")
Query = Callable[[SqlStore], Result]

#: A call that takes more seconds than this begins an outage.
TIMEOUT = 0.8
_RETRY_SECONDS = 1
_LONGEST_RETRY_SECONDS = 60


class BufferedStore:
    """Offers what `Ledger` does, but reports failures to `on_trouble` and answers all the same.

    Use it from one thread, in which `on_trouble` is called. The first call opens the ledger.
    """

    waiting = 0

    def __init__(
        self, paths: Paths, env: Mapping[str, str], on_trouble: Callable[[Notice], None]
    ) -> None:
        self._paths, self._env, self._on_trouble = paths, dict(env), on_trouble
        self._known = Known()
        #: The work items and threads in use, whose balances are read again during an outage.
        self._accounts: set[tuple[WorkItem, str]] = set()
        #: Each buffer by its file. The one in memory has none.
        self._buffers: dict[Path | None, Buffer] = {}
        self._buffer: Buffer | None = None
        self._outage_ended = threading.Event()
        self._outage_ended.set()
        self._ledger_lock = threading.Lock()
        self._is_linked = False
        self._failures = 0
        self._reported_rows: set[str] = set()
        self.quota = QuotaRecords(paths, self._ask, lambda: self.in_outage)

    @property
    def in_outage(self) -> bool:
        """Whether answers come from the buffer."""
        return not self._outage_ended.is_set()

    def append(self, events: Iterable[Event]) -> int:
        """Store events durably. One that no store could hold is reported and left out."""
        entries, accounts = [], set()
        for event in events:
            try:
                entries.append(encode(event))
                accounts.add((event.item, event.thread))
            except LedgerError as error:
                self._on_trouble(error.notice)
        self._accounts |= accounts

        def on_ledger(ledger: SqlStore) -> int:
            # Read first: a ledger that refuses the write may still tell the balance.
            for account in accounts - self._known.threads.keys():
                self._known.read(ledger, *account)
            return self._known.store_in(ledger, entries)

        return self._ask(lambda buffer: buffer.put(entries), on_ledger) if entries else 0

    def history(self, scope: Scope, *kinds: type[AnyEvent]) -> list[AnyEvent]:
        """Return the events of these classes, oldest first."""
        return self._ask(lambda store: store.history(scope, *kinds))

    def attention(self, scope: Scope) -> list[Opened]:
        """Return the unresolved attention items, oldest first."""

        def on_ledger(ledger: SqlStore) -> list[Opened]:
            # Otherwise an item that someone else resolved would be open again in an outage.
            ledger.find(scope, [Resolved])
            return ledger.attention(scope)

        return self._ask(lambda buffer: buffer.attention(scope), on_ledger)

    def balance(self, item: WorkItem, thread: str = "") -> Balance:
        """Read a work item's balance."""
        self._accounts.add((item, thread))
        return self._ask(
            lambda buffer: buffer.balance(item, thread),
            lambda ledger: self._known.read(ledger, item, thread),
        )

    def reserve(self, item: WorkItem, thread: str, size: Callable[[Balance], int]) -> Balance:
        """Set a thread's slice. In an outage, that is atomic among this machine's processes."""
        self._accounts.add((item, thread))

        def on_ledger(ledger: SqlStore) -> Balance:
            # Read first, as `append` does.
            self._known.read(ledger, item, thread)
            return self._known.note_balance(item, thread, ledger.reserve(item, thread, size))

        return self._ask(lambda buffer: buffer.reserve(item, thread, size), on_ledger)

    def release(self, thread: str) -> None:
        """Return a thread's slices."""
        for account in [account for account in self._accounts if account[1] == thread]:
            self._accounts.remove(account)
            self._known.threads.pop(account, None)
        if self._buffer:
            self._ask_buffer(lambda buffer: buffer.release(thread))
        if self._is_linked and not self.in_outage:
            self._ask(lambda store: store.release(thread))

    def totals(self, scope: Scope, by: Sequence[Dimension] = ()) -> dict[tuple[str, ...], Totals]:
        """Sum the cost events. In an outage, groups hold only the costs that wait."""
        return self._ask(lambda store: store.totals(scope, by))

    def first_day(self, project: str | None) -> date | None:
        """Find the first day with a cost. In an outage, it is not known."""
        return self._ask(lambda _: None, lambda ledger: ledger.first_day(project))

    def export(self, scope: Scope) -> Iterator[Event]:
        """Return every event at once. Only `Ledger` streams them."""
        return iter(self._ask(lambda store: list(store.export(scope))))

    def close(self) -> None:
        """Give up the connection and this process's slices. A later call connects again."""
        was_in_outage = self.in_outage
        self._outage_ended.set()

        def last_call(ledger: SqlStore) -> None:
            try:
                self._catch_up(ledger)
            finally:
                ledger.close()

        if self._is_linked or was_in_outage:
            with suppress(Exception):
                self._wait_for(last_call, TIMEOUT / 2)
        # A server may be out of reach at the next start, and caps must hold then too.
        if named_url(self._env) and self._known.items and not was_in_outage:
            self._ask_buffer(lambda buffer: buffer.remember(self._known))
        self._known.threads.clear()
        for buffer in list(self._buffers.values()):
            buffer.close()

    @cached_property
    def _ledger(self) -> SqlStore:
        return SqlStore(database(self._paths, self._env), on_read=self._known.note_entries)

    def _ask(self, query: Query[Result], on_ledger: Query[Result] | None = None) -> Result:
        """Run a query on the ledger, or else on the buffer. `on_ledger` replaces the first try."""
        if not self.in_outage:
            try:
                result = self._wait_for(
                    lambda it: (on_ledger or query)(self._catch_up(it)), TIMEOUT
                )
            except LedgerError as error:
                self._begin_outage(error)
            except Exception as error:
                self._begin_outage(LedgerError("ledger.unexpected", cause=type(error).__name__))
            else:
                self._failures = 0
                self._report_unreadable(self._ledger)
                return result
        return self._ask_buffer(query)

    def _wait_for(self, query: Query[Result], seconds: float) -> Result:
        """Run a query on the ledger in another thread, which goes on if the wait runs out."""
        # Loading the driver takes a while, which must not count as the server's delay.
        ledger = self._ledger
        future: Future[Result] = Future()

        def run() -> None:
            with self._ledger_lock:
                try:
                    future.set_result(query(ledger))
                except Exception as error:
                    future.set_exception(error)

        # An executor's threads are not daemons, so a server that hangs would delay the exit.
        threading.Thread(target=run, daemon=True).start()
        try:
            return future.result(seconds)
        except TimeoutError:
            raise LedgerError("ledger.slow", place=ledger.db.name) from None

    def _catch_up(self, ledger: SqlStore) -> SqlStore:
        """Deliver what any process has left waiting, and return the ledger."""
        if not self._is_linked:
            ledger.link(project_names(self._paths.cwd, self._env), time.time())
            self._is_linked = True
        for file in filter(os.path.exists, buffer_files(self._paths, self._env)):
            self._open_buffer(file)
        for buffer in list(self._buffers.values()):
            try:
                buffer.deliver(ledger)
            except LedgerError as error:
                # A buffer's own fault is no outage of the ledger.
                if error.fields.get("place") != buffer.db.name:
                    raise
        return ledger

    def _begin_outage(self, problem: LedgerError) -> None:
        if not self._failures:
            self._on_trouble(LedgerError("ledger.outage", problem=problem).notice)
        self._ask_buffer(self._known.hand_to)
        # A ledger that passes each retry and then fails the call is tried ever more rarely.
        delay = min(_LONGEST_RETRY_SECONDS, _RETRY_SECONDS * 4**self._failures)
        self._failures += 1
        self._outage_ended = threading.Event()
        threading.Thread(target=self._retry, args=(self._outage_ended, delay), daemon=True).start()

    def _retry(self, ended: threading.Event, delay: float) -> None:
        """Try the ledger again and again, until it takes the events that wait."""
        while not ended.wait(delay):
            delay = _RETRY_SECONDS
            with self._ledger_lock, suppress(Exception):
                # Slices are taken anew after an outage, since others may have their money by then.
                self._ledger.close()
                self._known.threads.clear()
                for account in self._accounts.copy():
                    self._known.read(self._ledger, *account)
                with suppress(LedgerError):
                    assert self._buffer
                    self._buffer.remember(self._known)
                self._ledger.probe()
                self._catch_up(self._ledger)
                # The delivery has left newer balances in the buffer.
                self._known.items.clear()
                ended.set()

    def _ask_buffer(self, query: Callable[[Buffer], Result]) -> Result:
        """Run a query on the buffer. One that fails is replaced for good, in the end by memory."""
        first = buffer_files(self._paths, self._env)[0]
        buffer = self._buffer = self._buffer or self._open_buffer(first)
        try:
            result = query(buffer)
        except LedgerError:
            if buffer is self._buffers.get(None):
                raise
            spares = buffer_files(self._paths, self._env, make=True)[1:]
            if spares and buffer is self._buffers.get(first):
                self._buffer = self._open_buffer(spares[0])
            else:
                self._buffer = self._open_buffer(None)
                self._on_trouble(LedgerError("ledger.no_spool").notice)
            # What waits in the failed buffer stays there, and must still count against the caps.
            carried = Known()
            with suppress(LedgerError):
                for account in self._accounts:
                    carried.read(buffer, *account)
            self._ask_buffer(lambda spare: spare.remember(carried))
            self._ask_buffer(self._known.hand_to)
            return self._ask_buffer(query)
        self._report_unreadable(buffer)
        return result

    def _open_buffer(self, file: Path | None) -> Buffer:
        return self._buffers.get(file) or self._buffers.setdefault(file, Buffer(file))

    def _report_unreadable(self, store: SqlStore) -> None:
        # A copy, because another thread may be adding to it.
        for id, problem in store.unreadable.copy().items():
            if id not in self._reported_rows:
                self._reported_rows.add(id)
                self._on_trouble(problem)
