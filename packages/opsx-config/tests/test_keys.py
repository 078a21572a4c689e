"""Each key's default, and what a valid value reads as."""

from decimal import Decimal
from pathlib import Path

import attrs
import pytest

from opsx_config import (
    Budget,
    Check,
    Config,
    ContinuityGuard,
    DifficultyRouting,
    Run,
    SpeedAware,
    StallEscalation,
    TierRule,
    WorkOverride,
    WorkRouting,
    as_data,
)

EVERY_KEY = Path(__file__).with_name("every_key.yml").read_text(encoding="utf-8")

DEFAULTS = """\
agents: {coder: auto, planner: auto, code-reviewer: auto, proposal-reviewer: auto}
autoselect_on_start: true
china: false
payg_last_resort: true
quality_preference: balanced   # 也可以写：cost，quality
speed_aware:
  enabled: true
  mode: tie-break
  min_samples: 20
difficulty_routing:
  enabled: false
stall_escalation:
  enabled: false
  window: 6        # 最近（六次）调用
  threshold: 3
continuity_guard:
  enabled: false
  weight: 0.6
budget:
  usd: 25
  tokens: 20000000
  session_usd: 25
  warn_at: 0.8
  review_reserve: 0.2
work_routing:
  profile: cascade
output_filter: true
"""


def hyphenated(name):
    return {"arkcodingplan": "ark-coding-plan"}.get(name.lower(), name.lower())


def test_the_defaults_written_out_are_the_defaults(clean):
    assert clean(DEFAULTS) == Config()
    assert Config().language is None


def test_every_key_is_read(clean):
    assert clean(EVERY_KEY, provider_id=hyphenated) == Config(
        agents={
            "coder": "auto",
            "planner": "anthropic/claude-opus-4-6",
            "code-reviewer": "slow",
            "proposal-reviewer": "default",
        },
        agent_tiers={"planner": "top"},
        model_role_tiers={"slow": "high", "vision": "skip"},
        autoselect_on_start=False,
        model_allowlist=("anthropic/claude-opus-*", "openai/gpt-5*"),
        excluded_providers=("cursor",),
        provider_models={
            "deepseek": ("deepseek-flash",),
            "zhipu-coding-plan": ("glm-5.3", "glm-5.3-flash"),
        },
        china=True,
        tiers=(TierRule("*opus*", "top"), TierRule("openai/gpt-4o-mini", "low")),
        provider_auto={"ark-coding-plan": "ark-code-latest", "cursor": "default"},
        provider_auto_tiers={"ark-coding-plan": "top", "cursor": "top"},
        plan_providers=("ark-coding-plan",),
        plan_providers_remove=("cursor",),
        payg_providers=("my-proxy",),
        payg_last_resort=False,
        quality_preference="cost",
        concurrency_ceiling_by_provider={"zai": 4},
        speed_aware=SpeedAware(enabled=False, mode="aggressive", min_samples=5),
        work_routing=WorkRouting(
            "strong-first",
            {"mechanical": WorkOverride("low", "low"), "critique": WorkOverride(None, "xhigh")},
        ),
        difficulty_routing=DifficultyRouting(enabled=True),
        stall_escalation=StallEscalation(enabled=True, window=8, threshold=4),
        continuity_guard=ContinuityGuard(enabled=True, weight=0.75),
        budget=Budget(Decimal("12.5"), 5_000_000, Decimal(3), 0.9, 0.1),
        checks=(Check("uv run pytest -q", 900), Check("npm run lint", 300)),
        run=Run((Check("uv sync"),), (".env",), 0.25, "./notify.sh"),
        output_filter=False,
        when_plans_run_out="wait",
        language="zh",
    )


def test_the_sample_leaves_no_key_at_its_default(clean):
    sample, defaults = as_data(clean(EVERY_KEY)), as_data(Config())
    assert [key for key in defaults if sample[key] == defaults[key]] == []


def test_a_config_cannot_be_changed(clean):
    config = clean(EVERY_KEY)
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        config.china = False
    for mapping in (config.agents, config.provider_models, config.work_routing.kinds):
        with pytest.raises(TypeError):
            mapping["x"] = "y"


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("AUTO", "auto"),
        ("Slow", "slow"),
        ('"@smol"', "smol"),
        ('"@my-role"', "@my-role"),
        ("gpt-5-pro", "gpt-5-pro"),
        ("together/Qwen/Qwen3-Coder:free", "together/Qwen/Qwen3-Coder:free"),
        ("cursor/opus-4.6[1m]", "cursor/opus-4.6[1m]"),
    ],
)
def test_an_agent_takes_auto_a_role_or_a_model(clean, written, read):
    assert clean(f"agents:\n  coder: {written}").agents["coder"] == read


def test_reviewer_means_the_code_reviewer_alone(clean):
    assert clean("agent_tiers: {reviewer: high}").agent_tiers == {"code-reviewer": "high"}


def test_any_role_may_be_given_a_tier_and_agents_are_not_affected(clean):
    config = clean("model_role_tiers: { task: skip, vision: low, my-role: top, coder: low }")
    tiers = {"task": "skip", "vision": "low", "my-role": "top", "coder": "low"}
    assert config == Config(model_role_tiers=tiers)


@pytest.mark.parametrize(
    "key", ["plan_providers", "plan_providers_remove", "payg_providers", "excluded_providers"]
)
def test_provider_lists_are_normalised_and_deduplicated(clean, key):
    text = f"{key}: [ArkCodingPlan, Zai, arkcodingplan, ark-coding-plan]"
    assert getattr(clean(text, provider_id=hyphenated), key) == ("ark-coding-plan", "zai")


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("provider_auto", "ark-code-latest"),
        ("provider_auto_tiers", "top"),
        ("provider_models", "[a]"),
        ("concurrency_ceiling_by_provider", "2"),
    ],
)
def test_provider_keys_are_normalised(clean, key, value):
    config = clean(f"{key}:\n  ArkCodingPlan: {value}", provider_id=hyphenated)
    assert list(getattr(config, key)) == ["ark-coding-plan"]


@pytest.mark.parametrize("effort", ["off", "minimal", "low", "medium", "high", "xhigh", "max"])
@pytest.mark.parametrize(
    "kind", ["mechanical", "investigation", "implementation", "planning", "critique"]
)
def test_each_work_kind_takes_each_effort(clean, kind, effort):
    routing = clean(f"work_routing:\n  {kind}: {{effort: {effort}}}").work_routing
    assert routing == WorkRouting("cascade", {kind: WorkOverride(effort=effort)})
