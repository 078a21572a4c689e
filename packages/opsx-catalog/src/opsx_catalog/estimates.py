"""How often a model solves a coding task, and what one attempt costs.

Measured models have their public figures. The others are read off a curve over score and price.
"""

import functools
import json
import math
from collections.abc import Mapping
from typing import Literal

import attrs

from ._data import DATA_DIR
from ._names import parse_name
from ._rating import RatedModel
from ._snapshot import Snapshot, bundled_snapshot

__all__ = ["Curve", "Estimate", "Measurements", "bundled_measurements", "estimate"]

MEASUREMENTS_FILE = "measurements.json"

#: The model's own measurement, that of an earlier revision, or the curve.
Source = Literal["measured", "revision", "curve"]


@attrs.frozen
class Estimate:
    """The share of tasks solved, and the US dollars of one attempt at the row's own prices."""

    success: float
    usd: float
    source: Source


@attrs.frozen
class Curve:
    """Weights of 1, the score and the price's logarithm, for the odds of success and the cost."""

    log_odds: tuple[float, ...]
    log_usd: tuple[float, ...]

    def at(self, score: float, price: float) -> tuple[float, float]:
        """Return the success and the cost of a model. `price` is input plus output, above zero."""
        terms = (1, score, math.log(price))
        odds, usd = (
            math.exp(sum(weight * term for weight, term in zip(weights, terms, strict=True)))
            for weights in (self.log_odds, self.log_usd)
        )
        return odds / (1 + odds), usd


@attrs.frozen
class Measurements:
    """Public results by canonical key: success, cost, and the list price then (0 if unknown)."""

    date: str
    credit: str
    curve: Curve
    models: Mapping[str, tuple[float, float, float]]


@functools.cache
def bundled_measurements() -> Measurements:
    """Return the measurements that ship with the package."""
    data = json.loads((DATA_DIR / MEASUREMENTS_FILE).read_bytes())
    models = {key: (it["success"], it["usd"], it["price"]) for key, it in data["models"].items()}
    curve = Curve(tuple(data["curve"]["log_odds"]), tuple(data["curve"]["log_usd"]))
    return Measurements(data["date"], data["credit"], curve, models)


def estimate(
    rated: RatedModel, snapshot: Snapshot | None = None, measured: Measurements | None = None
) -> Estimate | None:
    """Estimate a model, unless it has neither a measurement nor a score and a price.

    The tokens that a task takes depend on the model and not on its seller, so the cost is found at
    the usual price and then scaled to the row's.
    """
    snapshot, measured = snapshot or bundled_snapshot(), measured or bundled_measurements()
    if rated.key in measured.models:
        return _as_measured(rated, measured.models[rated.key], "measured")
    price = snapshot.prices.get(rated.key) or rated.cost
    if rated.score is None or price <= 0:
        return None
    # A catalogue may have moved to another scale of scores since the curve was fitted.
    score = rated.score * bundled_snapshot().cuts.top / (snapshot.cuts.top or 1)
    success, usd = measured.curve.at(min(score, 100), price)
    # A new revision is taken to be no weaker than one that was measured, and then to work as hard.
    earlier = [
        _as_measured(rated, measured.models[key], "revision")
        for key in _earlier_revisions(rated.key, measured)
    ]
    by_curve = Estimate(success, usd * rated.cost / price, "curve")
    return max([by_curve, *earlier], key=lambda found: found.success)


def _as_measured(
    rated: RatedModel, figures: tuple[float, float, float], source: Source
) -> Estimate:
    success, usd, price = figures
    return Estimate(success, usd * rated.cost / price if price else usd, source)


def _earlier_revisions(key: str, measured: Measurements) -> list[str]:
    name = _name(key)
    return [
        other
        for other in measured.models
        if _name(other).line == name.line and _name(other).version < name.version
    ]


_name = functools.lru_cache(maxsize=4096)(parse_name)
