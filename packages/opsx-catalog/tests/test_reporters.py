"""Reports in the shape of each of omp's usage reporters, in each state that it can be in."""

import pytest

from opsx_catalog import Balance, Quota, Quotas, read_usage

NOW = 1_800_000_000
HOUR, DAY, WEEK = 3600, 86_400, 604_800
RESET = NOW + HOUR
FETCHED = NOW - 60
SPENT, BILLED, UNKNOWN = "spent", "billed", None
FIGURES = ("used", "limit", "remaining", "usedFraction", "remainingFraction")


def amount(used, limit=100, unit="percent", without=()):
    left = max(limit - used, 0)
    figures = zip(FIGURES, (used, limit, left, used / limit, left / limit), strict=True)
    return {"unit": unit} | {name: value for name, value in figures if name not in without}


def period(window_id, label, seconds=None, **more):
    length = {"durationMs": seconds * 1000} if seconds else {}
    return {"id": window_id, "label": label, **length, "resetsAt": RESET * 1000, **more}


def row(limit_id, label, window, figures, status="usual", **scope):
    if status == "usual":
        share = figures["usedFraction"]
        status = "exhausted" if share >= 1 else "warning" if share >= 0.9 else "ok"
    scope = {"windowId": window["id"], **scope} if window else scope
    entry = {"id": limit_id, "label": label, "scope": scope, "window": window, "amount": figures}
    return {key: value for key, value in (entry | {"status": status}).items() if value is not None}


def report(provider, *limits, **more):
    limits = [limit | {"scope": {"provider": provider} | limit["scope"]} for limit in limits]
    return {"provider": provider, "fetchedAt": FETCHED * 1000, "limits": limits, **more}


FIVE_HOURS = period("5h", "5 Hour", 5 * HOUR)
SEVEN_DAYS = period("7d", "7 Day", WEEK)
ONE_WEEK = period("1w", "Weekly", WEEK)
MONTH = period("monthly", "Monthly")


def alibaba(used):
    figures = amount(used, without=("limit", "remaining", "remainingFraction"))
    window = period("5h", "5 Hour Credits", 5 * HOUR)
    return report("alibaba-token-plan", row("credits:5h", "5 Hour Credits", window, figures))


def anthropic(used, *more):
    short = row("anthropic:5h", "Claude 5 Hour", FIVE_HOURS, amount(used), shared=True)
    week = row("anthropic:7d", "Claude 7 Day", SEVEN_DAYS, amount(5), shared=True)
    return report("anthropic", short, week, *more)


def claude_family(name, used):
    label = f"Claude 7 Day ({name.title()})"
    return row(f"anthropic:7d:{name}", label, SEVEN_DAYS, amount(used), tier=name)


def claude_extra(used, limit=None):
    figures = amount(used, limit, "usd") if limit else {"used": used, "unit": "usd"}
    status = "usual" if limit else None
    return row("anthropic:extra", "Claude Extra Usage", None, figures, status, windowId="extra")


def antigravity(used, counter="google", figures=None, status="usual"):
    limit_id = f"google-antigravity:{counter}:default:gemini-5h"
    gemini = row(limit_id, "Gemini", FIVE_HOURS, figures or amount(used), status)
    group = {"shared": True, "sharedGroup": "3p-5h:5h"}
    others = (
        row(copy, "Claude & GPT (shared)", FIVE_HOURS, amount(30), **group)
        for copy in (f"google-antigravity:{name}:default:3p-5h" for name in ("anthropic", "openai"))
    )
    return report("google-antigravity", gemini, *others)


def charm(left):
    figures = {"remaining": left, "unit": "credits"}
    scope = {"windowId": "balance", "shared": True}
    credit = row("charm-hyper:credits", "Credit balance", None, figures, None, **scope)
    return report("charm-hyper", credit)


def cline(used):
    window = row("cline-pass:5h", "ClinePass", FIVE_HOURS, amount(used), shared=True)
    return report("cline-pass", window)


def codex(used, status="usual", *more):
    figures = {"unit": "percent"} if used is None else amount(used)
    window = period("7d", "7 days", WEEK)
    week = row("openai-codex:secondary", "7 days", window, figures, status, shared=True)
    return report("openai-codex", week, *more)


def spark(status):
    scope = {"tier": "spark", "modelId": "GPT-5.3-Codex-Spark", "shared": True}
    window = period("5h", "5 hours", 5 * HOUR)
    return row(
        "openai-codex:spark:primary", "5 hours (Spark)", window, amount(100), status, **scope
    )


def copilot(used, *more, figures=None, status="usual", notes=None, permitted=None):
    figures = figures or amount(used * 3, 300, "requests")
    premium = row("copilot:premium", "Premium Requests", MONTH, figures, status, tier="individual")
    raw = {"quota_snapshots": {"premium_interactions": {"overage_permitted": permitted}}}
    reply = {} if permitted is None else {"raw": raw}
    return report("github-copilot", premium | ({"notes": notes} if notes else {}), *more, **reply)


def copilot_free(used):
    nothing = {"used": 0, "limit": 0, "remaining": 0, "unit": "requests"}
    figures = amount(used, 200, "requests")
    chat = row("copilot:chat", "Chat Requests", MONTH, figures, tier="individual")
    return copilot(0, chat, figures=nothing, status="unknown")


def copilot_billing(figures, status):
    window = {"id": "billing-period", "label": "2027-01"}
    premium = row("copilot:premium", "Premium Requests", window, figures, status)
    return report("github-copilot", premium)


def cursor(used, on_demand=None):
    figures = amount(20, without=("limit", "remaining", "remainingFraction"))
    limits = [
        row("cursor:usd:individual-auto", "Cursor Models", MONTH, figures),
        row("cursor:usd:individual-api", "Other Models", MONTH, amount(used * 2, 200, "usd")),
    ]
    if on_demand is not None:
        figures = amount(on_demand, 50, "usd")
        limits.append(row("cursor:usd:individual-ondemand", "On-Demand Usage", MONTH, figures))
    return report("cursor", *limits)


def cursor_requests(figures, status):
    return report("cursor", row("cursor:requests:gpt-4", "gpt-4 requests", MONTH, figures, status))


def devin(used, *more, **rest):
    window = period("1d", "Daily Quota", DAY)
    daily = row("devin:quota:daily", "Daily Quota", window, amount(used), tier="Pro")
    return report("devin", daily, *more, **rest)


def devin_credits(bucket, used, left, grant=None):
    figures = (amount(used, grant) if grant else {"used": used}) | {"remaining": left}
    window = period("monthly", "Plan Period", 30 * DAY)
    label, status = f"{bucket.title()} Credits", "usual" if grant else "unknown"
    figures |= {"unit": "unknown"}
    return row(f"devin:credits:{bucket}", label, window, figures, status, tier="Pro")


def gemini(used, reset="reset-1800003600000"):
    figures = {"unit": "percent"} if used is None else amount(used)
    window, scope = period(reset, "Quota window"), {"modelId": "gemini-3-pro", "tier": "Pro"}
    bucket = row(f"gemini-3-pro:{reset}", "Gemini gemini-3-pro", window, figures, None, **scope)
    return report("google-gemini-cli", bucket)


def kimi(used, figures=None, status="usual"):
    figures = figures or amount(used, unit="unknown")
    week = row("kimi-code:0", "Weekly limit", period("7d", "7 Day"), figures, status, shared=True)
    return report("kimi-code", week)


def minimax(used):
    figures, spent = (amount(each, without=["limit"]) for each in (used, 100))
    general = row("general:5h", "General 5 Hour", FIVE_HOURS, figures, shared=True)
    video = row("video:7d", "Video 7 Day", SEVEN_DAYS, spent, modelId="video")
    return report("minimax-code", general, video)


def muse(used):
    return report(
        "muse-code", row("1w", "Weekly", ONE_WEEK, amount(used), tier="Plus", shared=True)
    )


def opencode(used, month=0):
    windows = (
        ("rolling-5h", FIVE_HOURS, used),
        ("weekly", period("7d", "Weekly", WEEK), 0),
        ("monthly", MONTH, month),
    )
    absent = ("limit", "remaining")
    limits = (
        row(name, f"{window['label']} limit", window, amount(share, without=absent), shared=True)
        for name, window, share in windows
    )
    return report("opencode-go", *limits)


def synthetic(used, status="usual"):
    window = period("5h", "5h", 5 * HOUR, resetLabel="tick")
    figures = amount(used * 5, 500, "requests")
    limit = row("synthetic:requests:5h", "Synthetic Requests", window, figures, status, shared=True)
    return report("synthetic", limit)


def umans(used, hard=None):
    window = period("5h", "rolling 5h", 5 * HOUR, resetLabel="tick")
    figures = amount(used * 2, 200, "requests")
    if hard is None:
        only = row("umans:requests", "Requests (rolling 5h)", window, figures, shared=True)
        return report("umans", only)
    burst = amount(hard * 4, 400, "requests", without=["remaining"])
    return report(
        "umans",
        row("umans:requests:soft", "Requests (soft cap)", window, figures, "warning", shared=True),
        row("umans:requests:hard", "Requests (burst ceiling)", window, burst, shared=True),
    )


def xai(used, on_demand=None):
    label = "SuperGrok Weekly Credits"
    limits = [
        row("xai-oauth:credits:1w", label, ONE_WEEK, amount(used), shared=True),
        row("xai-oauth:product:api:1w", "API (Weekly)", ONE_WEEK, amount(100), shared=True),
    ]
    if on_demand is not None:
        figures = amount(on_demand, 50, "unknown")
        limits.append(row("xai-oauth:on-demand", "On-demand", None, figures, shared=True))
    return report("xai-oauth", *limits)


def zai(used):
    month, spent = period("1mo", "Monthly", 30 * DAY), amount(100, unit="requests")
    tools = row("zai:features:zread:1mo", "ZAI Zread Quota", month, spent, tier="zread")
    if used is None:
        return report("zai", tools)
    window, figures = period("5h", "5 Hours", 5 * HOUR), amount(used * 120, 12_000, "credits")
    credit = row("zai:credits:5h", "ZAI 5 Hours Credit Quota", window, figures, shared=True)
    return report("zai", credit, tools)


def quotas(data):
    return Quotas(read_usage([data]), NOW)


def state(data, provider, model):
    provider = provider or data["provider"]
    quota = quotas(data | {"provider": provider}).of(provider, model)
    if quota is None:
        return UNKNOWN
    return BILLED if quota.overage else quota.remaining or SPENT


ANY_PROVIDER = pytest.mark.parametrize("provider", [None, "plan"], ids=["own", "custom"])
WINDOWED = (
    *(alibaba, anthropic, antigravity, cline, codex, copilot, cursor, devin, gemini),
    *(kimi, minimax, muse, opencode, synthetic, umans, xai, zai),
)


@ANY_PROVIDER
@pytest.mark.parametrize("reporter", WINDOWED)
@pytest.mark.parametrize(("used", "left"), [(25, 0.75), (96, 0.04), (100, 0)])
def test_healthy_nearly_spent_and_spent(reporter, provider, used, left):
    data = reporter(used)
    provider = provider or data["provider"]
    known = quotas(data | {"provider": provider})
    assert known.of(provider, "gemini-3-pro") == Quota(left, RESET, False, FETCHED)


PAST_PLAN = ["Overage requests: 12"]
FULL = {
    "claude: extra usage left": (anthropic(100, claude_extra(120, 500)), BILLED),
    "claude: extra usage with no limit": (anthropic(100, claude_extra(0)), BILLED),
    "claude: extra usage spent": (anthropic(100, claude_extra(500, 500)), SPENT),
    "claude: extra usage not needed": (anthropic(50, claude_extra(500, 500)), 0.5),
    "codex: credits": (codex(100, "warning"), BILLED),
    "copilot: overage noted": (copilot(100, notes=PAST_PLAN), BILLED),
    "copilot: more used than granted": (copilot(104), BILLED),
    "copilot: overage permitted": (copilot(100, permitted=True), BILLED),
    "copilot: overage not needed": (copilot(50, permitted=True), 0.5),
    "copilot: overage turned off": (copilot(104, notes=PAST_PLAN, permitted=False), SPENT),
    "copilot: billing report": (copilot_billing(amount(310, 300, "requests"), "usual"), BILLED),
    "copilot: free chat spent": (copilot_free(200), SPENT),
    "cursor: on-demand left": (cursor(100, on_demand=10), BILLED),
    "cursor: on-demand spent": (cursor(100, on_demand=50), SPENT),
    "devin: flex credits": (devin(100, devin_credits("flex", 5, 20)), BILLED),
    "devin: flex credits spent": (devin(100, devin_credits("flex", 25, 0)), SPENT),
    "devin: overage balance": (devin(100, metadata={"overageBalanceUsd": 8.5}), BILLED),
    "devin: overage debt": (devin(100, metadata={"overageBalanceUsd": -1}), SPENT),
    "devin: top-ups": (devin(0, devin_credits("prompt", 500, 40, 500)), BILLED),
    "devin: no top-ups": (devin(0, devin_credits("prompt", 500, 0, 500)), SPENT),
    "opencode: month": (opencode(10, month=100), BILLED),
    "opencode: month and five hours": (opencode(100, month=100), SPENT),
    "supergrok: on-demand left": (xai(100, on_demand=10), BILLED),
    "supergrok: on-demand spent": (xai(100, on_demand=50), SPENT),
    "umans: soft cap": (umans(100, hard=60), 0.01),
    "umans: burst ceiling": (umans(100, hard=100), SPENT),
    "synthetic: limited early": (synthetic(40, "exhausted"), SPENT),
    "charm: no credit": (charm(0), SPENT),
    "antigravity: no amount left": (
        antigravity(0, figures={"unit": "unknown", "remaining": 0}, status="exhausted"),
        SPENT,
    ),
}
NO_CAP = {"used": 7, "unit": "requests"}
ZERO = {"used": 0, "limit": 0, "remaining": 0, "unit": "requests"}
NO_METER = {
    "antigravity": (antigravity(0, figures={"unit": "unknown"}, status="unknown"), UNKNOWN),
    "charm": (charm(95), UNKNOWN),
    "codex": (codex(None, "unknown"), UNKNOWN),
    "copilot: free": (copilot_free(0), 1),
    "copilot: unlimited": (copilot(0, figures={"unit": "requests"}, status="ok"), UNKNOWN),
    "copilot: billing report": (copilot_billing(NO_CAP, "unknown"), UNKNOWN),
    "cursor: no cap": (cursor_requests(NO_CAP, None), UNKNOWN),
    "cursor: a cap of 0": (
        cursor_requests(ZERO | {"usedFraction": 0, "remainingFraction": 0}, "ok"),
        UNKNOWN,
    ),
    "devin: no grant": (devin(25, devin_credits("prompt", 9, 0)), 0.75),
    "gemini": (gemini(None), UNKNOWN),
    "kimi": (kimi(0, ZERO | {"unit": "unknown"}, "unknown"), UNKNOWN),
    "ollama": (report("ollama"), UNKNOWN),
    "ollama-cloud": (report("ollama-cloud"), UNKNOWN),
    "zai": (zai(None), UNKNOWN),
}


@ANY_PROVIDER
@pytest.mark.parametrize(("data", "expected"), FULL.values(), ids=FULL)
def test_a_full_window_is_billed_only_while_something_pays_for_it(data, provider, expected):
    assert state(data, provider, "gemini-3-pro") == expected


@ANY_PROVIDER
@pytest.mark.parametrize(("data", "expected"), NO_METER.values(), ids=NO_METER)
def test_a_meter_that_the_account_lacks_is_no_gate(data, provider, expected):
    assert state(data, provider, "gemini-3-pro") == expected


@ANY_PROVIDER
@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (
            anthropic(10, claude_family("opus", 100), claude_extra(1, 50)),
            {"claude-opus-5": BILLED, "claude-sonnet-5": 0.9},
        ),
        (cursor(100, on_demand=0), {"gpt-5.6-sol": BILLED, "composer-2.5": 0.8}),
        (codex(100, "warning", spark("exhausted")), {"gpt-6": BILLED, "gpt-5.3-spark": SPENT}),
        (codex(10, "ok", spark("warning")), {"gpt-6": 0.9, "gpt-5.3-spark": 0.01}),
        (antigravity(100), {"gemini-3-pro": SPENT, "claude-opus-5": 0.7, "gpt-oss-120b": 0.7}),
    ],
)
def test_a_spent_window_concerns_only_its_own_models(data, provider, expected):
    assert {model: state(data, provider, model) for model in expected} == expected


def test_another_providers_monthly_window_is_not_taken_for_opencodes():
    assert state(report("mine", row("monthly", "Month", MONTH, amount(100))), None, "m") == SPENT


@pytest.mark.parametrize("provider", ["anthropic", "plan"])
def test_fable_and_mythos_may_be_charged_on_a_plan_with_no_fable_window(provider):
    def charged(data):
        known = quotas(data | {"provider": provider})
        models = ("Claude-Fable-5-1", "claude-mythos-5", "claude-opus-5")
        return [known.may_be_charged(provider, model) for model in models]

    assert charged(anthropic(10)) == [True, True, False]
    assert not any(charged(anthropic(10, claude_family("fable", 0))))
    assert not any(charged(copilot(10)))
    assert not Quotas([], NOW).may_be_charged(provider, "claude-fable-5-1")


def windows(data):
    (usage,) = quotas(data).summary()
    assert usage.fetched_at == FETCHED
    return usage.windows


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (anthropic(100, claude_extra(120, 500)), (120, "usd", 0.76, False)),
        (anthropic(100, claude_extra(12.5)), (12.5, "usd", 1, True)),
        (copilot(100, notes=PAST_PLAN), (12, "requests", 1, True)),
    ],
)
def test_an_overage_meter_shows_what_it_has_run_up(data, expected):
    spent, *others, overage = windows(data)
    assert (overage.used, overage.unit, overage.remaining, overage.unlimited) == expected
    assert spent.billed
    assert not any(window.billed for window in [*others, overage])


def test_an_overage_balance_is_shown_as_a_balance():
    (usage,) = quotas(devin(10, metadata={"overageBalanceUsd": 8.5})).summary()
    assert usage.balances == (Balance("Overage Balance", 8.5, "usd"),)


def test_a_window_that_gates_some_vendors_is_not_shown_as_the_whole_plans():
    assert [window.kind for window in windows(antigravity(10))] == ["scoped", "scoped"]


def test_a_windows_id_is_unique_and_outlasts_its_reset():
    twice = gemini(10)
    twice["limits"] *= 2
    assert [window.id for window in windows(twice)] == [
        "gemini-3-pro:quota",
        "gemini-3-pro:quota#2",
    ]
    assert windows(gemini(10, "reset-1800090000000"))[0].id == "gemini-3-pro:quota"


@pytest.mark.parametrize(("reporter", "seconds"), [(devin, DAY), (kimi, WEEK), (copilot, None)])
def test_a_windows_duration_is_stated_or_in_its_name(reporter, seconds):
    assert windows(reporter(10))[0].duration == seconds
