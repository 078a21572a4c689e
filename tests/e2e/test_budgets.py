"""The ledger and the budget gate, through real omp."""

import attrs

from harness import Model, Usage, call, say, task
from harness.changes import (
    FOLDER,
    METERED,
    NAME,
    ONE_CENT,
    THIRTY_CENTS,
    add_change,
    approve,
    done,
    items,
    on,
    requests_of,
    send,
    spend,
    wake,
)

ENDLESS = call("read", path=f"{FOLDER}/tasks.md", usage=THIRTY_CENTS)


def metered(world, budget):
    world.set_models(METERED)
    world.opsx_yml(f"budget: {budget}\n", project=True)
    return add_change(world)


def test_a_cap_pauses_after_four_requests_outlives_a_restart_and_is_raised(planned):
    world = metered(planned, "{usd: 1}")
    world.server.on(last="go on").reply(say("Finished.", usage=ONE_CENT))
    world.server.on().reply(ENDLESS, loop=True)

    first = world.prompt(f"work on {NAME}")

    assert len(world.server.turns) == 4
    [line] = [line for line in first.stderr.splitlines() if "is paused" in line]
    assert (
        f"$1.20 is billed and its cap is $1.00. To go on: /opsx budget raise --change {NAME}"
        in line
    )
    assert "$1.00 billed" in world.server.main[0].text
    assert "Budget warning: $0.90 of $1.00" in world.server.main[3].last
    [item] = items(world)
    assert (item["kind"], item["change"]) == ("budget", NAME)

    with world.rpc("--continue") as rpc:
        rpc.prompt("more")
        assert (len(world.server.turns), items(world)) == (4, [item])
        assert "is paused" in rpc.warnings[-1]
        assert "$1.20/$1.00 · paused" in rpc.statuses["opsx"]
        rpc.prompt("/opsx budget raise --usd 5")
        rpc.prompt("go on")
        rpc.prompt("/opsx cost --by agent")

    assert len(world.server.turns) == 5
    assert [message.role for message in world.server.main[-1].messages].count("tool") == 4
    assert "$1.21" in rpc.notices[-1]
    assert items(world) == []


def test_one_dear_answer_is_warned_about_in_the_very_next_request(planned_once):
    world = metered(planned_once, "{usd: 1}")
    cheap, dear = (attrs.evolve(ENDLESS, usage=Usage(input=n)) for n in (10, 790))
    world.server.on().reply(cheap, dear, say("ok", usage=ONE_CENT))

    world.prompt(f"work on {NAME}").check()

    assert ["Budget warning" in r.last for r in world.server.main] == [False, False, True]


def test_a_runaway_coder_stops_at_the_reserve_and_the_reviewer_still_runs(planned):
    world = metered(planned, "{usd: 2}")
    on(world, "main").reply(
        send("coder", usage=ONE_CENT),
        send("code-reviewer", usage=ONE_CENT),
        say("Reviewed.", usage=ONE_CENT),
    )
    on(world, "coder").reply(ENDLESS, loop=True)
    on(world, "code-reviewer").reply(approve())

    result = world.prompt(f"work on {NAME}").check()

    coder = requests_of(world, "coder")
    assert len(coder) == 6
    assert "reaches $1.60 billed" in coder[0].text
    assert "Your slice is $0.40 and 4M tokens" in coder[0].text
    assert len(requests_of(world, "code-reviewer")) == 1
    assert result.stderr.count("is the review reserve") == 1
    assert "is the review reserve" in world.server.main[1].last
    assert [item["kind"] for item in items(world)] == ["budget"]


def test_a_cards_budget_stops_its_subagent_until_a_raise_restores_that_threads_allowance(planned):
    world = metered(planned, "{usd: 25}")
    card = {"name": "Otter", "task": f"change: {NAME}\nbudget: 1\nGo."}
    on(world, "main", last="wake it").reply(wake(world, "Otter"), loop=True)
    on(world, "main").reply(task(card, agent="coder", usage=ONE_CENT))
    on(world, "main").reply(say("Waiting.", usage=ONE_CENT), loop=True)
    on(world, "coder").reply(*[ENDLESS] * 3, done(usage=THIRTY_CENTS), ENDLESS, loop=True)

    def pauses():
        return [item for item in items(world) if "its card's budget" in item["message"]]

    with world.rpc() as rpc:
        rpc.prompt("go")
        rpc.prompt("wake it")
        rpc.wait_for(lambda frame: "its card's budget is $1.00" in frame.get("message", ""))
        assert (len(requests_of(world, "coder")), len(pauses())) == (4, 1)

        world.opsx("budget", "raise", "--usd", "1").check()
        assert pauses() == []
        rpc.prompt("wake it")
        rpc.wait_for(lambda frame: "its card's budget is $2.20" in frame.get("message", ""))

    first, *_, last = coder = requests_of(world, "coder")
    assert len(coder) == 8
    assert last.sections.extends(first.sections)
    [budget] = world.opsx("budget", "--json").json()["budgets"]
    assert (budget["cap_usd"], budget["held_usd"]) == (26, 0)


def test_parallel_subagents_overshoot_by_one_request_each_at_most(planned_once):
    world = metered(planned_once, "{usd: 3, review_reserve: 0}")
    on(world, "main").reply(send("coder", "A", "B", "C", usage=ONE_CENT))
    on(world, "coder").reply(ENDLESS, loop=True)

    world.prompt(f"work on {NAME}")

    assert 3 <= spend(world)["total"]["billed_usd"] <= 3 + 3 * 0.3
    assert len(world.server.main) == len(items(world)) == 1


def test_an_unpriced_model_is_shown_as_such_and_a_token_cap_still_binds(planned_once):
    world = metered(planned_once, "{usd: 1, tokens: 1M}")
    world.set_models({"metered": [Model("home-made", 0, 0, context_window=4_000_000)]})
    world.server.on().reply(attrs.evolve(ENDLESS, usage=Usage(input=500_000)), loop=True)

    result = world.prompt(f"work on {NAME}")

    total = spend(world)["total"]
    assert (total["calls"], total["unpriced_calls"]) == (2, 2)
    assert result.stderr.count("is unpriced") == 1
    assert "--tokens" in result.stderr


def test_the_terminal_says_why_it_paused(planned_once):
    world = metered(planned_once, "{session_usd: 0.5}")
    world.server.on().reply(ENDLESS, loop=True)

    with world.tui(columns=200) as tui:
        tui.type("spend it")
        tui.press("Enter")
        tui.wait_for("To go on: /opsx budget raise")
        tui.wait_for("opsx · $0.60/$0.50 · paused")

    assert len(world.server.main) == 2
