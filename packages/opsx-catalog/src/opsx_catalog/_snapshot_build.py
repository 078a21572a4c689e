"""Condenses a catalogue into a snapshot."""

import datetime
from collections import defaultdict
from collections.abc import Iterable, Mapping

import attrs

from ._errors import CatalogError
from ._models import HostModel
from ._names import parse_name, revision_of
from ._snapshot import Snapshot, bundled_snapshot
from ._tiers import Cuts
from ._usability import unusable

# With fewer models in common, a changed score says more about the model than about the scale.
_ENOUGH_TO_COMPARE_SCALES = 20


def build_snapshot(models: Iterable[HostModel], date: datetime.date, source: str) -> Snapshot:
    """Condense the host's *whole* catalogue, not only the models that the user can reach.

    Rows carry scores on two scales, and only the lowest over all providers is comparable.
    """
    from statistics import median  # Too slow to import at every start.

    scores: dict[str, float] = {}
    plain_prices: defaultdict[str, list[float]] = defaultdict(list)
    fast_prices: defaultdict[str, list[float]] = defaultdict(list)
    for model in models:
        if unusable(model, user_tiered=True) not in (None, "no-tools"):
            continue
        name = parse_name(model.id, model.name)
        if model.score is not None:
            scores[name.key] = min(model.score, scores.get(name.key, model.score))
        if (price := model.prices.input + model.prices.output) > 0:
            (fast_prices if name.fast else plain_prices)[name.key].append(price)
    if not scores:
        raise CatalogError(
            source, "no model has an `int` score (`omp models --json` leaves the scores out)"
        )
    scores = _capped_by_successors(scores)
    bundled = bundled_snapshot()
    cuts = bundled.cuts
    ratios = [scores[key] / old for key, old in bundled.scores.items() if old and key in scores]
    if len(ratios) >= _ENOUGH_TO_COMPARE_SCALES:
        # The cuts move with the scale, so that a new benchmark version keeps the tiers apart.
        cuts = Cuts(*(round(cut * median(ratios), 1) for cut in attrs.astuple(cuts)))
    return Snapshot(
        date=date,
        source=source,
        credit=bundled.credit,
        cuts=cuts,
        scores=dict(sorted(scores.items())),
        prices={
            key: round(median(prices), 6)
            for key, prices in sorted((fast_prices | plain_prices).items())
        },
    )


def _capped_by_successors(scores: Mapping[str, float]) -> dict[str, float]:
    """Let no revision outscore a later one of its generation.

    Where one does, it is by a point or two, and users expect the later one to be picked.
    """
    lowest: dict[tuple[str, tuple[int, ...]], float] = {}
    capped = {}
    for key in sorted(scores, key=revision_of, reverse=True):
        line, version = revision_of(key)
        generation = (line, version[:1])
        capped[key] = lowest[generation] = min(scores[key], lowest.get(generation, scores[key]))
    return capped
