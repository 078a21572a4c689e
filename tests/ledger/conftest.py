"""A machine with a ledger, on each of the two databases."""

import os
import sqlite3
import tempfile
import time
from contextlib import closing

import pytest
from click.testing import CliRunner

from harness.postgres import Postgres
from opsx_host.cli import main
from opsx_host.ledger import BufferedStore, Cost, WorkItem, open_ledger
from opsx_host.paths import Paths
from opsx_render import Voice


class Machine:
    """An agent directory, a project, and the ledger that its environment names."""

    item = WorkItem("project", "add-login")
    noon = 1_798_200_000.0

    def __init__(self, root, url, server):
        self.paths = Paths(root / "project", root / "agent", root / "agent" / "agent.db")
        self.paths.cwd.mkdir(parents=True)
        self.env = {"OPSX_PROJECT": "project", **({"OPSX_LEDGER_URL": url} if url else {})}
        self.url, self.server = url, server
        self.stores, self.troubles = [], []

    def open(self):
        self.stores.append(open_ledger(self.paths, self.env))
        return self.stores[-1]

    def buffered(self):
        def note(notice):
            self.troubles.append(Voice().tell(notice))

        self.stores.append(BufferedStore(self.paths, self.env, note))
        return self.stores[-1]

    def cost(self, value=100, **fields):
        usual = {"at": self.noon, "item": self.item, "provider": "p", "model": "m"}
        return Cost(**{**usual, "billing": "payg", "value": value, **fields})

    def event(self, kind, /, **fields):
        return kind(**{"at": self.noon, "item": self.item, **fields})

    def sql(self, statement):
        """Reach behind the port, as another program would."""
        if self.url:
            return self.server.sql(statement, self.url)
        with closing(sqlite3.connect(self.paths.ledger, isolation_level=None)) as connection:
            return connection.execute(statement).fetchall()

    def opsx(self, *args, **options):
        env = {**self.env, "PI_CODING_AGENT_DIR": str(self.paths.agent_dir)}
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(self.paths.cwd)
            arguments = [str(arg) for arg in args]
            return CliRunner().invoke(main, arguments, env=env, catch_exceptions=False, **options)

    def close(self):
        while self.stores:
            self.stores.pop().close()

    @staticmethod
    def until(condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.02)


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def make_machine(request, tmp_path, monkeypatch):
    """Makes machines on `sqlite`, on a new `postgres` database, or on another one's URL."""
    for name in list(os.environ):
        if name.startswith(("LC_", "PI_", "OMP_", "XDG_", "OPSX_", "PG", "GIT_")):
            monkeypatch.delenv(name)
    (tmp_path / "temp").mkdir()
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))
    made = []

    def make(kind):
        server, url = None, None
        if kind != "sqlite":
            server = request.getfixturevalue("postgres")
            server.start()
            url = server.new_database() if kind == "postgres" else kind
        made.append(Machine(tmp_path / f"machine{len(made)}", url, server))
        return made[-1]

    yield make
    for machine in made:
        machine.close()


@pytest.fixture(params=["sqlite", "postgres"])
def machine(request, make_machine):
    return make_machine(request.param)


@pytest.fixture
def local(make_machine):
    return make_machine("sqlite")


@pytest.fixture
def shared(make_machine):
    return make_machine("postgres")


@pytest.fixture(autouse=True)
def _patience_for_a_busy_machine(request, monkeypatch):
    """Only a test that is about waiting may take a slow call for an outage."""
    if not any(word in request.node.name for word in ("hangs", "locked")):
        monkeypatch.setattr("opsx_host.ledger._buffered.TIMEOUT", 20)
