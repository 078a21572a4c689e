"""Opens the ledger that the environment names."""

import os
import time
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress

from opsx_host.ledger._address import Address, named_url
from opsx_host.ledger._entries import encode
from opsx_host.ledger._project import project_names
from opsx_host.ledger._quota import QuotaRecords
from opsx_host.ledger._schema import Database
from opsx_host.ledger._spool import Spool, balances
from opsx_host.ledger._spool_files import other_spools, spool_files
from opsx_host.ledger._sqlite import Sqlite
from opsx_host.ledger._store import SqlStore
from opsx_host.ledger.port import LedgerError
from opsx_host.ledger.records import Event
from opsx_host.paths import Paths


class Ledger(SqlStore):
    """The ledger as a command uses it. `waiting` counts events that it would not take."""

    def __init__(self, paths: Paths, env: Mapping[str, str]) -> None:
        super().__init__(database(paths, env))
        self._spool = spool_files(paths, env)[0]
        self.waiting = 0
        self.quota = QuotaRecords(paths, lambda query: query(self))

    def append(self, events: Iterable[Event]) -> int:
        """Store events, and copy them to where omp looks during an outage."""
        entries = [encode(event) for event in events]
        new = self.put(entries)
        if entries:
            with suppress(LedgerError), closing(Spool(self._spool)) as spool:
                spool.settle(entries, *balances(self, entries))
        return new


def open_ledger(paths: Paths, env: Mapping[str, str]) -> Ledger:
    """Open the ledger for a command, and deliver the events that wait for it."""
    ledger = Ledger(paths, env)
    try:
        with ledger.db.transaction():
            pass
    except LedgerError:
        ledger.close()
        raise
    # A ledger that takes no writes can still be read.
    with suppress(LedgerError):
        ledger.link(project_names(paths.cwd, env), time.time())
    for file in filter(os.path.exists, spool_files(paths, env)):
        with suppress(LedgerError), closing(Spool(file, wait=1)) as spool:
            try:
                spool.deliver(ledger)
            finally:
                ledger.waiting += spool.waiting()
    return ledger


def database(paths: Paths, env: Mapping[str, str]) -> Database:
    """Choose the database, without connecting to it."""
    if not (url := named_url(env)):
        return Sqlite(paths.ledger)
    address = Address.read(url)
    try:
        from opsx_host.ledger._postgres import Postgres
    except ImportError:
        raise LedgerError("ledger.no_driver") from None
    return Postgres(address)


def deliver_others(ledger: Ledger, paths: Paths, env: Mapping[str, str]) -> int:
    """Put the events that wait for any other ledger into this one."""
    sent = 0
    for file in other_spools(paths, env):
        with closing(Spool(file, wait=5)) as spool:
            sent += spool.deliver(ledger)
    return sent
