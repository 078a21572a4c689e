"""What the user and the host say about providers, and the billing class that follows."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Literal

import attrs

from ._providers import METERED, PLANS, PLANS_UNDER_OAUTH, PLANS_WITH_REPORT, spelling_key
from ._tiers import Tier

Billing = Literal["plan", "standard", "payg"]

_ALL_PLANS = PLANS | PLANS_UNDER_OAUTH | PLANS_WITH_REPORT


@attrs.frozen(kw_only=True)
class Rules:
    """The inputs to a rating besides the catalogue. Providers may be spelt in any style."""

    user_tier: Callable[[str, str], Tier | None] | None = None
    """The tier that the user gives to a provider and id, if any."""
    sentinels: Mapping[str, str] = attrs.field(factory=dict)
    """Provider → id of its server-side "Auto" model."""
    sentinel_tiers: Mapping[str, Tier] = attrs.field(factory=dict)
    """Provider → the tier declared for its sentinel; mid where there is none."""
    plan_providers: Collection[str] = ()
    plan_providers_remove: Collection[str] = ()
    payg_providers: Collection[str] = ()
    oauth_providers: Collection[str] = ()
    """Those whose calls are made with a login, not with a key."""
    reporting_providers: Collection[str] = ()
    """Those that have a usage report."""


NO_RULES = Rules()


def billing_class(provider: str, rules: Rules = NO_RULES) -> Billing:
    """Say how a provider bills. What the user lists wins over the built-in lists."""
    removed = _among(provider, rules.plan_providers_remove)
    if _among(provider, rules.plan_providers) and not removed:
        return "plan"
    if _among(provider, rules.payg_providers) or provider in METERED:
        return "payg"
    if not reports_apply(provider, rules):
        return "payg"
    if provider in PLANS_WITH_REPORT and not _among(provider, rules.reporting_providers):
        return "payg"
    if provider in _ALL_PLANS and not removed:
        return "plan"
    return "standard"


def reports_apply(provider: str, rules: Rules = NO_RULES) -> bool:
    """Say whether a provider's reports describe its calls: a login's say nothing of a key's."""
    return provider not in PLANS_UNDER_OAUTH or _among(provider, rules.oauth_providers)


def _among(provider: str, names: Iterable[str]) -> bool:
    key = spelling_key(provider)
    return any(spelling_key(name) == key for name in names)
