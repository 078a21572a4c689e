"""A bad value costs only itself, and its diagnostic says where, why and what to do."""

from pathlib import Path

import pytest

from opsx_config import Budget, Config, Diagnostic, TierRule


def test_one_bad_tier_rule_of_three_and_a_misspelt_key(layers):
    loaded = layers(
        "tiers:\n"
        "  - pattern: a\n"
        "    tier: top\n"
        "  - pattern: b\n"
        "    tier: hihg\n"
        "  - pattern: c\n"
        "    tier: low\n"
        "payg_last_resrot: false\n"
    )
    assert loaded.config == Config(tiers=(TierRule("a", "top"), TierRule("c", "low")))
    [path] = loaded.files
    assert [str(found) for found in loaded.diagnostics] == [
        f'{path}:5: tiers[1].tier: Expected a tier, found "hihg". Did you mean "high"?',
        f'{path}:8: payg_last_resrot: Unknown key. Did you mean "payg_last_resort"?',
    ]


@pytest.mark.parametrize(
    ("text", "key", "says"),
    [
        ("china: maybe", "china", "true or false"),
        ("china: [true]", "china", "found a list"),
        ("quality_preference: cheapest", "quality_preference", "balanced, cost, quality"),
        ("agents:\n  tester: auto", "agents.tester", "Use one of: coder"),
        ("agents:\n  coder: {a: b}", "agents.coder", "found a mapping"),
        ("agent_tiers:\n  coder: skip", "agent_tiers.coder", "Expected a tier"),
        ("model_role_tiers:\n  advisor: best", "model_role_tiers.advisor", "top, skip"),
        ("provider_auto_tiers:\n  cursor: best", "provider_auto_tiers.cursor", "a tier"),
        ("provider_models:\n  zai: []", "provider_models.zai", "excluded_providers"),
        ("plan_providers: [42]", "plan_providers[0]", "a provider name"),
        ('plan_providers: [""]', "plan_providers[0]", "a provider name"),
        ("excluded_providers: [zai/*]", "excluded_providers[0]", "no model or *"),
        ("tiers:\n  - pattern: a", "tiers[0]", '"tier" is missing'),
        ("tiers:\n  - glm", "tiers[0]", "Expected a mapping"),
        ("speed_aware: true", "speed_aware", "enabled: true"),
        ("speed_aware:\n  mode: tie_break", "speed_aware.mode", '"tie-break"?'),
        ("speed_aware:\n  min_samples: 2.5", "speed_aware.min_samples", "whole number"),
        ("stall_escalation: {window: 2}", "stall_escalation", "never holds 3"),
        ("stall_escalation:\n  threshold: 1", "stall_escalation.threshold", "at least 2"),
        ("continuity_guard:\n  weight: 0", "continuity_guard.weight", "above 0"),
        ("continuity_guard:\n  weight: 1.1", "continuity_guard.weight", "at most 1"),
        ("work_routing:\n  planning: {effort: ultra}", "work_routing.planning.effort", "xhigh"),
        ("budget:\n  usd: -5", "budget.usd", "US dollars"),
        ("budget:\n  usd: nan", "budget.usd", "US dollars"),
        ("budget:\n  usd: 1e999", "budget.usd", "at most"),
        ("budget:\n  usd: 1,500", "budget.usd", "Write 1500 or 1.50"),
        ("budget:\n  usd: R$ 25", "budget.usd", "another currency"),
        ("budget:\n  tokens: 20.000", "budget.tokens", "ambiguous"),
        ("budget:\n  tokens: 0", "budget.tokens", "or off"),
        ("budget:\n  tokens: 1e999", "budget.tokens", "at most"),
        ("budget:\n  warn_at: 80", "budget.warn_at", "percentage"),
        ("budget:\n  review_reserve: 100%", "budget.review_reserve", "below 1"),
        # Slips that are valid YAML with another meaning.
        ("agents:\n  coder：auto", "agents", "full-width"),
        ("agents:\n  coder: auto.", "agents.coder", 'ends with "."'),
        ("agents:\n  coder:auto", "agents", "no space after"),
        ("model_role_tiers: {task:skip}", "model_role_tiers.task:skip", "no space after"),
        ("excluded_providers: [a，b]", "excluded_providers[0]", "full-width"),
        ("excluded_providers: 【a】", "excluded_providers", "full-width"),
        ("excluded_providers: a, b", "excluded_providers", "[a, b]"),
        ("excluded_providers:\n  -cursor", "excluded_providers", "space after"),
        ("model_allowlist: [glm#mine]", "model_allowlist[0]", "before a comment"),
        ("model_allowlist:\n  - “glm*”", "model_allowlist[0]", "curly quote"),
        ("model_allowlist:\n  - glm–5", "model_allowlist[0]", "typographic dash"),
        ("model_allowlist:\n  - *opus*", "model_allowlist[0]", 'in quotes: "*opus*"'),
        ("model_allowlist:\n  - !gpt*", "model_allowlist[0]", 'in quotes: "!gpt*"'),
        ("budget:\n  usd: 2。5", "budget.usd", "full-width"),
        ("agents:\n\u3000coder: slow", "\\u3000coder", "full-width space"),
        ("agents:\n\u00a0coder: slow", "\\xa0coder", "non-breaking"),
        ("budget:\nusd: 5", "usd", "Indent it under budget"),
        ("budget:\n  china: true", "budget.china", "top level"),
        ("budget.usd: 5", "budget.usd", "line of its own"),
    ],
)
def test_the_last_line_is_named_and_the_rest_applies(layers, text, key, says):
    loaded = layers(f"language: zh\n{text}\noutput_filter: false\n")
    assert loaded.config == Config(language="zh", output_filter=False)
    [found] = loaded.diagnostics
    assert (found.line, found.key, found.severity) == (text.count("\n") + 2, key, "error")
    assert says in f"{found.message} {found.fix}"


def test_the_neighbours_of_a_bad_entry_stand(layers):
    loaded = layers("budget: {usd: lots, tokens: 5}\nplan_providers: [a, {b: c}, d]")
    assert loaded.config == Config(budget=Budget(tokens=5), plan_providers=("a", "d"))
    assert [found.key for found in loaded.diagnostics] == ["budget.usd", "plan_providers[1]"]


@pytest.mark.parametrize(
    ("block", "first", "second"),
    [
        ("agent_tiers", "coder", "coder"),
        ("agent_tiers", "reviewer", "code-reviewer"),
        ("provider_auto_tiers", "Cursor", "cursor"),
    ],
)
def test_of_two_entries_with_one_name_the_later_applies(layers, block, first, second):
    loaded = layers(f"{block}:\n  {first}: low\n  {second}: top")
    assert getattr(loaded.config, block) == {second: "top"}
    [found] = loaded.diagnostics
    assert found.line == 3
    assert "line 2 is ignored" in found.message


def test_the_caller_checks_every_pattern(layers):
    loaded = layers(
        "model_allowlist: [a, b:c]\n"
        "tiers: [{pattern: b:c, tier: top}]\n"
        "provider_models: {zai: [b:c, d]}",
        check_pattern=lambda pattern: "the colon is reserved" if ":" in pattern else None,
    )
    assert loaded.config == Config(model_allowlist=("a",), provider_models={"zai": ("d",)})
    assert [found.line for found in loaded.diagnostics] == [1, 2, 3]
    assert all("the colon is reserved" in found.message for found in loaded.diagnostics)


def test_a_diagnostic_is_one_line_without_control_characters():
    found = Diagnostic(Path("a\nb.yml"), 3, "k\x1b[2J", "Bad 值.", "Fix\u202e it.")
    assert str(found) == r"a\nb.yml:3: k\x1b[2J: Bad 值. Fix\u202e it."


def test_a_long_value_is_cut_short(layers):
    [found] = layers(f"china: {'x' * 5000}").diagnostics
    assert len(found.message) < 120


def test_the_value_of_an_unknown_key_is_never_shown(layers):
    [found] = layers("api_key: hunter2").diagnostics
    assert "hunter2" not in str(found)
