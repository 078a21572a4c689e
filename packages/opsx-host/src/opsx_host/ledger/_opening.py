"""Opens the ledger that the environment names."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path

from opsx_host.ledger._address import Address, named_url
from opsx_host.ledger._buffer import Buffer, buffer_files
from opsx_host.ledger._project import project_names
from opsx_host.ledger._quota import QuotaRecords
from opsx_host.ledger._schema import Database
from opsx_host.ledger._sqlite import Sqlite
from opsx_host.ledger._store import SqlStore
from opsx_host.ledger._values import LedgerError
from opsx_host.paths import Paths


class Ledger(SqlStore):
    """The ledger as a command uses it. Any method may raise `LedgerError`."""

    in_outage = False

    def __init__(self, paths: Paths, env: Mapping[str, str]) -> None:
        super().__init__(database(paths, env))
        self._buffer_files = buffer_files(paths, env)
        #: How many events are still in this machine's buffer, because the ledger refused them.
        self.waiting = 0
        self.quota = QuotaRecords(paths, lambda query: query(self))

    def buffers(self) -> Iterator[Buffer]:
        """Open in turn the buffers that this machine has for this ledger."""
        return _opened(filter(os.path.exists, self._buffer_files))

    def other_buffers(self) -> Iterator[Buffer]:
        """Open in turn those that it has for any other `OPSX_LEDGER_URL`."""
        for ours in self._buffer_files:
            yield from _opened(file for file in ours.parent.glob("*.db") if file != ours)

    def survey(self) -> None:
        """Look for unreadable rows, in the buffers too."""
        super().survey()
        for buffer in self.buffers():
            buffer.survey()
            self.unreadable |= buffer.unreadable
            buffer.deliver(self)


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
    for buffer in ledger.buffers():
        with suppress(LedgerError):
            buffer.deliver(ledger)
        with suppress(LedgerError):
            ledger.waiting += buffer.count_waiting()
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


def _opened(files: Iterable[Path]) -> Iterator[Buffer]:
    for file in files:
        with closing(Buffer(file)) as buffer:
            yield buffer
