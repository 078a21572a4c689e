"""The ledger and the budget gate, through real omp."""

import re
import time

import attrs

from harness import Model, Usage, call, fail, say, task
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
)

TOKENS = ("input", "output", "cache_read", "cache_write")
ENDLESS = call("read", path=f"{FOLDER}/tasks.md", usage=THIRTY_CENTS)


def metered(world, budget):
    world.set_models(METERED)
    world.opsx_yml(f"budget: {budget}\n", project=True)
    return add_change(world)


def seen(requests):
    answered = [request.usage for request in requests if request.status == 200]
    return {"calls": len(answered), **{k: sum(getattr(u, k) for u in answered) for k in TOKENS}}


def booked(world):
    total = spend(world)["total"]
    return {key: total[key] for key in ("calls", *TOKENS)}


def test_the_ledger_equals_what_the_server_saw(planned):
    world = planned
    world.configure(
        extensions=[str(world.agent_dir / "opsx" / "plugin")], retry={"baseDelayMs": 10}
    )
    usage = Usage(input=311, output=47, cache_read=600, cache_write=89)
    world.server.on(kind="main").reply(
        fail(500),
        task("One.", "Two.", agent="coder", usage=usage),
        task("NEST", usage=usage),
        say("Waiting.", usage=usage),
    )
    world.server.on(kind="subagent", last="NEST").reply(task("Leaf.", agent="coder", usage=usage))
    on(world, "coder").reply(fail(503), done(usage=usage), loop=True)

    with world.rpc() as rpc:
        rpc.prompt("go")
        world.server.wait_for(lambda r: r.kind == "main" and len(world.server.main) > 4)
        rpc.prompt("and again")
    world.prompt(
        "in a fork", "--fork", str(next(world.agent_dir.glob("sessions/*/*.jsonl")))
    ).check()

    recorded = [r for r in world.server.requests if r.kind in ("main", "subagent", "classifier")]
    assert len(requests_of(world, "coder")) == 4
    assert "and again" in world.server.main[-1].text
    assert booked(world) == seen(recorded)


def test_the_advisor_is_metered(planned):
    planned.configure(advisor={"enabled": True})
    planned.server.on(kind="advisor").reply(say("Fine.", usage=Usage(777, 7)), loop=True)

    with planned.rpc() as rpc:
        rpc.prompt("one")
        planned.server.wait_for(lambda request: request.kind == "advisor")
        planned.server.on(kind="main").reply(say("ok", delay=1))
        rpc.prompt("two")
        planned.server.wait_for(lambda r: r.kind == "advisor" and "two" in r.last)
        time.sleep(1)

    assert booked(planned) == seen(r for r in planned.server.requests if r.kind != "title")
    assert "advisor" in str(spend(planned, "--by", "agent")["rows"])


def test_a_login_is_booked_under_a_hash_of_its_account(planned):
    planned.add_extension(
        """
        export default function (pi) {
          pi.on("session_start", (_event, ctx) => {
            const auth = ctx.modelRegistry.authStorage;
            const identity = () => ({ email: "otter@example.invalid" });
            if (auth.oauth?.identity) auth.oauth.identity = identity;
            else if (auth.getOAuthAccountIdentity) auth.getOAuthAccountIdentity = identity;
          });
        }
        """
    )

    planned.prompt("go").check()

    [row] = spend(planned, "--by", "account")["rows"]
    assert re.fullmatch("[0-9a-f]{8}", row["account"])
    assert "otter" not in planned.opsx("ledger", "export").stdout


def test_a_one_hour_cache_write_costs_twice_the_input_price(planned_once):
    planned_once.set_models({"metered": [Model("claude-opus-5", 5, 25)]}, api="anthropic-messages")
    usage = Usage(cache_write=344_139, cache_write_1h=344_139)
    planned_once.server.on().reply(say("ok", usage=usage))

    planned_once.prompt("go").check()

    assert spend(planned_once)["total"]["usd"] == 3.44139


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
    assert "Your slice is $0.40" in coder[0].text
    assert len(requests_of(world, "code-reviewer")) == 1
    assert result.stderr.count("is the review reserve") == 1
    assert "is the review reserve" in world.server.main[1].last
    assert [item["kind"] for item in items(world)] == ["budget"]


def test_a_cards_budget_stops_its_subagent_and_raising_the_cap_resumes(planned):
    world = metered(planned, "{usd: 25}")
    card = send("coder", "budget: 1\nGo.", usage=ONE_CENT)
    on(world, "main").reply(
        card, say("Paused.", usage=ONE_CENT), card, say("Done.", usage=ONE_CENT)
    )
    on(world, "coder").reply(*[ENDLESS] * 5, done())

    with world.rpc() as rpc:
        rpc.prompt("go")
        assert len(requests_of(world, "coder")) == 4
        assert [item["kind"] for item in items(world)] == ["budget"]
        world.opsx("budget", "raise", "--usd", "1").check()
        assert items(world) == []
        rpc.prompt("go on")

    assert len(requests_of(world, "coder")) == 6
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
