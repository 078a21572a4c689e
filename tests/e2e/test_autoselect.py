"""At the start of a session, real omp lands on the models that the plan covers."""

import json

from harness import CATALOGUE, Model, limit, report, task

HIGH, MID, TOP = "plan/glm-5.2", "plan/gemini-3.8-flash", "plan/claude-fable-5-1"


def define_agents(world, *roles):
    for role in roles:
        header = f'name: on-{role}\ndescription: Runs on {role}\nmodel: "@{role}"\nblocking: true'
        world.write(f".omp/agents/on-{role}.md", f"---\n{header}\n---\nYou run on {role}.\n")
    cards = [{"agent": f"on-{role}", "task": "Look around."} for role in roles]
    world.server.on(kind="main").reply(task(*cards))


def model_of(world, role):
    [request] = [r for r in world.server.subagents if f"You run on {role}." in r.system]
    return request.selector


def test_a_healthy_plan_beats_a_cheaper_and_better_metered_model(planned):
    define_agents(planned, "smol", "slow", "vision")
    config = (planned.agent_dir / "config.yml").read_bytes()

    with planned.rpc() as rpc:
        rpc.prompt("go")

    assert (planned.server.main[0].selector, planned.server.main[0].effort) == (HIGH, "high")
    assert [model_of(planned, role) for role in ("smol", "slow", "vision")] == [MID, TOP, TOP]
    assert {request.provider for request in planned.server.requests} == {"plan"}
    assert (planned.agent_dir / "config.yml").read_bytes() == config
    assert rpc.warnings == []
    assert f"[omp-opsx-addon] planner → {HIGH} (tier=high, gap=0, remaining=unknown)" in rpc.stderr


def test_flags_win_over_the_selection_also_after_new(planned):
    define_agents(planned, "smol", "slow")
    flags = ("--model", "metered/gpt-5.6-sol", "--smol", "metered/gpt-5.6-terra")

    with planned.rpc(*flags) as rpc:
        rpc.new_session()
        rpc.prompt("go")

    assert {request.selector for request in planned.server.main} == {"metered/gpt-5.6-sol"}
    assert model_of(planned, "smol") == "metered/gpt-5.6-terra"
    assert model_of(planned, "slow") == TOP


def test_the_users_own_switch_holds_until_new(planned):
    with planned.rpc() as rpc:
        rpc.command({"type": "set_model", "provider": "plan", "modelId": "gpt-5.4-nano"})
        rpc.prompt("one")
        rpc.prompt("two")
        rpc.new_session()
        rpc.prompt("three")

    assert [r.selector for r in planned.server.main] == ["plan/gpt-5.4-nano"] * 2 + [HIGH]


def test_a_resumed_session_keeps_its_model_and_a_chosen_effort_stands(planned):
    planned.prompt("one", "--model", "plan/gpt-5.4-nano").check()
    planned.prompt("two", "--continue").check()
    planned.prompt("three", "--thinking", "low").check()

    assert [r.selector for r in planned.server.main] == ["plan/gpt-5.4-nano"] * 2 + [HIGH]
    assert planned.server.main[2].effort == "low"


def test_autoselect_can_be_turned_off_until_the_user_asks(planned_once):
    planned_once.opsx_yml("autoselect_on_start: no", project=True)

    with planned_once.rpc() as rpc:
        rpc.prompt("one")
        rpc.prompt("/pick-model refresh")
        rpc.prompt("two")

    assert [r.selector for r in planned_once.server.main] == ["metered/gpt-5.6-sol", HIGH]


def test_a_spent_plan_is_left_with_a_notice_and_taken_up_again(planned):
    planned.set_usage("plan", report(limit(0.2)))

    with planned.rpc() as rpc:
        rpc.prompt("healthy")
        assert rpc.widgets["opsx-quota"] == ["plan: 5h 80% left"]
        planned.set_usage("plan", report(limit(1.0)))
        rpc.prompt("/pick-model refresh")
        rpc.prompt("spent")
        [entered] = rpc.warnings
        planned.set_usage("plan", report(limit(0.0)))
        rpc.new_session()
        rpc.prompt("reset")

    assert [r.provider for r in planned.server.main] == ["plan", "metered", "plan"]
    assert "moved to metered billing" in entered
    assert "left metered billing" in rpc.warnings[-1]


# omp changes the session's id before it announces the switch, and a redraw can fall between.
# This forces one, and lets the announcement through while the redraw's `start` is unanswered.
REDRAW_BEFORE_SWITCH = """
export default (pi) => pi.on("session_switch", () => new Promise((announce) => {
  const { supervisor, main } = globalThis[Symbol.for("opsx.bridge")];
  supervisor.run(async (sidecar) => {
    const send = sidecar.send.bind(sidecar);
    sidecar.send = (session, event) => {
      if (event.type === "start") announce();
      return send(session, event);
    };
    await main.send({ type: "lull" });
  });
}));
"""


def test_a_redraw_during_a_switch_does_not_keep_the_new_session_from_its_pick(planned):
    planned.add_extension(REDRAW_BEFORE_SWITCH)

    with planned.rpc() as rpc:
        rpc.command({"type": "set_model", "provider": "metered", "modelId": "gpt-5.6-sol"})
        rpc.new_session()
        rpc.prompt("reset")

    assert [r.provider for r in planned.server.main] == ["plan"]


def test_only_the_model_whose_own_window_is_full_drops_out(planned):
    planned.set_usage("plan", report(limit(0.1), limit(1.0, window="7d", modelId="glm-5.2")))

    planned.prompt("go").check()

    assert planned.server.main[0].selector == TOP


def test_a_usage_endpoint_that_hangs_does_not_hold_up_the_pick(planned):
    planned.set_usage("plan", report(limit(1.0)), hang=True)

    planned.prompt("go").check()

    assert planned.server.main[0].selector == HIGH


def test_text_models_alone_get_no_vision_override_and_one_warning(planned):
    planned.set_models({"plan": [Model("glm-5.3", 10, 50), *CATALOGUE["plan"][1:]]})
    planned.configure(modelRoles={"default": HIGH})
    planned.add_extension("""
        export default (pi) => pi.registerCommand("roles", {
          handler: async (_, ctx) => ctx.ui.notify(JSON.stringify(pi.pi.settings.getModelRoles())),
        });
    """)

    with planned.rpc() as rpc:
        rpc.prompt("/roles")

    assert json.loads(rpc.notices[-1]) == {"default": HIGH, "smol": MID, "slow": "plan/glm-5.3"}
    [warning] = rpc.warnings
    assert "vision" in warning


def test_a_file_that_cannot_be_parsed_is_one_warning_and_the_other_layer_applies(planned):
    broken = planned.opsx_yml("agents: [unclosed\n  coder: :", project=True)

    with planned.rpc() as rpc:
        rpc.prompt("go")

    [warning] = rpc.warnings
    assert str(broken) in warning
    assert planned.server.main[0].selector == HIGH


def test_a_bad_entry_and_a_misspelt_key_cost_only_themselves(planned_once):
    planned_once.opsx_yml(
        """\
        tiers:
          - {pattern: "*nano", tier: high}
          - {pattern: "*fable*", tier: enormous}
          - {pattern: glm-5.2, tier: low}
        payg_last_resrot: false
        """,
        project=True,
    )

    result = planned_once.prompt("go").check()

    assert planned_once.server.main[0].selector == "plan/gpt-5.4-nano"
    assert "opsx.yml:3" in result.stderr
    assert "payg_last_resort" in result.stderr
    assert planned_once.opsx("config", "check").returncode == 1
