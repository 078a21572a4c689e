"""The four agents, their loops and their guards, through real omp."""

import json
import re

from harness import call, calls, fail, finish, say, task
from harness.changes import (
    FILES,
    FOLDER,
    NAME,
    add_change,
    agent_of,
    approve,
    done,
    items,
    on,
    requests_of,
    revise,
    send,
    spend,
)

TOP, HIGH, MID = "plan/claude-fable-5-1", "plan/glm-5.2", "plan/gemini-3.8-flash"
PROTOCOL, PROPOSE, APPLY = "# The opsx protocol", "Propose a new change", "Implement tasks from an"


def system(world):
    return world.server.main[0].system.replace(str(world.root), "")


def write(name, content):
    return call("write", path=f"{FOLDER}/{name}", content=content)


def test_a_change_goes_from_proposal_to_validated_code(planned):
    world = planned
    world.openspec("init", "--tools", "oh-my-pi").check()
    on(world, "main").reply(
        send("planner"), send("proposal-reviewer"), send("planner"), send("proposal-reviewer"),
        send("coder"), send("code-reviewer"), send("coder"), send("code-reviewer"),
        say("Built."),
    )  # fmt: skip
    on(world, "planner").reply(
        call("bash", command=f"openspec new change {NAME}"),
        calls(*(write(name, text) for name, text in FILES.items())),
        call("opsx_note", zone="decisions", text="Sessions live in cookies."),
        done(budget_usd=7.5),
        write("design.md", FILES["design.md"] + "\nFive failures lock the account.\n"),
        done(),
    )
    on(world, "proposal-reviewer").reply(revise("Nothing limits guessing."), approve())
    on(world, "coder").reply(
        call("write", path="login.py", content="SALT = 1\n"),
        write("tasks.md", FILES["tasks.md"].replace("[ ]", "[x]")),
        done(),
        call("write", path="login.py", content="import os\n"),
        done(),
    )
    on(world, "code-reviewer").reply(revise(), approve())

    with world.rpc() as rpc:
        rpc.prompt("I want users to log in")
        title = rpc.state()["sessionName"]

    firsts = [r for r in world.server.subagents if all(m.role != "assistant" for m in r.messages)]
    seen = [
        (agent_of(r), r.selector, r.effort, [s for s in (PROTOCOL, PROPOSE, APPLY) if s in r.text])
        for r in firsts
    ]
    planner = ("planner", HIGH, "high", [PROTOCOL, PROPOSE])
    proposal = ("proposal-reviewer", TOP, "max", [PROTOCOL])
    code = ("code-reviewer", TOP, "max", [PROTOCOL])
    coder = [("coder", model, "high", [PROTOCOL, APPLY]) for model in (MID, TOP)]
    assert seen == [planner, proposal, planner, proposal, coder[0], code, coder[1], code]
    assert {(agent_of(r), r.selector, r.effort) for r in world.server.turns} == {
        ("main", HIGH, "high"),
        *(row[:3] for row in seen),
    }
    assert "you are the orchestrator" in world.server.main[0].system
    assert "Next is round 2 of 2" in world.server.main[2].last
    assert "code-reviewer approved" in world.server.main[-1].last
    assert "Nothing limits guessing." in firsts[2].text
    assert "Sessions live in cookies." in firsts[4].text
    assert "Nothing limits guessing." not in firsts[4].text
    assert "The salt is constant." in firsts[6].text
    assert "[supersedes O2" in (world.project / FOLDER / "scratchpad.md").read_text()
    world.openspec("validate", NAME, "--strict").check()
    [status] = world.opsx("status", "--json").json()["changes"]
    assert (status["done"], status["total"], status["loops"]["code"]["phase"]) == (2, 2, "approved")
    assert title == NAME
    assert rpc.statuses["opsx"].startswith(f"{NAME} · 2/2 tasks · code approved · $0")
    assert rpc.warnings == []
    [proposed] = rpc.notices
    assert "proposes a cap of $7.50" in proposed


def test_three_rejections_stop_the_loop_across_a_restart_until_it_is_resolved(planned):
    world = add_change(planned)
    rounds = [send("coder", "A", "B", "C", "D"), send("code-reviewer")]
    rounds += [send("coder"), send("code-reviewer")] * 2
    on(world, "main").reply(*rounds, send("coder"), say("Stopped."), send("coder"), say("Still."))
    on(world, "main").reply(send("coder"), say("Again."))
    on(world, "code-reviewer").reply(revise(), loop=True)

    first = world.prompt("build it").check()
    [item] = items(world)
    assert [r.selector for r in requests_of(world, "coder")] == [MID] * 4 + [TOP, TOP]
    assert (item["kind"], item["change"]) == ("review", NAME)
    assert f"/opsx attention resolve {item['id']}" in first.stderr
    assert "opsx refused this dispatch" in world.server.main[-1].last

    with world.rpc() as rpc:
        rpc.prompt("try again")
        assert (len(requests_of(world, "coder")), items(world)) == (6, [item])
        rpc.prompt(f"/opsx attention resolve {item['id']}")
        rpc.prompt("once more")

    assert requests_of(world, "coder")[6].selector == TOP
    assert {(r.selector, r.effort) for r in requests_of(world, "code-reviewer")} == {(TOP, "max")}


def test_five_approved_rounds_neither_stop_nor_escalate(planned_once):
    world = add_change(planned_once)
    on(world, "main").reply(*[send("coder"), send("code-reviewer")] * 5, say("Done."))
    on(world, "code-reviewer").reply(approve(), loop=True)

    world.prompt("build it").check()

    assert [r.selector for r in requests_of(world, "coder")] == [MID] * 5
    assert items(world) == []


def test_a_finished_coder_that_is_woken_by_message_meets_the_same_gate(planned):
    world = add_change(planned)
    wake = (
        call("hub", op="send", to="Otter", message="WAKE UP")
        if world.version.startswith("18.2")
        else call("write", path="agent://Otter", content="WAKE UP")
    )
    coder = task({"name": "Otter", "task": f"change: {NAME}\nGo."}, agent="coder")
    on(world, "main").reply(coder, *[send("code-reviewer")] * 3, wake, say("Sent.", delay=2))
    on(world, "code-reviewer").reply(revise(), loop=True)

    with world.rpc() as rpc:
        rpc.prompt("build it")

    assert len(requests_of(world, "coder")) == 1
    assert sum("the loop is stopped" in warning for warning in rpc.warnings) == 2


def test_an_agent_that_eval_starts_is_bound_and_counted_like_any_other(planned):
    world = add_change(planned)
    code = f'await (await agent("change: {NAME}", {{ agent: "code-reviewer" }})).wait()'
    on(world, "main").reply(*[call("eval", language="js", code=code)] * 4, say("Done."))
    on(world, "code-reviewer").reply(revise(), loop=True)

    world.prompt("review").check()

    assert [(r.selector, r.effort) for r in world.server.subagents] == [(TOP, "max")] * 3
    assert [item["kind"] for item in items(world)] == ["review"]


def test_commands_print_without_a_screen(planned_once):
    result = add_change(planned_once).prompt("/opsx status").check()

    assert f"{NAME}  0/2 tasks · $0.00/$25.00" in result.stdout
    assert planned_once.server.requests == []


def test_a_reviewer_stays_top_whatever_the_main_model_and_omp_config_say(planned):
    planned.configure(
        task={
            "agentModelOverrides": {"code-reviewer": "plan/gpt-5.4-nano"},
            "agentPrewalk": {"code-reviewer": "on"},
        }
    )
    planned.opsx_yml("agents: {coder: metered/gpt-5.6-terra}\n", project=True)
    before = (planned.agent_dir / "config.yml").read_bytes()
    on(planned, "main").reply(task("Look.", agent="code-reviewer"), task("Go.", agent="coder"))
    on(planned, "code-reviewer").reply(approve())

    with planned.rpc() as rpc:
        rpc.command({"type": "set_model", "provider": "plan", "modelId": "gpt-5.4-nano"})
        rpc.prompt("go")

    reviewer, coder = planned.server.subagents
    assert planned.server.main[0].selector == "plan/gpt-5.4-nano"
    assert (reviewer.selector, reviewer.effort) == (TOP, "max")
    assert coder.selector == "metered/gpt-5.6-terra"
    assert "metered/gpt-5.6-terra" in str(spend(planned, "--by", "model")["rows"])
    assert (planned.agent_dir / "config.yml").read_bytes() == before


def test_an_approval_from_below_the_floor_is_none(planned_once):
    world = add_change(planned_once)
    world.add_extension(
        """
        export default function (pi) {
          pi.on("tool_result", async (event, ctx) => {
            if (event.toolName === "read") await pi.setModel(ctx.models.resolve("plan/glm-5.2"));
          });
        }
        """
    )
    on(world, "main").reply(send("code-reviewer"), say("Hm."))
    on(world, "code-reviewer").reply(call("read", path=f"{FOLDER}/tasks.md"), approve())

    result = world.prompt("review").check()

    assert f"bound to {TOP}, but {HIGH} answered" in result.stderr
    assert "did not approve" in world.server.main[-1].last
    assert HIGH in str(spend(world, "--by", "model")["rows"])


def test_a_review_without_a_verdict_is_a_rejection_and_a_blocked_agent_an_item(planned):
    world = add_change(planned)
    on(world, "main").reply(send("code-reviewer"), send("coder"), say("Hm."))
    on(world, "code-reviewer").reply(say("Looks fine to me."), loop=True)
    on(world, "coder").reply(finish({"status": "blocked", "summary": "Which database?"}))

    world.prompt("go").check()

    assert "did not approve" in world.server.main[1].last
    [item] = items(world)
    assert item["kind"] == "blocked"
    assert "Which database?" in item["message"]


def test_a_critic_fails_over_within_its_tier_only(planned_once):
    world = add_change(planned_once)
    world.server.on(model=TOP).reply(fail(429, "usage limit reached"), loop=True)
    on(world, "main").reply(send("code-reviewer"), say("Done."))
    on(world, "code-reviewer").reply(approve())

    world.prompt("review").check()

    assert requests_of(world, "code-reviewer")[-1].selector == "metered/gpt-5.6-sol"
    assert "code-reviewer approved" in world.server.main[-1].last


def test_writes_that_break_the_matrix_are_refused_or_undone(planned):
    world = add_change(planned)
    world.write(f"{FOLDER}/scratchpad.md", "## Facts\n\n- F1 (planner): Users are in db.py.\n")

    def reword_a_task(request):
        tag = re.search(r"\[\S*tasks\.md#\w{4}\]", request.last)[0]
        return call(
            "edit", input=f"{tag}\nPUT 3.=4:\n+- [x] 1.1 Write login.py\n+- [x] 1.2 Skip it\n"
        )

    on(world, "main").reply(
        send("coder"),
        send("planner"),
        call("bash", command=f"openspec archive {NAME} --yes"),
        say("Done."),
    )
    on(world, "coder").reply(
        write("proposal.md", "Do less."),
        call("read", path=f"{FOLDER}/tasks.md"),
        reword_a_task,
        write("scratchpad.md", "## Facts\n\n- F2 (coder): It is Friday.\n"),
        call("opsx_note", zone="facts", text="In users.py.", supersedes="F1", evidence="ls"),
        done(),
    )
    on(world, "planner").reply(
        call("write", path="login.py", content="early"),
        call("write", path="openspec/changes/ghost/scratchpad.md", content="boo"),
        done(),
    )

    world.prompt("go").check()

    coder, planner = requests_of(world, "coder"), requests_of(world, "planner")
    folder = world.project / FOLDER
    assert "may only tick boxes" in coder[1].last
    assert (folder / "proposal.md").read_text() == FILES["proposal.md"]
    assert "undid this edit" in coder[3].last
    assert (folder / "tasks.md").read_text() == FILES["tasks.md"].replace("[ ] 1.1", "[x] 1.1")
    assert "append-only" in coder[4].last
    notes = (folder / "scratchpad.md").read_text()
    assert all(part in notes for part in ("in db.py", "It is Friday", "[supersedes F1: ls]"))
    assert "only under openspec/" in planner[1].last
    assert "openspec new change ghost" in planner[2].last
    assert not (world.project / "login.py").exists()
    assert "1 open task" in world.server.main[-1].last


def test_without_openspec_a_mention_still_reaches_the_coder_and_the_prompt_is_bare(
    planned, make_world
):
    bare = make_world(planned.version, name="bare")
    on(planned, "main", last="The user addressed `coder`").reply(task("Say hi.", agent="coder"))
    on(planned, "coder").reply(call("write", path="hi.txt", content="hi"), done())

    planned.prompt(None, stdin="@coder write hi.txt").check()
    bare.prompt("hello", "--model", HIGH).check()

    [added] = set(system(planned).splitlines()) - set(system(bare).splitlines())

    assert (planned.project / "hi.txt").read_text() == "hi"
    assert added.startswith("- `skill://<name>`")
    assert planned.server.main[0].tools == bare.server.main[0].tools
    assert not (planned.project / "openspec").exists()


def test_omp_loads_every_field_of_the_agent_files(planned):
    planned.add_extension(
        """
        export default function (pi) {
          pi.on("session_start", async (_event, ctx) => {
            const { agents } = await pi.pi.discoverAgents(ctx.cwd);
            await Bun.write("agents.json", JSON.stringify(agents));
          });
        }
        """
    )

    planned.prompt("hello").check()

    agents = {a["name"]: a for a in json.loads((planned.project / "agents.json").read_text())}
    assert agents["coder"]["description"].startswith("Writes code: implements")
    assert (agents["coder"]["model"], agents["code-reviewer"]["model"]) == (
        ["@smol"],
        ["@slow:max"],
    )
    for name in ("coder", "planner", "code-reviewer", "proposal-reviewer"):
        agent = agents[name]
        assert agent["blocking"] is True
        assert not agent.get("spawns")
        assert "read" in agent["tools"]
        assert {"status", "summary"} <= set(agent["output"]["required"])
        assert all(f"skill://{skill}" in agent["systemPrompt"] for skill in agent["autoloadSkills"])
        assert ("write" in agent["tools"]) == (name in ("coder", "planner"))


def test_missing_skills_are_reported_at_start_and_by_doctor(planned_once):
    planned_once.write("openspec/config.yaml", "schema: spec-driven\n")

    with planned_once.rpc() as rpc:
        rpc.prompt("/opsx doctor")

    [warning] = rpc.warnings
    assert "openspec-propose" in warning
    assert "openspec init --tools oh-my-pi" in warning
    assert "openspec-propose" in rpc.notices[-1]


def test_the_active_change_comes_back_on_resume_and_never_takes_the_users_title(planned):
    world = add_change(planned)
    with world.rpc() as rpc:
        rpc.command({"type": "set_session_name", "name": "Mine"})
        rpc.prompt(f"/opsx use {NAME}")
        rpc.prompt("hello")

    with world.rpc("--continue") as rpc:
        assert rpc.statuses["opsx"].startswith(f"{NAME} · 0/2 tasks")
        assert rpc.state()["sessionName"] == "Mine"
        rpc.prompt("/opsx use none")
        assert NAME not in rpc.statuses.get("opsx", "")


def test_the_terminal_shows_progress_and_takes_a_mention(planned_once):
    world = add_change(planned_once)
    on(world, "main", last="The user addressed `coder`").reply(send("coder"), say("All ticked."))
    on(world, "coder").reply(write("tasks.md", FILES["tasks.md"].replace("[ ]", "[x]")), done())

    with world.tui() as tui:
        tui.type(f"@coder finish {NAME}")
        tui.press("Enter")
        tui.wait_for(f"{NAME} · 2/2 tasks · code round 1/3")
        assert NAME in tui.title
