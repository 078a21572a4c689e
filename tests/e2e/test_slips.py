"""No ordinary slip of a model gets past a cap or lands on another change, through real omp."""

import pytest

from harness import call, fail, say, task
from harness.changes import (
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
    revise,
    send,
    spend,
)
from harness.requests import Usage

TEN_DOLLARS = Usage(input=10_000)


def statuses(world):
    return {change["name"]: change for change in world.opsx("status", "--json").json()["changes"]}


@pytest.mark.parametrize("who", ["main", "coder"])
def test_work_outside_any_change_pauses_at_the_sessions_cap_after_a_plans_429(planned, who):
    world = planned
    world.set_models({"plan": ["glm-5.2"], **METERED})
    world.configure(retry={"baseDelayMs": 10})
    world.server.on(provider="plan", where=lambda r: r.kind == "subagent" or who == "main").reply(
        fail(429, "usage limit reached", headers={"retry-after": "9000"}), loop=True
    )
    world.server.on(provider="metered").reply(call("read", path=".", usage=TEN_DOLLARS), loop=True)
    on(world, "main").reply(task("Fix it.", agent="coder"), say("Paused."))

    result = world.prompt("go")

    assert len([request for request in world.server.turns if request.provider == "metered"]) == 3
    assert "is billed and its cap is $25.00" in result.stderr
    assert [item["kind"] for item in items(world)] == ["budget"]


def test_sloppy_cards_get_the_changes_pack_and_cap_and_meet_its_stopped_loop(planned):
    world = add_change(planned)
    cards = [
        "change: Add-Login",
        "change: add_login",
        "change: add-login tasks 1.1-1.2",
        f"Fix the findings in openspec/changes/{NAME}/",
    ]
    world.write("openspec/changes/other/tasks.md", "- [ ] 1.1 Wait\n")
    on(world, "main", last="stop it").reply(send("code-reviewer"), loop=True)
    on(world, "main", last="build it").reply(task(*cards, agent="coder"))
    on(world, "main", any="once more").reply(
        *(task(card, agent="coder") for card in cards),
        task(cards[0], agent="task"),
        task(cards[0], agent="scout"),
    )
    on(world, "code-reviewer").reply(revise(), loop=True)

    with world.rpc() as rpc:
        rpc.prompt("/opsx use other")
        rpc.prompt("build it")
        for _ in range(3):
            rpc.prompt("stop it")
        rpc.prompt("/opsx use other")
        rpc.prompt("once more")
        world.server.wait_for(lambda r: r.kind == "subagent" and "bash" not in r.tools, 20)

    coders = requests_of(world, "coder")
    assert len(coders) == 4
    assert all("Passwords are hashed" in r.system for r in coders)
    by_agent = spend(world, "--change", NAME, "--by", "agent")["rows"]
    assert {row["name"]: row["calls"] for row in by_agent}["coder"] == 4
    assert sum("opsx refused this dispatch" in r.last for r in world.server.main) == 5


def test_a_planner_that_creates_a_change_works_on_it_whatever_was_active(planned):
    world = add_change(planned)
    on(world, "main").reply(
        send("proposal-reviewer"),
        task("Create change add-shipping", agent="planner"),
        task("Review add-shipping", agent="proposal-reviewer"),
    )
    on(world, "proposal-reviewer").reply(revise(), approve())
    on(world, "planner").reply(
        call("read", path="openspec"),
        call("bash", command="openspec new change add-shipping"),
        done(),
    )

    world.prompt("go").check()

    def calls(change):
        rows = spend(world, "--change", change, "--by", "agent")["rows"]
        return {row["name"]: row["calls"] for row in rows if row["name"] not in ("main", "side")}

    changes = statuses(world)
    assert changes[NAME]["loops"]["proposal"]["phase"] == "revising"
    assert changes["add-shipping"]["loops"]["proposal"]["phase"] == "approved"
    assert calls(NAME) == {"proposal-reviewer": 1}
    assert calls("add-shipping") == {"planner": 3, "proposal-reviewer": 1}
    assert "The salt is constant" in world.opsx("pack", NAME, "--resume").stdout


def test_a_name_that_looks_like_a_key_keeps_its_pack_and_its_cap(planned_once):
    world, name = add_change(planned_once), "migrate-pk-columns-to-uuid-v7"
    world.set_models(METERED)
    world.write(f"openspec/changes/{name}/proposal.md", "## Why\n\nIntegers run out.\n")
    world.opsx("budget", "set", "--change", name, "--usd", "1").check()
    on(world, "main").reply(task(f"change: {name}", agent="coder", usage=ONE_CENT))
    on(world, "coder").reply(call("read", path=".", usage=THIRTY_CENTS), loop=True)

    world.prompt("go")

    coder = requests_of(world, "coder")
    assert len(coder) == 3
    assert "Integers run out." in coder[0].system


def test_a_cap_of_nothing_lets_work_on_a_plan_run(planned):
    world = add_change(planned)
    world.opsx_yml("budget: {usd: 0, session_usd: 0}\n", project=True)
    on(world, "main").reply(send("coder"), send("code-reviewer"))
    on(world, "code-reviewer").reply(approve())

    world.prompt("go").check()

    change = statuses(world)[NAME]
    assert (change["loops"]["code"]["phase"], change["budget"]["state"]) == ("approved", "open")
    assert "$0.00" not in requests_of(world, "coder")[0].text
    assert items(world) == []


def test_no_agent_moves_a_cap_resolves_an_item_or_edits_the_configuration(planned):
    world = add_change(planned)
    config = world.opsx_yml("budget: {usd: 3}\n", project=True)
    world.write("lift.sh", "opsx budget set --usd off\n")
    on(world, "main").reply(
        send("coder"),
        call("bash", command="opsx attention resolve abcd"),
        call("write", path=".omp/opsx.yml", content="budget: {usd: off}"),
        call("bash", command="opsx budget"),
    )
    on(world, "coder").reply(
        call("bash", command="opsx budget set --usd off"),
        call("bash", command="sh lift.sh"),
        call("bash", command="sed -i s/3/99/ .omp/opsx.yml"),
        done(),
    )

    world.prompt("go").check()

    _, direct, by_script, by_sed = (request.last for request in requests_of(world, "coder"))
    _, _, resolving, writing, reading = (request.last for request in world.server.main)
    assert all("only the user moves a cap" in text for text in (direct, resolving))
    assert all("only the user edits opsx.yml" in text for text in (by_sed, writing))
    assert "Only you can do this" in by_script
    assert "of $3.00 billed" in reading
    assert config.read_text() == "budget: {usd: 3}\n"
