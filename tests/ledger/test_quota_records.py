"""Quota readings on both databases, where machines share a ledger and not their plans."""

import attrs

from opsx_host.ledger import Reading, WindowReading
from opsx_host.ledger._quota import QuotaRecords

WINDOW = WindowReading(id="5h", label="5h", period="5h", kind="shared", used=0.5)


def reading(records, at, provider="p"):
    id, item = records.reading_id(provider, at), records.item(provider)
    return Reading(id=id, at=at, item=item, windows=(WINDOW,))


def test_a_period_comes_with_its_neighbours_and_nothing_of_another_machine(machine, tmp_path):
    store, noon = machine.buffered(), machine.noon
    ledger = machine.open()
    elsewhere = attrs.evolve(machine.paths, agent_dir=tmp_path / "elsewhere")
    theirs = QuotaRecords(elsewhere, lambda query: query(ledger))
    ours = [reading(store.quota, noon + step) for step in range(6)]
    store.append([*ours, reading(store.quota, noon + 2, "q"), reading(theirs, noon + 2.5, "p")])
    store.append(
        [
            machine.cost(10**9, at=noon + 1, machine=store.quota.machine),
            machine.cost(at=noon + 1, machine=store.quota.machine, provider="q", model="p"),
            machine.cost(2 * 10**9, at=noon + 2, machine=theirs.machine),
        ]
    )

    assert store.quota.readings("p", noon + 2, noon + 3) == ours[1:5]
    assert (store.quota.providers(), theirs.providers()) == (["p", "q"], ["p"])
    assert [call.usd for call in store.quota.calls("p", noon, noon + 9, "project")] == [1]
    assert [call.usd for call in theirs.calls("p", noon, noon + 9, "project")] == [2]
    assert machine.troubles == []


def test_an_unreadable_reading_costs_only_itself(machine):
    ledger = machine.open()
    bad, good = (reading(ledger.quota, machine.noon + step) for step in range(2))
    ledger.append([bad, good])
    machine.sql(f"UPDATE opsx_events SET body = '[' WHERE id = '{bad.id}'")

    assert ledger.quota.readings("p", 0, machine.noon + 9) == [good]
    assert list(ledger.unreadable) == [bad.id]
