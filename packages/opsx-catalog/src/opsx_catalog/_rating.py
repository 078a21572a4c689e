"""Gives each of the host's models its tier, billing class and cost."""

import functools
from collections.abc import Iterable, Mapping
from typing import TypeVar

import attrs

from ._grading import Grade, Grader, curated
from ._models import HostModel, Prices
from ._names import Name, parse_name, vendor_named
from ._providers import BUILT_IN, LOCAL, spelling_key
from ._rules import NO_RULES, Billing, Rules, billing_class
from ._snapshot import Snapshot, bundled_snapshot
from ._tiers import Tier, TierSource
from ._usability import Unusable, unusable

# Where a fast variant has a list price, it is typically twice the plain one.
_FAST_PREMIUM = 2.0

# The medians of omp's priced models, against the input price.
_OUTPUT_RATIO = 4
_CACHE_READ_RATIO = 0.125

_Value = TypeVar("_Value")


@attrs.frozen
class RatedModel:
    """A host model with all that selection needs to know about it."""

    model: HostModel
    key: str
    """The same for every provider's spelling of the model."""
    vendor: str | None
    version: tuple[int, ...]
    tier: Tier
    tier_source: TierSource
    score: float | None
    billing: Billing
    cost: float
    """Input plus output price per million tokens; for a row priced at zero, the usual price."""
    unusable: Unusable | None
    sentinel: bool

    @property
    def prices(self) -> Prices:
        """The row's prices; for a row priced at zero, `cost` split in the usual proportions."""
        listed = self.model.prices
        if listed.input > 0 or listed.output > 0 or not self.cost:
            return listed
        each = self.cost / (1 + _OUTPUT_RATIO)
        return Prices(each, each * _OUTPUT_RATIO, each * _CACHE_READ_RATIO, each)

    @property
    def provider(self) -> str:
        """The host's provider id."""
        return self.model.provider

    @property
    def id(self) -> str:
        """The host's model id."""
        return self.model.id


def rate(
    models: Iterable[HostModel], snapshot: Snapshot | None = None, rules: Rules = NO_RULES
) -> tuple[RatedModel, ...]:
    """Rate each model, in the order given. No rating depends on the other models."""
    snapshot = snapshot or bundled_snapshot()
    grader = Grader(snapshot)
    terms = functools.cache(functools.partial(_provider_terms, rules=rules))
    rated = []
    for model in models:
        billing, sentinel_id, sentinel_tier = terms(model.provider)
        sentinel = bool(sentinel_id) and model.id.lower() == sentinel_id
        user_tier = rules.user_tier(model.provider, model.id) if rules.user_tier else None
        name = parse_name(model.id, model.name)
        if sentinel:
            grade = Grade(sentinel_tier, "sentinel", None)
        else:
            grade = grader.grade(name, model.score, custom=model.provider not in BUILT_IN)
        rated.append(
            RatedModel(
                model,
                name.key,
                name.vendor or (vendor_named(model.maker) if model.maker else None),
                name.version,
                user_tier or grade.tier,
                "user" if user_tier else grade.source,
                grade.score,
                billing,
                _cost(model, name, snapshot.prices),
                None if sentinel else unusable(model, user_tiered=user_tier is not None),
                sentinel,
            )
        )
    return tuple(rated)


def _provider_terms(provider: str, rules: Rules) -> tuple[Billing, str, Tier]:
    """Return a provider's billing class, and its sentinel's id (or nothing) and tier."""
    sentinel_id = _entry_for(provider, rules.sentinels) or ""
    sentinel_tier = _entry_for(provider, rules.sentinel_tiers) or "mid"
    return billing_class(provider, rules), sentinel_id.lower(), sentinel_tier


def _entry_for(provider: str, table: Mapping[str, _Value]) -> _Value | None:
    key = spelling_key(provider)
    return next((value for name, value in table.items() if spelling_key(name) == key), None)


def _cost(model: HostModel, name: Name, list_prices: Mapping[str, float]) -> float:
    own = max(model.prices.input, 0.0) + max(model.prices.output, 0.0)
    if own or model.provider in LOCAL:
        return round(own, 6)
    usual = list_prices.get(name.key)
    if usual is None and (entry := curated(name.key)) and entry.like:
        usual = list_prices.get(entry.like)
    return (usual or 0.0) * (_FAST_PREMIUM if name.fast else 1.0)
