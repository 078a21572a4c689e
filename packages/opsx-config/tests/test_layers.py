"""How files merge, and how deprecated keys take part."""

from pathlib import Path

import attrs
import pytest

from opsx_config import Budget, Config, Loaded, load

EVERY_KEY = Path(__file__).with_name("every_key.yml").read_text(encoding="utf-8")


def test_a_missing_file_is_unset(tmp_path):
    present = tmp_path / "opsx.yml"
    present.write_text("china: true")
    loaded = load([tmp_path / "absent.yml", present, present / "below-a-file.yml"])
    assert loaded == Loaded(Config(china=True), (), (present,))


def test_the_project_overrides_key_by_key(clean):
    config = clean("china: true\nlanguage: zh", "china: false\nquality_preference: cost")
    assert config == Config(china=False, language="zh", quality_preference="cost")


def test_agents_merge_one_by_one(clean):
    config = clean(
        "agents: {coder: a, reviewer: b, planner: c}", "agents: {code-reviewer: d, planner: auto}"
    )
    assert config.agents == {**Config().agents, "coder": "a", "code-reviewer": "d"}


@pytest.mark.parametrize(
    "project",
    [
        "agent_tiers: {coder: low}",
        "model_role_tiers: {smol: low}",
        "model_allowlist: [glm*]",
        "excluded_providers: [zai]",
        "plan_providers: [zai]",
        "plan_providers_remove: [zai]",
        "payg_providers: [zai]",
        "tiers: [{pattern: glm*, tier: mid}]",
        "provider_auto: {zai: router}",
        "provider_auto_tiers: {zai: low}",
        "provider_models: {zai: [glm*]}",
        "concurrency_ceiling_by_provider: {cursor: 2}",
        "speed_aware: {min_samples: 1}",
        "difficulty_routing: {}",
        "stall_escalation: {window: 10}",
        "continuity_guard: {weight: 1}",
        "work_routing: {planning: {tier: top}}",
        "model_allowlist: []",
        "provider_models: {}",
    ],
)
def test_lists_tables_and_blocks_are_replaced_whole(clean, project):
    key = project.partition(":")[0]
    alone = getattr(clean(project), key)
    assert clean(EVERY_KEY, project) == attrs.evolve(clean(EVERY_KEY), **{key: alone})


def test_a_budget_keeps_the_fields_that_a_higher_layer_leaves_out(clean):
    config = clean("budget: {usd: 2, tokens: 9}", "budget: {warn_at: 0.5}", "budget: {tokens: off}")
    assert config.budget == Budget(usd=2, tokens=None, warn_at=0.5)


def test_a_budget_field_that_is_set_badly_keeps_the_lower_layers(layers):
    loaded = layers("budget: {usd: 2, session_usd: 3}", "budget: {usd: lots, session_usd: 25}")
    assert loaded.config.budget == Budget(usd=2, session_usd=25)


@pytest.mark.parametrize(("lower", "upper"), [("false", "true"), ("true", "false")])
def test_either_layer_turns_autoselect_off(clean, lower, upper):
    config = clean(f"autoselect_on_start: {lower}", f"autoselect_on_start: {upper}")
    assert config.autoselect_on_start is False


@pytest.mark.parametrize(
    "project",
    [
        "",
        "\n",
        "# nothing\n",
        "---\n",
        "{}",
        "china:",
        "budget: ~",
        "budget: {}",
        "budget:\n  usd: NULL",
    ],
)
def test_an_empty_file_or_key_leaves_the_layer_below(clean, project):
    assert clean(EVERY_KEY, project) == clean(EVERY_KEY)


@pytest.mark.parametrize(
    "project",
    ["china: maybe", "budget: {usd: lots}", "model_allowlist: [*opus*]", "agents: {coder: [a]}"],
)
def test_a_key_with_nothing_valid_leaves_the_layer_below(layers, clean, project):
    loaded = layers(EVERY_KEY, project)
    assert loaded.config == clean(EVERY_KEY)
    assert [found.path.name for found in loaded.diagnostics] == ["1.yml"]


def test_deprecated_keys_apply_with_one_warning_that_names_them_all(layers):
    loaded = layers(
        "china: true\ncoder: a\nreviewer: b\nplanner: c\nproposal-reviewer: d\n"
        "role_tiers: {planner: top}"
    )
    agents = {"coder": "a", "code-reviewer": "b", "planner": "c", "proposal-reviewer": "d"}
    assert loaded.config == Config(china=True, agents=agents, agent_tiers={"planner": "top"})
    [warning] = loaded.diagnostics
    assert (warning.severity, warning.line) == ("warning", 2)
    assert warning.key == "coder, reviewer, planner, proposal-reviewer, role_tiers"
    assert "agents:" in warning.fix
    assert "agent_tiers" in warning.fix


@pytest.mark.parametrize("order", [1, -1])
def test_within_a_file_the_new_key_wins(layers, order):
    new = "agents: {reviewer: new}\nagent_tiers: {coder: low}\n"
    old = "code-reviewer: old\nplanner: old\nrole_tiers: {planner: top}\n"
    config = layers("".join([new, old][::order])).config
    assert (config.agents["code-reviewer"], config.agents["planner"]) == ("new", "old")
    assert config.agent_tiers == {"coder": "low"}


def test_across_files_deprecated_keys_merge_as_the_new_ones_and_each_file_warns(layers):
    loaded = layers(
        "planner: a\nagents: {coder: b}\nagent_tiers: {coder: low}",
        "coder: c\nrole_tiers: {planner: top}",
    )
    assert (loaded.config.agents["planner"], loaded.config.agents["coder"]) == ("a", "c")
    assert loaded.config.agent_tiers == {"planner": "top"}
    assert [found.path.name for found in loaded.diagnostics] == ["0.yml", "1.yml"]
