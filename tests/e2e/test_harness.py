"""The harness itself, against omp with no plugin."""

import json

import pytest

from harness import (
    CATALOGUE,
    CacheMark,
    Request,
    Usage,
    World,
    call,
    calls,
    fail,
    finish,
    isolation,
    limit,
    report,
    say,
    task,
)
from harness.wires import WIRES

SHOW_QUOTA = """
export default function (pi) {
  pi.registerCommand("quota", {
    handler: async (_, ctx) => {
      const storage = ctx.modelRegistry.authStorage;
      const fetched = storage.usage?.reports?.() ?? storage.fetchUsageReports();
      const reports = await Promise.race([fetched, Bun.sleep(1000)]);
      const used = reports?.map((one) => [one.provider, one.limits[0].amount.usedFraction]);
      ctx.ui.notify(JSON.stringify(used?.sort() ?? "no answer"), "info");
    },
  });
}
"""

DRAW = """
export default function (pi) {
  pi.on("session_start", async (_, ctx) => {
    await Bun.sleep(300);
    ctx.ui.setStatus("test", "started");
  });
  pi.registerCommand("draw", {
    handler: async (args, ctx) => {
      await Bun.sleep(300);
      ctx.ui.setWidget("test", ["one", "two"]);
      ctx.ui.notify(`drew ${args}`, "warning");
    },
  });
}
"""


def test_a_prompt_reaches_the_default_model_and_tools_run(omp: World) -> None:
    omp.write("note.txt", "from the file")
    both = calls(call("bash", command="echo $((6 * 7))"), call("read", path="note.txt"))
    omp.server.on(last="look around").reply(both)
    omp.server.on(last="from the file").reply(lambda request: say(f"seen by {request.model}"))
    config = (omp.agent_dir / "config.yml").read_bytes()

    result = omp.prompt("look around").check()

    first, second = omp.server.requests
    assert result.stdout.strip() == "seen by gpt-5.6-sol"
    assert (first.kind, first.selector, first.key) == ("main", "metered/gpt-5.6-sol", "key-metered")
    assert "42" in second.last.splitlines()
    assert second.sections.extends(first.sections)
    assert (omp.agent_dir / "config.yml").read_bytes() == config
    assert omp.processes() == {}


def test_a_turn_is_over_only_when_its_background_subagent_is(omp: World) -> None:
    omp.configure(modelRoles={"task": "plan/gemini-3.8-flash", "smol": "plan/gpt-5.4-nano"})
    omp.server.on(kind="main", last="delegate").reply(task("count the sheep"))
    omp.server.on(kind="subagent").reply(finish({"sheep": 731}, delay=0.5))
    omp.server.on(kind="classifier").reply(say("medium"))

    with omp.rpc() as rpc:
        rpc.prompt("delegate")
        (child,) = omp.server.subagents
        assert "731" in omp.server.main[-1].text

    assert (child.selector, child.effort) == ("plan/gemini-3.8-flash", "medium")
    assert "count the sheep" in child.last
    on_smol = [request.kind for request in omp.server.requests if request.model == "gpt-5.4-nano"]
    assert sorted(on_smol) == ["classifier", "label"]


def test_rpc_waits_for_start_up_and_commands(omp: World) -> None:
    omp.add_extension(DRAW)
    with omp.rpc() as rpc:
        assert rpc.statuses == {"test": "started"}
        rpc.prompt("/draw boxes")
        assert rpc.notices == rpc.warnings == ["drew boxes"]
        assert rpc.widgets["test"] == ["one", "two"]
        assert omp.server.requests == []

        rpc.prompt("first")
        rpc.new_session()
        rpc.prompt("second")
        assert rpc.pid in omp.processes()

    assert ["first" in request.text for request in omp.server.main] == [True, False]


def test_every_model_gets_its_efforts_and_reports_the_scripted_usage(omp: World) -> None:
    omp.server.on().reply(say("ok", usage=Usage(300, 50, 600, 100)), loop=True)
    expected = [(p, m.id, m.efforts[-1]) for p, models in CATALOGUE.items() for m in models]

    with omp.rpc() as rpc:
        offered = rpc.command({"type": "get_available_models"})["data"]["models"]
        for provider, model, effort in expected:
            rpc.command({"type": "set_model", "provider": provider, "modelId": model})
            rpc.command({"type": "set_thinking_level", "level": effort})
            frames = rpc.prompt("hello")
            usage = [f for f in frames if f["type"] == "message_end"][-1]["message"]["usage"]
            counts = [usage[key] for key in ("input", "output", "cacheRead", "cacheWrite")]
            assert Usage(*counts) == omp.server.main[-1].usage == Usage(300, 50, 600, 100)

    assert {model["provider"] for model in offered} == set(CATALOGUE)
    assert [(r.provider, r.model, r.effort) for r in omp.server.main] == expected


def test_the_anthropic_wire_carries_tools_subagents_efforts_failures_and_usage(omp: World) -> None:
    omp.set_models(api="anthropic-messages")
    omp.configure(modelRoles={"task": "plan/gemini-3.8-flash", "smol": "plan/gpt-5.4-nano"})
    omp.configure(retry={"baseDelayMs": 1})
    used = Usage(300, 50, 600, 100, cache_write_1h=40)
    both = calls(call("bash", command="echo $((6 * 7))"), call("bash", command="true"), usage=used)
    omp.server.on(last="multiply").reply(fail(529, headers={"retry-after-ms": "1"}), both)
    omp.server.on(kind="main", last="delegate").reply(task("count the sheep"))
    omp.server.on(kind="subagent").reply(finish({"sheep": 731}))
    omp.server.on(kind="classifier").reply(say("medium"))

    with omp.rpc("--model", "plan/claude-fable-5-1", "--thinking", "max") as rpc:
        ends = [f["message"] for f in rpc.prompt("multiply") if f["type"] == "message_end"]
        rpc.prompt("delegate")
        rpc.command({"type": "set_thinking_level", "level": "low"})
        rpc.prompt("relax")

    refused, first, second, *_, last = omp.server.main
    (child,) = omp.server.subagents
    usage = next(end["usage"] for end in ends if end.get("stopReason") == "toolUse")
    counts = [usage[key] for key in ("input", "output", "cacheRead", "cacheWrite")]
    assert Usage(*counts, usage["cttl"]["ephemeral1h"]) == used
    assert (refused.status, first.key, first.effort, last.effort) == (529, "key-plan", "max", "low")
    assert [m.role for m in second.messages[-3:]] == ["assistant", "tool", "tool"]
    assert "42" in second.last.splitlines()
    assert (child.selector, child.effort) == ("plan/gemini-3.8-flash", "medium")
    assert "731" in last.text
    assert second.sections.extends(first.sections)
    assert not first.sections.extends(second.sections)
    assert second.cache_marks[-1][:2] == ("messages", len(second.sections.messages) - 1)


@pytest.mark.parametrize("api", WIRES)
def test_sections_ignore_cache_marks_and_nothing_else(api: str) -> None:
    def read(content: object, schema: object = "a") -> Request:
        tool = {"name": "t", "function": {"name": "t"}, "input_schema": {"cache_control": schema}}
        body = {"model": "m", "tools": [tool], "messages": [{"role": "user", "content": content}]}
        if api == "openai-responses":
            body["input"] = body.pop("messages")
        return WIRES[api].read("plan", {}, body)

    plain = read("hello")
    marked = read([{"type": "text", "text": "hello", "cache_control": {"ttl": "1h"}}])

    assert marked.sections == plain.sections
    assert (plain.cache_marks, marked.cache_marks) == ((), (CacheMark("messages", 0, 0, "1h"),))
    assert not read("hello ").sections.extends(plain.sections)
    assert not read([{"text": "hello", "type": "text"}]).sections.extends(plain.sections)
    assert not read("hello", schema="b").sections.extends(plain.sections)


def test_a_turn_outlasts_a_retried_failure(omp: World) -> None:
    omp.configure(retry={"baseDelayMs": 1})
    omp.server.on().reply(fail(429, headers={"retry-after-ms": "1"}), say("recovered"))

    with omp.rpc() as rpc:
        rpc.prompt("hello")
        assert [request.status for request in omp.server.main] == [429, 200]


def test_a_turn_ends_when_a_command_starts_it_or_an_extension_aborts_it(omp: World) -> None:
    omp.add_extension("""
        export default function (pi) {
          let allowed = 1;
          pi.registerCommand("ask", { handler: async () => pi.sendUserMessage("asked") });
          pi.on("context", (_, ctx) => {
            if (allowed-- <= 0) ctx.abort();
          });
        }
    """)
    with omp.rpc() as rpc:
        rpc.prompt("/ask")
        assert len(omp.server.main) == 1
        frames = rpc.prompt("never sent")

    (end,) = (frame for frame in frames if frame["type"] == "agent_end")
    assert end["messages"][-1]["stopReason"] == "aborted"
    assert len(omp.server.main) == 1


def test_the_quota_feed_has_accounts_changes_and_hangs(omp: World) -> None:
    omp.add_extension(SHOW_QUOTA)
    omp.set_usage("plan", [report(limit(0.25)), report(limit(0.5))])

    with omp.rpc() as rpc:

        def seen() -> object:
            rpc.prompt("/quota")
            return json.loads(rpc.notices[-1])

        assert seen() == [["plan", 0.25], ["plan", 0.5]]
        omp.set_usage("plan", [report(limit(0.75)), report(limit(1))])
        omp.set_usage("metered", report(limit(0.1)))
        assert seen() == [["metered", 0.1], ["plan", 0.75], ["plan", 1]]
        omp.set_usage("plan", hang=True)
        assert seen() == "no answer"


def test_the_terminal_takes_commands_and_prompts(omp: World) -> None:
    omp.add_extension(DRAW)
    omp.server.on(last="write a poem").reply(say("roses are red"))

    with omp.tui(columns=80) as tui:
        tui.type("/draw circles")
        tui.wait_for("drew circles")
        tui.type("write a poem about the parser")
        screen = tui.wait_for("roses are red")
        omp.server.wait_for(lambda request: request.kind == "title")

    assert max(map(len, screen.splitlines())) == 80


def test_openspec_sets_up_the_project(omp_once: World) -> None:
    omp_once.openspec("init", "--tools", "oh-my-pi").check()
    assert (omp_once.project / ".omp/skills/openspec-propose/SKILL.md").exists()


def test_a_world_has_only_loopback_and_none_of_our_environment(omp_once: World) -> None:
    assert isolation.interfaces() == ["lo"]
    routes = omp_once.run("cat", "/proc/net/route").check().stdout.splitlines()[1:]
    assert [route for route in routes if not route.startswith("lo")] == []
    assert "PYTEST_CURRENT_TEST" not in omp_once.run("env").check().stdout


def test_nothing_starts_without_isolation(omp_once: World, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(isolation, "interfaces", lambda: ["lo", "eth0"])
    with pytest.raises(isolation.NotIsolated):
        omp_once.prompt("hello")
    with pytest.raises(isolation.NotIsolated):
        omp_once.rpc()
    with pytest.raises(isolation.NotIsolated), omp_once.tui():
        pass


def test_a_built_in_provider_id_is_refused(omp_once: World) -> None:
    with pytest.raises(ValueError, match="anthropic"):
        omp_once.set_models({"anthropic": ["claude-fable-5-1"]})


def test_closing_a_world_ends_detached_processes(omp_once: World) -> None:
    omp_once.run("sh", "-c", "setsid sleep 600 >/dev/null 2>&1 &").check()
    assert omp_once.processes()
    omp_once.close()
    assert omp_once.processes() == {}
