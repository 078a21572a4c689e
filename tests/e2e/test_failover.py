"""A model that fails in mid-turn hands over to the runners-up."""

from harness import call, fail, task

HIGH = "plan/glm-5.2"
SPENT = fail(429, "You have hit your usage limit.", headers={"retry-after": "3600"})


def answered(requests):
    return [request.selector for request in requests if request.status == 200]


def test_a_plan_that_answers_429_fails_over_to_metered_and_says_so(planned):
    config = (planned.agent_dir / "config.yml").read_bytes()
    planned.server.on(model=HIGH).reply(call("read", path="."))
    planned.server.on(provider="plan").reply(SPENT, loop=True)

    with planned.rpc() as rpc:
        rpc.prompt("go")
        rpc.new_session()
        before = len(planned.server.main)
        rpc.prompt("again")

    assert answered(planned.server.main) == [HIGH, *["metered/gpt-5.6-terra"] * 2]
    assert len(planned.server.main) == before + 1, "the next pick avoids the plan"
    assert any("failed over" in text and "metered billing" in text for text in rpc.warnings)
    assert (planned.agent_dir / "config.yml").read_bytes() == config


def test_one_failing_model_stays_on_the_plan(planned):
    planned.server.on(model=HIGH).reply(SPENT, loop=True)

    planned.prompt("go").check()

    assert answered(planned.server.main) == ["plan/claude-fable-5-1"]


def test_the_users_own_chain_is_kept(planned):
    planned.configure(retry={"fallbackChains": {"default": ["metered/gpt-5.6-sol"]}})
    planned.server.on(model=HIGH).reply(SPENT, loop=True)

    planned.prompt("go").check()

    assert answered(planned.server.main) == ["metered/gpt-5.6-sol"]


def test_a_subagent_on_a_role_fails_over_within_that_roles_ranking(planned):
    planned.configure(**{"async": {"enabled": False}})
    planned.server.on(kind="main").reply(task("Look around.", agent="scout"))
    planned.server.on(model="plan/gemini-3.8-flash").reply(SPENT, loop=True)

    planned.prompt("go").check()

    assert answered(planned.server.subagents)[0] == HIGH


def test_no_chain_is_left_between_turns_for_the_model_hub_to_save(planned_once):
    planned_once.add_extension("""
        export default (pi) => pi.registerCommand("chains", {
          handler: async (_, ctx) =>
            ctx.ui.notify(JSON.stringify(pi.pi.settings.get("retry.fallbackChains"))),
        });
    """)

    with planned_once.rpc() as rpc:
        rpc.prompt("go")
        rpc.prompt("/pick-model choices")
        rpc.prompt("/chains")

    assert rpc.notices[-1] == "{}"
