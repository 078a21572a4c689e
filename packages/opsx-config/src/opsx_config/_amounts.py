"""Values that are numbers: counts, shares and caps."""

from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import TypeVar

from ._diagnostic import Rejected, quoted
from ._form import Form, Json, Place, mismatch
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
from ._slips import lookalike

T = TypeVar("T")


def _reader(
    parse: Callable[[str], T], expected: str, fix: str, most: int
) -> Callable[[Node, Place], T]:
    """Read a node with `parse`, and put its errors in words."""

    def read(node: Node, place: Place) -> T:
        if not isinstance(node, Scalar):
            raise mismatch(node, expected, fix)
        try:
            return parse(node.text)
        except AmountError as error:
            text = quoted(node.text)
            match error.cause:
                case "ambiguous":
                    choice = " or ".join(error.readings)
                    problem = Rejected(f"{text} is ambiguous.", f"Write {choice}.")
                case "currency":
                    problem = Rejected(
                        f"{text} is in another currency.", "Convert it to US dollars."
                    )
                case "too_large":
                    problem = mismatch(node, f"at most {most:,}", fix)
                case "unreadable":
                    problem = lookalike(node.text) or mismatch(node, expected, fix)
            raise problem from error

    return read


def count(minimum: int, example: str) -> Form[int]:
    """A whole number, perhaps with a multiplier as in `20M`."""
    read = _reader(
        partial(parse_count, minimum=minimum),
        f"a whole number of at least {minimum}",
        f"Write one such as {example}.",
        MAX_COUNT,
    )
    return Form(read, {"type": "integer", "minimum": minimum})


def share(*, zero: bool, one: bool) -> Form[float]:
    """A fraction or a percentage. `zero` and `one` say whether each end is allowed."""
    span = f"{'at least' if zero else 'above'} 0 and {'at most' if one else 'below'} 1"
    fix = "Write a fraction such as 0.5, or a percentage such as 50%."

    def parse(text: str) -> float:
        word = normalise(text)
        number = parse_number(word.removesuffix("%"))
        value = float(number / 100 if word.endswith("%") else number)
        if value > 1 or (value == 0 and not zero) or (value == 1 and not one):
            raise AmountError("unreadable", text)
        return value

    return Form(
        _reader(parse, f"a share {span}", fix, 1),
        {
            "type": ["number", "string"],
            "pattern": "%$",
            "minimum" if zero else "exclusiveMinimum": 0,
            "maximum" if one else "exclusiveMaximum": 1,
        },
    )


def _dump_usd(amount: Decimal | None) -> Json:
    if amount is None:
        return "off"
    if amount == int(amount):
        return int(amount)
    text = repr(float(amount))
    if ONE_SEPARATOR.fullmatch(text):
        return f"{text}0"
    return float(amount) if Decimal(text) == amount else str(amount)


USD_CAP: Form[Decimal | None] = Form(
    _reader(parse_usd, "an amount of US dollars", "Write one such as 25 or 2.50, or off.", MAX_USD),
    {"type": ["number", "string"], "minimum": 0, "examples": ["off"]},
    _dump_usd,
)

TOKEN_CAP: Form[int | None] = Form(
    _reader(
        parse_tokens,
        "a whole number of at least 1",
        "Write one such as 20000000 or 20M, or off.",
        MAX_COUNT,
    ),
    {"type": ["integer", "string"], "minimum": 1, "examples": ["off"]},
    lambda tokens: "off" if tokens is None else tokens,
)
