"""A row that cannot be read costs only itself."""

import json
import sqlite3
from contextlib import closing

import pytest

from opsx_host.install._ledger_check import check_ledger
from opsx_host.ledger import Cap, Opened, Scope, Verdict
from opsx_host.ledger._buffer import Buffer, buffer_files
from opsx_host.ledger._entries import encode
from opsx_render import Voice

REVIEW = {"loop": "code", "round": "r", "outcome": "revise"}


def spoil(machine, ids, body):
    for id in ids:
        machine.sql(f"UPDATE opsx_events SET body = '{body}' WHERE id = '{id}'")


@pytest.fixture
def filled(machine):
    events = [machine.cost(id="cost-1"), machine.cost(id="cost-2")]
    for n in (1, 2):
        events += [
            machine.event(Cap, id=f"cap-{n}", money=n),
            machine.event(Verdict, id=f"verdict-{n}", **REVIEW),
            machine.event(Opened, id=f"opened-{n}", kind="budget", message="paused"),
        ]
    machine.open().append(events)
    return machine


@pytest.mark.parametrize("body", ["{oops", "", "[1]", "null", '{"thread": null}'])
def test_every_read_skips_it_and_the_sidecar_warns_once_without_an_outage(filled, body):
    spoiled = ["cap-2", "cost-2", "opened-2", "verdict-2"]
    spoil(filled, spoiled, body)
    store, scope = filled.buffered(), Scope(project="project")

    for _ in range(2):
        balance = store.reserve(filled.item, "t", lambda _: 5)
        assert (balance.cap.money, balance.spent.billed) == (1, 200)
        assert [event.id for event in store.history(scope, Verdict)] == ["verdict-1"]
        assert [event.id for event in store.attention(scope)] == ["opened-1"]
        assert [event.id[-1] for event in store.export(scope)] == ["1"] * 4

    assert not store.in_outage
    assert sorted(text.split()[3] for text in filled.troubles) == spoiled


@pytest.mark.parametrize(
    ("id", "body", "field"),
    [
        ("verdict-2", {"loop": "code", "round": "r"}, "outcome"),
        ("verdict-2", {**REVIEW, "outcome": ["approve"]}, "outcome"),
        ("verdict-2", {**REVIEW, "findings": "none"}, "findings"),
        ("verdict-2", {**REVIEW, "findings": [{"severity": "P0", "message": 1}]}, "findings"),
        ("cap-2", {"money": "-1"}, "money"),
        ("cap-2", {"money": True}, "money"),
        ("cost-2", {"provider": "p", "model": "m", "billing": "payg", "value": 1.5}, "value"),
    ],
)
def test_doctor_names_the_row_and_its_field(filled, id, body, field):
    spoil(filled, [id], json.dumps(body))

    check = check_ledger(filled.paths, filled.env)

    assert check.status == "warn"
    finding = Voice().tell(check.finding)
    assert "(1)" in finding and id in finding and f"`body.{field}`" in finding


def test_commands_go_on_and_an_export_can_be_imported(filled, make_machine):
    spoil(filled, ["cap-2", "verdict-2", "opened-2"], "{oops")
    spoil(filled, ["cap-1"], '{\n"money": 1, "agent": "café"}')

    for command in (["cost"], ["attention"], ["report", "-o", "-"], ["calibrate"]):
        assert filled.opsx(*command).exit_code == 0, command
    assert "cap-2" in filled.opsx("budget", "--change", "add-login").stderr
    export, other = filled.opsx("ledger", "export"), make_machine("sqlite")

    assert export.stderr.count("is skipped") == 3
    assert "imported: 5." in other.opsx("ledger", "import", "-", input=export.stdout).stdout
    assert other.open().balance(other.item).cap.money == 1


@pytest.mark.parametrize(
    "damage", ["body = x'7b7d'", "body = CAST(x'7bff' AS TEXT)", "at = 'noon'", "day = 'soon'"]
)
def test_sqlite_may_hold_any_bytes_in_any_column(local, damage):
    local.open().append(local.event(Cap, id=f"cap-{n}", money=n) for n in (1, 2))
    local.sql(f"UPDATE opsx_events SET {damage} WHERE id = 'cap-2'")
    store = local.buffered()

    assert (store.balance(local.item).cap.money, store.in_outage) == (1, False)
    assert len(store.history(Scope(), Cap)) == len(local.troubles) == 1


def test_a_bad_cost_beside_a_good_one_leaves_the_good_one_booked(machine):
    store = machine.buffered()

    assert store.append([machine.cost(id="bad", cache_read=None), machine.cost(7)]) == 1

    assert store.balance(machine.item).spent.billed == 7
    assert machine.troubles == ["The event bad is not valid (body.cache_read)."]


def test_an_unreadable_event_in_the_buffer_holds_up_no_other(machine):
    file = buffer_files(machine.paths, machine.env)[0]
    with closing(Buffer(file)) as buffer:
        buffer.put([encode(machine.cost(id="bad")), encode(machine.cost(7))])
    with closing(sqlite3.connect(file, isolation_level=None)) as connection:
        connection.execute("UPDATE opsx_events SET body = '{oops' WHERE id = 'bad'")
    store = machine.buffered()

    assert (store.balance(machine.item).spent.billed, store.in_outage) == (7, False)
    assert ["event bad" in text for text in machine.troubles] == [True]
    assert machine.open().waiting == 0
    assert "event bad" in Voice().tell(check_ledger(machine.paths, machine.env).finding)
