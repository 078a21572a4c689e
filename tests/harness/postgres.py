"""A real PostgreSQL server on loopback, in a scratch folder."""

import itertools
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
import pytest

PASSWORD = "correct-horse-7"


class Postgres:
    """Use it in `with`, which starts it. `stop` and `start` keep its data and its port."""

    def __init__(self) -> None:
        self._programs = _programs()
        self._process: subprocess.Popen[bytes] | None = None
        self._names = (f"ledger{number}" for number in itertools.count(1))
        # Not under pytest's folders, which the server's own user may not enter.
        self._folder = Path(tempfile.mkdtemp(prefix="opsx-postgres-", dir="/tmp"))
        self._as = {"cwd": self._folder, "env": {"LC_ALL": "C"}}
        (self._folder / "password").write_text(PASSWORD)
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            user = pwd.getpwnam("nobody")
            self._as |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
            for path in (self._folder, self._folder / "password"):
                os.chown(path, user.pw_uid, user.pw_gid)
        options = ("--username=opsx", "--pwfile=password", "--auth=scram-sha-256", "--no-sync")
        command = [self._programs / "initdb", *options, "--encoding=UTF8", "data"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self._as)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._server = f"postgresql://opsx:{PASSWORD}@127.0.0.1:{self.port}"
        self.url = f"{self._server}/postgres"

    def __enter__(self) -> "Postgres":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self._folder)

    def start(self) -> None:
        """Start the server unless it runs, and wait until it takes connections."""
        if self._process:
            return
        settings = ("listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off")
        command = [self._programs / "postgres", "-D", "data", "-p", str(self.port)]
        log = self._folder / "log"
        with log.open("ab") as out:
            self._process = subprocess.Popen(
                [*command, *(f"--{setting}" for setting in settings)], stderr=out, **self._as
            )
        deadline = time.monotonic() + 60
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(psycopg.OperationalError), psycopg.connect(self.url):
                return
            time.sleep(0.05)
        raise RuntimeError(f"PostgreSQL did not start:\n{log.read_text()}")

    def stop(self) -> None:
        """Stop at once, as in a crash: clients are cut off, and the next start recovers."""
        if self._process:
            self._process.send_signal(signal.SIGQUIT)
            self._process.wait()
        self._process = None

    def new_database(self) -> str:
        """Make an empty database, and return its URL."""
        self.sql(f"CREATE DATABASE {(name := next(self._names))}")
        return f"{self._server}/{name}"

    def sql(self, statement: str, url: str | None = None) -> list[tuple]:
        """Run one statement, and return its rows."""
        with psycopg.connect(url or self.url, autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Make the server hang: its sockets stay open, and nothing answers."""
        clients = "SELECT pid FROM pg_stat_activity WHERE application_name = 'opsx'"
        pids = [self._process.pid, *(pid for (pid,) in self.sql(clients))]
        _signal(pids, signal.SIGSTOP)
        try:
            yield
        finally:
            _signal(pids, signal.SIGCONT)


def _signal(pids: list[int], which: signal.Signals) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, which)


def _programs() -> Path:
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    found = shutil.which("initdb") or (debian and debian[-1])
    if not found:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("these tests need PostgreSQL's server: install it with your package manager")
    return Path(found).resolve().parent
