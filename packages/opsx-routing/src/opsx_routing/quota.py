"""What a series of readings says about a quota window: its pace, and who used it.

Times are in seconds, shares run from 0 to 1, and every sequence is oldest first.
"""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import pairwise
from operator import attrgetter
from typing import Literal, NamedTuple

import attrs

__all__ = [
    "REPORT_LAG",
    "Call",
    "Level",
    "Pace",
    "Rise",
    "current_period",
    "divide",
    "pace",
    "rises",
    "runs_out_at",
    "same_period",
    "unexplained",
]

#: How long a call may take to show in a provider's report.
REPORT_LAG = 3600
# Some providers give the seconds left, so the same reset differs a little between reports.
_RESET_JITTER = 300
# Most meters move in whole percents, which makes a pace over a shorter time meaningless.
_SHORTEST_SPAN = 240
_SHARE_ROUNDING = 0.015
_AMOUNT_ROUNDING = 0.02
# A provider's prices may be a little above omp's list.
_PRICE_MARGIN = 1.1


@attrs.frozen
class Level:
    """One window at one moment."""

    at: float
    used: float
    resets_at: float | None = None
    duration: float | None = None

    @property
    def began(self) -> float | None:
        """When the period began, if that is known."""
        if self.resets_at is None or not self.duration:
            return None
        return self.resets_at - self.duration


class Call(NamedTuple):
    """A booked call. `usd` is its list price, if it has one."""

    at: float
    owner: Hashable
    usd: float | None
    tokens: int = 0
    billed: bool = False


class Rise(NamedTuple):
    """By how much a meter went up after `start`, until `end`."""

    start: float
    end: float
    size: float


class Pace(NamedTuple):
    """The share used in an hour: between readings, or on average since the period began."""

    per_hour: float
    source: Literal["readings", "period"]


def same_period(earlier: Level, later: Level) -> bool:
    """Say whether no reset lies between two levels. A rolling window's reset moves with time."""
    if later.used < earlier.used - _SHARE_ROUNDING:
        return False
    if earlier.resets_at is None or later.resets_at is None:
        return earlier.resets_at == later.resets_at
    moved = later.resets_at - earlier.resets_at
    most = later.at - earlier.at + _RESET_JITTER
    return later.at < earlier.resets_at and -_RESET_JITTER <= moved <= most


def current_period(levels: Sequence[Level]) -> Sequence[Level]:
    """Keep the levels of the last one's period."""
    first = len(levels) - 1
    began = levels[-1].began or -math.inf
    while first and levels[first - 1].at >= began and same_period(levels[first - 1], levels[first]):
        first -= 1
    return levels[first:]


def pace(levels: Sequence[Level]) -> Pace | None:
    """Measure how fast the last level's period is being used, if anything tells."""
    first, last = current_period(levels)[0], levels[-1]
    if (span := last.at - first.at) >= _SHORTEST_SPAN:
        return Pace(max(0.0, last.used - first.used) / span * 3600, "readings")
    if last.began is not None and (span := last.at - last.began) >= _SHORTEST_SPAN:
        return Pace(last.used / span * 3600, "period")
    return None


def runs_out_at(level: Level, per_hour: float) -> float | None:
    """Say when nothing is left at a pace, or `None` if the window lasts until its reset."""
    if per_hour <= 0:
        return None
    hours = (1 - level.used) / per_hour
    # A pace that is next to nothing must not give a time beyond any calendar.
    reset = level.resets_at or level.at + 366 * 86_400
    end = level.at + hours * 3600
    return end if end < reset else None


def rises(levels: Sequence[Level]) -> list[Rise]:
    """List what was used between each level and the next.

    A change of period that no reset explains, as with another account, counts for nothing.
    """
    found = []
    for earlier, later in pairwise(levels):
        if earlier.resets_at is not None and earlier.resets_at <= later.at:
            start = max(earlier.resets_at, later.began or -math.inf)
            found.append(Rise(start, later.at, later.used))
        elif not earlier.used or same_period(earlier, later):
            found.append(Rise(earlier.at, later.at, later.used - earlier.used))
    return [rise for rise in found if rise.size > 0]


def divide(rise: Rise, calls: Sequence[Call], *, billed: bool = False) -> dict[Hashable, float]:
    """Share a rise among the owners of the calls made during it, by list price, else by tokens.

    `billed` says that the meter counts billed calls. The other sort counts only if it is alone.
    """
    during = _between(calls, rise.start, rise.end)
    counted = [call for call in during if call.billed == billed] or during
    priced = any(call.usd for call in counted)
    weights: Counter[Hashable] = Counter()
    for call in counted:
        weights[call.owner] += round((call.usd or 0) * 1e9) if priced else call.tokens
    total = weights.total()
    return {owner: rise.size * weight / total for owner, weight in weights.items() if weight}


def unexplained(amounts: Sequence[Rise], calls: Sequence[Call], *, in_usd: bool) -> float:
    """Return the part of an overage meter's last rise that no billed call explains.

    A call's price explains that much, once, up to `REPORT_LAG` late. Where the two cannot be
    compared, for want of a price or of a meter in dollars, a call explains any rise.
    """
    billed = [call for call in calls if call.billed]
    credit = [
        call.usd * _PRICE_MARGIN if in_usd and call.usd is not None else math.inf for call in billed
    ]
    left = 0.0
    for rise in amounts:
        left = rise.size
        for place, call in enumerate(billed):
            if rise.start - REPORT_LAG < call.at <= rise.end:
                taken = min(left, credit[place])
                credit[place] -= taken
                left -= taken
    return left if round(left, 6) > _AMOUNT_ROUNDING else 0.0


def _between(calls: Sequence[Call], start: float, end: float) -> Sequence[Call]:
    time = attrgetter("at")
    return calls[bisect_right(calls, start, key=time) : bisect_right(calls, end, key=time)]
