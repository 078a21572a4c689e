"""A ledger in a SQLite file."""

import errno
import sqlite3
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from opsx_host.ledger._schema import TOUCH, Row, check_version, new_owner, tables
from opsx_host.ledger._values import LedgerError

_CAUSES = {
    sqlite3.SQLITE_BUSY: "locked",
    sqlite3.SQLITE_LOCKED: "locked",
    sqlite3.SQLITE_READONLY: "read_only",
    sqlite3.SQLITE_PERM: "read_only",
    sqlite3.SQLITE_FULL: "full",
    sqlite3.SQLITE_CORRUPT: "damaged",
    sqlite3.SQLITE_NOTADB: "damaged",
    sqlite3.SQLITE_ERROR: "damaged",
}
_OS_CAUSES = {errno.ENOSPC: "full", errno.EACCES: "read_only", errno.EROFS: "read_only"}
_LONG_LOG = 2**20
_CACHE_KIB, _IMPORT_CACHE_KIB = 2000, 32000


def has_long_log(path: Path) -> bool:
    """Tell whether the next process to open this file would be slow to replay its log."""
    try:
        return Path(f"{path}-wal").stat().st_size > _LONG_LOG
    except OSError:
        return False


class Sqlite:
    """One file, which the first write makes. With no path, a ledger in memory."""

    def __init__(self, path: Path | None, wait: float = 5, extra: Sequence[str] = ()) -> None:
        self.name = str(path or ":memory:")
        self._path = path
        self._wait = wait
        self._cache_kib = _CACHE_KIB
        self._tables = [*tables("INTEGER", "WITHOUT ROWID"), *extra]
        self._turn = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._identity: int | None = None
        self._owner = new_owner()
        self._proof: sqlite3.Connection | None = None

    @contextmanager
    def transaction(self, writes: Collection[str] | None = None) -> Iterator[None]:
        """Read one snapshot, or write as the only writer."""
        with self._turn:
            try:
                connection = self._connect(create=writes is not None)
                connection.execute("BEGIN" if writes is None else "BEGIN IMMEDIATE")
                with connection:
                    check_version(self.name, self.run("SELECT version FROM opsx_schema"))
                    yield
            except (sqlite3.Error, OSError) as error:
                cause = _cause(error)
                if cause != "locked" and self._path:
                    # A connection stays read-only even after the file's permissions are put right.
                    self._disconnect()
                raise LedgerError(f"ledger.{cause}", place=self.name, cause=error) from None

    def run(self, sql: str, values: Row = ()) -> Sequence[Row]:
        """Run a statement and return its rows."""
        assert self._connection
        try:
            return self._connection.execute(sql, values).fetchall()
        except sqlite3.OperationalError as error:
            if hasattr(error, "sqlite_errorcode"):
                raise
        # Python refused a text that is not UTF-8. Lenient decoding is too slow to be the default.
        self._connection.text_factory = lambda raw: raw.decode(errors="replace")
        return self._connection.execute(sql, values).fetchall()

    def run_each(self, sql: str, rows: Sequence[Row]) -> None:
        """Run a statement once for each row."""
        assert self._connection
        self._connection.executemany(sql, rows)

    def expect_import(self) -> None:
        """Keep more pages in memory: an import changes them all over the index of ids."""
        self._cache_kib = _IMPORT_CACHE_KIB
        if self._connection:
            self._connection.execute(f"PRAGMA cache_size = -{self._cache_kib}")

    def claim(self) -> int:
        """Lock an empty file of our own, which the system unlocks however the process ends."""
        if self._path and not self._proof:
            # The caller holds the write lock, so no other file here is waiting to be locked.
            self._owners.mkdir(exist_ok=True)
            for file in self._owners.iterdir():
                if file.name.isdecimal() and not self.alive(int(file.name)):
                    file.unlink(missing_ok=True)
            proof = self._open(self._owners / str(self._owner))
            proof.execute("PRAGMA journal_mode = OFF")
            proof.execute("BEGIN EXCLUSIVE")
            self._proof = proof
        return self._owner

    def alive(self, owner: int) -> bool:
        """Tell whether an owner's file is still locked."""
        if owner == self._owner:
            return True
        uri = f"{(self._owners / str(owner)).absolute().as_uri()}?mode=ro"
        try:
            with closing(sqlite3.connect(uri, timeout=0, uri=True)) as probe:
                probe.execute("PRAGMA schema_version")
        except sqlite3.Error as error:
            return _cause(error) == "locked"
        return False

    def inspect(self) -> None:
        """Raise if any page of the file is damaged, or if it takes no writes."""
        with self.transaction():
            if (found := self.run("PRAGMA quick_check(1)")[0][0]) != "ok":
                raise LedgerError("ledger.damaged", place=self.name, cause=found.splitlines()[-1])
        with self.transaction(()):
            self.run(TOUCH)

    def close(self) -> None:
        """Disconnect, and give up this owner's slices."""
        with self._turn:
            self._disconnect()
            if self._proof:
                self._proof.close()
                with suppress(OSError):
                    (self._owners / str(self._owner)).unlink()
            self._owner, self._proof = new_owner(), None

    @property
    def _owners(self) -> Path:
        return Path(f"{self.name}-owners")

    def _connect(self, *, create: bool) -> sqlite3.Connection:
        path = self._path
        identity = _identity(path)
        if self._connection and identity == self._identity and (identity or not (create and path)):
            return self._connection
        # The file may have appeared, or have been moved away or replaced, since the last call.
        self._disconnect()
        if path and create:
            path.parent.mkdir(parents=True, exist_ok=True)
        if path and identity and path.stat().st_size == 1:
            # SQLite takes a file of one byte for an empty one, and would overwrite it.
            raise LedgerError("ledger.damaged", place=self.name, cause="1 byte")
        # Until there is a file, an empty ledger in memory answers.
        connection = self._open(path if identity or create else None)
        try:
            self._prepare(connection)
        except BaseException:
            connection.close()
            raise
        self._connection, self._identity = connection, _identity(path) if create else identity
        return connection

    def _open(self, path: Path | None) -> sqlite3.Connection:
        return sqlite3.connect(
            path or ":memory:", timeout=self._wait, isolation_level=None, check_same_thread=False
        )

    def _prepare(self, connection: sqlite3.Connection) -> None:
        listing = "SELECT name FROM sqlite_master"
        if names := connection.execute(listing).fetchall():
            if ("opsx_schema",) not in names:
                raise LedgerError("ledger.foreign", place=self.name)
        else:
            self._use_wal(connection)
            connection.execute("BEGIN IMMEDIATE")
            with connection:
                if not connection.execute(listing).fetchall():
                    for statement in self._tables:
                        connection.execute(statement)
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute(f"PRAGMA cache_size = -{self._cache_kib}")
        # A checkpoint waits for the disk. At the default size, one append in a hundred would.
        connection.execute("PRAGMA wal_autocheckpoint = 4000")

    def _use_wal(self, connection: sqlite3.Connection) -> None:
        # Processes that race to make the file get "busy" at once, whatever the timeout.
        deadline = time.monotonic() + self._wait
        while True:
            try:
                connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if _cause(error) != "locked" or time.monotonic() > deadline:
                    raise
                time.sleep(0.005)

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None


def _identity(path: Path | None) -> int | None:
    try:
        return (path.stat().st_ino or 1) if path else None
    except FileNotFoundError:
        return None


def _cause(error: sqlite3.Error | OSError) -> str:
    if isinstance(error, OSError):
        return _OS_CAUSES.get(error.errno or 0, "unusable")
    return _CAUSES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, "unusable")
