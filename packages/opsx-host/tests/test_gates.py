"""Budgets, slices and cache alerts, as a session meets them."""

from contextlib import closing

import attrs
import pytest

from opsx_host.ledger import Collected, Submitted, WorkItem, open_ledger, project_id
from opsx_host.paths import Paths
from opsx_host.session import Plugin, effects, events
from opsx_host.slash import COMMANDS
from opsx_routing.cache import Prefix

DOLLAR = 10**9


def budget(host):
    return host.data("budget", "--change", "add-login")["budgets"][0]


def book(host, kind, change="add-login", **fields):
    item = WorkItem(project_id(host.cwd), change)
    with closing(open_ledger(Paths(host.cwd, host.agent_dir, host.agent_db), {})) as ledger:
        ledger.append([kind(at=host.now, item=item, attempt="one", **fields)])


def submit(host, usd):
    """A batch is written down before it is sent, and again with its id."""
    for id in ("", "batch_1"):
        fields = {"provider": "p", "model": "m", "purpose": "review", "estimate": usd * DOLLAR}
        book(host, Submitted, batch=id, **fields)


def test_plan_usage_never_meets_a_money_cap_but_meets_the_token_cap(host, begin):
    begin("budget: {usd: 1, tokens: 1000}")

    assert host.drain("main", 5, input=50, output=30, cache_write=20, cache_read=9000) == 10
    assert (budget(host)["billed_usd"], budget(host)["usd"]) == (0, 50)


def test_a_use_that_is_replayed_counts_once_and_an_equal_one_twice(host, begin):
    begin(metered=True)
    host.request(usd=1, id="a")
    host.restart()
    host.request(usd=1, id="a")
    host.request(usd=1, id="b")

    assert budget(host)["billed_usd"] == 2


def test_a_pause_binds_its_own_change_alone(host, begin):
    begin("budget: {usd: 1}", metered=True)
    host.change("other")
    host.drain("main", 0.3)

    assert not host.request()
    host.prompt("change: other")
    assert host.request()
    assert "add-login is paused" in host.delegate("scout", "change: add-login")


def test_resolving_the_item_does_not_lift_a_pause(host, begin):
    begin("budget: {usd: 1}", metered=True)
    host.drain("main", 0.3)

    host.opsx(f"attention resolve {host.items[0]['id']}")

    assert not host.request()
    assert len(host.items) == 1


def test_a_raise_that_is_too_small_leaves_the_pause_and_its_item(host, begin):
    begin("budget: {usd: 1}", metered=True)
    host.drain("main", 0.3)
    items = host.items

    assert "go on" not in host.opsx("budget raise 0.1")
    assert (host.request(), host.items) == (False, items)
    assert "Send a message to go on" in host.opsx("budget raise 5")
    assert (host.request(), host.items) == (True, [])


def test_a_larger_cap_in_the_file_lifts_a_pause_in_the_next_session(host, begin):
    begin("budget: {usd: 1}", metered=True)
    host.drain("main", 0.3)
    host.opsx_yml("budget: {usd: 9}")

    host.start("resume")

    assert (host.request(), host.items) == (True, [])


def test_the_reserve_refuses_authors_and_lets_critics_run_to_the_cap(host, begin):
    begin("budget: {usd: 10}", metered=True)
    host.request(usd=8)

    assert all("review reserve" in host.delegate(a, "Go.") for a in ("coder", "planner"))
    assert host.drain(host.dispatch("code-reviewer")[0], 0.5) == 4
    [item] = host.items
    assert "its cap is $10.00" in item["message"]


def test_a_paused_reviewer_uses_up_no_round(host, begin):
    begin(metered=True)
    [reviewer] = host.dispatch("code-reviewer", "budget: 1")
    host.drain(reviewer, 0.3)

    assert "its card's budget is $1.00" in host.collect(reviewer)
    assert host.data("status")["changes"][0]["loops"]["code"]["phase"] == "idle"


def test_each_limit_that_comes_near_is_told_once(host, begin):
    begin("budget: {usd: 10, tokens: 1000}", metered=True)
    told = []
    for usd, tokens in [(1, 810), (7.5, 1), (0.1, 90), (0.9, 1), (0.1, 1)]:
        host.request(usd=usd, input=tokens)
        told.append(host.result())

    assert "810 tokens of 1k tokens" in told[0]
    assert "$8.50 of $10.00" in told[1]
    assert (told[2:], len(host.warnings)) == ([""] * 3, 2)


@pytest.mark.parametrize("end", [events.Idle(), events.End()])
def test_slices_fit_what_is_left_and_return_when_their_threads_stop(host, begin, end):
    begin("budget: {usd: 1, review_reserve: 0}", metered=True)

    coders = host.dispatch("coder", *"ABCDEFGH")

    assert 0.8 < budget(host)["held_usd"] <= 1
    assert all(host.request(coder) for coder in coders)
    for coder in coders:
        host.send(end, coder)
    assert budget(host)["held_usd"] == 0


def test_a_late_unpriced_use_takes_no_new_slice(host, begin):
    begin(metered=True)
    [coder] = host.dispatch("coder")
    host.collect(coder)

    use = events.Use(id="late", at=host.now, provider="metered", model="m", input=9)
    host.send(events.Used((use,)), coder)

    assert budget(host)["held_usd"] == 0
    assert "is unpriced" in host.warnings[-1]


def test_threads_on_a_plan_hold_no_money_that_a_metered_one_needs(host, begin):
    begin("budget: {usd: 10}\nagents: {planner: metered/gpt-5.6-sol}")
    for coder in host.dispatch("coder", *"ABCD"):
        host.request(coder, usd=1)

    assert "Your slice is 4M tokens," in host.briefs[0]
    assert host.drain(host.dispatch("planner")[0], 1) == 8


def test_a_pause_for_held_money_is_over_once_that_money_is_back(host, begin):
    begin("budget: {usd: 10}", metered=True)
    quiet, busy = host.dispatch("coder", "Quiet.", "Busy.")

    assert host.drain(busy, 1) == 6
    assert "other agents hold the rest" in host.collect(quiet, busy)
    assert host.request(host.dispatch("coder")[0])
    assert host.items == []


def test_a_cards_budget_outlives_a_restart_and_only_a_raise_grants_it_again(host, begin):
    begin(metered=True)
    [coder] = host.dispatch("coder", "change: add-login, budget: 1")
    host.request(coder, usd=0.6)
    host.restart()

    assert host.drain(coder, 0.3) == 2
    assert host.drain(coder, 0.3) == 0
    host.opsx("budget raise 1")
    assert host.drain(coder, 0.3) == 4


@pytest.mark.parametrize(("card", "context"), [("budget: 50 cents", ""), ("Go.", "budget: 9k")])
def test_an_unreadable_budget_refuses_the_call_rather_than_run_without(host, begin, card, context):
    begin()

    assert "cannot read `budget: " in host.delegate("coder", card, context=context)


def test_an_outstanding_batch_holds_its_estimate_until_it_is_collected(host, begin):
    begin("budget: {usd: 10}", metered=True)
    submit(host, 7)
    host.prompt("go")

    assert budget(host)["held_usd"] == 7
    assert host.drain(host.dispatch("coder")[0], 0.5) == 2
    assert host.drain("main", 0.5) == 4
    assert "opsx batch collect" in host.warnings[-1]

    book(host, Collected, change="another-in-that-batch", batch="batch_1")

    assert (host.request(), host.items) == (True, [])


def test_a_batch_pauses_nobody_on_a_plan(host, begin):
    begin("budget: {usd: 10}")
    submit(host, 10)
    host.prompt("go")

    assert host.request(host.dispatch("coder")[0])


def test_a_turn_is_one_reading_and_one_write_even_with_a_batch(host, begin):
    calls = []

    class Counted:
        def __init__(self, store):
            self.store = store

        def __getattr__(self, name):
            calls.append(name)
            return getattr(self.store, name)

    host.plugin = Plugin(
        lambda: host.now, lambda paths, _: Counted(open_ledger(paths, {})), COMMANDS
    )
    begin(metered=True)
    submit(host, 1)
    [coder] = host.dispatch("coder")
    host.request(coder, usd=0.1)
    calls.clear()

    host.request(coder, usd=0.1)
    host.result(session=coder)

    assert calls == ["balance", "append"]


def test_cold_turns_open_one_item_with_the_cause_and_the_loss(host, begin):
    begin()
    prefix = Prefix("m", "tools", "system", ())
    for _ in range(2):
        [coder] = host.dispatch("coder")
        for _ in range(4):
            host.request(coder, usd=0.2, input=100_000)
        host.send(events.Prefixes(prefix, attrs.evolve(prefix, tools="other")), coder)

    [item] = host.items
    assert host.seen(effects.Fetch) == [effects.Fetch("prefixes")] * 2
    assert item["message"].endswith("which lost $0.54. What moved: tools.")


def test_side_calls_are_no_cache_misses(host, begin):
    begin()

    for _ in range(6):
        host.request(usd=0.2, input=100_000, source="side")

    assert host.seen(effects.Fetch) == []
