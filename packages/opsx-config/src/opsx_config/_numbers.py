"""Reads counts and money from text, in the spellings that people use."""

import re
import unicodedata
from decimal import Decimal
from typing import Literal

from ._diagnostic import quoted

Cause = Literal["ambiguous", "currency", "too_large", "unreadable"]

# Both stay exact in a JSON number and in a 64-bit count of billionths of a dollar.
MAX_COUNT = 10**15
MAX_USD = 10**9

_LONGEST = 60
_OFF = {"off", "no", "false", "none", "unlimited"}
_MULTIPLIERS = {"k": 10**3, "m": 10**6, "b": 10**9, "万": 10**4, "亿": 10**8}
_DOLLAR = re.compile(r"^(?:us\$|\$|usd) ?| ?(?:\$|usd|(?:us )?dollars?|d[oó]lar(?:es)?|美元)$")
_OTHER_CURRENCY = re.compile(r"[€£¥元]|r\$|eur|gbp|cny|rmb|brl")

_PLAIN = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,3})?", re.ASCII)
_DECIMAL_COMMA = re.compile(r"\d+,\d{1,2}|0,\d+", re.ASCII)
_GROUPED = re.compile(r"([1-9]\d{0,2}([,._ '])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?", re.ASCII)
ONE_SEPARATOR = re.compile(r"([1-9]\d{0,2})([.,])(\d{3})", re.ASCII)


class AmountError(ValueError):
    """Text that has no single reading as an amount.

    For an ambiguous one, `readings` holds a plain spelling of each meaning, the larger first.
    """

    def __init__(self, cause: Cause, text: str, readings: tuple[str, ...] = ()) -> None:
        super().__init__(f"{quoted(text)}: {cause}")
        self.cause = cause
        self.readings = readings


def parse_usd(text: str) -> Decimal | None:
    """Read US dollars, such as `25`, `2,50` or `$1,500`. None is no cap. Raises `AmountError`."""
    word = normalise(text)
    if word in _OFF:
        return None
    bare = _DOLLAR.sub("", word)
    if _OTHER_CURRENCY.search(bare):
        raise AmountError("currency", text)
    amount = parse_number(bare, comma_groups=word.startswith("$"))
    if amount > MAX_USD:
        raise AmountError("too_large", text)
    return amount


def parse_tokens(text: str) -> int | None:
    """Read a count of at least 1, such as `20M`. None is no cap. Raises `AmountError`."""
    if normalise(text) in _OFF:
        return None
    return parse_count(text, minimum=1)


def parse_count(text: str, *, minimum: int) -> int:
    """Read a whole number, perhaps with a multiplier."""
    word = normalise(text)
    if scale := _MULTIPLIERS.get(word[-1:]):
        number = parse_number(word[:-1]) * scale
    else:
        number = parse_number(word, comma_groups=True)
    if number > MAX_COUNT:
        raise AmountError("too_large", text)
    if number < minimum or number != int(number):
        raise AmountError("unreadable", text)
    return int(number)


def normalise(text: str) -> str:
    """Put text in lower case, with ordinary digits and spaces in place of full-width ones."""
    # NFKC would turn 10³ into 103.
    if len(text.strip()) > _LONGEST or any(unicodedata.category(char) == "No" for char in text):
        raise AmountError("unreadable", text)
    return unicodedata.normalize("NFKC", text).strip().lower()


def parse_number(word: str, *, comma_groups: bool = False) -> Decimal:
    """Read a number that is not negative from normalised text.

    `1.500` and `1,500` each mean 1.5 in some countries and 1500 in others. Both are refused,
    unless `comma_groups` says that the context settles the second.
    """
    word = word.strip().removeprefix("+")
    if (found := ONE_SEPARATOR.fullmatch(word)) and not (comma_groups and found[2] == ","):
        whole, _, rest = found.groups()
        # With two decimals or four, the smaller reading cannot be taken for the larger.
        decimals = rest[:2] if rest.endswith("0") else f"{rest}0"
        raise AmountError("ambiguous", word, (f"{whole}{rest}", f"{whole}.{decimals}"))
    if _PLAIN.fullmatch(digits := word.replace("_", "")):
        return Decimal(digits)
    if _DECIMAL_COMMA.fullmatch(word):
        return Decimal(word.replace(",", "."))
    if found := _GROUPED.fullmatch(word):
        whole = found[1].replace(found[2], "")
        return Decimal(f"{whole}.{found[3]}" if found[3] else whole)
    raise AmountError("unreadable", word)
