"""The sidecar's ledger while the real one is away."""

import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from opsx_host.install._ledger_check import check_ledger
from opsx_host.ledger import BufferedStore, Cap, Opened, Resolved, Scope
from opsx_host.ledger._buffer import Buffer
from opsx_host.reports import cost_report
from opsx_render.costs import cost_warnings

HERE = Scope(project="project", item="add-login")


@contextmanager
def stopped(machine):
    machine.server.stop()
    yield
    machine.server.start()


def hangs(machine):
    return machine.server.frozen()


@contextmanager
def standby(machine):
    def switch(value):
        name = machine.url.rpartition("/")[2]
        machine.server.sql(f"ALTER DATABASE {name} SET default_transaction_read_only = {value}")
        machine.server.sql(
            f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'"
        )

    switch("on")
    yield
    switch("off")


@contextmanager
def locked(machine):
    with closing(sqlite3.connect(machine.paths.ledger)) as other:
        other.execute("BEGIN EXCLUSIVE")
        yield


@contextmanager
def newer(machine):
    machine.sql("UPDATE opsx_schema SET version = 99")
    yield
    machine.sql("UPDATE opsx_schema SET version = 1")


@contextmanager
def damaged(machine):
    machine.sql("ALTER TABLE opsx_events RENAME TO away")
    yield
    machine.sql("ALTER TABLE away RENAME TO opsx_events")


FAULTS = [
    *(("postgres", fault) for fault in (stopped, hangs, standby, newer, damaged)),
    *(("sqlite", fault) for fault in (locked, newer, damaged)),
]


@pytest.mark.parametrize(("kind", "fault"), FAULTS)
def test_an_outage_is_told_once_waited_for_once_and_made_good(
    make_machine, monkeypatch, kind, fault
):
    machine = make_machine(kind)
    item, cap = machine.item, machine.event(Cap, money=300)
    paused = machine.event(Opened, kind="budget", message="paused")
    machine.open().append([first := machine.cost(thread="t"), cap])
    store = machine.buffered()
    machine.until(lambda: store.balance(item, "t").own == 100 and not store.in_outage)
    store.balance(item, "t")
    machine.troubles.clear()
    waits, run = [], BufferedStore._wait_for
    monkeypatch.setattr(BufferedStore, "_wait_for", lambda *args: waits.append(args) or run(*args))

    with fault(machine):
        assert store.append([second := machine.cost(thread="t")]) == 1
        assert store.append([cap, second, paused]) == 1
        balance = store.reserve(item, "t", lambda it: 350 - it.spent.billed + it.own)
        assert (balance.spent.billed, balance.own, balance.cap) == (200, 200, cap)
        assert store.balance(item).held == 150
        assert store.history(HERE, Cap, Opened) == [cap, paused]
        assert store.attention(HERE) == [paused]
        assert store.totals(HERE)[()].billed == 200
        assert [it.key for it in cost_warnings(cost_report(store, HERE))] == ["costs.outage"]
        store.release("t")
        assert len(waits) == len(machine.troubles) == 1

    machine.until(lambda: not store.in_outage)
    other = make_machine(machine.url).open() if machine.url else machine.open()
    assert list(other.export(Scope())) == [first, cap, second, paused]
    assert store.balance(item).spent.billed == other.balance(item).spent.billed == 200
    assert other.balance(item).held == 0
    assert len(machine.troubles) == 1
    assert "last known balance" in machine.troubles[0]


def test_each_outage_is_told_but_a_restart_between_calls_is_none(shared):
    store = shared.buffered()
    store.append([shared.cost()])
    with stopped(shared):
        pass
    store.append([shared.cost()])
    assert shared.troubles == []

    for outage in (1, 2):
        with stopped(shared):
            store.append([shared.cost()])
        shared.until(lambda: not store.in_outage)
        assert store.balance(shared.item).spent.calls == 2 + outage
        assert len(shared.troubles) == outage


def test_a_shut_budget_stays_shut_across_a_restart_in_an_outage(shared, make_machine):
    cap = shared.event(Cap, money=250)
    old, paused = (shared.event(Opened, kind="budget", message=text) for text in "ab")
    colleague, store = make_machine(shared.url).open(), shared.buffered()
    colleague.append([shared.cost(), cap, old])
    assert store.attention(HERE) == [old]
    colleague.append([shared.event(Resolved, opened=old.id), paused])
    assert store.attention(HERE) == [paused]
    store.append([shared.cost()])

    with stopped(shared):
        store.append([shared.cost()])
        shared.close()
        store = shared.buffered()
        balance = store.balance(shared.item)
        assert (balance.spent.billed, balance.cap, store.attention(HERE)) == (300, cap, [paused])
        shared.close()

    assert shared.open().balance(shared.item).spent.billed == 300
    with stopped(shared):
        assert shared.buffered().balance(shared.item).spent.billed == 300


def test_no_buffer_is_written_while_the_ledger_answers(machine):
    store = machine.buffered()
    store.append([machine.cost(thread="t"), machine.event(Cap, money=1)])
    store.reserve(machine.item, "t", lambda _: 5)
    store.release("t")
    machine.open().append([machine.cost()])

    assert store.balance(machine.item).spent.billed == 200
    assert not machine.paths.ledger.with_name("spool").exists()


def test_a_cap_holds_when_the_server_is_already_down_at_the_next_start(shared):
    shared.buffered().append([shared.cost(), cap := shared.event(Cap, money=50)])
    shared.close()

    with stopped(shared):
        balance = shared.buffered().balance(shared.item)

    assert (balance.spent.billed, balance.cap) == (100, cap)


@pytest.mark.parametrize("opener", ["open", "buffered"])
def test_a_buffer_that_the_release_wrote_holds_its_cap_and_is_delivered_once(local, opener):
    """Release 0.1.0 booked `before` and a cap. Then its ledger was locked, and the rest waited."""
    fixture = Path(__file__).with_name("fixtures") / "outage-0.1.0"
    shutil.copytree(fixture, local.paths.ledger.parent)
    with newer(local):
        balance = local.buffered().balance(local.item, "t")
        local.close()
    assert (balance.spent.billed, balance.own, balance.cap.money) == (700, 700, 500)

    for _ in range(2):
        store = getattr(local, opener)()
        ids = [event.id for event in store.export(Scope())]
        assert ids == ["before", "cap", "during-1", "during-2", "paused"]
        assert store.balance(local.item).spent.billed == 700
        assert [event.id for event in store.attention(HERE)] == ["paused"]
        local.close()


def test_slices_of_other_machines_and_processes_still_count_in_an_outage(shared, make_machine):
    item, one, two = shared.item, shared.buffered(), shared.buffered()
    make_machine(shared.url).open().reserve(item, "far", lambda _: 500)
    one.reserve(item, "a", lambda _: 200)
    assert two.balance(item).held == 700

    with stopped(shared):
        assert two.reserve(item, "b", lambda it: 1000 - it.held).slice == 300
        assert one.reserve(item, "c", lambda it: 1000 - it.held).slice == 0


def test_a_crash_between_delivery_and_its_record_doubles_nothing(shared, monkeypatch):
    with stopped(shared):
        shared.buffered().append([shared.cost()])
        shared.close()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Buffer, "_remove_costs", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        shared.open()

    assert shared.open().balance(shared.item).spent.calls == 1


def test_a_buffer_that_cannot_be_written_gives_way_to_a_temporary_one(local):
    blocker = local.paths.ledger.parent
    blocker.parent.mkdir()
    blocker.write_text("a file where the folder belongs")
    for spent in (100, 200):
        store = local.buffered()
        store.append([local.cost()])
        assert store.balance(local.item).spent.billed == spent
        local.close()

    blocker.unlink()

    assert local.buffered().balance(local.item).spent.billed == 200
    assert local.sql("SELECT COUNT(*) FROM opsx_events") == [(2,)]


def test_the_known_balance_moves_with_the_buffer_when_that_is_locked_too(local):
    store = local.buffered()
    store.append([local.cost(), cap := local.event(Cap, money=1)])
    with locked(local):
        store.append([local.cost()])
        with closing(sqlite3.connect(local.paths.ledger.with_name("spool") / "local.db")) as other:
            other.execute("BEGIN EXCLUSIVE")
            store.append([local.cost()])
            balance = store.balance(local.item)

    assert (balance.spent.billed, balance.cap) == (300, cap)
    local.until(lambda: local.sql("SELECT calls FROM opsx_by_change") == [(3,)])


def test_with_no_folder_at_all_spend_is_kept_in_memory_with_a_warning(local):
    local.paths.agent_dir.write_text("not a folder")
    shutil.rmtree(tempfile.gettempdir())
    store = local.buffered()
    store.append([local.cost()])

    assert store.balance(local.item).spent.billed == 100
    assert ["only in memory" in text for text in local.troubles] == [False, True]
    local.paths.agent_dir.unlink()
    local.until(lambda: not store.in_outage)
    assert local.open().balance(local.item).spent.billed == 100


def test_a_temporary_folder_that_others_could_write_is_not_trusted(local):
    local.paths.agent_dir.write_text("not a folder")
    local.buffered().append([local.cost()])
    local.close()
    local.paths.agent_dir.unlink()
    (spare,) = Path(tempfile.gettempdir()).iterdir()

    spare.chmod(0o777)
    assert local.open().totals(Scope()) == {}
    spare.chmod(0o700)
    assert local.open().totals(Scope())[()].calls == 1


def test_a_damaged_file_that_is_moved_away_makes_room_for_a_new_ledger(local):
    local.paths.ledger.parent.mkdir(parents=True)
    local.paths.ledger.write_bytes(b"rubbish" * 1000)
    store = local.buffered()
    store.append([local.cost()])

    moved = local.paths.ledger.rename(local.paths.cwd / "damaged")

    local.until(lambda: not store.in_outage)
    assert local.sql("SELECT COUNT(*) FROM opsx_events") == [(1,)]
    assert moved.read_bytes() == b"rubbish" * 1000


def test_events_for_a_mistyped_url_go_to_no_other_ledger_until_asked(shared):
    shared.env["OPSX_LEDGER_URL"] += "typo"
    shared.buffered().append([shared.cost()])
    shared.close()
    shared.env["OPSX_LEDGER_URL"] = shared.url

    assert shared.open().totals(Scope()) == {}
    assert check_ledger(shared.paths, shared.env).finding.key == "ledger.stranded"
    assert shared.opsx("ledger", "deliver").stdout == "Events delivered: 1.\n"
    assert shared.open().totals(Scope())[()].calls == 1
    assert check_ledger(shared.paths, shared.env).status == "ok"


def test_an_impossible_event_is_reported_and_costs_no_other(local):
    assert local.buffered().append([local.cost(-1, id="bad"), local.cost()]) == 1
    assert ["bad is not valid" in text for text in local.troubles] == [True]


def test_opening_touches_nothing_and_loads_no_driver(local):
    script = """
import sys, threading, pathlib, opsx_host.ledger, opsx_host.paths
paths = opsx_host.paths.Paths(*[pathlib.Path("agent")] * 3)
env = {"OPSX_LEDGER_URL": "postgresql://127.0.0.1/x"}
opsx_host.ledger.BufferedStore(paths, env, print).close()
print("psycopg" in sys.modules, threading.active_count())
"""
    said = subprocess.check_output([sys.executable, "-c", script], cwd=local.paths.cwd, text=True)
    assert (said, list(local.paths.cwd.iterdir())) == ("False 1\n", [])
