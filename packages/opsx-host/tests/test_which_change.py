"""Which change pays, and that changes which share a name share nothing else."""

import json
import shutil
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parent / "fixtures"
P0 = {"severity": "P0", "message": "It loses orders."}


def billed(host, *options):
    return host.data("cost", *options)["total"]["billed_usd"]


def status(host, name="add-login"):
    return next(change for change in host.data("status")["changes"] if change["name"] == name)


def archive(host, name="add-login", day="2026-01-01"):
    changes = host.cwd / "openspec" / "changes"
    (changes / "archive").mkdir(exist_ok=True)
    (changes / name).rename(changes / "archive" / f"{day}-{name}")


@pytest.fixture
def enter(host, monkeypatch):
    """Makes the project a repository, and moves omp and the terminal to one of its folders."""
    top = host.cwd
    (top / ".git").mkdir()
    monkeypatch.setenv("OPSX_PROJECT", "shop")

    def enter(place):
        host.cwd = top / place
        host.cwd.mkdir(parents=True, exist_ok=True)
        monkeypatch.chdir(host.cwd)

    return enter


def test_a_card_that_mentions_another_change_means_that_one(host, begin):
    begin(metered=True)
    host.change("add-shipping")
    host.review("revise", P0, agent="proposal-reviewer")

    host.review("approve", agent="proposal-reviewer", card="Review add-shipping")

    assert status(host)["loops"]["proposal"]["phase"] == "revising"
    assert status(host, "add-shipping")["loops"]["proposal"]["phase"] == "approved"
    assert host.memory.change == "add-shipping"
    assert "could mean any of" in host.delegate("coder", "Do add-login and add-shipping.")


@pytest.mark.parametrize("card", ["Plan the shipping.", "change: add-ship", "Like add-login."])
def test_all_that_a_planner_spent_goes_to_the_change_that_it_creates(host, begin, card):
    begin(metered=True)
    [planner] = host.dispatch("planner", card)
    host.request(planner, usd=1)
    host.create(planner, "add-shipping")
    host.restart()
    host.request(planner, usd=2)

    assert [(row["name"], row["usd"]) for row in host.data("cost")["rows"]] == [("add-shipping", 3)]
    assert status(host)["loops"]["proposal"]["phase"] == "idle"
    assert status(host, "add-shipping")["loops"]["proposal"]["phase"] == "working"
    assert host.memory.change == "add-shipping"


def test_a_planner_does_not_take_up_a_change_that_another_created_meanwhile(host, begin):
    begin(metered=True)
    [planner] = host.dispatch("planner")
    call, _ = host.announce(planner, command="openspec validate add-login")
    host.change("theirs")
    host.conclude(planner, call)
    host.request(planner, usd=1)

    assert billed(host, "--change", "add-login") == 1


def test_a_name_that_was_never_created_gives_a_paused_coder_no_fresh_cap(host, begin):
    begin("budget: {usd: 10}", metered=True)
    host.request(usd=8)

    assert "there is no change add-logins" in host.delegate("scout", "change: add-logins")
    host.collect(*host.dispatch("planner", "change: add-logins"))

    assert "there is no change add-logins" in host.delegate("coder", "change: add-logins")
    assert "review reserve" in host.delegate("coder", "Go.")
    assert not host.request(host.spawn("coder", "change: add-logins"))


def test_names_that_do_not_exist_share_the_sessions_cap_until_they_do(host, begin):
    begin("budget: {session_usd: 5}", metered=True)
    first, second = host.dispatch("planner", "change: idea-1", "change: idea-2")
    host.request(first, usd=3)
    host.restart()

    assert host.drain(second, 1) == 2
    assert "session:main is paused" in host.delegate("planner", "change: idea-3")
    assert host.data("budget")["budgets"][-1]["billed_usd"] == 5
    host.create(first, "idea-1")
    assert host.drain(second, 1) == 3
    assert billed(host, "--change", "idea-1") == 3


def test_a_restart_keeps_a_subagent_on_the_change_that_its_context_named(host, begin):
    begin(metered=True)
    host.change("other")
    [coder] = host.dispatch("coder", "Go.", context="change: other\nbudget: 1")
    host.opsx("use add-login")
    host.restart()

    assert host.drain(coder, 0.5) == 2
    assert billed(host, "--change", "other") == 1


@pytest.mark.parametrize("paths", [("apps/web", "apps/api"), ("", "web"), ("web", "")])
def test_changes_of_one_name_in_two_folders_share_nothing(host, begin, enter, paths):
    enter(paths[0])
    begin(metered=True)
    host.opsx("budget set --usd 9")
    host.request(usd=2)
    for _ in range(3):
        host.review("revise", P0)

    enter(paths[1])
    host.change()
    host.start("new")
    [coder] = host.dispatch("coder", "change: add-login")
    host.request(coder, usd=1)

    assert "It loses orders" not in host.briefs[0]
    assert (status(host)["budget"]["cap_usd"], host.items) == (25, [])
    assert (billed(host, "--change", "add-login"), billed(host)) == (1, 3)
    enter(paths[0])
    assert (status(host)["budget"]["billed_usd"], status(host)["budget"]["cap_usd"]) == (2, 9)
    assert [item["change"] for item in host.items] == ["add-login"]


def test_a_name_that_is_used_again_after_archiving_starts_afresh(host, begin):
    begin("budget: {usd: 3}", metered=True)
    host.review("approve")
    host.drain("main", 1)
    archive(host)
    assert billed(host, "--change", "add-login") == 3

    host.change()
    host.prompt("go on")
    assert host.memory.change is None
    host.prompt("change: add-login")
    host.request(usd=1)

    assert status(host)["loops"]["code"]["phase"] == "idle"
    assert [billed(host, "--change", name) for name in ("add-login", "add-login#1")] == [1, 3]


def holds(expected, found):
    """Whether data has all that was expected. It may have gained fields."""
    if isinstance(expected, dict):
        return all(holds(value, found[key]) for key, value in expected.items())
    if isinstance(expected, list):
        return len(expected) == len(found) and all(map(holds, expected, found))
    return expected == found


@pytest.mark.parametrize(("place", "used_before"), [("", False), ("web", False), ("", True)])
def test_a_ledger_of_the_first_release_has_the_same_totals_caps_loops_and_items(
    host, enter, place, used_before
):
    """The JSON is what that release printed for the database, which it wrote."""
    expected = json.loads((FIXTURES / "ledger-0.1.json").read_text())
    (host.agent_dir / "opsx").mkdir()
    shutil.copy(FIXTURES / "ledger-0.1.db", host.agent_dir / "opsx" / "ledger.db")
    enter(place)
    for name in ("add-login", "dark-mode", "fix-docs"):
        if used_before:
            host.change(name)
            archive(host, name)
        host.change(name)

    found = {"status": host.data("status")["changes"], "items": host.items}
    assert holds(expected, {**found, "total": host.data("cost")["total"]})

    host.models = {"metered": host.models["plan"]}
    host.now += 1000
    host.start()
    assert "review reserve" in host.delegate("coder", "change: add-login")
    assert "the loop is stopped" in host.delegate("coder", "change: dark-mode")
    host.request(host.dispatch("coder", "change: fix-docs")[0], usd=1)
    assert status(host, "fix-docs")["budget"]["billed_usd"] == 1.5
