"""The coder's ladder as a user meets it: in `opsx pick`, `why` and `calibrate`, and at dispatch."""

import json

import pytest

from opsx_catalog import bundled_models
from opsx_catalog._providers import PLANS, PLANS_UNDER_OAUTH

TOP, HIGH, MID = "plan/claude-fable-5-1", "plan/glm-5.2", "plan/gemini-3.8-flash"
SUBSCRIPTIONS = (PLANS | PLANS_UNDER_OAUTH) & {model.provider for model in bundled_models()}


@pytest.fixture
def shown(host):
    """Runs a command on the host's models."""

    def run(command):
        (host.cwd / "m.json").write_text(json.dumps({"models": host.rows()}))
        return host.data(command, "--models", "m.json")

    return run


@pytest.fixture
def ladder(shown):
    return lambda: [pick["model"] for pick in shown("pick")["ladder"]]


def coded(host, name, verdict, usd=0.0):
    """Have a new change coded and reviewed once. Returns the coder's model."""
    host.change(name)
    [coder] = host.dispatch("coder", f"change: {name}")
    host.request(coder, usd, output=100)
    host.collect(coder)
    host.review(verdict, card=f"change: {name}")
    return host.model[coder]


def test_a_model_that_is_cheaper_per_token_and_dearer_per_task_is_no_rung(host, ladder):
    prices = {"claude-opus-4-8": (5, 25), "claude-sonnet-4-6": (3, 15), "claude-haiku-4-5": (1, 5)}
    host.models = {"plan": [host.row(name, *price) for name, price in prices.items()]}
    assert ladder() == ["plan/claude-opus-4-8"]

    host.models["plan"].append(host.row("claude-fable-5", 10, 50))
    assert ladder() == ["plan/claude-opus-4-8", "plan/claude-fable-5"]


def test_the_ladder_stays_in_its_billing_class(host, ladder):
    assert ladder() == [MID, TOP]

    host.models["metered"] += host.models.pop("plan")
    assert ladder() == ["metered/gpt-5.6-sol", "metered/claude-fable-5-1"]


@pytest.mark.parametrize(
    ("text", "models"),
    [
        ("work_routing: {implementation: {tier: mid}}", [MID, HIGH, TOP]),
        ("work_routing: {profile: strong-first}", [HIGH]),
        ("agent_tiers: {coder: high}", [HIGH]),
        (f"agents: {{coder: {HIGH}}}", [HIGH]),
        ("tiers: [{pattern: glm-5.2, tier: high}]", [MID, HIGH, TOP]),
    ],
)
def test_the_users_own_choices_hold(host, shown, ladder, text, models):
    host.opsx_yml(text)

    assert ladder() == models
    assert shown("why")["ladder"] is None


def test_with_no_scores_the_tiers_hold(host, shown, ladder):
    rows = {"ours-mini": 1, "ours": 4, "ours-pro": 12, "ours-ultra": 40}
    host.models = {"plan": [host.row(name, price, price * 5) for name, price in rows.items()]}
    by_default = ladder()
    assert shown("why")["ladder"] is None

    host.opsx_yml("work_routing: {implementation: {tier: mid}}")
    assert by_default == ladder()


def test_why_shows_the_arithmetic(host, opsx, shown):
    data = shown("why")
    text = opsx("why", "--models", "m.json").stdout

    [contest] = [contest for contest in data["contests"] if "coder" in contest["seats"]]
    assert [row["model"] for row in contest["ranking"]] == [MID, TOP]
    assert data["ladder"]["usd"] < data["ladder"]["alone_usd"]
    assert f"by expected cost: {MID} → {TOP}" in text
    assert f"at ${data['ladder']['usd']:.2f} a task" in text


def test_resolving_a_stopped_loop_keeps_the_rung(host, begin):
    begin()
    for _ in range(3):
        host.collect(*host.dispatch("coder"))
        host.review("revise")
    [item] = host.items
    host.opsx(f"attention resolve {item['id']}")

    assert host.model[host.dispatch("coder")[0]] == TOP


def test_failures_remove_a_rung_and_calibrate_shows_it_from_the_first_change(host, begin, opsx):
    begin()
    assert coded(host, "first", "revise") == MID
    [row] = host.data("calibrate")["estimates"]
    assert (row["model"], row["tries"], row["passed"]) == (MID, 1, 0)
    assert row["success"] == row["prior_success"]
    assert "No estimate of success has moved" in opsx("calibrate").stdout

    later = [coded(host, f"change-{letter}", "revise") for letter in "abcd"]

    assert (later[0], later[-1]) == (MID, TOP)
    assert f"Your first passes have moved {MID} from 83% to" in opsx("calibrate").stdout


def test_no_record_lowers_a_critic(host, begin, shown):
    begin(f"agents: {{coder: {TOP}}}")
    for letter in "abcdefgh":
        coded(host, f"change-{letter}", "revise")
    host.opsx_yml(f"agents: {{coder: {MID}}}")
    host.start()
    for letter in "ijklmnop":
        coded(host, f"change-{letter}", "approve")
    host.opsx_yml("")

    agents = shown("pick")["agents"]

    assert [pick["model"] for pick in shown("pick")["ladder"]] == [MID]
    assert agents["code-reviewer"]["model"] == agents["proposal-reviewer"]["model"] == TOP


@pytest.mark.parametrize("provider", sorted(SUBSCRIPTIONS))
def test_each_plans_ladder_is_its_own_and_no_dearer_than_its_strongest_model(host, provider):
    picked = host.data("pick", "--provider", provider)
    arithmetic = host.data("why", "--provider", provider)["ladder"]

    assert 1 <= len(picked["ladder"]) <= 3
    assert picked["ladder"][0] == picked["agents"]["coder"]
    assert all(pick["model"].startswith(f"{provider}/") for pick in picked["ladder"])
    assert not arithmetic or arithmetic["usd"] <= arithmetic["alone_usd"]
