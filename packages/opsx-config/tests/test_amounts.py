"""An amount has one reading, from the public parsers and from a file."""

from decimal import Decimal

import pytest

from opsx_config import AmountError, parse_tokens, parse_usd

PARSERS = {"usd": parse_usd, "session_usd": parse_usd, "tokens": parse_tokens}


@pytest.mark.parametrize(
    ("key", "text", "amount"),
    [
        ("usd", "2,50", Decimal("2.5")),
        ("usd", "$1,500", 1500),
        ("usd", "unlimited", None),
        ("usd", "ＯＦＦ", None),
        ("usd", "２５", 25),
        ("usd", "＄２．５０", Decimal("2.5")),
        ("usd", "1\u00a0500", 1500),
        ("usd", "1 dollar", 1),
        ("usd", "5 US Dollars", 5),
        ("usd", "2,50 dólares", Decimal("2.5")),
        ("usd", "5 do\u0301lares", 5),
        ("usd", "5美元", 5),
        ("session_usd", "0", 0),
        ("tokens", "1,500", 1500),
        ("tokens", "2000万", 20_000_000),
        ("tokens", "２０Ｍ", 20_000_000),
        ("tokens", "2,5m", 2_500_000),
        ("tokens", "unlimited", None),
    ],
)
def test_the_parser_and_the_file_read_the_same_amount(clean, key, text, amount):
    assert PARSERS[key](f" {text} ") == amount
    assert getattr(clean(f"budget:\n  {key}: {text}").budget, key) == amount


@pytest.mark.parametrize(
    ("key", "text", "cause"),
    [
        ("usd", "1,500", "ambiguous"),
        ("usd", "１，５００", "ambiguous"),
        ("usd", "1.500 dólares", "ambiguous"),
        ("usd", "￥100", "currency"),
        ("usd", "100元", "currency"),
        ("usd", "5 euros", "currency"),
        ("usd", "1e10", "too_large"),
        ("usd", "2000万", "unreadable"),
        ("usd", "10³", "unreadable"),
        ("usd", "-1", "unreadable"),
        ("usd", "50 cents", "unreadable"),
        ("usd", "9" * 5000, "unreadable"),
        ("tokens", "20.000", "ambiguous"),
        ("tokens", "1,500k", "ambiguous"),
        ("tokens", "1e16", "too_large"),
        ("tokens", "2,50", "unreadable"),
        ("tokens", "0", "unreadable"),
        ("tokens", "$5", "unreadable"),
    ],
    ids=lambda value: value[:20],
)
def test_the_parser_and_the_file_refuse_the_same_text(layers, key, text, cause):
    with pytest.raises(AmountError) as refusal:
        PARSERS[key](text)
    assert refusal.value.cause == cause
    [found] = layers(f"budget:\n  {key}: {text}").diagnostics
    assert found.key == f"budget.{key}"


@pytest.mark.parametrize("parse", [parse_usd, parse_tokens])
def test_nothing_is_not_the_same_as_no_cap(parse):
    with pytest.raises(ValueError, match="unreadable"):
        parse("")


@pytest.mark.parametrize(("text", "small"), [("1,500", "1.5"), ("1.234", "1.234")])
def test_an_ambiguous_amount_offers_spellings_that_are_not(text, small):
    with pytest.raises(AmountError) as refusal:
        parse_usd(text)
    assert list(map(parse_usd, refusal.value.readings)) == [Decimal(small) * 1000, Decimal(small)]
