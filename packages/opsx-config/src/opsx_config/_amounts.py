"""Values that are numbers: counts, shares, durations and caps."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import TypeVar

from ._diagnostic import Phrase, Rejected, quoted
from ._form import Form, Json, Place, Schema, mismatch
from ._nodes import Node, Scalar
from ._numbers import (
    MAX_COUNT,
    MAX_USD,
    ONE_SEPARATOR,
    AmountError,
    normalise,
    parse_count,
    parse_number,
    parse_tokens,
    parse_usd,
)
from ._typos import lookalike

T = TypeVar("T")

_MAX_SECONDS = 86_400
_DURATION = re.compile(
    r"(.*?)(?:(m|min|minutes?|分钟)|(h|hours?|小时)|s|sec|seconds?|秒)?", re.DOTALL
)


def _reader(
    parse: Callable[[str], T], expected: Phrase, fix: Phrase, most: int
) -> Callable[[Node, Place], T]:
    """Read a node with `parse`, and put its errors in words."""

    def read(node: Node, place: Place) -> T:
        if not isinstance(node, Scalar):
            raise mismatch(node, expected, fix)
        try:
            return parse(node.text)
        except AmountError as error:
            match error.cause:
                case "ambiguous":
                    larger, smaller = error.readings
                    text = quoted(node.text)
                    problem = Rejected("ambiguous", text=text, larger=larger, smaller=smaller)
                case "currency":
                    problem = Rejected("currency", text=quoted(node.text))
                case "too_large":
                    problem = mismatch(node, Phrase("at_most", most=f"{most:,}"), fix)
                case "unreadable":
                    problem = lookalike(node.text) or mismatch(node, expected, fix)
            raise problem from error

    return read


def count(minimum: int, example: str) -> Form[int]:
    """A whole number, perhaps with a multiplier as in `20M`."""
    expected, fix = Phrase("count", minimum=minimum), Phrase("write_like", example=example)
    read = _reader(partial(parse_count, minimum=minimum), expected, fix, MAX_COUNT)
    return Form(read, {"type": "integer", "minimum": minimum})


def _share(expected: str, excluded: int, bounds: Schema) -> Form[float]:
    """A fraction or a percentage, from 0 to 1 but for one excluded end."""

    def parse(text: str) -> float:
        word = normalise(text)
        number = parse_number(word.removesuffix("%"))
        value = float(number / 100 if word.endswith("%") else number)
        if value > 1 or value == excluded:
            raise AmountError("unreadable", text)
        return value

    read = _reader(parse, Phrase(expected), Phrase("write_share"), 1)
    return Form(read, {"type": ["number", "string"], "pattern": "%$", **bounds})


def _parse_seconds(text: str) -> float:
    found = _DURATION.fullmatch(normalise(text))
    assert found  # Every part of the pattern is optional.
    number, minutes, hours = found.groups()
    seconds = parse_number(number, comma_groups=True)
    if minutes:
        seconds *= 60
    if hours:
        seconds *= 3600
    if seconds > _MAX_SECONDS:
        raise AmountError("too_large", text)
    if seconds < Decimal("0.01"):
        raise AmountError("unreadable", text)
    return round(float(seconds), 2)


def _dump_usd(amount: Decimal | None) -> Json:
    if amount is None:
        return "off"
    if amount == int(amount):
        return int(amount)
    text = repr(float(amount))
    if ONE_SEPARATOR.fullmatch(text):
        return f"{text}0"
    return float(amount) if Decimal(text) == amount else str(amount)


SHARE_ABOVE_ZERO = _share("share_above_zero", 0, {"exclusiveMinimum": 0, "maximum": 1})
SHARE_BELOW_ONE = _share("share_below_one", 1, {"minimum": 0, "exclusiveMaximum": 1})

SECONDS: Form[float] = Form(
    _reader(_parse_seconds, Phrase("seconds"), Phrase("write_like", example="300"), _MAX_SECONDS),
    {"type": ["number", "string"], "exclusiveMinimum": 0, "maximum": _MAX_SECONDS},
)

_WRITE_TOKENS = Phrase("write_cap", example="20000000", other="20M")

USD_CAP: Form[Decimal | None] = Form(
    _reader(parse_usd, Phrase("dollars"), Phrase("write_cap", example="25", other="2.50"), MAX_USD),
    {"type": ["number", "string"], "minimum": 0, "examples": ["off"]},
    _dump_usd,
)

TOKEN_CAP: Form[int | None] = Form(
    _reader(parse_tokens, Phrase("count", minimum=1), _WRITE_TOKENS, MAX_COUNT),
    {"type": ["integer", "string"], "minimum": 1, "examples": ["off"]},
    lambda tokens: "off" if tokens is None else tokens,
)
