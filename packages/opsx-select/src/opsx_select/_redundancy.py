"""The two filters that compare a provider's models with each other.

Neither compares across billing classes: a metered model must not push out a plan's. Sentinels
take no part, because their price and score say nothing about the model behind them.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import reduce
from operator import attrgetter

from opsx_select._candidate import Candidate
from opsx_select._order import UNKNOWN_QUOTA


def drop_superseded(pool: Sequence[Candidate]) -> list[Candidate]:
    """Drop each model whose vendor has a better-scored one, of no lower tier and no dearer."""
    kept = [c for c in pool if c.score is None or c.vendor is None or c.sentinel]
    if len(kept) == len(pool):
        return kept
    rated = [c for c in pool if c.score is not None and c.vendor is not None and not c.sentinel]
    rated.sort(key=attrgetter("score"), reverse=True)
    # Superseding is transitive, so it is enough to compare with those that stayed.
    leaders: dict[str, list[Candidate]] = defaultdict(list)
    for c in rated:
        line = leaders[c._vendor_group]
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
    for c in drop_superseded(pool):
        if not c.sentinel:
            lines[c._vendor_group].append(c)
    return lambda loser: reduce(
        lambda best, c: c if _outranks(c, best) else best,
        (c for c in lines[loser._vendor_group] if c.cost <= loser.cost and c.level >= loser.level),
    )


def keep_one_per_tier(pool: Sequence[Candidate]) -> list[Candidate]:
    """Keep each provider's best model in each tier, and every sentinel."""
    sentinels = []
    holders: dict[str, Candidate] = {}
    for c in pool:
        if c.sentinel:
            sentinels.append(c)
            continue
        holder = holders.setdefault(c._tier_group, c)
        if holder is not c and _outranks(c, holder):
            holders[c._tier_group] = c
    return [*holders.values(), *sentinels]


def tier_held_by(pool: Sequence[Candidate]) -> Callable[[Candidate], Candidate]:
    """Return a look-up from a model to the one that holds its provider's place in its tier."""
    holders = {c._tier_group: c for c in keep_one_per_tier(pool) if not c.sentinel}
    return lambda loser: holders[loser._tier_group]


def _outranks(a: Candidate, b: Candidate) -> bool:
    """Compare by best score, newest version and lowest cost, then by quota left and name."""
    if a.score != b.score:
        return b.score is None or (a.score is not None and a.score > b.score)
    if a.version != b.version:
        return a.version > b.version
    if a.cost != b.cost:
        return a.cost < b.cost
    return (-_quota(a), a.id, a) < (-_quota(b), b.id, b)


def _quota(c: Candidate) -> float:
    return UNKNOWN_QUOTA if c.remaining is None else c.remaining
