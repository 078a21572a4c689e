"""What opsx reads from a dispatch's card, and from a user's prompt."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from decimal import Decimal

import attrs

from opsx_routing._work import AGENTS, Agent

# Lines are looked for this far into a text, so that a pasted log costs nothing.
_HORIZON = 100_000
_LONGEST_LINE = 300

# Models decorate: `- **change:** add-login`.
_KEY = r"(change|kind|budget)[*_` \t]{0,6}:[*_`'\" \t]{0,8}"
_LINE = re.compile(rf"(?:\d\d?[.)])?[-+*_#>`•\ufeff \t]{{0,12}}{_KEY}(.*)", re.I)
_NEXT_KEY = re.compile(rf"[,;| \t][*_`]{{0,3}}{_KEY}", re.I)
_NAME = re.compile(
    r"(?:openspec/changes/)?([^\s`'\"*,;]+?)[`'\"*./。]*(?:\s*$|[,;]|\s+[(#|–—]|\s+- )"
)
_AMOUNT = re.compile(
    r"(US\$|\$|USD)?\s*(\d{1,9}(?:\.\d{1,9})?|\.\d{1,9})(?![.,]?\d)[`'\"*_\s]*"
    r"(\$|USD|(?:US )?dollars?|d[oó]lar(?:es)?|美元)?[`'\"*_\s]*(.*)",
    re.I,
)
_NOT_DOLLARS = re.compile(r"\(?(?:[km]\b|%|tok|cent|min|req|call|turn|sec|hour|e\d)", re.I)
_REMARK = re.compile(r"$|[.,;(#|。–—]|- |max|total|hard|at most", re.I)
_NO_BUDGET = ("none", "off", "n/a", "null", "unlimited", "no limit", "")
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
    lines: dict[str, list[tuple[str, bool]]] = {"change": [], "kind": [], "budget": []}
    for key, value, fenced in _entries(text):
        lines[key].append((value, fenced))
    names = (found[1] for value, _ in lines["change"] if (found := _NAME.match(value)))
    kinds = (found[0].lower() for value, _ in lines["kind"] if (found := _WORD.match(value)))
    names = (name for name in names if name not in ("none", "null") and is_name(name))
    card = Card(next(names, None), next(kinds, None))
    for value, fenced in lines["budget"]:
        if amount := _dollars(value):
            return attrs.evolve(card, budget=amount)
        if value.strip("`'\"*.").lower() in _NO_BUDGET:
            break
        # Quoted code may have a field of that name.
        if not fenced:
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


def _entries(text: str) -> Iterator[tuple[str, str, bool]]:
    """Yield each key and value, and whether it is in a code fence. A line may hold several."""
    fenced = False
    for line in text[:_HORIZON].splitlines():
        if line.lstrip().startswith(("```", "~~~")):
            fenced = not fenced
        elif found := _LINE.match(unicodedata.normalize("NFKC", line[:_LONGEST_LINE])):
            parts = [found[1], *_NEXT_KEY.split(found[2])]
            for key, value in zip(parts[::2], parts[1::2], strict=True):
                yield key.lower(), value.strip(" \t,;|"), fenced


def _dollars(value: str) -> Decimal | None:
    """A bare number that a word follows may count anything: `50 cents`, `200 lines`."""
    found = _AMOUNT.match(value)
    if not found or _NOT_DOLLARS.match(found[4]):
        return None
    return Decimal(found[2]) if found[1] or found[3] or _REMARK.match(found[4]) else None
