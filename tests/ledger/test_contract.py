"""What every store promises, on both databases, for commands and for the sidecar."""

import random
from collections import Counter
from datetime import date, datetime
from itertools import combinations, islice
from typing import get_args

import pytest

from harness.spending import spending
from opsx_host.ledger import (
    Balance,
    Cap,
    Collected,
    Cost,
    Dimension,
    Dispatch,
    Finding,
    LedgerError,
    Opened,
    Report,
    Resolved,
    Routed,
    Scope,
    Submitted,
    Totals,
    Verdict,
    WorkItem,
)


@pytest.fixture(params=["open", "buffered"])
def store(request, machine):
    yield getattr(machine, request.param)()
    assert machine.troubles == []


def test_reading_an_empty_ledger_answers_and_creates_nothing(machine, store):
    assert store.balance(machine.item) == Balance()
    assert store.totals(Scope()) == {}
    assert store.history(Scope(), Cap) == store.attention(Scope()) == []
    assert list(store.export(Scope())) == []
    store.release("thread")

    assert not machine.paths.agent_dir.exists()
    if machine.url:
        assert machine.sql("SELECT * FROM pg_tables WHERE tablename LIKE 'opsx%'") == []


def test_a_reader_sees_a_ledger_that_is_made_after_it_opened(machine, store):
    assert store.balance(machine.item).spent.calls == 0
    machine.open().append([machine.cost()])
    assert store.balance(machine.item).spent.calls == 1


def test_every_kind_of_event_comes_back_equal(machine, store):
    make = machine.event
    finding = Finding("P0", "坏了\0 \ud800", "a.py")
    events = [
        machine.cost(None, input=1, output=2, cache_read=3, cache_write=4, source="side"),
        make(Dispatch, kind="critique", model="p/m", tier="top", effort="max", strikes=1),
        make(Routed, cause="stall+1", tier="high", model="p/m", at=machine.noon + 0.000001),
        make(Verdict, loop="code", round="r", outcome="revise", findings=(finding,), at=1.8e9),
        make(Report, status="done", estimate=5, at=1.8e9),
        make(Cap, money=-1, at=1.8e9),
        make(Submitted, provider="p", batch="b", model="m", purpose="review", jobs=(("1", "c"),)),
        make(Collected, batch="b"),
    ]

    assert store.append(events) == len(events)

    assert list(store.export(Scope())) == sorted(events, key=lambda event: event.at)
    assert store.history(Scope(project="project"), Verdict, Dispatch) == [events[1], events[3]]


def test_a_replayed_call_counts_once_and_two_equal_calls_count_twice(machine, store):
    first, second = machine.cost(input=7), machine.cost(input=7)

    assert store.append([first, first]) == 1
    assert store.append([first, second]) == 1
    assert machine.open().append([second]) == 0

    assert store.totals(Scope()) == {(): Totals(calls=2, input=14, value=200, billed=200)}


def test_plans_are_not_billed_and_unpriced_calls_still_count_tokens(machine, store):
    store.append([machine.cost(5, billing="plan", lost=2), machine.cost(None, input=1_000_000)])

    spent = store.balance(machine.item).spent

    assert spent == Totals(calls=2, input=1_000_000, value=5, lost=2, unpriced_calls=1)


def test_history_keeps_the_order_of_writing_when_times_are_equal(machine, store):
    caps = [machine.event(Cap, money=n, id=f"{99 - n}") for n in range(12)]
    store.append(caps[:6])
    for cap in caps[6:]:
        store.append([cap])
    store.append([late := machine.event(Cap, money=99, at=1.0)])

    assert store.history(Scope(item="add-login"), Cap) == [late, *caps]
    assert store.balance(machine.item).cap == caps[-1]


def test_attention_lists_what_is_unresolved_in_its_scope(machine, store):
    other = WorkItem("project", "other")
    done, left = (machine.event(Opened, kind="budget", message=text) for text in "ab")
    elsewhere = machine.event(Opened, kind="cache", message="c", item=other)
    store.append([done, left, elsewhere, machine.event(Resolved, opened=done.id, item=other)])

    assert store.attention(Scope(project="project", item="add-login")) == [left]
    assert store.attention(Scope(project="project")) == [left, elsewhere]
    assert store.attention(Scope(project="another")) == []


def test_every_grouping_and_scope_equals_the_sum_of_the_events(machine, store):
    events = [*islice(spending("a"), 0, 6000, 9), *islice(spending("b", seed=1), 0, 4000, 9)]
    random.Random(0).shuffle(events)
    for start in range(0, len(events), 400):
        machine.open().append(events[start : start + 400])

    def names(cost):
        return {
            "project": cost.item.project,
            "change": cost.item.name,
            "model": f"{cost.provider}/{cost.model}",
            "day": date.fromtimestamp(cost.at).isoformat(),
            "month": date.fromtimestamp(cost.at).strftime("%Y-%m"),
            **{name: getattr(cost, name) for name in ("provider", "account", "agent", "thread")},
        }

    for scope in (Scope(), Scope(project="a", item="change-2"), Scope(since=date(2026, 1, 2))):
        costs = [
            (names(cost), cost.billed)
            for cost in events
            if isinstance(cost, Cost)
            and scope.project in (None, cost.item.project)
            and scope.item in (None, cost.item.name)
            and date.fromtimestamp(cost.at) >= (scope.since or date.min)
        ]
        assert costs
        for by in (by for size in range(3) for by in combinations(get_args(Dimension), size)):
            expected = Counter()
            for named, billed in costs:
                expected[tuple(named[name] for name in by)] += billed
            assert {k: sums.billed for k, sums in store.totals(scope, by).items()} == expected
    assert len(list(store.export(Scope()))) == len(events)


def test_a_day_ends_at_local_midnight(machine, store):
    midnight = datetime(2026, 3, 2).timestamp()
    store.append([machine.cost(at=midnight - 1), machine.cost(at=midnight)])

    assert sorted(store.totals(Scope(), ["day"])) == [("2026-03-01",), ("2026-03-02",)]


def test_slices_hold_only_what_is_unspent_and_return_on_release_or_close(machine, store):
    item, other = machine.item, machine.open()
    assert store.reserve(item, "a", lambda _: 500).slice == 500
    assert other.reserve(item, "b", lambda balance: 800 - balance.held).slice == 300
    store.append([machine.cost(200, thread="a"), machine.cost(350, thread="b")])

    mine = store.balance(item, "a")
    assert (mine.own, mine.slice, mine.held, other.balance(item, "b").held) == (200, 500, 0, 300)
    assert store.balance(WorkItem("project", "other")).held == 0

    other.reserve(item, "b", lambda balance: balance.slice + 100)
    store.release("a")
    assert store.balance(item).held == 50
    other.close()
    machine.until(lambda: store.balance(item).held == 0)


@pytest.mark.parametrize(
    "name",
    ["'; DROP TABLE opsx_events; -- ?%s{x}", "a\0b\udcff", random.Random(0).randbytes(4000).hex()],
    ids=["sql", "unencodable", "long"],
)
def test_any_name_is_only_a_name(machine, store, name):
    item = WorkItem(name, name)
    store.append([machine.cost(item=item, thread=name, agent=name, model=name, account=name)])

    assert store.reserve(item, name, lambda _: 1).own == 100
    assert store.balance(WorkItem(name, f"{name}x")).spent.calls == 0


def test_types_fields_and_values_of_a_later_version_are_tolerated(machine, store):
    store.append([opened := machine.event(Opened, kind="budget", message="m")])
    machine.sql("""UPDATE opsx_events SET body = '{"kind": "quota", "message": "m", "new": 1}'""")
    machine.sql("""INSERT INTO opsx_events (id, type, project, item, at, day, body)
        VALUES ('x', 'novel', 'project', 'add-login', 1, '2026-01-01', '{}')""")

    assert [(it.id, it.kind) for it in store.attention(Scope())] == [(opened.id, "quota")]
    assert len(list(store.export(Scope()))) == 1


@pytest.mark.parametrize("bad", [{"value": -1}, {"input": 2**70}, {"at": float("nan")}])
def test_an_append_with_one_impossible_event_stores_none(machine, bad):
    store = machine.open()
    with pytest.raises(LedgerError, match="not valid"):
        store.append([machine.cost(), machine.cost(**bad)])
    assert store.totals(Scope()) == {}


def test_a_reservation_that_fails_changes_nothing(machine):
    store = machine.open()
    store.reserve(machine.item, "a", lambda _: 5)
    with pytest.raises(ZeroDivisionError):
        store.reserve(machine.item, "a", lambda _: 1 // 0)
    assert store.balance(machine.item, "a").slice == 5
