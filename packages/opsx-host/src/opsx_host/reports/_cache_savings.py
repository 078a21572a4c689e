"""Estimates what the cache saved. The ledger holds no rates, so they come from the catalogue."""

from collections.abc import Collection

from opsx_catalog import HostModel, RatedModel, bundled_models, bundled_providers, rate
from opsx_host.ledger import Scope, Store
from opsx_render.efficiency import Amounts, CacheSavings
from opsx_routing import cache


def cache_savings(store: Store, scope: Scope) -> CacheSavings | None:
    """Sum the savings of each model, or return `None` if no call used a cache."""
    # One model may be billed on one account and on a plan on another.
    groups = store.totals(scope, ["model", "account"])
    used = [(name, it) for (name, _), it in groups.items() if it.cache_read or it.cache_write]
    if not used:
        return None
    models = _rated({name for name, _ in used})
    billed, plan, unpriced = [], [], set()
    for name, spend in used:
        # As when a call is booked, only a plan's model may take the usual price of its name.
        prices = models[name].model.prices if spend.billed else models[name].prices
        if not (spend.value and prices.input > 0):
            unpriced.add(name)
            continue
        saved = cache.saving(spend.cache_read, spend.cache_write, prices)
        billed.append(saved * spend.billed // spend.value)
        plan.append(saved - billed[-1])
    amounts = Amounts(sum(billed), sum(plan), incomplete=bool(unpriced)) if billed else None
    return CacheSavings(amounts, tuple(sorted(unpriced)))


def _rated(names: Collection[str]) -> dict[str, RatedModel]:
    """Rate each model by its bundled row, or by its name alone if it has none."""
    parts = {name: name.partition("/") for name in names}
    providers = {provider for provider, _, _ in parts.values()}.intersection(bundled_providers())
    listed = {model.selector: model for model in bundled_models(providers)}
    models = [
        listed.get(name, HostModel(provider, id)) for name, (provider, _, id) in parts.items()
    ]
    return dict(zip(parts, rate(models), strict=True))
