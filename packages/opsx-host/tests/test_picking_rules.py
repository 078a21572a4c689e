"""What opsx.yml does to a selection."""

from opsx_host.session import effects

TOP, HIGH, MID, LOW = (
    f"plan/{id}" for id in ("claude-fable-5-1", "glm-5.2", "gemini-3.8-flash", "gpt-5.4-nano")
)


def roles_under(host, text):
    host.opsx_yml(text)
    host.start("new")
    return host.roles


def test_a_start_writes_four_roles_moves_the_main_session_and_logs_each_decision(host):
    host.start()

    assert host.roles == {"smol": MID, "default": HIGH, "slow": TOP, "vision": TOP}
    assert (host.model["main"], host.effort["main"]) == (HIGH, "high")
    assert f"[omp-opsx-addon] planner → {HIGH} (tier=high, gap=0, remaining=unknown)" in host.log


def test_a_subagents_start_applies_nothing(host):
    host.start()
    host.effects.clear()
    host.spawn("scout")

    assert host.seen(effects.SetRoles) == host.seen(effects.SetModel) == []


def test_autoselect_off_in_either_layer_waits_for_the_command(host):
    host.opsx_yml("plan_providers: [plan]\nautoselect_on_start: false", project=False)
    assert roles_under(host, "autoselect_on_start: true") == {}
    assert host.seen(effects.SetModel) == []

    host.command("refresh")
    assert host.model["main"] == HIGH


def test_an_edit_to_the_file_takes_effect_in_the_next_session(host):
    host.start()
    host.opsx_yml("excluded_providers: [plan]")
    host.command("refresh")
    assert host.roles["default"] == HIGH

    host.start("new")
    assert host.roles["default"] == "metered/gpt-5.6-terra"


def test_without_models_nothing_is_written_and_one_warning_says_why(host):
    host.models = {}
    host.start()

    assert host.roles == {}
    (warning,) = host.warnings
    assert "omp lists no models" in warning


def test_text_models_alone_get_no_vision_override_and_one_warning(host):
    roles = roles_under(host, "model_allowlist: [plan/g*]\nmodel_role_tiers: {vision: mid}")

    assert roles == {"smol": MID, "default": HIGH, "slow": HIGH}
    (warning,) = host.warnings
    assert "vision(capability)" in warning


def test_filters_that_leave_nothing_give_one_no_pick_warning(host):
    assert roles_under(host, "model_allowlist: [nobody/*]") == {}
    (warning,) = host.warnings
    assert "no pick for @smol, @default, @slow, @vision, coder" in warning


def test_a_bad_entry_and_a_misspelt_key_cost_only_themselves(host, opsx):
    roles = roles_under(
        host,
        """\
        tiers:
          - {pattern: "*nano", tier: high}
          - {pattern: "*flash", tier: hihg}
          - {pattern: "glm*", tier: low}
        payg_last_resrot: false
        """,
    )

    assert (roles["default"], roles["smol"]) == (LOW, MID)
    assert "low · by your tiers" in host.command("why glm-5.2")
    (warning,) = host.warnings
    assert "opsx.yml:3: tiers[1].tier" in warning
    assert 'opsx.yml:5: payg_last_resrot: Unknown key. Did you mean "payg_last_resort"?' in warning
    assert opsx("config", "check").exit_code == 1


def test_the_first_matching_tier_rule_wins(host):
    rules = 'tiers: [{pattern: "*nano", tier: high}, {pattern: "plan/*", tier: low}]'
    assert roles_under(host, rules)["default"] == LOW


def test_a_role_is_redirected_or_skipped_in_silence_and_other_roles_stay_unwritten(host):
    roles = roles_under(host, "model_role_tiers: {slow: high, vision: skip, plan: top, task: skip}")

    assert roles == {"smol": MID, "default": HIGH, "slow": HIGH}
    assert host.warnings == []


def test_skipping_default_leaves_the_main_session_alone(host):
    roles_under(host, "model_role_tiers: {default: skip}")
    assert host.seen(effects.SetModel) == []


def test_role_tiers_and_agent_tiers_do_not_reach_each_other(host):
    roles = roles_under(host, "model_role_tiers: {smol: low}\nagent_tiers: {planner: top}")
    report = host.command("choices")

    assert (roles["smol"], roles["default"]) == (LOW, HIGH)
    assert f"coder → {MID}" in report
    assert f"planner → {TOP}" in report


def test_a_standard_provider_comes_after_plans_and_before_metered(host):
    host.models["other"] = [host.row("gpt-5.4-nano", 0.1, 0.1)]

    assert roles_under(host, "")["default"] == HIGH
    assert roles_under(host, "excluded_providers: [plan]")["default"] == "other/gpt-5.4-nano"


def test_plan_providers_are_added_and_removed_in_any_spelling(host):
    host.models["my-team"] = [host.row("glm-5.2", 2, 10)]
    host.models["cursor"] = [host.row("glm-5.2", 1, 5)]
    added = "plan_providers: [plan, MyTeam]\n"

    assert roles_under(host, added)["default"] == "cursor/glm-5.2"
    removed = roles_under(host, added + "plan_providers_remove: [Cursor]")
    assert removed["default"] == "my-team/glm-5.2"


def test_without_payg_last_resort_billing_plays_no_part(host):
    host.models["other"] = [host.row("gemini-3.8-flash", 1, 5)]
    roles = roles_under(host, "payg_last_resort: false")

    assert (roles["default"], roles["smol"]) == ("metered/gpt-5.6-terra", "other/gemini-3.8-flash")
    assert "held back" not in host.command("choices")


def test_provider_models_narrows_only_the_listed_provider_to_whole_ids(host):
    host.models = {
        "deepseek": [
            host.row("deepseek-flash", 1, 1, name="DeepSeek V4.1 Flash"),
            host.row("deepseek-v4-flash", 0.1, 0.1),
        ],
        "metered": host.models["metered"],
    }
    roles = roles_under(host, "provider_models: {DeepSeek: [deepseek-flash]}")

    assert (roles["smol"], roles["slow"]) == ("deepseek/deepseek-flash", "metered/gpt-5.6-sol")


def test_the_allowlist_and_provider_models_both_apply(host):
    roles = roles_under(host, "model_allowlist: [plan/g*]\nprovider_models: {plan: [c*, glm*]}")
    assert set(roles.values()) == {HIGH}


def test_cost_takes_the_cheapest_within_a_tier_of_the_target_but_never_lowers_a_critic(host):
    roles = roles_under(host, "quality_preference: cost")

    assert (roles["smol"], roles["default"], roles["slow"]) == (LOW, MID, HIGH)
    assert f"code-reviewer → {TOP}" in host.command("choices")


def test_quality_puts_the_score_before_the_price(host):
    host.models["zai"] = [host.row("glm-5.3", 1, 4)]

    assert roles_under(host, "")["slow"] == "zai/glm-5.3"
    assert roles_under(host, "quality_preference: quality")["slow"] == TOP
