"""Rates and ratios with intervals, from samples that come in clusters.

Attempts on one work item share its difficulty, so the work item is the independent unit. The spread
of an estimate is found by leaving out one cluster at a time (the jackknife).
"""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean

import attrs

#: A numerator and a denominator, summed over one work item.
Cluster = tuple[int, int]

# With fewer clusters than this, their spread says too little to bound a ratio.
_FEWEST = 5


@attrs.frozen
class Estimate:
    """A figure and its interval. `high` is infinite if the data do not bound it."""

    value: float
    low: float
    high: float


def rate(clusters: Sequence[Cluster], tail: float) -> Estimate:
    """Wilson's interval, on the number of independent trials that the clusters are worth.

    `tail` is the chance left outside each end.
    """
    hits, trials = map(sum, zip(*clusters, strict=True))
    share, worth = hits / trials, float(len(clusters))
    if len(clusters) >= _FEWEST and 0 < share < 1:
        spread = _variance([(hits - h) / (trials - n) for h, n in clusters])
        worth = min(trials, share * (1 - share) / spread) if spread else trials
    weight = _student(tail, max(len(clusters), _FEWEST) - 1) ** 2 / worth
    middle = (share + weight / 2) / (1 + weight)
    half = math.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    return Estimate(share, max(0, min(share, middle - half)), min(1, max(share, middle + half)))


def ratio(clusters: Sequence[Cluster], tail: float) -> Estimate:
    """A ratio of sums. Its interval is taken on the log scale, because costs are skewed."""
    top, bottom = map(sum, zip(*clusters, strict=True))
    value = top / bottom if bottom else math.inf
    if sum(1 for a, b in clusters if a and b) < _FEWEST:
        return Estimate(value, 0, math.inf)
    spread = _variance([math.log((top - a) / (bottom - b)) for a, b in clusters])
    factor = math.exp(_student(tail, len(clusters) - 1) * math.sqrt(spread))
    return Estimate(value, value / factor, value * factor)


def exceeds(more: Estimate, less: Estimate) -> bool:
    """Say whether the interval of the difference lies above zero."""
    return more.value - less.value > math.hypot(more.value - more.low, less.high - less.value)


def exceeds_as_ratio(more: Estimate, less: Estimate) -> bool:
    """Say whether the interval of the quotient lies above one."""
    return bool(more.low and less.low) and exceeds(_log(more), _log(less))


def _log(estimate: Estimate) -> Estimate:
    return Estimate(*map(math.log, attrs.astuple(estimate)))


def _variance(left_out: Sequence[float]) -> float:
    mean = fmean(left_out)
    return (len(left_out) - 1) * fmean((each - mean) ** 2 for each in left_out)


def _student(tail: float, freedom: int) -> float:
    """Student's quantile, by Fisher's series in the normal one."""
    z = NormalDist().inv_cdf(1 - tail)
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return math.fsum(term / freedom**power for power, term in enumerate(terms))
