"""What opsx reads from a dispatch's card, and from a user's prompt."""

import re
from collections.abc import Callable, Collection
from decimal import Decimal

import attrs

from opsx_routing._card_lines import HORIZON, NOTHING, card_lines
from opsx_routing._work import AGENTS, Agent
from opsx_routing.changes import stated_change

__all__ = ["Card", "addressed_agent", "named_change", "read_card", "request_of"]

_MARKUP = "`'\"*_ "
_AMOUNT = re.compile(
    r"(US\$|\$|USD)?\s*(\.?\d(?:[\d.,_]*\d)?)[`'\"*_\s]*"
    r"(\$|USD|(?:US )?dollars?|d[oó]lar(?:es)?|美元)?[`'\"*_\s]*(.*)",
    re.I,
)
_PLAIN_NUMBER = re.compile(r"\$?\d{0,9}\.?\d{1,9}(?<!\d{10})")
_NOT_DOLLARS = re.compile(r"\(?(?:[km]\b|[%万亿]|tok|cent|min|req|call|turn|sec|hour|e\d)", re.I)
_REMARK = re.compile(r"$|[.,;(#|。–—]|- |max|total|hard|at most", re.I)
_NO_BUDGET = (*NOTHING, "off", "unlimited", "no limit")
_ARGUMENTS = re.compile(r"^\*\*Provided arguments\*\*:(.*?)(?:\n\n\*\*|\Z)", re.M | re.S)
_COMMAND = re.compile(r"\s*/opsx[-:][a-z]+\b(.*)", re.S)
_INLINE = re.compile(r"\bchange:\s*[`'\"]?([a-z0-9-]+)", re.I)
_WORD = re.compile(r"[A-Za-z0-9_]+(?:-[A-Za-z0-9_]+)*")
_MENTION = re.compile(r"\s*@([a-z-]+)(?![A-Za-z0-9_/-]|\.\w)")


@attrs.frozen
class Card:
    """The first `change:`, `kind:` and `budget:` line of a text. `budget` is in US dollars."""

    change: str | None = None
    kind: str | None = None
    budget: Decimal | None = None
    #: A `budget:` line that names no amount of dollars.
    bad_budget: str | None = None


def _plain_dollars(text: str) -> Decimal:
    if not _PLAIN_NUMBER.fullmatch(text):
        raise ValueError(text)
    return Decimal(text.removeprefix("$"))


def read_card(
    text: str,
    is_name: Callable[[str], bool],
    dollars: Callable[[str], Decimal | None] = _plain_dollars,
) -> Card:
    """Read a card. `is_name` says what may be a change's name.

    `dollars` parses an amount. It returns `None` for no limit, or raises `ValueError`.
    """
    lines = list(card_lines(text))
    kinds = (_WORD.match(value) for key, value, _ in lines if key == "kind")
    kind = next((found[0].lower() for found in kinds if found), None)
    card = Card(stated_change(text, (), is_name).new_name, kind)
    for key, value, fenced in lines:
        if key != "budget":
            continue
        try:
            return attrs.evolve(card, budget=_budget(value, dollars))
        except ValueError:
            # Quoted code may have a field of that name.
            if not fenced:
                return attrs.evolve(card, bad_budget=value)
    return card


def request_of(prompt: str) -> str:
    """Return what the user typed. Of an `/opsx-…` command, that is its arguments."""
    found = _COMMAND.match(prompt) or _ARGUMENTS.search(prompt[:HORIZON])
    return found[1].strip() if found else prompt


def named_change(
    prompt: str, existing: Collection[str], is_name: Callable[[str], bool]
) -> str | None:
    """Find the change that a prompt names. A prompt that mentions several names none."""
    request = request_of(prompt)[:HORIZON]
    stated = stated_change(request, existing, is_name)
    if len(stated.names) == 1:
        return stated.names[0]
    if stated.new_name:
        return stated.new_name
    words = _WORD.findall(request)
    argument = str(words[0]) if words and request != prompt[:HORIZON] else ""
    if argument in existing or (argument == request and "-" in argument and is_name(argument)):
        return argument
    found = {name for name in _INLINE.findall(request) if name in existing}
    found = found or {word for word in words if "-" in word and word in existing}
    return found.pop() if len(found) == 1 else None


def addressed_agent(prompt: str) -> Agent | None:
    """Return the agent whose exact name, after an `@`, opens a prompt."""
    found = _MENTION.match(prompt)
    return next((agent for agent in AGENTS if found and agent == found[1]), None)


def _budget(value: str, dollars: Callable[[str], Decimal | None]) -> Decimal | None:
    if value.strip(f"{_MARKUP}.").lower() in _NO_BUDGET:
        return None
    amount = dollars(_without_remark(value))
    if amount is not None and amount <= 0:
        raise ValueError(value)
    return amount


def _without_remark(value: str) -> str:
    """A bare number that a word follows may count anything: `50 cents`, `200 lines`."""
    found = _AMOUNT.match(value)
    if not found or _NOT_DOLLARS.match(found[4]):
        return value.strip(_MARKUP)
    before, number, after, rest = found.groups()
    if before or after or _REMARK.match(rest):
        return f"${number}" if before == "$" else number
    return value.strip(_MARKUP)
