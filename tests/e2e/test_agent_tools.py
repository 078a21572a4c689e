"""Which tools the four agents are offered, through real omp."""

from harness import call, say, task
from harness.changes import NAME, add_change, approve, done, on, requests_of, send, wake

READING = {"read", "grep", "glob", "bash", "yield"}
WRITING = READING | {"edit", "write", "opsx_note"}
TOOLS = {
    "planner": WRITING | {"web_search"},
    "proposal-reviewer": READING,
    "coder": WRITING,
    "code-reviewer": READING,
}


def test_only_the_four_agents_lose_the_hub(planned):
    world = add_change(planned)
    old = world.version.startswith("18.2")
    dispatches = [send(agent, context="THE BATCH") for agent in TOOLS]
    on(world, "main").reply(*dispatches, task("Count the sheep."), say("ok"))
    for agent in TOOLS:
        on(world, agent).reply(approve() if "reviewer" in agent else done())

    with world.rpc() as rpc:
        rpc.prompt("go")

    for agent, tools in TOOLS.items():
        first = requests_of(world, agent)[0]
        assert set(first.tools) == (tools if old else tools | {"wait"})
        assert "`hub`" not in first.system + first.text
        assert "THE BATCH" in first.text
    for other in (world.server.main[-1], requests_of(world, "subagent")[0]):
        assert ("hub" if old else "wait") in other.tools


def test_an_edited_agent_keeps_the_hub_that_it_lists(planned_once):
    world = add_change(planned_once)
    shipped = (world.agent_dir / "opsx/plugin/agents/coder.md").read_text()
    world.write(".omp/agents/coder.md", shipped.replace("tools: read,", "tools: hub, read,"))
    on(world, "main").reply(send("coder"), say("ok"))
    on(world, "coder").reply(done())

    world.prompt("go").check()

    [request] = requests_of(world, "coder")
    assert "hub" in request.tools
    assert "# Peers" in request.text


def test_a_coder_gets_a_background_result_and_a_later_message(planned):
    world = add_change(planned)
    world.configure(bash={"autoBackground": {"enabled": True, "thresholdMs": 100}})
    slow = call("bash", command="until [ -e go ]; do sleep 0.1; done; echo $((700 + 31)) sheep")

    def let_it_end(request):
        world.write("go", "")
        return say("Standing by.")

    coder = task({"name": "Otter", "task": f"change: {NAME}\nGo."}, agent="coder")
    on(world, "main", last="wake it").reply(wake(world, "Otter"))
    on(world, "main").reply(coder, say("Built."))
    on(world, "coder", last="731 sheep").reply(done("Counted them all."))
    on(world, "coder", last="WAKE UP").reply(done("Awake."))
    on(world, "coder").reply(slow, done("Too early."), let_it_end)

    with world.rpc() as rpc:
        rpc.prompt("build it")
        assert "Counted them all." in world.server.main[-1].text
        rpc.prompt("wake it")
        world.server.wait_for(lambda request: request.kind == "subagent" and "WAKE" in request.last)

    first, *later = requests_of(world, "coder")
    assert "still running" in later[1].last
    assert all(request.sections.extends(first.sections) for request in later)
