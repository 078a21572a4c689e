"""Quota, reachability and concurrency: what changes a selection while omp runs."""

from datetime import UTC, datetime

from opsx_host.session import effects, events
from opsx_render import Voice

ON_PLAN = {
    "smol": "plan/gemini-3.8-flash",
    "default": "plan/glm-5.2",
    "slow": "plan/claude-fable-5-1",
    "vision": "plan/claude-fable-5-1",
}


def providers(host):
    return {model.partition("/")[0] for model in host.roles.values()}


def shown(seconds):
    return Voice().say("picking.warning", text=datetime.fromtimestamp(seconds, UTC))[6:]


def fail(host, model, status):
    host.send(events.Response(model, "it failed", status))


def test_a_healthy_plan_keeps_every_role_from_a_cheaper_and_better_metered_model(host):
    host.set_usage("plan", host.limit(0.5))
    host.start()

    assert host.roles == ON_PLAN
    assert host.warnings == []


def test_entering_and_leaving_metered_billing_are_each_announced_once(host):
    host.start()
    host.set_usage("plan", host.limit(1))
    host.command("refresh")
    host.command("refresh")

    assert providers(host) == {"metered"}
    (entered,) = host.warnings
    assert "moved to metered billing (metered/gpt-5.6-terra" in entered

    host.now += 3601
    host.command("refresh")
    host.command("refresh")

    assert host.roles == ON_PLAN
    (left,) = host.warnings[1:]
    assert "left metered billing" in left


def test_metered_billing_is_no_news_to_someone_without_a_plan(host):
    del host.models["plan"]
    host.start()

    assert providers(host) == {"metered"}
    assert host.warnings == []


def test_only_the_model_whose_own_window_is_full_drops_out(host):
    host.set_usage("plan", host.limit(0.1), host.limit(1, window="7d", modelId="glm-5.2"))
    host.start()

    assert host.roles == ON_PLAN | {"default": "plan/claude-fable-5-1"}


def test_a_second_account_with_quota_keeps_the_plan(host):
    host.usage["plan"] = [[host.limit(1)], [host.limit(0.4)]]
    host.start()

    assert host.roles == ON_PLAN
    assert "remaining=0.60" in host.log[0]


def test_with_everything_spent_one_warning_names_the_first_reset_and_the_plan_returns(host):
    host.set_usage("plan", host.limit(1, resets_in=590))
    host.set_usage("metered", host.limit(1, resets_in=7200))
    host.start()
    host.send(events.Idle())

    (warning,) = host.warnings
    assert warning.endswith(f"The first window resets at {shown(host.now + 600)}.")
    assert host.roles == {}
    assert host.seen(effects.SetModel) == host.seen(effects.Fetch) == []

    host.now += 600
    host.command("refresh")

    assert host.roles == ON_PLAN


def test_a_nearly_spent_plan_gives_way_to_another_plan_but_not_to_metered(host):
    host.set_usage("plan", host.limit(0.95))
    host.start()
    assert host.roles == ON_PLAN

    host.models["zai"] = [host.row("glm-5.2", 8, 40)]
    host.command("refresh")
    assert host.roles["default"] == "zai/glm-5.2"


def test_a_failing_model_is_avoided_until_its_outage_expires(host):
    host.start()
    fail(host, "plan/glm-5.2", 429)
    host.command("refresh")
    assert host.roles["default"] == "plan/claude-fable-5-1"

    host.now += 301
    host.command("refresh")
    assert host.roles == ON_PLAN


def test_unreachability_that_would_leave_nothing_is_ignored(host):
    host.start()
    fail(host, "plan/glm-5.2", 401)
    host.start("new")
    assert providers(host) == {"metered"}

    fail(host, "metered/gpt-5.6-terra", 401)
    host.start("new")
    assert host.roles == ON_PLAN
    assert not any("no pick" in warning for warning in host.warnings)


def test_a_selector_whose_only_matches_are_unreachable_still_gets_them(host):
    host.start()
    fail(host, "plan/glm-5.2", 429)
    host.command("glm")

    assert host.roles["default"] == "plan/glm-5.2"


def test_ignoring_unreachability_revives_no_spent_model(host):
    del host.models["metered"]
    host.start()
    fail(host, "plan/glm-5.2", 401)
    host.set_usage("plan", host.limit(1))
    host.start("new")

    assert host.roles == {}
    assert shown(host.now + 3600) in host.warnings[-1]


def test_a_provider_at_its_ceiling_gives_way_until_its_thread_ends(host):
    host.models["zai"] = [host.row("glm-5.2", 8, 40)]
    host.opsx_yml("concurrency_ceiling_by_provider: {plan: 1}")
    host.start()
    scout = host.spawn("scout")
    host.send(events.Request("plan/glm-5.2"), scout)
    assert "planner → zai/glm-5.2" in host.command("choices")

    host.send(events.Idle(), scout)
    assert "planner → plan/glm-5.2" in host.command("choices")


def test_ceilings_reach_omp_unless_the_user_has_set_that_limit_there(host):
    host.opsx_yml("concurrency_ceiling_by_provider: {plan: 2, metered: 3}")
    host.configure(request_limits=("metered",))
    host.start()

    assert host.overrides["main"]["providers.maxInFlightRequests"] == {"plan": 2}


def test_a_new_model_or_login_is_seen_by_the_next_selection(host):
    host.start()
    host.models["anthropic"] = [host.row("claude-fable-5-1", 5, 25)]
    host.command("refresh")
    assert host.roles["slow"] == "plan/claude-fable-5-1"

    host.oauth.add("anthropic")
    host.command("refresh")
    assert host.roles["slow"] == "anthropic/claude-fable-5-1"

    del host.models["anthropic"]
    host.command("refresh")
    assert host.roles == ON_PLAN


def test_the_widget_follows_the_quota_and_is_redrawn_only_when_it_changes(host):
    host.set_usage("plan", host.limit(0.2), host.limit(0.5, window="7d"))
    host.start()
    assert host.widgets["opsx-quota"] == ("plan: 5h 80% left · 7d 50% left",)

    host.effects.clear()
    host.send(events.Idle())
    assert host.seen(effects.ShowWidget) == []

    host.set_usage("plan", host.limit(1))
    host.send(events.Idle())
    assert host.widgets["opsx-quota"] == (f"plan: 5h spent until {shown(host.now + 3600)}",)
