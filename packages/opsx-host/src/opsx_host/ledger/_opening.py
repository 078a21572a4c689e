"""Which ledger the environment names, and where its spool is."""

import hashlib
import os
import tempfile
import time
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from pathlib import Path

from opsx_host.ledger._address import Address
from opsx_host.ledger._entries import encode
from opsx_host.ledger._project import project_names
from opsx_host.ledger._schema import Database
from opsx_host.ledger._spool import Spool, balances
from opsx_host.ledger._sqlite import Sqlite
from opsx_host.ledger._store import SqlStore
from opsx_host.ledger.port import LedgerError
from opsx_host.ledger.records import Event
from opsx_host.places import Places


class Ledger(SqlStore):
    """The ledger as a command uses it. `waiting` counts events that it would not take."""

    def __init__(self, places: Places, env: Mapping[str, str]) -> None:
        super().__init__(database(places, env))
        self._spool = spool_files(places, env)[0]
        self.waiting = 0

    def append(self, events: Iterable[Event]) -> int:
        """Store events, and copy them to where omp looks during an outage."""
        entries = [encode(event) for event in events]
        new = self.put(entries)
        if entries:
            with suppress(LedgerError), closing(Spool(self._spool)) as spool:
                spool.settle(entries, *balances(self, entries))
        return new


def open_ledger(places: Places, env: Mapping[str, str]) -> Ledger:
    """Open the ledger for a command, and deliver the events that wait for it."""
    ledger = Ledger(places, env)
    try:
        with ledger.db.transaction():
            pass
    except LedgerError:
        ledger.close()
        raise
    # A ledger that takes no writes can still be read.
    with suppress(LedgerError):
        ledger.link(project_names(places.cwd, env), time.time())
    for file in filter(os.path.exists, spool_files(places, env)):
        with suppress(LedgerError), closing(Spool(file, wait=1)) as spool:
            try:
                spool.deliver(ledger)
            finally:
                ledger.waiting += spool.waiting()
    return ledger


def database(places: Places, env: Mapping[str, str]) -> Database:
    """Choose the database, without connecting to it."""
    if not (url := _url(env)):
        return Sqlite(places.ledger)
    address = Address.read(url)
    try:
        from opsx_host.ledger._postgres import Postgres
    except ImportError:
        raise LedgerError("ledger.no_driver") from None
    return Postgres(address)


def spool_files(places: Places, env: Mapping[str, str]) -> list[Path]:
    """List where this ledger's spool may be, best first. Each ledger has its own."""
    try:
        name = _digest(Address.read(url).name) if (url := _url(env)) else "local"
    except LedgerError:
        name = "bad-url"
    return [folder / f"{name}.db" for folder in spool_folders(places)]


def spool_folders(places: Places, *, make: bool = False) -> list[Path]:
    """List the folder beside the ledger, and a temporary one unless another user could write it."""
    folders = [places.ledger.with_name("spool")]
    with suppress(OSError):
        spare = Path(tempfile.gettempdir(), f"opsx-spool-{_digest(str(places.agent_dir))}")
        if make:
            spare.mkdir(0o700, exist_ok=True)
        found = spare.lstat()
        if os.name == "nt" or (found.st_uid == os.getuid() and not found.st_mode & 0o022):
            folders.append(spare)
    return folders


def other_spools(places: Places, env: Mapping[str, str]) -> list[Path]:
    """List the spools of ledgers that this machine used under another `OPSX_LEDGER_URL`."""
    ours = spool_files(places, env)[0].name
    return [f for folder in spool_folders(places) for f in folder.glob("*.db") if f.name != ours]


def deliver_others(ledger: Ledger, places: Places, env: Mapping[str, str]) -> int:
    """Put the events that wait for any other ledger into this one."""
    sent = 0
    for file in other_spools(places, env):
        with closing(Spool(file, wait=5)) as spool:
            sent += spool.deliver(ledger)
    return sent


def _url(env: Mapping[str, str]) -> str:
    return env.get("OPSX_LEDGER_URL", "").strip()


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]
