"""A `Moved` event takes a thread's spend so far to another work item."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from opsx_host.ledger import Moved, Scope, WorkItem
from opsx_host.ledger._buffer import Buffer, Known, buffer_files
from opsx_host.ledger._entries import encode
from opsx_host.ledger._schema import ROLLUPS

TARGET = WorkItem("project", "add-shipping")


def move(machine, **fields):
    return machine.event(Moved, **{"thread": "t", "to": TARGET.name, **fields})


def billed(store, *by):
    return {names: spend.billed for names, spend in store.totals(Scope(), by).items()}


def tables(machine):
    return [sorted(machine.sql(f"SELECT * FROM {table}")) for table in ROLLUPS]


def test_only_what_that_thread_has_spent_there_so_far_moves_and_only_once(machine):
    store, event = machine.open(), move(machine)
    elsewhere = WorkItem("other", machine.item.name)
    store.append([machine.cost(1, thread="t"), machine.cost(2, thread="u")])
    store.append([machine.cost(4, thread="t", item=elsewhere)])
    rows = machine.sql("SELECT * FROM opsx_events ORDER BY seq")

    store.append([machine.cost(8, thread="t"), event, machine.cost(16, thread="t")])
    store.append([event, move(machine, to=machine.item.name)])

    assert billed(store, "project", "change", "thread") == {
        ("project", "add-shipping", "t"): 9,
        ("project", "add-login", "t"): 16,
        ("project", "add-login", "u"): 2,
        ("other", "add-login", "t"): 4,
    }
    assert (store.balance(TARGET).spent.billed, store.balance(TARGET, "t").own) == (9, 9)
    assert billed(store, "change", "model") == {
        ("add-shipping", "p/m"): 9,
        ("add-login", "p/m"): 22,
    }
    assert billed(store, "model") == {("p/m",): 31}
    assert machine.sql("SELECT * FROM opsx_events ORDER BY seq")[:3] == rows


def test_spend_under_an_earlier_name_of_the_project_moves_too_and_leaves_no_empty_row(machine):
    store = machine.open()
    store.append([machine.cost(thread="t", item=WorkItem("/old/path", machine.item.name))])
    store.link(["project", "/old/path"], machine.noon)

    store.append([move(machine)])

    assert billed(store, "project", "change") == {("project", "add-shipping"): 100}
    assert list(map(len, tables(machine))) == [1, 1, 1, 1]


@pytest.mark.parametrize("batch", [1, 7, 1000])
def test_an_import_reaches_the_same_sums_whatever_the_clocks_and_batches(
    machine, make_machine, monkeypatch, batch
):
    draw, store, expected = random.Random(batch), machine.open(), Counter()
    for step in range(80):
        (name, to), thread = draw.sample("abc", 2), draw.choice("tu")
        project = "/old/path" if step < 10 else "project"
        fields = {"item": WorkItem(project, name), "thread": thread}
        fields["at"] = machine.noon + draw.randrange(-3, 3) * 40_000
        if step == 10:
            store.link(["project", "/old/path"], machine.noon)
        if draw.random() < 0.3:
            store.append([move(machine, to=to, **fields)])
            expected[to, thread] += expected.pop((name, thread), 0)
        else:
            store.append([machine.cost(step + 1, **fields)])
            expected[name, thread] += step + 1
    monkeypatch.setattr("opsx_host.ledger.transfer._BATCH", batch)
    monkeypatch.setattr("opsx_host.ledger._store.PAGE", 9)
    other = make_machine("sqlite")

    other.opsx("ledger", "import", "-", input=machine.opsx("ledger", "export").stdout)

    assert billed(store, "change", "thread") == +expected
    assert tables(other) == tables(machine)


def test_a_buffer_keeps_a_move_and_the_ledger_applies_it(machine):
    known = Known()
    known.store_in(machine.open(), [encode(machine.cost(1, thread="t"))])
    with closing(Buffer(buffer_files(machine.paths, machine.env)[0])) as buffer:
        buffer.remember(known)
        buffer.put([encode(machine.cost(2, thread="t")), encode(move(machine))])
        assert [buffer.balance(item).spent.billed for item in (machine.item, TARGET)] == [3, 0]

        assert billed(machine.open(), "change") == {("add-shipping",): 3}

        # What an outage would now start from.
        known = [buffer.balance(item, "t") for item in (machine.item, TARGET)]
        assert [(it.spent.billed, it.own) for it in known] == [(0, 0), (3, 3)]


def test_writers_that_move_spend_in_opposite_directions_lose_none(machine):
    def work(store, name, to):
        item = WorkItem("project", name)
        for _ in range(25):
            store.append([machine.cost(1, item=item, thread="t"), move(machine, item=item, to=to)])

    machine.open().append([machine.cost(1, item=WorkItem("project", "a"), thread="t")])
    with ThreadPoolExecutor() as pool:
        list(pool.map(work, [machine.open(), machine.open()], "ab", "ba"))

    sums = billed(machine.open(), "change", "thread")
    assert list(sums.values()) == [51]
    assert list(billed(machine.open(), "change").values()) == [51]
