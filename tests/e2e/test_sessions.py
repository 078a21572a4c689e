"""What omp can do to a session in mid-change: rewind, move, clone, park and revive it."""

import sqlite3
import time
from contextlib import closing

import pytest

from harness import call, say, task
from harness.changes import (
    FOLDER,
    METERED,
    NAME,
    ONE_CENT,
    THIRTY_CENTS,
    add_change,
    done,
    on,
    requests_of,
    spend,
)

BACK = """
export default (pi) => pi.registerCommand("back", {
  handler: async (_text, ctx) => {
    const first = ctx.sessionManager.getBranch().find((entry) => entry.type === "message");
    await ctx.navigateTree(first.id, { summarize: false });
  },
});
"""


def branch_at(rpc, place):
    messages = rpc.command({"type": "get_branch_messages"})["data"]["messages"]
    rpc.command({"type": "branch", "entryId": messages[place]["entryId"]})


def test_going_back_keeps_the_change_and_counts_no_turn_twice_and_a_move_is_followed(planned):
    world = add_change(planned)
    world.add_extension(BACK)
    world.write("../elsewhere/openspec/changes/add-logout/proposal.md", "## Why\n")

    with world.rpc() as rpc:
        rpc.prompt("hello")
        rpc.prompt(f"work on {NAME}")
        branch_at(rpc, 1)
        rpc.prompt("on a branch")
        rpc.prompt("/back")
        rpc.prompt("up the tree")
        branch_at(rpc, 0)
        rpc.prompt("from the start")
        rpc.prompt(f"/move {world.root / 'elsewhere'}")
        rpc.prompt("/opsx status")

    assert "add-logout" in rpc.notices[-1]
    assert len({request.system for request in world.server.main}) == 1
    assert [(row["change"] == NAME, row["calls"]) for row in spend(world)["rows"]] == [
        (True, 4),
        (False, len(world.server.requests) - 4),
    ]


def test_a_revived_coder_keeps_its_prefix_and_cannot_move_a_file_into_the_change(planned):
    world = add_change(planned)
    world.configure(task={"agentIdleTtlMs": 100}, edit={"mode": "apply_patch"})
    world.write("notes.md", "a\n")
    move = f"*** Update File: notes.md\n*** Move to: {FOLDER}/specs/notes.md\n@@\n-a\n+b"
    wake = (
        call("hub", op="send", to="Otter", message="WAKE UP")
        if world.version.startswith("18.2")
        else call("write", path="agent://Otter", content="WAKE UP")
    )
    coder = task({"name": "Otter", "task": f"change: {NAME}\nGo."}, agent="coder")
    on(world, "main").reply(coder, say("Built."), wake)
    on(world, "coder").reply(done(), call("edit", input=f"*** Begin Patch\n{move}\n*** End Patch"))

    with world.rpc() as rpc:
        rpc.prompt("build it")
        time.sleep(1)
        rpc.prompt("wake it")
        world.server.wait_for(lambda request: len(requests_of(world, "coder")) == 3)
        world.server.wait_for(lambda request: "revived" in request.last)

    first, woken, refused = requests_of(world, "coder")
    assert woken.sections.extends(first.sections)
    assert (woken.selector, woken.effort) == (first.selector, first.effort)
    assert "the coder may only tick boxes" in refused.last
    assert not (world.project / FOLDER / "specs/notes.md").exists()


def test_a_tangent_stops_at_the_cap(planned):
    world = add_change(planned)
    world.set_models(METERED)
    world.opsx_yml("budget: {usd: 1}\n", project=True)
    read = call("read", path=f"{FOLDER}/tasks.md", usage=THIRTY_CENTS)
    world.server.on(any="TANGENT").reply(*[read] * 8)
    world.server.on().reply(say("Listening.", usage=ONE_CENT))

    with world.tui() as tui:
        tui.type(f"work on {NAME}")
        tui.wait_for("Listening.")
        tui.type("/tan TANGENT")
        tui.wait_for("Background job")

    assert spend(world)["total"]["usd"] == pytest.approx(1.21, abs=0.005)


def test_the_main_session_is_told_its_change_again_once_it_has_lost_that_message(planned):
    world = add_change(planned)
    world.configure(compaction={"keepRecentTokens": 1})
    world.add_extension(BACK)

    with world.rpc() as rpc:
        rpc.prompt(f"work on {NAME}")
        rpc.prompt("/back")
        rpc.prompt("up the tree")
        rpc.prompt("more " * 300)
        rpc.command({"type": "compact"})
        rpc.prompt("compacted")

    told = [f"Active change: {NAME}" in request.last for request in world.server.main]
    assert told == [True, True, False, True]


def test_isolated_agents_are_guarded_in_their_own_copy(planned_once):
    world = add_change(planned_once)
    world.configure(task={"isolation": {"enabled": True}})
    card = {"task": f"change: {NAME}\nGo.", "isolated": True}
    on(world, "main").reply(task(card, agent="planner"), task(card, agent="coder"))
    for agent in ("planner", "coder"):
        on(world, agent).reply(call("write", path=f"{FOLDER}/design.md", content=agent))

    world.prompt("go").check()

    assert "Successfully wrote" in requests_of(world, "planner")[1].last
    assert "the coder may only tick boxes" in requests_of(world, "coder")[1].last


def lengthen(log, world, rpc):
    """Take turns of one cent until the ledger's log is long."""
    for turns in range(1, 101):
        world.server.on().reply(say("ok", usage=ONE_CENT))
        rpc.prompt(f"work on {NAME}, step {turns}")
        if log.exists() and log.stat().st_size > 2**20:
            break
    assert turns < 100


def test_a_long_session_leaves_no_ledger_log_for_the_next_start_to_replay(planned):
    world = add_change(planned)
    log = world.agent_dir / "opsx" / "ledger.db-wal"

    with world.rpc() as rpc:
        lengthen(log, world, rpc)

    assert not log.exists()
    assert spend(world)["total"]["calls"] == len(world.server.requests)


def test_a_new_session_books_into_the_ledger_that_a_long_one_closed(planned):
    world = add_change(planned)
    log = world.agent_dir / "opsx" / "ledger.db-wal"

    with world.rpc() as rpc:
        lengthen(log, world, rpc)
        rpc.command({"type": "new_session"})
        world.server.on().reply(say("ok", usage=ONE_CENT))
        rpc.prompt(f"work on {NAME}")
        assert log.stat().st_size < 2**20

    # Read directly, since a command would first deliver whatever had only reached the spool.
    with closing(sqlite3.connect(log.with_name("ledger.db"))) as ledger:
        [(calls,)] = ledger.execute("SELECT COUNT(*) FROM opsx_events WHERE type = 'cost'")
    assert calls == len(world.server.requests)
