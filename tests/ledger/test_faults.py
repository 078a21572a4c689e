"""A ledger that cannot be used says why, and is left as it is."""

import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import traceback
from contextlib import closing
from pathlib import Path

import pytest

from harness.postgres import PASSWORD
from opsx_host.install._ledger_check import check_ledger
from opsx_host.ledger import LedgerError, Scope
from opsx_host.ledger._sqlite import Sqlite
from opsx_host.ledger._store import SqlStore
from opsx_render import Voice, checkup_text


def doctor(machine):
    check = check_ledger(machine.paths, machine.env)
    return check.status, checkup_text(Voice(), [check])


def test_doctor_passes_a_missing_ledger_and_a_sound_one(machine):
    assert doctor(machine)[0] == "ok"
    assert not machine.paths.agent_dir.exists()
    machine.open().append([machine.cost()])
    status, text = doctor(machine)
    assert (status, "calls recorded: 1" in text, PASSWORD in text) == ("ok", True, False)


def test_a_newer_ledger_is_refused_even_by_a_store_that_is_already_open(machine):
    store = machine.open()
    store.append([machine.cost()])
    machine.sql("UPDATE opsx_schema SET version = 2")

    with pytest.raises(LedgerError, match=r"format 2.*Upgrade opsx"):
        store.append([machine.cost()])
    assert machine.opsx("cost").exit_code == 1
    assert doctor(machine)[0] == "fail"
    assert machine.sql("SELECT COUNT(*), MAX(version) FROM opsx_events, opsx_schema") == [(1, 2)]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"rubbish" * 999,
        lambda data: b"x",
        lambda data: data[:50],
        lambda data: data[: len(data) // 2],
        lambda data: data[:4096] + b"\xff" * (len(data) - 4096),
    ],
    ids=["rubbish", "one-byte", "header", "half", "pages"],
)
def test_a_damaged_file_is_never_overwritten(local, spoil):
    local.open().append([local.cost()])
    local.close()
    local.paths.ledger.write_bytes(spoilt := spoil(local.paths.ledger.read_bytes()))

    with pytest.raises(LedgerError, match="is damaged"):
        local.open().append([local.cost()])
    local.buffered().append([local.cost()])
    assert "is damaged" in local.troubles[0]
    assert "is damaged" in doctor(local)[1]
    local.close()
    assert local.paths.ledger.read_bytes() == spoilt


def test_another_programs_database_is_left_alone(local):
    local.paths.ledger.parent.mkdir(parents=True)
    local.sql("CREATE TABLE recipes (name)")
    before = local.paths.ledger.read_bytes()

    with pytest.raises(LedgerError, match="not an opsx ledger"):
        local.open().append([local.cost()])
    assert local.paths.ledger.read_bytes() == before


def test_a_locked_ledger_can_be_read_but_says_so_on_writing(local):
    store = SqlStore(Sqlite(local.paths.ledger, wait=0.05))
    store.append([local.cost()])
    with closing(store), closing(sqlite3.connect(local.paths.ledger)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert store.totals(Scope())[()].calls == 1
        with pytest.raises(LedgerError, match="locked"):
            store.append([local.cost()])


def test_a_full_disk_keeps_what_was_there_and_none_of_the_failed_append(local):
    store = local.open()
    store.append([local.cost()])
    # SQLite reports this limit with the same code as a full disk.
    store.db.run("PRAGMA max_page_count = 1")

    with pytest.raises(LedgerError, match="is full"):
        store.append([local.cost() for _ in range(500)])
    assert local.open().totals(Scope())[()].calls == 1


READ_ONLY = """
import os, sys, time
from pathlib import Path
from opsx_host.install._ledger_check import check_ledger
from opsx_host.ledger import *
from opsx_host.paths import Paths
from opsx_render import Voice
say, item = Voice().tell, WorkItem("project", "add-login")
paths = Paths(*[Path(sys.argv[1])] * 3)
def cost():
    return [Cost(at=1.8e9, item=item, provider="p", model="m", billing="payg", value=1)]
store = open_ledger(paths, os.environ)
store.append(cost())
store.close()
str(LedgerError("ledger.full", place=""))
if os.geteuid() == 0:  # root may write anything
    for path in (paths.agent_dir, *paths.agent_dir.rglob("*")):
        os.chown(path, 65534, 65534)
    os.setuid(65534)
paths.ledger.chmod(0o444)
store = open_ledger(paths, os.environ)
print(store.balance(item).spent.calls)
try:
    store.append(cost())
except LedgerError as error:
    print(error.notice.key)
buffered = BufferedStore(paths, os.environ, lambda notice: None)
buffered.append(cost())
print(buffered.balance(item).spent.calls, open_ledger(paths, os.environ).waiting)
print(check_ledger(paths, os.environ).status)
for path in paths.ledger.parent.glob("ledger.db*"):
    path.chmod(0o644)
while buffered.in_outage:
    time.sleep(0.05)
print(store.balance(item).spent.calls)
"""


def test_a_read_only_ledger_is_read_and_gets_its_events_once_it_can_be_written(local):
    folder = tempfile.mkdtemp(dir="/tmp")
    try:
        command = [sys.executable, "-c", READ_ONLY, folder]
        said = subprocess.check_output(command, env=os.environ | local.env, text=True, timeout=60)
    finally:
        shutil.rmtree(folder)
    assert said.split() == ["1", "ledger.read_only", "2", "1", "fail", "2"]


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://opsx:hunter2@127.0.0.1:{port}/postgres",
        "postgresql://opsx@127.0.0.1:{port}/postgres?password=hunter2",
        "postgresql://hunter2:hunter2@127.0.0.1:{port}/postgres",
        "postgresql://opsx:a@hunter2@127.0.0.1:{port}/postgres",
        "postgresql://opsx:1/hunter2@127.0.0.1:{port}/postgres",
        "postgresql://opsx:hunter2%zz@127.0.0.1:{port}/postgres",
        "postgresql://opsx:hunter2%ff@127.0.0.1:{port}/postgres",
        "postgresql://opsx:hunter2/postgres",
        "postgresql://127.0.0.1:{port}/postgres?password=a&hunter2",
        "postgresql://opsx:hunter2@[::1/postgres",
        "mysql://opsx:hunter2@127.0.0.1:{port}/postgres",
        "host=127.0.0.1 password=hunter2",
    ],
)
def test_the_password_is_never_shown_or_stored(make_machine, postgres, url):
    machine = make_machine(url.format(port=postgres.port))
    machine.buffered().append([machine.cost()])
    result = machine.opsx("cost")
    with pytest.raises(LedgerError) as raised:
        machine.open()
    machine.close()

    texts = [*machine.troubles, result.stderr, doctor(machine)[1]]
    assert result.exit_code == 1
    assert ["OPSX_LEDGER_URL" in text for text in texts] == [True] * 3
    assert "hunter2" not in "".join([*texts, *traceback.format_exception(raised.value)])
    files = [path for path in machine.paths.agent_dir.rglob("*") if path.is_file()]
    assert files and not [path for path in files if b"hunter2" in path.read_bytes()]


def test_a_missing_driver_names_the_extra(local, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    monkeypatch.delitem(sys.modules, "opsx_host.ledger._postgres", raising=False)
    local.env["OPSX_LEDGER_URL"] = "postgresql://127.0.0.1/ledger"

    assert "omp-opsx-addon[postgres]" in local.opsx("cost").stderr
    assert local.buffered().append([local.cost()]) == 1


def test_the_ledger_of_format_1_still_opens_and_takes_events(local):
    fixtures = Path(__file__).with_name("fixtures")
    local.paths.ledger.parent.mkdir(parents=True)
    shutil.copy(fixtures / "ledger-1.db", local.paths.ledger)

    assert local.opsx("ledger", "export").stdout == (fixtures / "export-1.jsonl").read_text()
    store = local.open()
    assert len(list(store.export(Scope()))) == 12
    assert [item.message for item in store.attention(Scope())] == ["still open"]
    store.append([local.cost(1)])
    balance = store.balance(local.item, "t1")
    assert (balance.spent.billed, balance.own, balance.cap.money) == (301, 300, 5000)
