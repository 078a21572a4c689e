"""Provider ids as people type them, their labels, and their regional twins."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from ._data import read_table

_TABLE = read_table("providers")
_LABELS: Mapping[str, Mapping[str, str]] = _TABLE["labels"]
_SEPARATORS = re.compile(r"[\W_]+")
_WORD_BREAKS = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[\s_]+")

PLANS: frozenset[str] = frozenset(_TABLE["billing"]["plan"])
PLANS_UNDER_OAUTH: frozenset[str] = frozenset(_TABLE["billing"]["plan_under_oauth"])
PLANS_WITH_REPORT: frozenset[str] = frozenset(_TABLE["billing"]["plan_with_report"])
METERED: frozenset[str] = frozenset(_TABLE["billing"]["payg"])
LOCAL: frozenset[str] = frozenset(_TABLE["local"])
BUILT_IN: frozenset[str] = LOCAL.union(*_TABLE["billing"].values())


class Twin(NamedTuple):
    """Two providers that are regional endpoints of the same account."""

    domestic: str
    international: str


TWINS = tuple(Twin(**entry) for entry in _TABLE["twins"])


def spelling_key(name: str) -> str:
    """Reduce a provider's name to what all of its spellings share."""
    return _SEPARATORS.sub("", name).lower()


_BUILT_IN_BY_SPELLING = {spelling_key(provider): provider for provider in BUILT_IN}


def provider_id(name: str, known: Iterable[str] = ()) -> str:
    """Return the id that a name stands for, whatever its letter case and separators.

    The host's own ids in `known` come first, then the built-in ones. Any other name is
    returned in kebab case.
    """
    name = name.strip()
    key = spelling_key(name)
    matches = sorted(provider for provider in known if spelling_key(provider) == key)
    if matches:
        return name if name in matches else matches[0]
    return _BUILT_IN_BY_SPELLING.get(key) or _WORD_BREAKS.sub("-", name).lower()


def provider_label(provider: str, language: str = "en") -> str:
    """Return a short display name, or the id of a provider that has none."""
    labels = _LABELS.get(provider, {})
    return labels.get(language) or labels.get("en", provider)


def collapsed_twins(
    present: Collection[str], same_key: Collection[tuple[str, str]], *, china: bool
) -> dict[str, str]:
    """Map each provider that gives way to the twin that stays.

    `same_key` lists the `TWINS` whose API keys are equal, which is the proof of one account.
    """
    both = [
        twin
        for twin in TWINS
        if twin in same_key and twin.domestic in present and twin.international in present
    ]
    if china:
        return {twin.international: twin.domestic for twin in both}
    return {twin.domestic: twin.international for twin in both}


def twin_lends(same_key: Collection[tuple[str, str]]) -> dict[str, str]:
    """Map each side of a same-key twin to the other, as `Quotas` takes its `lends`."""
    return {
        borrower: lender
        for twin in TWINS
        if twin in same_key
        for borrower, lender in (twin, twin[::-1])
    }
