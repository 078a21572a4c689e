"""The two filters that compare a provider's models with each other.

Neither compares across billing classes: a metered model must not push out a plan's. Sentinels
take no part, because their price and score say nothing about the model behind them.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

from opsx_select._candidate import Candidate

_line = attrgetter("provider", "billing", "vendor")
_slot = attrgetter("provider", "billing", "level")


def drop_superseded(pool: Sequence[Candidate]) -> list[Candidate]:
    """Drop each model whose line has a better-scored one, of no lower tier and no dearer."""
    kept = [c for c in pool if c.score is None or c.vendor is None or c.sentinel]
    rated = [c for c in pool if c.score is not None and c.vendor is not None and not c.sentinel]
    rated.sort(key=attrgetter("score"), reverse=True)
    # Superseding is transitive, so it is enough to compare with those that stayed.
    leaders: dict[object, list[Candidate]] = defaultdict(list)
    for c in rated:
        line = leaders[c.provider, c.billing, c.vendor]
        for leader in line:
            if leader.cost <= c.cost and leader.level >= c.level and leader.score != c.score:
                if c.tier_fixed:
                    kept.append(c)
                break
        else:
            line.append(c)
            kept.append(c)
    return kept


def superseded_by(pool: Sequence[Candidate]) -> Callable[[Candidate], Candidate]:
    """Return a look-up from a superseded model to the best one that supersedes it."""
    lines = defaultdict(list)
    for c in sorted(pool, key=_merit):
        if not c.sentinel:
            lines[_line(c)].append(c)
    return lambda loser: next(
        c for c in lines[_line(loser)] if c.cost <= loser.cost and c.level >= loser.level
    )


def keep_one_per_tier(pool: Sequence[Candidate]) -> list[Candidate]:
    """Keep each provider's best model in each tier, and every sentinel."""
    sentinels = []
    holders: dict[object, Candidate] = {}
    for c in pool:
        if c.sentinel:
            sentinels.append(c)
            continue
        slot = c.provider, c.billing, c.level
        holder = holders.setdefault(slot, c)
        if holder is not c and _outranks(c, holder):
            holders[slot] = c
    return [*holders.values(), *sentinels]


def tier_held_by(pool: Sequence[Candidate]) -> Callable[[Candidate], Candidate]:
    """Return a look-up from a model to the one that holds its provider's place in its tier."""
    holders = {_slot(c): c for c in keep_one_per_tier(pool) if not c.sentinel}
    return lambda loser: holders[_slot(loser)]


def _outranks(a: Candidate, b: Candidate) -> bool:
    return _merit(a) < _merit(b)


def _merit(c: Candidate) -> tuple[Any, ...]:
    return (
        1.0 if c.score is None else -c.score,
        [-part for part in c.version] + [1],
        c.cost,
        -0.5 if c.remaining is None else -c.remaining,
        c.id,
        c,
    )
