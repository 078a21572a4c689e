"""The four agents' picks: pins, aliases, efforts, runners-up and the critics' floor."""

import pytest

from opsx_catalog import read_models, read_usage
from opsx_host.paths import Paths
from opsx_host.picking import AvailableModels, Conditions, Picker, Settings, select_all
from opsx_routing import Outages

TOP, HIGH, MID, LOW = (
    f"plan/{id}" for id in ("claude-fable-5-1", "glm-5.2", "gemini-3.8-flash", "gpt-5.4-nano")
)


def picker_under(host, text="", **conditions):
    host.opsx_yml(text)
    setup = Settings.load(Paths(host.cwd, host.agent_dir, host.agent_db), host.models)
    models, reports = read_models(host.rows()), read_usage(host.reports())
    facts = Conditions(models=models, reports=reports, now=host.now, **conditions)
    return Picker(AvailableModels(setup, facts))


def warnings(picker):
    return [notice.key.removeprefix("picking.") for notice in select_all(picker).warnings]


def test_each_agent_gets_its_tier_and_the_critics_their_models_highest_effort(host):
    agents = select_all(picker_under(host)).agents

    assert {agent: pick.spec for agent, pick in agents.items()} == {
        "coder": f"{MID}:high",
        "planner": f"{HIGH}:high",
        "code-reviewer": f"{TOP}:max",
        "proposal-reviewer": f"{TOP}:max",
    }


@pytest.mark.parametrize(
    ("value", "spec", "source"),
    [
        ("AUTO", f"{MID}:high", "auto"),
        ("metered/gpt-5.6-sol", "metered/gpt-5.6-sol:high", "pinned"),
        ("GPT-5.6-Sol", "metered/gpt-5.6-sol:high", "pinned"),
        ("Metered/gpt-5.6-sol:low", "metered/gpt-5.6-sol:low", "pinned"),
        ("slow", f"{TOP}:high", "alias"),
        ("@slow:max", f"{TOP}:max", "alias"),
        ("default", f"{HIGH}:high", "alias"),
        ("advisor", f"{TOP}:high", "alias"),
    ],
)
def test_a_value_is_auto_a_model_or_a_role_with_an_optional_effort(host, value, spec, source):
    pick = picker_under(host, f'agents: {{coder: "{value}"}}').agent("coder")
    assert (pick.spec, pick.source) == (spec, source)


def test_an_id_that_ends_like_an_effort_is_still_an_id(host):
    host.models["plan"] += [host.row("thinker"), host.row("thinker:low")]
    pick = picker_under(host, 'agents: {coder: "plan/thinker:low"}').agent("coder")

    assert (pick.model, pick.effort) == ("plan/thinker:low", "high")


def test_a_pin_bypasses_every_filter_has_no_runners_up_and_moves_no_role(host):
    host.set_usage("metered", host.limit(1))
    picker = picker_under(
        host, "agents: {coder: gpt-5.6-sol}\nchina: true\nexcluded_providers: [metered]"
    )

    assert picker.agent("coder").model == "metered/gpt-5.6-sol"
    assert picker.agent("coder").fallbacks == ()
    assert picker.role("smol").model == MID


def test_a_bare_id_goes_to_a_plan_that_can_serve_it(host):
    host.models["metered"].append(host.row("glm-5.2", 0.1, 0.1))
    pinned = "agents: {coder: glm-5.2}\n"
    assert picker_under(host, pinned).agent("coder").model == HIGH

    excluded = picker_under(host, pinned + "excluded_providers: [plan]")
    failing = picker_under(host, pinned, outages=Outages().failed("plan/a", 401, "", host.now))
    host.set_usage("plan", host.limit(1))
    for picker in (excluded, failing, picker_under(host, pinned)):
        assert picker.agent("coder").model == "metered/glm-5.2"


def test_a_sentinel_can_be_pinned(host):
    host.models["ark-coding-plan"] = [host.row("ark-code-latest", 0, 0)]
    picker = picker_under(host, "agents: {coder: ArkCodingPlan/ark-code-latest}")

    assert picker.agent("coder").model == "ark-coding-plan/ark-code-latest"


def test_an_alias_follows_a_flag_or_a_role_of_the_users_own(host):
    picker = picker_under(
        host,
        "agents: {coder: smol, planner: mine}",
        roles={"smol": LOW, "mine": TOP},
        foreign_roles=frozenset({"smol"}),
    )
    assert (picker.agent("coder").model, picker.agent("planner").model) == (LOW, TOP)


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("agents: {coder: plan/gone}", "unknown_pin"),
        ("agents: {coder: slow}\nmodel_role_tiers: {slow: skip}", "empty_alias"),
    ],
)
def test_a_value_that_names_no_model_warns_and_falls_back_to_auto(host, text, warning):
    picker = picker_under(host, text)
    assert (picker.agent("coder").model, warnings(picker)) == (MID, [warning])


def test_old_keys_still_apply_with_one_warning(host):
    host.opsx_yml("coder: slow\nrole_tiers: {planner: low}")
    host.start()
    report = host.command("choices")

    assert f"coder → {TOP} — plan · top · role chain" in report
    assert f"planner → {LOW}" in report
    (warning,) = host.warnings
    assert "coder" in warning
    assert "role_tiers" in warning


def test_agent_tiers_win_over_the_work_table(host):
    profile = "work_routing: {profile: strong-first}\n"

    assert picker_under(host, profile).agent("coder").model == HIGH
    chosen = picker_under(host, profile + "agent_tiers: {coder: top}")
    assert chosen.agent("coder", "mechanical").model == TOP


def test_light_work_takes_a_weaker_model_only_for_a_real_saving(host):
    assert picker_under(host).agent("coder", "mechanical").spec == f"{LOW}:low"

    host.models["plan"][3] = host.row("gpt-5.4-nano", 1.5, 7.5)
    assert picker_under(host).agent("coder", "mechanical").spec == f"{MID}:low"

    insisted = picker_under(host, "work_routing: {mechanical: {tier: low}}")
    assert insisted.agent("coder", "mechanical").model == LOW


def test_runners_up_end_with_metered_and_a_critics_keep_its_tier(host):
    picker = picker_under(host)

    assert [option.model for option in picker.agent("planner").fallbacks] == [
        *(TOP, MID),
        *("metered/gpt-5.6-terra", "metered/gpt-5.6-sol"),
    ]
    assert [o.model for o in picker.agent("code-reviewer").fallbacks] == ["metered/gpt-5.6-sol"]


@pytest.mark.parametrize("text", ["agent_tiers: {reviewer: low}", f"agents: {{reviewer: {LOW}}}"])
def test_a_critic_that_the_user_puts_below_the_coder_is_warned_of(host, text):
    picker = picker_under(host, text)

    assert picker.agent("code-reviewer").spec == f"{LOW}:high"
    assert warnings(picker) == ["critic_below_coder"]


def test_critics_stay_on_a_weak_plan_and_say_so_once(host):
    host.models["plan"] = host.models["plan"][2:]
    picker = picker_under(host)

    assert picker.agent("code-reviewer").model == MID
    assert warnings(picker) == ["weak_critic"]
