"""What the user and the host say about providers, and the billing class that follows."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Literal

import attrs

from ._providers import METERED, PLANS, PLANS_UNDER_OAUTH, spelling_key
from ._tiers import Tier

Billing = Literal["plan", "standard", "payg"]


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


NO_RULES = Rules()


def billing_class(provider: str, rules: Rules = NO_RULES) -> Billing:
    """Say how a provider bills. What the user lists wins over the built-in lists."""
    key = spelling_key(provider)

    def among(names: Iterable[str]) -> bool:
        return any(spelling_key(name) == key for name in names)

    removed = among(rules.plan_providers_remove)
    if among(rules.plan_providers) and not removed:
        return "plan"
    if among(rules.payg_providers) or provider in METERED:
        return "payg"
    if provider in PLANS_UNDER_OAUTH and not among(rules.oauth_providers):
        return "payg"
    if (provider in PLANS or provider in PLANS_UNDER_OAUTH) and not removed:
        return "plan"
    return "standard"
