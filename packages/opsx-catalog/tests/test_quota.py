import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opsx_catalog import Balance, CatalogError, Quota, Quotas, UsageWindow, read_usage

NOW = 1_800_000_000
HOUR = 3600


def limit(limit_id, used, hours=1, window="5h", status=None, **scope):
    return {
        "id": limit_id,
        "scope": scope,
        "window": {"id": window, "resetsAt": (NOW + hours * HOUR) * 1000},
        "amount": {"unit": "percent", "used": used},
        "status": status,
    }


def balance(amount):
    return {"id": "credits", "amount": {"unit": "credits", "remaining": amount}}


def quotas(provider, *accounts, now=NOW, lends=None):
    reports = [{"provider": provider, "limits": limits} for limits in accounts]
    return Quotas(read_usage({"reports": reports}), now, lends)


@pytest.mark.parametrize(
    ("amount", "remaining"),
    [
        ({"usedFraction": 0.9, "used": 1, "limit": 2}, 0.1),
        ({"used": 30, "limit": 120}, 0.75),
        ({"used": 30, "unit": "percent"}, 0.7),
        ({"remainingFraction": 0.4}, 0.4),
        ({"remaining": 5, "limit": 20}, 0.25),
        ({"usedFraction": 1.3}, 0),
        ({"used": "30", "limit": "120", "usedFraction": "n/a"}, 0.75),
        ({"usedFraction": float("nan"), "remainingFraction": 2}, 1),
    ],
)
def test_the_share_comes_from_whatever_is_reported(amount, remaining):
    assert quotas("p", [{"amount": amount}]).of("p", "m") == Quota(remaining)


def test_odd_limits_cost_only_themselves():
    odd = [None, 3, {"amount": "lots", "scope": []}, {"amount": {"used": 5, "limit": 0}}]
    assert quotas("p", [*odd, limit("a", 50)]).of("p", "m").remaining == 0.5


@pytest.mark.parametrize("data", [None, [], {"reports": []}, {"reports": None}])
def test_no_report_means_unknown(data):
    assert Quotas(read_usage(data), NOW).of("p", "m") is None


@pytest.mark.parametrize(
    ("data", "place"),
    [
        ({"models": []}, "reports"),
        ("text", "reports"),
        ([1], "reports[0]"),
        ([{"limits": []}], "reports[0].provider"),
        ([{"provider": "p", "limits": "x"}], "reports[0].limits"),
    ],
)
def test_bad_input_names_its_place(data, place):
    with pytest.raises(CatalogError) as caught:
        read_usage(data)
    assert caught.value.place == place


REPORTERS = {
    "a model's own window drops only that model": (
        "mine",
        [limit("all", 10), limit("one", 100, modelId="GLM-5.3")],
        {"glm-5.3": 0, "glm-5.3-flash": 0.9, "glm-5.3-highspeed": 0.9},
    ),
    "a tier is a whole word": (
        "mine",
        [limit("one", 100, tier="mini")],
        {"gpt-5-mini": 0, "gemini-3-pro": None},
    ),
    "anthropic": (
        "anthropic",
        [
            limit("anthropic:5h", 10, shared=True),
            limit("anthropic:7d:opus", 100, tier="opus"),
            limit("anthropic:7d:fable", 60, tier="fable"),
            limit("anthropic:extra", 100),
        ],
        {"claude-opus-5": 0, "claude-fable-5-1": 0.4, "claude-sonnet-5": 0.9},
    ),
    "codex": (
        "openai-codex",
        [
            limit("openai-codex:primary", 70, shared=True),
            limit("openai-codex:spark:primary", 20, tier="spark", modelId="Spark", shared=True),
            limit("openai-codex:review:primary", 100, tier="review", shared=True),
        ],
        {"gpt-6-astra": 0.3, "gpt-5.3-codex-spark": 0.8},
    ),
    "zai": (
        "zai",
        [limit("zai:tokens:5h", 20, shared=True), limit("zai:features:zread:1mo", 100)],
        {"glm-5.3": 0.8},
    ),
    "opencode-go": (
        "opencode-go",
        [limit("rolling-5h", 10), limit("weekly", 30), limit("monthly", 60)],
        {"glm-5.3": 0.4},
    ),
    "cursor's two pools": (
        "cursor",
        [
            limit("cursor:usd:individual-auto", 20),
            limit("cursor:usd:individual-api", 100),
            limit("cursor:usd:individual-ondemand", 0),
        ],
        {"default": 0.8, "composer-2.5": 0.8, "cursor-grok-4.6": 0.8, "gpt-5.6-sol": 0},
    ),
    "cursor's single pool": (
        "cursor",
        [limit("cursor:usd:individual-overall", 40), limit("cursor:requests:gpt-4-32k", 100)],
        {"default": 0.6, "gpt-5.6-sol": 0.6},
    ),
    "copilot": (
        "github-copilot",
        [
            limit("copilot:premium", 50, tier="individual"),
            limit("copilot:completions", 100, tier="individual"),
            limit("copilot:model:Claude Opus 4.8", 100, modelId="Claude Opus 4.8"),
        ],
        {"claude-opus-4.8": 0, "claude-opus-5": 0.5},
    ),
    "antigravity": (
        "google-antigravity",
        [
            limit("google-antigravity:anthropic:default:weekly", 100),
            limit("google-antigravity:google:free:5h", 10, tier="free"),
            limit("google-antigravity:default:default:daily", 50),
        ],
        {"claude-opus-4-6": 0, "gemini-3.8-flash": 0.9, "gpt-oss-120b": 0.5},
    ),
    "gemini-cli": (
        "google-gemini-cli",
        [limit("gemini-3-pro:quota", 100, modelId="gemini-3-pro", tier="Pro")],
        {"gemini-3-pro-preview": 0, "gemini-2.5-pro": None},
    ),
    "kimi": (
        "kimi-code",
        [limit("kimi-code:0", 30, window="7d"), limit("kimi-code:1", 100, window="default")],
        {"k3": 0.7},
    ),
    "minimax": (
        "minimax-code",
        [
            limit("general:5h", 10, shared=True),
            limit("video:5h", 100, modelId="video"),
            limit("MiniMax-M2*:5h", 50, modelId="MiniMax-M2*"),
        ],
        {"MiniMax-M3": 0.9, "MiniMax-M2.7": 0.5},
    ),
    "muse": ("muse-code", [limit("1w", 25, tier="Plus", shared=True)], {"muse-spark-1.3": 0.75}),
    "devin": (
        "devin",
        [limit("devin:quota:daily", 25, tier="Pro"), limit("devin:credits:flex", 100, tier="Pro")],
        {"swe-1-6": 0.75},
    ),
    "supergrok": (
        "xai-oauth",
        [
            limit("xai-oauth:credits:1w", 40, shared=True),
            limit("xai-oauth:product:imagine:1w", 100, shared=True),
            limit("xai-oauth:on-demand", 100, shared=True),
        ],
        {"grok-4.6": 0.6},
    ),
    "umans still serves past its soft cap": (
        "umans",
        [limit("umans:requests:soft", 100, status="warning"), limit("umans:concurrency", 100)],
        {"umans-coder": 0.01},
    ),
    "the provider's word on exhaustion wins": (
        "synthetic",
        [limit("synthetic:requests:5h", 40, status="exhausted")],
        {"hf:moonshotai/Kimi-K3": 0},
    ),
    "a balance is no share": ("charm-hyper", [balance(12.5)], {"m": None}),
    "an empty balance is spent": ("charm-hyper", [balance(0)], {"m": 0}),
}


@pytest.mark.parametrize(("provider", "limits", "expected"), REPORTERS.values(), ids=REPORTERS)
def test_windows_gate_the_models_that_they_meter(provider, limits, expected):
    known = quotas(provider, limits)
    found = {model: known.of(provider, model) for model in expected}
    assert {model: quota and quota.remaining for model, quota in found.items()} == expected


def test_a_spent_model_returns_when_its_last_window_resets_on_the_first_account():
    accounts = [limit("5h", 100, 1), limit("7d", 100, 9)], [limit("7d", 100, 30)]
    assert quotas("p", *accounts).of("p", "m") == Quota(0, NOW + 9 * HOUR)
    assert quotas("p", *accounts, now=NOW + 2 * HOUR).of("p", "m").remaining == 0
    assert quotas("p", *accounts, now=NOW + 9 * HOUR).of("p", "m") is None


@settings(derandomize=True, deadline=None, database=None, max_examples=50)
@given(st.lists(st.lists(st.integers(0, 100), min_size=1, max_size=3), min_size=1, max_size=3))
def test_quota_is_the_worst_window_of_the_best_account(accounts):
    known = quotas("p", *([limit("w", used) for used in account] for account in accounts))
    assert known.of("p", "m").remaining == pytest.approx(1 - min(map(max, accounts)) / 100)


def test_accounts_rank_as_quota_left_then_silent_then_overage_then_spent():
    spent, served = [limit("w", 100, 1)], [limit("w", 100, 9, status="warning")]
    assert quotas("p", spent, served, [], [limit("w", 99)]).of("p", "m").remaining == 0.01
    assert quotas("p", spent, served, []).of("p", "m") is None
    # The plan is back as soon as either account resets.
    assert quotas("p", spent, served).of("p", "m") == Quota(0, NOW + HOUR, overage=True)
    assert quotas("p", spent, served).summary()[0].windows[0].billed


def test_a_window_that_is_not_served_binds_before_one_that_is():
    account = [limit("5h", 100, 1, status="exhausted"), limit("7d", 100, 9, status="warning")]
    assert quotas("p", account).of("p", "m") == Quota(0, NOW + HOUR)


def test_one_accounts_overage_does_not_outlast_the_spent_window():
    account = [limit("anthropic:5h", 100), limit("anthropic:7d", 40, 9)]
    account.append(limit("anthropic:extra", 10, 99))
    assert quotas("p", account).of("p", "m") == Quota(0, NOW + HOUR, overage=True)
    assert quotas("p", account, now=NOW + HOUR).of("p", "m") == Quota(0.6, NOW + 9 * HOUR)


def test_a_provider_borrows_only_when_it_has_no_report():
    lends = {"zhipu-coding-plan": "zai", "zai": "zhipu-coding-plan"}
    known = quotas("zai", [limit("zai:tokens:5h", 20), limit("zai:features:x", 100)], lends=lends)
    assert known.of("zhipu-coding-plan", "glm-5.3").remaining == 0.8
    assert known.of("zai", "glm-5.3").remaining == 0.8
    assert [usage.provider for usage in known.summary()] == ["zai", "zhipu-coding-plan"]


def test_the_summary_shows_the_best_accounts_live_meters():
    best = [
        limit("anthropic:5h", 10, shared=True),
        limit("anthropic:7d:opus", 100, window="7d", tier="opus"),
        limit("anthropic:extra", 50, window="extra"),
        limit("expired", 100, hours=-1),
        balance(3),
    ]
    (usage,) = quotas("anthropic", [limit("anthropic:5h", 80, shared=True)], best, []).summary()
    assert usage.accounts == 3
    assert usage.windows[0] == UsageWindow(
        "anthropic:5h", "5h", 0.9, NOW + HOUR, "shared", id="anthropic:5h", duration=5 * HOUR
    )
    assert [window.kind for window in usage.windows] == ["shared", "scoped", "overage"]
    assert usage.balances == (Balance("credits", 3, "credits"),)


def test_the_summary_shows_copies_of_a_meter_once_and_skips_silent_providers():
    copies = [limit(f"a:{vendor}:default:5h", 30, sharedGroup="3p") for vendor in ("openai", "x")]
    (usage,) = quotas("google-antigravity", copies).summary()
    assert len(usage.windows) == 1
    assert quotas("ollama", []).summary() == ()


def test_a_reset_too_far_off_to_be_a_date_is_unknown():
    spent = limit("5h", 100, hours=10**9)
    assert quotas("p", [spent]).of("p", "m") == Quota(0)
