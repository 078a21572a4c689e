"""A ledger on a PostgreSQL server."""

import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from opsx_host.ledger._address import Address
from opsx_host.ledger._schema import TOUCH, Row, check_version, new_owner, tables
from opsx_host.ledger._values import LedgerError

# The first half of our two-part advisory keys. The second is a work item's bucket, or -1.
_SPACE = 0x6F707378
# The server has room for only so many locks, and an import touches thousands of items.
_BUCKETS = 64
# The URL may override these.
_DEFAULTS = {
    "application_name": "opsx",
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "15000",
}
# A laptop that sleeps or loses its network must not keep a lock or a slice from the team.
_SESSION = """SET lock_timeout = '5s'; SET idle_in_transaction_session_timeout = '10s';
    SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3"""
_CAUSES = {
    "25006": "read_only",
    "42501": "read_only",
    "53100": "full",
    "55P03": "locked",
    "42P01": "damaged",
    "42703": "damaged",
    "XX001": "damaged",
    "XX002": "damaged",
}


class Postgres:
    """One session. Its slices are alive while it holds an advisory lock."""

    def __init__(self, address: Address) -> None:
        self.name = address.name
        self._address = address
        try:
            self._settings = {**_DEFAULTS, **conninfo_to_dict(address.url)}
        except (psycopg.Error, ValueError):
            raise LedgerError("ledger.bad_url") from None
        self._connection: psycopg.Connection[Row] | None = None
        self._owner: int | None = None
        self._made = False

    @contextmanager
    def transaction(self, writes: Collection[str] | None = None) -> Iterator[None]:
        """Read one snapshot, or write while holding the locks of some work items."""
        try:
            try:
                connection = self._resume(writes)
                yield
            except BaseException:
                if self._connection and not self._connection.broken:
                    self._connection.rollback()
                raise
            # A reader of a database without a ledger made empty tables, which must not stay.
            connection.execute("COMMIT" if self._made else "ROLLBACK")
        except psycopg.Error as error:
            if self._connection and self._connection.broken:
                self.close()
            cause = self._address.scrub(str(error)).partition("\n")[0].rpartition("failed: ")[2]
            problem = _CAUSES.get(error.sqlstate or "", "unreachable")
            raise LedgerError(f"ledger.{problem}", place=self.name, cause=cause) from None

    def run(self, sql: str, values: Row = ()) -> Sequence[Row]:
        """Run a statement and return its rows."""
        assert self._connection
        cursor = self._connection.execute(sql.replace("?", "%s"), values)
        return cursor.fetchall() if cursor.description else []

    def run_each(self, sql: str, rows: Sequence[Row]) -> None:
        """Run a statement once for each row."""
        assert self._connection
        if rows:
            self._connection.cursor().executemany(sql.replace("?", "%s"), rows)

    def claim(self) -> int:
        """Take a lock that the server drops when this session ends."""
        if self._owner is None:
            owner = new_owner()
            self.run("SELECT pg_advisory_lock(?)", (owner,))
            self._owner = owner
        return self._owner

    def alive(self, owner: int) -> bool:
        """Tell whether an owner's lock is held. Shared probes do not mistake each other for it."""
        probe = "SELECT pg_try_advisory_xact_lock_shared(?)"
        return owner == self._owner or not self.run(probe, (owner,))[0][0]

    def inspect(self) -> None:
        """Raise if the server takes no writes. An empty database gets its tables."""
        with self.transaction(()):
            self.run(TOUCH)

    def close(self) -> None:
        """Disconnect, which gives up this session's slices."""
        if self._connection:
            self._connection.close()
        self._connection, self._owner, self._made = None, None, False

    def _resume(self, writes: Collection[str] | None) -> psycopg.Connection[Row]:
        if connection := self._connection:
            try:
                self._begin(connection, writes)
                return connection
            except psycopg.Error:
                if not connection.broken:
                    raise
                # The server may have restarted while this session was idle.
                self.close()
        self._begin(connection := self._connect(), writes)
        return connection

    def _connect(self) -> psycopg.Connection[Row]:
        settings = make_conninfo("", **{**self._settings, "client_encoding": "UTF8"})
        self._connection = psycopg.connect(settings, autocommit=True)
        self._connection.execute(_SESSION)
        return self._connection

    def _begin(self, connection: psycopg.Connection[Row], writes: Collection[str] | None) -> None:
        self._made = self._made or self._exists()
        if not self._made and writes is None:
            empty = (sql.replace("CREATE TABLE", "CREATE TEMP TABLE") for sql in tables("BIGINT"))
            connection.execute(";".join(["BEGIN", *empty]))
            return
        if not self._made:
            connection.execute(f"BEGIN ISOLATION LEVEL READ COMMITTED; {_lock(-1)}")
            if not self._exists():
                connection.execute(";".join(tables("BIGSERIAL")))
            connection.execute("COMMIT")
            self._made = True
        level = "REPEATABLE READ" if writes is None else "READ COMMITTED"
        buckets = sorted({zlib.crc32(name.encode()) % _BUCKETS for name in writes or ()})
        opening = [f"BEGIN ISOLATION LEVEL {level}", *map(_lock, buckets)]
        cursor = connection.execute(";".join([*opening, "SELECT version FROM opsx_schema"]))
        for _ in opening:
            cursor.nextset()
        check_version(self.name, cursor.fetchall())

    def _exists(self) -> bool:
        # A query sees a table that was made while it waited for a lock; `to_regclass` may not.
        return bool(
            self.run(
                """SELECT 1 FROM pg_tables
                WHERE tablename = 'opsx_schema' AND schemaname = ANY (current_schemas(false))"""
            )
        )


def _lock(bucket: int) -> str:
    return f"SELECT pg_advisory_xact_lock({_SPACE}, {bucket})"
