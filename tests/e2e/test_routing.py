"""Work kinds, difficulty, stalls and the continuity guard, through real omp."""

import json
from contextlib import closing

from harness import call, say, task
from harness.changes import FOLDER, add_change, approve, done, on, requests_of, send
from opsx_host.ledger import Cost, Dispatch, Verdict, WorkItem, open_ledger
from opsx_host.paths import Paths

TOP, HIGH = "plan/claude-fable-5-1", "plan/glm-5.2"
MID, LOW = "plan/gemini-3.8-flash", "plan/gpt-5.4-nano"
SIMPLE = "rename the variable tmp to total in cart.py"
HARD = (
    "Prove that the lock-free queue is linearizable, analyse the trade-offs against a mutex, "
    "and reason step by step about the race condition"
)
FAILING = call("read", path="missing.py")


def models(world, agent):
    return [request.selector for request in requests_of(world, agent)]


def causes(world):
    lines = world.opsx("ledger", "export").check().stdout.splitlines()
    bodies = [json.loads(line).get("body", {}) for line in lines]
    return [(body["agent"], body["cause"]) for body in bodies if "cause" in body]


def test_coders_in_one_call_get_the_model_of_their_kind(planned):
    cards = ("kind: mechanical\nRENAME", "kind: investigation\nLOOK", "BUILD")
    on(planned, "main").reply(task(*cards, agent="coder"))

    planned.prompt("go").check()

    by_card = {
        word: (request.selector, request.effort)
        for request in planned.server.subagents
        for word in ("RENAME", "LOOK", "BUILD")
        if f"\n{word}" in request.text
    }
    assert by_card == {"RENAME": (LOW, "low"), "LOOK": (MID, "medium"), "BUILD": (MID, "high")}


def test_a_history_in_which_the_cheap_rung_always_fails_removes_it(planned):
    world = add_change(planned)
    events, (provider, model) = [], MID.split("/")
    for number in range(6):
        head = {"at": number, "item": WorkItem("other", f"old-{number}"), "thread": f"t{number}"}
        events += [
            Dispatch(**head, agent="coder", kind="implementation", model=MID, tier="mid"),
            Cost(**head, provider=provider, model=model, billing="plan", value=10**8, output=9),
            Verdict(**{**head, "thread": "review"}, loop="code", round="one", outcome="revise"),
        ]
    on(world, "main").reply(send("coder"), say("ok"), send("coder"))

    with world.rpc() as rpc:
        rpc.prompt("go")
        paths = Paths(world.project, world.agent_dir, world.agent_dir / "agent.db")
        with closing(open_ledger(paths, {})) as ledger:
            ledger.append(events)
        rpc.prompt("again")

    assert models(world, "coder") == [MID, TOP]


def test_a_stall_raises_the_next_dispatch_and_no_running_thread(planned):
    world = add_change(planned)
    world.opsx_yml("stall_escalation: {enabled: true}\n", project=True)
    poll = call("bash", command="echo x >> polls; wc -l polls")
    other = call("read", path=f"{FOLDER}/tasks.md")
    on(world, "main").reply(*[send("coder")] * 4, *[other] * 3, send("planner"), send("planner"))
    on(world, "coder").reply(*[poll] * 3, done(), *[FAILING, other] * 3, FAILING, done())

    world.prompt("go").check()

    assert models(world, "coder") == [MID] * 4 + [MID] * 8 + [TOP, MID]
    assert models(world, "planner") == [TOP, HIGH]
    assert set(models(world, "main")) == {HIGH}
    assert {("coder", "stall+1"), ("planner", "stall+1")} <= set(causes(world))


def test_difficulty_moves_the_next_dispatch_but_never_a_reviewer(planned):
    planned.opsx_yml(
        "difficulty_routing: {enabled: true}\nagents: {reviewer: slow}\n", project=True
    )
    on(planned, "code-reviewer").reply(approve(), loop=True)

    with planned.rpc() as rpc:
        for text in (SIMPLE, HARD, "ok, go on", SIMPLE):
            on(planned, "main").reply(
                task("Go.", agent="coder"), task("Look.", agent="code-reviewer"), say("ok")
            )
            rpc.prompt(text)

    assert models(planned, "coder") == [LOW, TOP, TOP, LOW]
    assert set(models(planned, "code-reviewer")) == {TOP}
    assert set(models(planned, "main")) == {HIGH}
    assert ("coder", "band=reasoning") in causes(planned)


def test_the_guard_lets_a_pick_rise_and_keeps_it_until_a_command_says_otherwise(planned_once):
    world = planned_once
    switches = "difficulty_routing: {enabled: true}\ncontinuity_guard: {enabled: true}\n"
    world.opsx_yml(switches, project=True)

    with world.rpc() as rpc:
        for text in (SIMPLE, HARD, "thanks", SIMPLE, "/pick-model refresh", "go on"):
            if not text.startswith("/"):
                on(world, "main").reply(task("Go.", agent="coder"), say("ok"))
            rpc.prompt(text)

    assert models(world, "coder") == [MID, TOP, TOP, TOP, LOW]
    assert ("coder", "band=simple, guard=pin") in causes(world)


def test_plan_mode_comes_from_the_host(planned_once):
    world = add_change(planned_once)
    world.opsx_yml("difficulty_routing: {enabled: true}\n", project=True)

    with world.tui() as tui:
        tui.type(f"/plan {SIMPLE}")
        tui.press("Enter")
        request = world.server.wait_for(lambda request: request.kind == "main")

    assert "band=complex" in request.text
