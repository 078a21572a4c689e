"""What opsx reads from a dispatch's card, and from a user's prompt."""

import re
import unicodedata
from collections.abc import Callable, Collection
from decimal import Decimal

import attrs

from opsx_routing._work import AGENTS, Agent

# Lines are looked for this far into a text, so that a pasted log costs nothing.
_HORIZON = 100_000

# Models decorate: `- **change:** add-login`.
_LINE = re.compile(
    r"^[-+*_#>` \t]{0,12}(change|kind|budget)[*_` \t]{0,6}:[*_`'\" \t]{0,8}(.{1,200})", re.I | re.M
)
_NAME = re.compile(r"([^\s`'\"*,;]+?)[`'\"*.]*(?:\s*$|[,;]|\s+[(#])")
_AMOUNT = re.compile(
    r"(?:US\$|\$|USD)?\s*(\d{1,9}(?:\.\d{1,9})?|\.\d{1,9})(?![\d,]|\.\d)(.*)", re.I
)
_NOT_DOLLARS = re.compile(r"\s*(?:[km]\b|%|tok|min|req|call|turn|sec|hour|e\d)", re.I)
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


def read_card(text: str, is_name: Callable[[str], bool]) -> Card:
    """Read a card. `is_name` says what may be a change's name."""
    lines: dict[str, list[str]] = {"change": [], "kind": [], "budget": []}
    for key, value in _LINE.findall(unicodedata.normalize("NFKC", text[:_HORIZON])):
        lines[key.lower()].append(value.strip())
    names = (found[1] for value in lines["change"] if (found := _NAME.match(value)))
    kinds = (found[0].lower() for value in lines["kind"] if (found := _WORD.match(value)))
    card = Card(next((n for n in names if n != "none" and is_name(n)), None), next(kinds, None))
    for value in lines["budget"][:1]:
        amount = _AMOUNT.match(value)
        if amount and not _NOT_DOLLARS.match(amount[2]):
            return attrs.evolve(card, budget=Decimal(amount[1]))
        if value.strip("`'\"*.").lower() not in ("none", "off", ""):
            return attrs.evolve(card, bad_budget=value)
    return card


def request_of(prompt: str) -> str:
    """Return what the user typed. Of an `/opsx-…` command, that is its arguments."""
    found = _COMMAND.match(prompt) or _ARGUMENTS.search(prompt[:_HORIZON])
    return found[1].strip() if found else prompt


def named_change(
    prompt: str, existing: Collection[str], is_name: Callable[[str], bool]
) -> str | None:
    """Find the change that a prompt names. A prompt that mentions several names none."""
    request = request_of(prompt)[:_HORIZON]
    if named := read_card(request, is_name).change:
        return named
    words = _WORD.findall(request)
    argument = str(words[0]) if words and request != prompt[:_HORIZON] else ""
    if argument in existing or (argument == request and "-" in argument and is_name(argument)):
        return argument
    found = {name for name in _INLINE.findall(request) if name in existing}
    found = found or {word for word in words if "-" in word and word in existing}
    return found.pop() if len(found) == 1 else None


def addressed_agent(prompt: str) -> Agent | None:
    """Return the agent whose exact name, after an `@`, opens a prompt."""
    found = _MENTION.match(prompt)
    return next((agent for agent in AGENTS if found and agent == found[1]), None)
