"""The filters, as one table in the order in which they apply.

Each takes the whole list and returns those that stay, so one that is off costs nothing.
"""

from collections.abc import Callable, Collection, Sequence
from typing import Literal

import attrs

from opsx_select._candidate import Candidate
from opsx_select._patterns import Globs, ProviderModels, Selector
from opsx_select._policy import Policy
from opsx_select._redundancy import drop_superseded, keep_one_per_tier, superseded_by, tier_held_by

FilterName = Literal[
    "usable",
    "excluded_providers",
    "model_allowlist",
    "provider_models",
    "unreachable",
    "exhausted",
    "regional_twin",
    "china",
    "selector",
    "vision",
    "superseded",
    "one_per_tier",
]

Candidates = Sequence[Candidate]

_CHINA_EXCLUDES = ("gpt", "claude", "openai", "anthropic")


@attrs.frozen
class Filter:
    """A named step. One that compares candidates can also say who displaced a loser."""

    name: FilterName
    keep: Callable[[Candidates, Policy], Candidates]
    rivals: Callable[[Candidates], Callable[[Candidate], Candidate]] | None = None


def _without_providers(pool: Candidates, names: Collection[str]) -> Candidates:
    return [c for c in pool if c.provider.casefold() not in names] if names else pool


def _usable(pool: Candidates, policy: Policy) -> Candidates:
    return [c for c in pool if c.unusable is None]


def _not_excluded(pool: Candidates, policy: Policy) -> Candidates:
    return _without_providers(pool, policy.excluded_providers)


def _allowlisted(pool: Candidates, policy: Policy) -> Candidates:
    if not policy.model_allowlist:
        return pool
    allowed = Globs(policy.model_allowlist)
    return [c for c in pool if allowed.matches(c.provider, c.id)]


def _listed_for_provider(pool: Candidates, policy: Policy) -> Candidates:
    if not policy.provider_models:
        return pool
    lists = {name: ProviderModels(patterns) for name, patterns in policy.provider_models.items()}
    return [
        c
        for c in pool
        if (listed := lists.get(c.provider.casefold())) is None or listed.matches(c.provider, c.id)
    ]


def _reachable(pool: Candidates, policy: Policy) -> Candidates:
    if not (down := policy.unreachable):
        return pool
    return [c for c in _without_providers(pool, down) if c.model.casefold() not in down]


def _with_quota(pool: Candidates, policy: Policy) -> Candidates:
    return [c for c in pool if c.remaining is None or c.remaining > 0.0]


def _not_collapsed(pool: Candidates, policy: Policy) -> Candidates:
    return _without_providers(pool, policy.collapsed)


def _served_in_china(pool: Candidates, policy: Policy) -> Candidates:
    if not policy.china:
        return pool
    families = Selector(_CHINA_EXCLUDES)
    # The vendor catches what the name does not give away, such as a reseller's `o3`.
    return [
        c
        for c in pool
        if (c.vendor or "").casefold() not in _CHINA_EXCLUDES
        and not families.matches(c.provider, c.id)
    ]


def _selected(pool: Candidates, policy: Policy) -> Candidates:
    if not policy.selectors:
        return pool
    selector = Selector(policy.selectors)
    return [c for c in pool if selector.matches(c.provider, c.id)]


def _with_vision(pool: Candidates, policy: Policy) -> Candidates:
    return [c for c in pool if c.vision]


STEPS = (
    Filter("usable", _usable),
    Filter("excluded_providers", _not_excluded),
    Filter("model_allowlist", _allowlisted),
    Filter("provider_models", _listed_for_provider),
    Filter("unreachable", _reachable),
    Filter("exhausted", _with_quota),
    Filter("regional_twin", _not_collapsed),
    Filter("china", _served_in_china),
    Filter("selector", _selected),
    Filter("vision", _with_vision),
    Filter("superseded", lambda pool, _: drop_superseded(pool), superseded_by),
    Filter("one_per_tier", lambda pool, _: keep_one_per_tier(pool), tier_held_by),
)

FILTERS: tuple[FilterName, ...] = tuple(step.name for step in STEPS)
