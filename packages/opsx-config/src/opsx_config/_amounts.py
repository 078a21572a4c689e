"""Values that are numbers, in the spellings that people use for counts, money and shares."""

import re
from decimal import Decimal
from typing import TypeVar

from ._diagnostic import Rejected, quoted
from ._form import Form, Json, Place, mismatch, text_of
from ._nodes import Node, Scalar

T = TypeVar("T")

# Both stay exact in a JSON number and in a 64-bit count of billionths of a dollar.
_MAX_COUNT = 10**15
_MAX_USD = 10**9

_OFF = {"off", "no", "false", "none", "unlimited"}
_MULTIPLIERS = {"k": 10**3, "m": 10**6, "b": 10**9, "万": 10**4, "亿": 10**8}
_DOLLAR = re.compile(r"^(?:us\$|\$|usd) ?| ?(?:\$|usd|美元)$")
_OTHER_CURRENCY = re.compile(r"[€£¥￥元]|r\$|eur|gbp|cny|rmb|brl")

_PLAIN = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,3})?", re.ASCII)
_DECIMAL_COMMA = re.compile(r"\d+,\d{1,2}|0,\d+", re.ASCII)
_GROUPED = re.compile(r"([1-9]\d{0,2}([,._ '])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?", re.ASCII)
_ONE_SEPARATOR = re.compile(r"([1-9]\d{0,2})([.,])(\d{3})", re.ASCII)


def _number(text: str, *, comma_groups: bool = False) -> Decimal | None:
    """A number that is not negative.

    `1.500` and `1,500` each mean 1.5 in some countries and 1500 in others. Both are refused,
    unless `comma_groups` says that the context settles the second.
    """
    text = text.strip().removeprefix("+")
    if len(text) > 40:
        return None
    if (found := _ONE_SEPARATOR.fullmatch(text)) and not (comma_groups and found[2] == ","):
        whole, _, rest = found.groups()
        small = f"{whole}.{rest}0" if rest[-1] != "0" else f"{whole}.{rest[:2]}"
        raise Rejected(f"{quoted(text)} is ambiguous.", f"Write {whole}{rest} or {small}.")
    if _PLAIN.fullmatch(digits := text.replace("_", "")):
        return Decimal(digits)
    if _DECIMAL_COMMA.fullmatch(text):
        return Decimal(text.replace(",", "."))
    if found := _GROUPED.fullmatch(text):
        whole = found[1].replace(found[2], "")
        return Decimal(f"{whole}.{found[3]}" if found[3] else whole)
    return None


def count(minimum: int, example: str) -> Form[int]:
    """A whole number, perhaps with a multiplier as in `20M`."""
    wanted = (f"a whole number of at least {minimum}", f"Write one such as {example}.")

    def read(node: Node, place: Place) -> int:
        text = text_of(node, *wanted).lower()
        scale = _MULTIPLIERS.get(text[-1:], 1)
        number = _number(text[:-1] if scale > 1 else text, comma_groups=scale == 1)
        if number is None or (number := number * scale) < minimum:
            raise mismatch(node, *wanted)
        if number > _MAX_COUNT:
            raise mismatch(node, f"at most {_MAX_COUNT:,}", wanted[1])
        if number != int(number):
            raise mismatch(node, *wanted)
        return int(number)

    return Form(read, {"type": "integer", "minimum": minimum})


def share(*, zero: bool, one: bool) -> Form[float]:
    """A fraction or a percentage. `zero` and `one` say whether each end is allowed."""
    span = f"{'at least' if zero else 'above'} 0 and {'at most' if one else 'below'} 1"
    wanted = (f"a share {span}", "Write a fraction such as 0.5, or a percentage such as 50%.")

    def read(node: Node, place: Place) -> float:
        text = text_of(node, *wanted)
        number = _number(text.removesuffix("%"))
        if number is None:
            raise mismatch(node, *wanted)
        value = float(number / 100 if text.endswith("%") else number)
        if value > 1 or (value == 0 and not zero) or (value == 1 and not one):
            raise mismatch(node, *wanted)
        return value

    return Form(
        read,
        {
            "type": ["number", "string"],
            "pattern": "%$",
            "minimum" if zero else "exclusiveMinimum": 0,
            "maximum" if one else "exclusiveMaximum": 1,
        },
    )


def _read_usd(node: Node, place: Place) -> Decimal:
    wanted = ("an amount of US dollars", "Write one such as 25 or 2.50, or off.")
    text = text_of(node, *wanted).lower()
    bare = _DOLLAR.sub("", text)
    if _OTHER_CURRENCY.search(bare):
        raise Rejected(f"{quoted(text)} is in another currency.", "Convert it to US dollars.")
    number = _number(bare, comma_groups=text.startswith("$"))
    if number is None:
        raise mismatch(node, *wanted)
    if number > _MAX_USD:
        raise mismatch(node, f"at most {_MAX_USD:,}", "Write off for no cap.")
    return number


def _dump_usd(amount: Decimal) -> Json:
    if amount == int(amount):
        return int(amount)
    text = repr(float(amount))
    if _ONE_SEPARATOR.fullmatch(text):
        return f"{text}0"
    return float(amount) if Decimal(text) == amount else str(amount)


def cap(amount: Form[T]) -> Form[T | None]:
    """An amount, or `off` for no cap."""

    def read(node: Node, place: Place) -> T | None:
        if isinstance(node, Scalar) and node.text.strip().lower() in _OFF:
            return None
        return amount.read(node, place)

    return Form(
        read,
        {**amount.schema, "type": [amount.schema["type"], "string"], "examples": ["off"]},
        lambda value: "off" if value is None else amount.dump(value),
    )


USD = Form(_read_usd, {"type": "number", "minimum": 0}, _dump_usd)
