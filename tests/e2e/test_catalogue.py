"""The selection on omp's real catalogue. The expected picks are model-labelled."""

import json

import pytest
from click.testing import CliRunner

from harness import omp_catalogue
from opsx_catalog import Rules, billing_class, bundled_providers
from opsx_host.cli import main

MIMO = ("mimo-v2.5-pro", "mimo-v2.5-pro", "mimo-v2.5-pro", "mimo-v2-omni")
GLM = ("glm-5.3-flash", "glm-5.3", "glm-5.3", "glm-5.3-flash")
# smol, default, slow, vision. No vision means that the plan has no model that takes images.
PICKS = {
    "alibaba-coding-plan": ("qwen3.7-max", "qwen3.7-max", "qwen3.7-max", "qwen3.7-plus"),
    "alibaba-token-plan": ("qwen3.7-plus", "deepseek-v4-pro", "qwen3.8-max", "qwen3.8-max"),
    "anthropic": ("claude-sonnet-5", "claude-sonnet-5", "claude-fable-5-1", "claude-sonnet-5"),
    "cline-pass": ("glm-5.3-flash", "deepseek-v4-pro", "qwen3.8-max", "qwen3.8-max"),
    "cursor": ("gemini-3.8-flash", "gpt-5.6-terra", "claude-fable-5-1-high", "gpt-5.6-terra"),
    "devin": ("swe-1-6", "swe-1-6", "swe-1-6", None),
    "firepass": ("glm-5.2-fast", "glm-5.2-fast", "kimi-k3-fast", "kimi-k3-fast"),
    "github-copilot": ("gemini-3.8-flash", "gpt-5.6-terra", "claude-fable-5.1", "gpt-5.6-terra"),
    "google-antigravity": ("gemini-3.8-flash",) * 4,
    "google-gemini-cli": ("gemini-3.1-pro-preview",) * 4,
    "kimi-code": ("kimi-for-coding", "k3", "k3", "k3"),
    "minimax-code": ("MiniMax-M3",) * 4,
    "minimax-code-cn": ("MiniMax-M3",) * 4,
    "muse-code": ("muse-spark-1.3",) * 4,
    "openai-codex": ("gpt-5.6-luna", "gpt-5.6-terra", "gpt-6-astra", "gpt-5.6-terra"),
    "opencode-go": ("glm-5.3-flash", "deepseek-v4-pro", "qwen3.8-max", "qwen3.8-max"),
    "synthetic": ("hf:zai-org/GLM-5.3-Flash", *("hf:moonshotai/Kimi-K3",) * 3),
    "umans": (
        *("umans-glm-5.3-flash", "umans-deepseek-v4-pro-0813"),
        *("umans-glm-5.3", "umans-kimi-k3"),
    ),
    "xai-oauth": ("grok-4.3", "grok-4.6", "grok-4.6", "grok-4.6"),
    "xiaomi-token-plan-ams": MIMO,
    "xiaomi-token-plan-cn": MIMO,
    "xiaomi-token-plan-sgp": MIMO,
    "zai": GLM,
    "zhipu-coding-plan": GLM,
}


@pytest.fixture
def pick(tmp_path, monkeypatch):
    """Runs `opsx pick` in a scratch home, logged in to Anthropic with OAuth."""
    monkeypatch.chdir(tmp_path)
    reports = [{"provider": name, "limits": []} for name in ("anthropic", "opencode-go")]
    (tmp_path / "usage.json").write_text(json.dumps({"reports": reports}))
    scratch = {"HOME": str(tmp_path), "PI_CODING_AGENT_DIR": str(tmp_path)}

    def run(*providers, real=True):
        words = ["pick", "--json", "--usage=usage.json", *(f"--provider={p}" for p in providers)]
        words += [f"--models={omp_catalogue()}"] * real
        result = CliRunner(env=scratch).invoke(main, words, catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    return run


def test_a_plan_keeps_every_role_and_agent_from_openrouter(pick):
    picked = pick("zhipu-coding-plan", "openrouter")

    seats = [*picked["roles"].values(), *picked["agents"].values()]
    assert [seat["model"].partition("/")[0] for seat in seats] == ["zhipu-coding-plan"] * 8
    assert picked["warnings"] == []


def test_every_plan_in_the_catalogue_has_expected_picks():
    rules = Rules(oauth_providers={"anthropic"}, reporting_providers={"opencode-go"})
    assert {p for p in bundled_providers() if billing_class(p, rules) == "plan"} == set(PICKS)


@pytest.mark.parametrize("provider", PICKS)
def test_a_subscriber_gets_the_plans_current_models(pick, provider):
    picked = pick(provider, "openrouter")

    ids = tuple(
        seat["model"].removeprefix(f"{provider}/") if seat["billing"] == "plan" else None
        for seat in picked["roles"].values()
    )
    assert ids == PICKS[provider]
    assert picked["agents"]["code-reviewer"]["model"] == picked["roles"]["slow"]["model"]


def test_the_bundled_rows_give_the_same_picks_as_omps_own(pick):
    assert pick(real=True) == pick(*bundled_providers(), real=False)
