import pytest

from opsx_catalog import HostModel, Prices, Rules, bundled_models, rate


def rated(model_id, provider="zai", rules=None, **fields):
    (model,) = rate([HostModel(provider, model_id, **fields)], rules=rules or Rules())
    return model


@pytest.fixture(scope="module")
def catalogue():
    return {model.model.selector: model for model in rate(bundled_models())}


@pytest.mark.parametrize(
    "spelling",
    [
        "claude-opus-4-6",
        "anthropic/Claude-Opus-4.6",
        "claude-4.6-opus-high",
        "us.anthropic.claude-opus-4-6-v1",
        "us-gov.anthropic.claude-opus-4-6-20260205-v1:0",
        "claude-opus-4-6@default",
        "duo-chat-opus-4-6",
        "claude-opus-46",
        "claude-opus-4.6:thinking:max",
        "claude-opus-4-6-fast[1m]",
    ],
)
def test_spellings_share_a_key(spelling):
    model = rated(spelling)
    assert (model.key, model.vendor, model.version) == ("claude-opus-4-6", "anthropic", (4, 6))


@pytest.mark.parametrize(
    ("model_id", "key", "version"),
    [
        ("k3-256k", "kimi-k3", (3,)),
        ("qwen3.8-max", "qwen-3-8-max", (3, 8)),
        ("qwen3-8b", "qwen-3-8b", (3,)),
        ("gpt-oss:120b", "gpt-oss-120b", ()),
        ("deepseek-v4-pro:0813", "deepseek-v4-pro", (4,)),
        ("us.deepseek.r1-v1:0", "deepseek-r1", (1,)),
        ("claude-opus-4-20250514", "claude-opus-4", (4,)),
        ("claude-opus-4-0", "claude-opus-4", (4,)),
        ("grok-4.20-0309-reasoning", "grok-4-20", (4, 2)),
        ("mistral-medium-2604", "mistral-medium-3-5", (3, 5)),
    ],
)
def test_dates_and_sizes_are_not_versions(model_id, key, version):
    assert (rated(model_id).key, rated(model_id).version) == (key, version)


@pytest.mark.parametrize(
    ("selector", "tier", "source"),
    [
        ("zhipu-coding-plan/glm-5.3", "top", "score"),
        ("zhipu-coding-plan/glm-5.2", "high", "score"),
        ("zhipu-coding-plan/glm-5.2-highspeed[1m]", "high", "score"),
        ("zhipu-coding-plan/glm-5.3-flash", "mid", "score"),
        ("zhipu-coding-plan/glm-5", "mid", "score"),
        ("deepseek/deepseek-v4-flash", "mid", "score"),
        ("deepseek/deepseek-flash", "mid", "score"),
        ("kimi-code/k3", "top", "score"),
        ("anthropic/claude-opus-4-6", "mid", "score"),
        ("anthropic/claude-3-haiku-20240307", "tiny", "score"),
        ("github-copilot/gpt-5.4-nano", "low", "score"),
        ("openrouter/nex-agi/nex-n2-pro", "mid", "score"),
        ("groq/qwen/qwen3.8-27b", "mid", "score"),
        ("anthropic/claude-sonnet-4-5", "mid", "lineage"),
        ("anthropic/claude-haiku-4-5", "low", "curated"),
        ("anthropic/claude-mythos-5-1", "top", "curated"),
        ("cursor/composer-2.5", "mid", "curated"),
        ("kimi-code/kimi-for-coding", "mid", "curated"),
        ("openai/gpt-5-pro", "high", "curated"),
        ("openai/gpt-5.5-pro", "top", "curated"),
        ("github-copilot/raptor-mini", "low", "default"),
    ],
)
def test_real_rows_land_in_their_tier(catalogue, selector, tier, source):
    assert (catalogue[selector].tier, catalogue[selector].tier_source) == (tier, source)


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        ("zhipu-coding-plan/glm-5.2", "zhipu-coding-plan/glm-5"),
        ("opencode-go/grok-4.6", "opencode-go/grok-4.5"),
        ("anthropic/claude-fable-5-1", "cursor/gemini-3.8-flash"),
        ("cursor/claude-opus-5-high", "cursor/claude-opus-5-low"),
        ("anthropic/claude-opus-4-5", "anthropic/claude-opus-4-1"),
        ("kimi-code/kimi-for-coding", "kimi-code/kimi-k2.5"),
    ],
)
def test_scores_are_on_one_scale(catalogue, better, worse):
    assert catalogue[better].score > catalogue[worse].score


@pytest.mark.parametrize(
    ("selector", "reason"),
    [
        ("openrouter/openrouter/auto", "router"),
        ("cursor/default", "router"),
        ("kilo/kilo-auto/frontier", "router"),
        ("google-antigravity/gemini-3.1-flash-image", "not-chat"),
        ("google-antigravity/tab_flash_lite_preview", "not-chat"),
        ("fireworks/qwen3-embedding-8b", "not-chat"),
        ("fireworks/qwen3.8-max", "no-tools"),
        ("xai-oauth/grok-4.20-multi-agent-0309", "no-tools"),
        ("openrouter/anthropic/claude-opus-5:batch", "batch"),
        ("opencode-go/muse-spark-1.3-contributor", "contributor"),
        ("openai/gpt-4", "small-context"),
        ("google-vertex/claude-opus-5@default", None),
    ],
)
def test_rows_that_cannot_drive_an_agent_say_why(catalogue, selector, reason):
    assert catalogue[selector].unusable == reason


def test_no_usable_plan_model_above_low_looks_free(catalogue):
    plans = [model for model in catalogue.values() if model.billing == "plan"]
    strong = [m for m in plans if m.tier in ("mid", "high", "top") and not m.unusable]
    assert strong
    assert [model.id for model in strong if model.cost <= 0] == []


def test_a_rating_ignores_the_other_models(catalogue):
    for model in rate(bundled_models(["cursor"])[::-1]):
        assert model == catalogue[model.model.selector]


def test_words_match_whole():
    assert rated("minimax-m9", score=50).tier == "top"
    assert rated("gemini-9-pro", score=50).tier == "top"
    assert rated("Qwen3.5-27B-Claude-4.6-Opus-Distilled").tier_source == "default"


def test_a_custom_provider_gets_the_known_score_even_over_its_own():
    assert rated("glm-5.3", "my-plan", score=59.5).score == rated("glm-5.3").score


def test_an_unknown_key_uses_the_rows_own_score():
    assert rated("big", "my-plan", score=50).tier == "top"
    assert rated("big", "openrouter", score=50).tier == "mid"
    assert rated("big", "my-plan").score is None


@pytest.mark.parametrize("model_id", ["glm-5.4", "glm-6"])
def test_an_unscored_successor_inherits_up_to_high(model_id):
    model = rated(model_id)
    assert (model.tier, model.tier_source, model.score) == ("high", "lineage", 44.9)


def test_a_weak_past_generation_does_not_sink_its_successor():
    assert rated("claude-haiku-5").tier == "low"


def test_an_opaque_id_is_read_from_its_display_name():
    assert rated("ep-abc", "ark-coding-plan", name="GLM 5.3").key == "glm-5-3"
    assert rated("gpt-4o", name="GPT-4o (2024-11-20)").key == "gpt-4o"


def test_cost_is_the_rows_own_price_or_else_the_usual_one():
    assert rated("glm-5.3", prices=Prices(1, 2, 9, 9)).cost == 3
    assert rated("glm-5.3", "zhipu-coding-plan").cost == 5.8
    assert rated("glm-5.3-highspeed", "zhipu-coding-plan").cost == 11.6
    assert rated("glm-5.3", "ollama").cost == 0
    assert rated("unheard-of").cost == 0


def test_a_negative_price_is_unusable_and_never_cheap():
    model = rated("glm-5.3", prices=Prices(-1e6, -1e6))
    assert (model.unusable, model.cost) == ("negative-price", 5.8)


def test_a_sentinel_is_usable_at_its_declared_tier():
    rules = Rules(
        sentinels={"ArkCodingPlan": "ARK-code-latest", "cursor": "default"},
        sentinel_tiers={"arkcodingplan": "top"},
    )
    ark = rated("ark-code-latest", "ark-coding-plan", rules)
    assert (ark.tier, ark.tier_source, ark.score) == ("top", "sentinel", None)
    assert (ark.sentinel, ark.unusable, ark.billing) == (True, None, "plan")
    assert rated("default", "cursor", rules).tier == "mid"
    assert not rated("default", "zai", rules).sentinel


def test_the_users_tier_wins_and_keeps_the_score():
    rules = Rules(user_tier=lambda provider, model_id: "tiny", sentinels={"cursor": "default"})
    model = rated("glm-5.3", rules=rules)
    assert (model.tier, model.tier_source, model.score) == ("tiny", "user", 44.9)
    assert rated("default", "cursor", rules).tier == "tiny"


def test_the_users_tier_lifts_only_a_small_context():
    rules = Rules(user_tier=lambda provider, model_id: "top")
    assert rated("mine", rules=rules, context_window=32_000).unusable is None
    assert rated("claude-opus-5:batch", rules=rules).unusable == "batch"
