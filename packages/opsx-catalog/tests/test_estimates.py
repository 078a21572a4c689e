import json
import math

import pytest

from opsx_catalog import rate, read_models
from opsx_catalog.estimates import Curve, bundled_measurements, estimate
from opsx_catalog.measure import main

NAMES = (
    "claude-opus-4-8",
    "claude-sonnet-4-6",
    "gpt-5.5",
    "gpt-5.4",
    "gemini-3-flash",
    "glm-5.1",
    "kimi-k2.6",
    "minimax-m3",
)


def rated(name, **row):
    [model] = rate(read_models([{"provider": "any", "id": name, **row}]))
    return model


def test_a_measured_model_has_its_figures_under_any_sellers_name():
    for name in ("claude-opus-4-8", "anthropic/claude-opus-4.8"):
        found = estimate(rated(name))
        assert (found.source, found.success, round(found.usd, 2)) == ("measured", 0.838, 0.74)


@pytest.mark.parametrize("name", ["claude-opus-4-8", "gpt-5.6-sol"])
def test_a_sellers_price_moves_the_cost_and_not_the_success(name):
    usual, half = (estimate(rated(name, cost={"input": n, "output": 5 * n})) for n in (4, 2))

    assert (half.success, half.usd) == (usual.success, pytest.approx(usual.usd / 2))


def test_a_new_revision_is_no_weaker_than_a_measured_one_and_takes_as_many_tokens():
    old, new = (estimate(rated(name)) for name in ("claude-fable-5", "claude-fable-5-1"))

    assert (new.source, new.success, new.usd) == ("revision", old.success, old.usd)


def test_an_unmeasured_model_is_read_off_the_curve_and_an_unknown_one_has_no_estimate():
    model = rated("gpt-5.6-sol")
    found = estimate(model)

    assert found.source == "curve"
    assert (found.success, found.usd) == pytest.approx(
        bundled_measurements().curve.at(model.score, model.cost)
    )
    assert estimate(rated("our-own-model", cost={"input": 1, "output": 5})) is None


def rebuild(folder, text):
    (folder / "outcomes.csv").write_text(text, "utf-8-sig", newline="\r\n")
    options = ["--date", "2026-01-02", "--credit", "A test", "--output", str(folder / "out.json")]
    return main([str(folder / "outcomes.csv"), *options])


def test_the_command_recovers_a_planted_curve(tmp_path):
    planted, lines = Curve((-0.5, 0.03, 0.1), (0.2, -0.05, 0.7)), ["model,task,resolved,usd"]
    for name in NAMES:
        success, usd = planted.at(rated(name).score, rated(name).cost)
        lines += (f"{name},{task},{int(task < success * 4000)},{usd}" for task in range(4000))

    assert rebuild(tmp_path, "\n".join(lines)) == 0

    data = json.loads((tmp_path / "out.json").read_text())
    assert (data["date"], data["credit"], len(data["models"])) == ("2026-01-02", "A test", 8)
    assert data["curve"]["log_odds"] == pytest.approx(planted.log_odds, abs=0.005)
    assert data["curve"]["log_usd"] == pytest.approx(planted.log_usd, abs=0.001)
    assert math.isclose(data["curve"]["cost_error_factor"], 1)
    assert data["curve"]["cost_error_factor_of_the_average"] > 1.2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model,task,usd\ngpt-5.5,1,1\n", "no column 'resolved'"),
        ("model,task,resolved,usd\ngpt-5.5,1,1,0.5\n", "needs 6 models"),
        ("model,task,resolved,usd\ngpt-5.5,1,maybe,0.5\n", "maybe"),
    ],
)
def test_bad_outcomes_are_named_and_write_nothing(tmp_path, capsys, text, message):
    assert rebuild(tmp_path, text) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out.json").exists()
