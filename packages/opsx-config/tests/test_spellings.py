"""Files as people type and save them read the same as tidy ones."""

from decimal import Decimal
from pathlib import Path

import pytest

EVERY_KEY = Path(__file__).with_name("every_key.yml").read_text(encoding="utf-8")

RETYPED = {
    "bom": "\ufeff" + EVERY_KEY,
    "crlf": EVERY_KEY.replace("\n", "\r\n"),
    "cr": EVERY_KEY.replace("\n", "\r"),
    "trailing blanks": EVERY_KEY.replace("\n", " \t\n"),
    "four spaces": EVERY_KEY.replace("\n  ", "\n    "),
    "document markers": f"---\n{EVERY_KEY}---\n",
    "yes and no": EVERY_KEY.replace("true", "Yes").replace("false", "NO"),
    "on and off": EVERY_KEY.replace("true", "on").replace("false", '"off"'),
    "capital keywords": EVERY_KEY.replace(": top", ": TOP").replace(": zh", ": Zh"),
    "capital keys": EVERY_KEY.replace("budget:", "Budget:").replace("coder:", "CODER:"),
    "lone list item": EVERY_KEY.replace("[cursor]", "cursor"),
    "anchors": EVERY_KEY.replace("[cursor]", "&out [cursor]").replace("\n  - cursor", " *out"),
}


@pytest.mark.parametrize("name", RETYPED)
def test_the_same_file_typed_another_way(clean, name):
    assert clean(RETYPED[name]) == clean(EVERY_KEY)


@pytest.mark.parametrize(
    "written",
    [
        "20_000_000",
        "20,000,000",
        "20.000.000",
        "20 000 000",
        "20M",
        "20 m",
        "20000k",
        "0.02B",
        "2e7",
        "2000万",
        '"20000000"',
    ],
)
@pytest.mark.parametrize("layout", ["budget:\n  tokens: %s\n  usd: 1", "budget: {tokens: %s}"])
def test_counts(clean, written, layout):
    assert clean(layout % written).budget.tokens == 20_000_000


@pytest.mark.parametrize(
    ("written", "amount"),
    [
        ("$30", "30"),
        ("30$", "30"),
        ("US$ 30", "30"),
        ("30 usd", "30"),
        ("0.1", "0.1"),
        ("0.005", "0.005"),
        ("2,50", "2.5"),
        ("$1,500", "1500"),
        ("1,500.25", "1500.25"),
        ("1.500,25", "1500.25"),
        ("0", "0"),
    ],
)
def test_money_is_exact(clean, written, amount):
    assert clean(f"budget:\n  usd: {written}").budget.usd == Decimal(amount)


@pytest.mark.parametrize("written", ["off", "OFF", "no", "false", "none", "unlimited"])
def test_a_cap_can_be_removed(clean, written):
    budget = clean(f"budget: {{usd: {written}, tokens: {written}}}").budget
    assert (budget.usd, budget.tokens) == (None, None)


@pytest.mark.parametrize("written", ["0.7", ".7", "0,7", "0.700", "70%", "70 %"])
def test_shares(clean, written):
    assert clean(f"budget: {{warn_at: {written}}}").budget.warn_at == 0.7


def test_the_ends_of_each_range_that_are_allowed(clean):
    config = clean("budget: {warn_at: 1, review_reserve: 0}\nspeed_aware: {min_samples: 0}")
    assert (config.budget.warn_at, config.budget.review_reserve) == (1, 0)
    assert config.speed_aware.min_samples == 0
