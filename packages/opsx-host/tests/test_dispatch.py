"""Which model and effort a subagent starts on."""

import pytest

from opsx_host.session import effects, events

TOP, HIGH = "plan/claude-fable-5-1", "plan/glm-5.2"
MID, LOW = "plan/gemini-3.8-flash", "plan/gpt-5.4-nano"
SIMPLE = "rename the variable tmp to total in cart.py"
HARD = "Prove that the lock-free queue is linearizable, and reason step by step about the race"
GUARDED = "difficulty_routing: {enabled: true}\ncontinuity_guard: {enabled: true}"
STALLS = "stall_escalation: {enabled: true}"


def bound(host, agent="coder", card="Go."):
    [session] = host.dispatch(agent, card)
    host.collect(session)
    return host.model[session], host.effort[session]


def across_rejections(host, card="Go."):
    picks = [bound(host, card=card)]
    for _ in range(2):
        host.review("revise")
        picks.append(bound(host, card=card))
    return picks


def stall(host, session="main"):
    for _ in range(4):
        host.result("bash", session, arguments="same", output="same", failed=True)


def keep(host, *ids):
    host.models["plan"] = [row for row in host.models["plan"] if f"plan/{row['id']}" in ids]


@pytest.mark.parametrize(
    ("text", "models"),
    [
        ("", [MID, TOP, TOP]),
        ("work_routing: {implementation: {tier: mid}}", [MID, HIGH, TOP]),
        ("work_routing: {profile: strong-first}", [HIGH] * 3),
        ("work_routing: {implementation: {tier: low}}", [LOW, MID, HIGH]),
        ("agent_tiers: {coder: low}", [LOW] * 3),
        ("agents: {coder: metered/gpt-5.6-terra}", ["metered/gpt-5.6-terra"] * 3),
        ("agents: {coder: default}", [HIGH] * 3),
    ],
)
def test_rejections_raise_the_coder_unless_the_user_has_chosen(host, begin, text, models):
    begin(text)
    host.model["main"] = LOW

    assert [model for model, _ in across_rejections(host)] == models


def test_an_approval_ends_the_cascade_and_another_change_never_felt_it(host, begin):
    begin()
    host.change("other")
    host.review("revise")

    assert bound(host, card="change: other")[0] == MID
    assert bound(host, card="change: add-login")[0] == TOP
    host.review("approve")
    assert bound(host)[0] == MID


def test_with_no_stronger_plan_model_the_effort_rises_and_the_billing_stays(host, begin):
    keep(host, TOP)
    begin()

    assert across_rejections(host) == [(TOP, "high"), (TOP, "xhigh"), (TOP, "max")]


def test_a_weak_plan_is_not_left_for_a_stronger_metered_model(host, begin):
    keep(host, MID, LOW)
    begin()

    assert across_rejections(host) == [(MID, "high")] * 3


def test_a_missing_tier_is_passed_for_the_next_stronger_model(host, begin):
    keep(host, TOP, MID)
    begin()

    assert across_rejections(host) == [(MID, "high"), (TOP, "high"), (TOP, "xhigh")]


@pytest.mark.parametrize(("efforts", "effort"), [(("low", "medium"), "medium"), ((), None)])
def test_a_rows_effort_is_clamped_to_the_model(host, begin, efforts, effort):
    host.models["plan"][3] = host.row("gpt-5.4-nano", efforts=efforts)
    begin("work_routing: {mechanical: {effort: max}}")

    assert bound(host, card="kind: mechanical") == (LOW, effort)


def test_the_calls_context_fills_in_what_a_card_leaves_out(host, begin):
    begin()

    sessions = host.dispatch("coder", "A", "kind: implementation\nA", context="kind: mechanical")

    assert [host.model[session] for session in sessions] == [LOW, MID]


def test_a_subagent_that_no_call_announced_is_bound_too(host, begin):
    begin()

    assert host.model[host.spawn("coder", "kind: mechanical")] == LOW
    assert host.model[host.spawn("scout", "kind: mechanical")] == HIGH


@pytest.mark.parametrize("critic", ["code-reviewer", "proposal-reviewer"])
@pytest.mark.parametrize(
    "text",
    [
        "quality_preference: cost",
        "speed_aware: {mode: aggressive}",
        "model_role_tiers: {default: low, slow: low}",
        GUARDED,
    ],
)
def test_nothing_but_the_users_own_choice_lowers_a_critic(host, begin, critic, text):
    host.measure({TOP: 5, HIGH: 900, MID: 900})
    begin(text)
    host.prompt(SIMPLE)
    host.model["main"] = LOW

    assert bound(host, critic, "kind: mechanical") == (TOP, "max")


def test_with_no_pick_a_dispatch_is_refused_with_the_reset_and_works_after_it(host, begin):
    del host.models["metered"]
    begin()
    host.set_usage("plan", host.limit(1.0))

    refusals = [host.delegate("coder", "Go.") for _ in range(2)]

    assert all("2027-01-15" in refusal for refusal in refusals)
    assert len(host.warnings) == 1
    host.now += 3700
    assert bound(host)[0] == MID


@pytest.mark.parametrize("agent", ["coder", "code-reviewer", "proposal-reviewer"])
def test_a_misspelt_change_gets_no_fresh_cap_and_loop(host, begin, agent):
    begin()

    assert "(add-login)" in host.delegate(agent, "change: add-logn")
    assert host.memory.change == "add-login"


def test_the_planner_begins_a_change_and_a_folder_made_by_hand_can_be_named(host, begin):
    begin()
    host.change("Dark_Mode")

    [planner] = host.dispatch("planner", "change: brand-new")
    assert host.title == "add-login"
    host.create(planner, "brand-new")
    assert host.title == "brand-new"
    host.dispatch("coder", "change: Dark_Mode")
    assert host.title == "Dark_Mode"


def test_with_every_switch_off_prompts_and_stalls_move_nothing(host, begin):
    begin()

    def selection():
        host.send(events.Idle())
        host.effects.clear()
        picks = [bound(host, agent) for agent in ("coder", "planner", "code-reviewer")]
        host.review("approve")
        shown = host.command("choices")
        return picks, shown, host.seen(effects.SetRoles), host.seen(effects.Override), host.log

    before = repr(selection())
    for text in (SIMPLE, HARD):
        assert host.prompt(text) == ""
        stall(host, host.dispatch("coder")[0])
        stall(host)
        assert repr(selection()) == before


def test_a_subagents_stall_raises_its_next_dispatch_once_even_across_a_restart(host, begin):
    begin(STALLS)
    [coder] = host.dispatch("coder")
    stall(host, coder)
    host.restart()

    assert host.model[coder] == MID
    assert [bound(host, "planner")[0], bound(host)[0], bound(host)[0]] == [HIGH, TOP, MID]


def test_the_main_sessions_stall_raises_default_until_it_makes_progress(host, begin):
    begin(STALLS)
    stall(host)

    host.dispatch("coder")
    assert (host.roles["default"], host.roles["smol"], host.model["main"]) == (TOP, MID, HIGH)
    host.result("read")
    assert bound(host, "planner")[0] == HIGH


def test_an_easy_prompt_does_not_undo_the_cascade(host, begin):
    begin("difficulty_routing: {enabled: true}")
    host.prompt(SIMPLE)

    assert [model for model, _ in across_rejections(host)] == [LOW, TOP, TOP]


def test_the_guard_lets_a_hard_request_rise_when_the_dispatch_follows_a_go_ahead(host, begin):
    begin(GUARDED)
    host.prompt(HARD)
    host.prompt("ok, go on")

    assert bound(host)[0] == TOP


def test_the_guard_holds_no_model_whose_quota_is_spent(host, begin):
    begin(GUARDED)
    host.prompt(SIMPLE)
    assert bound(host)[0] == MID

    host.set_usage("plan", host.limit(1.0, modelId="gemini-3.8-flash"))

    assert bound(host)[0] == LOW


def test_a_restart_never_moves_a_running_thread(host, begin):
    begin()
    [coder] = host.dispatch("coder")
    host.review("revise")
    host.restart()
    host.effects.clear()

    assert host.request(coder)
    host.send(events.Idle(), coder)

    assert (host.seen(effects.SetModel), host.warnings) == ([], [])
