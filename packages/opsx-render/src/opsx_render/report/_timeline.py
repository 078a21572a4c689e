"""Spend over time, in periods few enough to draw."""

import math
from collections.abc import Callable, Mapping
from datetime import date
from itertools import count

import attrs

from opsx_render.costs import NANO, Spend

_MOST_BARS = 62
_FEWEST_DAYS = 14
_MOST_TICKS = 5
_MOST_LINES = 5

#: For each unit, finest first: the number of a day's period, and that period's name.
_UNITS: Mapping[str, tuple[Callable[[date], int], Callable[[int], str]]] = {
    "day": (date.toordinal, lambda n: date.fromordinal(n).isoformat()),
    "week": (lambda day: (day.toordinal() - 1) // 7, lambda n: str(date.fromordinal(7 * n + 1))),
    "month": (lambda day: day.year * 12 + day.month - 1, lambda n: f"{n // 12}-{n % 12 + 1:02}"),
    "year": (lambda day: day.year, str),
}


@attrs.frozen
class Period:
    """One bar. A week is named by its Monday, and `tick` is its label on the axis, if any."""

    name: str
    tick: str
    billed: int
    plan: int
    lost: int


@attrs.frozen
class Timeline:
    """Consecutive periods, and the round amounts at which lines are drawn, from zero up."""

    unit: str
    periods: tuple[Period, ...]
    lines: tuple[int, ...]


def timeline(days: Mapping[date, Spend], since: date | None = None) -> Timeline:
    """Sum some days by the finest unit that fits. A period without spend is kept, as a gap."""
    last = max(days)
    padded = date.fromordinal(max(last.toordinal() - _FEWEST_DAYS + 1, 1))
    first = min(*days, max(padded, since or padded))
    unit = next((u for u, (of, _) in _UNITS.items() if of(last) - of(first) < _MOST_BARS), "year")
    number, name = _UNITS[unit]
    spends: dict[int, list[Spend]] = {n: [] for n in range(number(first), number(last) + 1)}
    for day, spend in days.items():
        spends[number(day)].append(spend)
    gap = math.ceil(len(spends) / _MOST_TICKS)
    # The page's heading gives the year.
    cut = len("2026-") if unit in ("day", "week") else 0
    periods = tuple(
        Period(
            name=name(n),
            tick=name(n)[cut:] if place % gap == gap // 2 else "",
            billed=sum(spend.billed for spend in found),
            plan=sum(spend.value - spend.billed for spend in found),
            lost=sum(spend.lost for spend in found),
        )
        for place, (n, found) in enumerate(spends.items())
    )
    return Timeline(unit, periods, _lines(max(p.billed + p.plan for p in periods) or NANO))


def _lines(peak: int) -> tuple[int, ...]:
    steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
    step = next(step for step in steps if step * _MOST_LINES >= peak)
    return tuple(range(0, peak + step, step))
