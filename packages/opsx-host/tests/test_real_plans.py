"""Billing follows the meter, errors are remembered, and no weak approval counts."""

import random
import re

import pytest

from opsx_host.session import effects, events

TOP, HIGH = "plan/claude-fable-5-1", "plan/glm-5.2"
REFUSED = "The 'claude-fable-5-1' model is not supported with this subscription."
WAIT = "when_plans_run_out: wait\n"


def fail(host, model, status, text="it failed", session="main", **fields):
    host.send(events.Response(model, text, status, **fields), session)


def log_in(host, provider, *limits, models=None):
    """Have the user's only plan be a real provider's, with these windows."""
    host.models[provider] = models or host.models["plan"]
    del host.models["plan"]
    host.oauth.add(provider)
    host.set_usage(provider, *limits)


def window(host, id, used, status=None, **scope):
    limit = host.limit(used, window=id.split(":")[1], **scope)
    return limit | {"id": id, "status": status or ("exhausted" if used >= 1 else "ok")}


def extra_usage(used, most):
    amount = {"unit": "usd", "used": used, "limit": most, "usedFraction": used / most}
    return {"id": "anthropic:extra", "scope": {"windowId": "extra"}, "amount": amount}


def is_approved(host):
    [change] = host.data("status")["changes"]
    return change["loops"]["code"]["phase"] == "approved"


def test_a_spent_window_that_credits_keep_open_is_capped_like_any_metered_model(host, begin):
    log_in(host, "openai-codex", window(host, "openai-codex:secondary", 1, "warning"))
    del host.models["metered"]
    begin("budget: {usd: 1}")

    assert host.drain("main", 0.3) == 4
    assert host.data("cost")["total"]["billed_usd"] == 1.2


def test_extra_usage_gives_a_metered_pick_and_says_so(host):
    log_in(host, "anthropic", window(host, "anthropic:5h", 1), extra_usage(120, 500))
    del host.models["metered"]
    host.start()

    assert host.roles["default"].startswith("anthropic/")
    assert any("metered billing" in warning for warning in host.warnings)


def test_a_call_that_is_answered_while_its_window_is_spent_is_billed(host, begin):
    begin()
    host.set_usage("plan", host.limit(1))
    used = events.Use(id="a", at=host.now, provider="plan", model="glm-5.2", input=9, usd=0.5)
    host.send(events.Used((used,)))

    assert host.data("cost")["total"]["billed_usd"] == 0.5


def test_a_plan_without_premium_requests_is_eligible(host):
    none = {"unit": "requests", "used": 0, "limit": 0, "remaining": 0}
    premium = window(host, "copilot:premium", 0, "unknown") | {"amount": none}
    log_in(host, "github-copilot", premium, window(host, "copilot:chat", 0))
    host.start()

    assert host.roles["default"] == "github-copilot/glm-5.2"


@pytest.mark.parametrize(("own_window", "reviewer"), [(False, "opus"), (True, "fable")])
def test_a_model_for_which_the_plan_may_charge_gives_way_to_its_sibling(host, own_window, reviewer):
    limits = [window(host, "anthropic:5h", 0.1)]
    if own_window:
        limits.append(window(host, "anthropic:7d:fable", 0.1, tier="fable"))
    models = [host.row("claude-fable-5-1", 5, 25), host.row("claude-opus-5", 5, 25)]
    log_in(host, "anthropic", *limits, models=models)
    host.opsx_yml('tiers: [{pattern: "claude-*", tier: top}]')
    host.start()

    assert reviewer in host.roles["slow"]


def test_a_refused_model_is_told_once_and_its_sibling_reviews_until_a_refresh(host, begin):
    host.models["plan"].append(host.row("gpt-5.6-sol", 20, 90))
    begin()
    [first] = host.dispatch("code-reviewer")
    refused = host.model[first]
    [sibling] = {TOP, "plan/gpt-5.6-sol"} - {refused}
    host.request(first)
    assert host.overrides[first]["retry.fallbackChains"][refused][0].startswith(sibling)

    fail(host, refused, 400, REFUSED, first)
    fail(host, refused, 400, REFUSED, first)
    host.collect(first)
    host.restart()
    [second] = host.dispatch("code-reviewer")

    assert host.model[second] == sibling
    assert len([text for text in host.warnings if "may not use" in text]) == 1
    host.collect(second)
    host.command("refresh")
    assert host.roles["slow"] == refused


def test_a_lasting_refusal_lowers_the_floor_and_says_why(host, begin):
    begin("excluded_providers: [metered]")
    fail(host, TOP, 400, REFUSED)
    [reviewer] = host.dispatch("code-reviewer")

    assert host.model[reviewer] == HIGH
    assert any("refused the stronger models" in warning for warning in host.warnings)


def test_with_the_only_top_model_down_a_review_is_refused_with_the_ways_on(host, begin):
    begin("excluded_providers: [metered]")
    fail(host, TOP, 503)

    refusal = host.delegate("code-reviewer", "Go.")

    assert "would not count" in refusal
    assert "when_plans_run_out" in refusal
    host.now += 61
    assert host.model[host.dispatch("code-reviewer")[0]] == TOP


def test_with_the_plans_top_model_spent_a_metered_one_reviews_and_that_is_announced(host, begin):
    begin()
    host.set_usage("plan", host.limit(0.1), host.limit(1, modelId="claude-fable-5-1"))

    assert host.model[host.dispatch("code-reviewer")[0]] == "metered/gpt-5.6-sol"
    assert any("metered billing" in warning for warning in host.warnings)


def test_a_selector_for_the_planner_does_not_lower_the_reviewers(host, begin):
    begin()
    host.command("planner:glm")
    assert host.model[host.dispatch("code-reviewer")[0]] == TOP


def test_a_stated_reset_outlives_the_process_and_a_refresh(host):
    host.start()
    fail(host, HIGH, 429, "Usage limit", retry_after=4 * 3600)
    host.now += 4 * 3600 - 1
    host.restart()
    host.command("refresh")
    assert host.roles["default"] == TOP

    host.now += 2
    host.command("refresh")
    assert host.roles["default"] == HIGH


@pytest.mark.parametrize("damage", ["", "{", "[]", '{"plan": 1}', '{"plan": {"kind": "spent"}}'])
def test_a_damaged_file_of_outages_teaches_nothing(host, damage):
    (host.agent_dir / "opsx").mkdir()
    (host.agent_dir / "opsx" / "outages.json").write_text(damage)
    host.start()
    assert host.roles["default"] == HIGH


def test_a_main_session_that_opsx_moved_goes_back_when_the_plan_resets(host):
    host.set_usage("plan", host.limit(1))
    host.start()
    host.request()
    host.send(events.Idle())
    host.now += 3601
    host.request()
    host.request()

    assert host.model["main"] == HIGH
    entered, left = host.warnings
    assert "moved to metered billing" in entered
    assert "left metered billing" in left


def test_a_notice_describes_the_model_in_use(host):
    host.start()
    host.command("metered")
    host.command("coder:glm")
    host.request()

    assert host.model["main"] == HIGH


def test_a_model_that_the_user_chose_stays_and_the_notice_says_so(host):
    host.set_usage("plan", host.limit(1))
    host.configure(model_chosen=True)
    host.start()
    host.now += 3601
    host.request()
    host.command("choices")

    assert host.model["main"] == "metered/gpt-5.6-sol"
    assert not any(text.endswith("left metered billing.") for text in host.warnings)


def test_under_wait_a_request_is_held_until_the_reset_or_an_earlier_one(host, begin):
    begin(WAIT)
    host.set_usage("plan", host.limit(1))
    for _ in range(2):
        held = host.send(events.Request(HIGH))
        assert [type(it) for it in held if type(it) in (effects.Wait, effects.Allow)] == [
            effects.Wait
        ]
    assert "waiting for a plan until" in host.status_line
    assert len(host.warnings) == 1

    host.set_usage("plan", host.limit(0))
    assert any(isinstance(it, effects.Allow) for it in host.send(events.Request(HIGH)))
    assert host.model["main"] == HIGH


def upset(host, chance):
    """Spend some windows and fail some models. Returns the models whose calls would be billed."""
    host.now += chance.choice([0, 100, 4000])
    limits, billed = [], {f"metered/{row['id']}" for row in host.models["metered"]}
    for row in host.models["plan"]:
        status = chance.choice(["ok", "ok", "warning", "exhausted"])
        limits.append(
            host.limit(0.2 if status == "ok" else 1, modelId=row["id"]) | {"status": status}
        )
        if status != "ok":
            billed.add(f"plan/{row['id']}")
    host.set_usage("plan", *limits)
    for row in chance.sample(host.rows(), chance.randrange(4)):
        fail(host, f"{row['provider']}/{row['id']}", chance.choice([429, 503, 401]))
    return billed


@pytest.mark.parametrize("seed", range(20))
def test_no_weak_approval_counts_and_no_billed_seat_is_called_a_plan(host, begin, seed):
    chance = random.Random(seed)
    host.models["plan"].append(host.row("gpt-5.6-sol", 20, 90))
    begin(chance.choice(["", "excluded_providers: [metered]"]), tasks="- [x] 1.1 Done\n")
    for _ in range(3):
        billed = upset(host, chance)
        on_plans = re.findall(r"→ (\S+) — plan ", host.command("choices"))
        assert not billed & set(on_plans)
        if host.delegate("code-reviewer", "Go."):
            continue
        reviewer = host.spawn("code-reviewer", "Go.")
        host.prompt(session=reviewer)
        if chance.random() < 0.5:
            # omp may put a subagent on any model, such as its parent's.
            host.model[reviewer] = "{provider}/{id}".format(**chance.choice(host.rows()))
        upset(host, chance)
        host.hand_in(reviewer, {"status": "done", "verdict": "approve"})
        host.collect(reviewer)
        on_top = host.model[reviewer].endswith(("fable-5-1", "sol"))
        assert is_approved(host) == on_top
        if on_top:
            break
