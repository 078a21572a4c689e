"""The order, as one table of named keys. The first key on which two candidates differ decides.

A key turns the whole pool into a column of values, the lower the better.
"""

from collections.abc import Callable, Sequence
from math import frexp
from typing import Any, Literal

import attrs

from opsx_select._candidate import BILLING_CLASSES, LEVELS, Candidate
from opsx_select._policy import Policy, Preference

KeyName = Literal[
    "billing",
    "tolerance",
    "tier_axis",
    "rank",
    "sentinel",
    "cost_band",
    "speed",
    "cost",
    "reputation",
    "quota",
    "name",
]

SURGE_BELOW = 0.1
UNKNOWN_QUOTA = 0.5
TOLERANCE = 1

_BILLING_ORDER = {billing: place for place, billing in enumerate(BILLING_CLASSES)}


@attrs.frozen
class Contest:
    """A pool, and everything that decides its order."""

    pool: Sequence[Candidate]
    target: int
    policy: Policy
    preference: Preference


def _billing(contest: Contest) -> list[int]:
    return [_BILLING_ORDER[c.billing] for c in contest.pool]


def _axes(contest: Contest) -> list[int]:
    """Measure the distance from the target tier, plus one for a model under pressure."""
    distance = [abs(level - contest.target) for level in LEVELS.values()]
    busy = contest.policy.at_ceiling
    return [
        distance[c.level] + 1
        if (c.remaining is not None and c.remaining < SURGE_BELOW)
        or (busy and c.provider.casefold() in busy)
        else distance[c.level]
        for c in contest.pool
    ]


def _tolerance(contest: Contest) -> list[bool]:
    """Mark those more than one step behind the closest of their billing class."""
    axes = _axes(contest)
    classes = _billing(contest) if contest.policy.payg_last_resort else [0] * len(axes)
    pairs = list(zip(classes, axes, strict=True))
    closest = dict(sorted(set(pairs), reverse=True))
    return [axis > closest[billing] + TOLERANCE for billing, axis in pairs]


def _unless_tolerated(contest: Contest, column: list[int]) -> list[int]:
    """Under `cost`, make the tiers within the tolerance count as equal."""
    if contest.preference != "cost":
        return column
    return [value * beyond for value, beyond in zip(column, _tolerance(contest), strict=True)]


_TABLE: dict[KeyName, Callable[[Contest], Sequence[Any]]] = {
    "billing": _billing,
    "tolerance": _tolerance,
    "tier_axis": lambda contest: _unless_tolerated(contest, _axes(contest)),
    "rank": lambda contest: _unless_tolerated(contest, [-c.level for c in contest.pool]),
    "sentinel": lambda contest: [c.sentinel for c in contest.pool],
    # The binary exponent is floor(log2(cost)) + 1, without rounding trouble at the edges.
    "cost_band": lambda contest: [frexp(c.cost)[1] if c.cost >= 1.0 else 0 for c in contest.pool],
    "speed": lambda contest: [
        1.0 if c.speed is None or c.sentinel else -c.speed for c in contest.pool
    ],
    "cost": lambda contest: [c.cost for c in contest.pool],
    "reputation": lambda contest: [
        0.0 if c.score is None or c.sentinel else -c.score for c in contest.pool
    ],
    "quota": lambda contest: [
        -UNKNOWN_QUOTA if c.remaining is None else -c.remaining for c in contest.pool
    ],
    # Within a provider the id decides: each row ends in its candidate, which orders by name.
    "name": lambda contest: [c.provider for c in contest.pool],
}

KEYS: tuple[KeyName, ...] = tuple(_TABLE)


def arrange(contest: Contest) -> tuple[KeyName, ...]:
    """Return the keys that apply, in the order in which they decide."""
    policy, keys = contest.policy, list(KEYS)
    if not policy.payg_last_resort:
        keys.remove("billing")
    if contest.preference != "cost":
        keys.remove("tolerance")
    if contest.preference == "quality":
        _move(keys, "reputation", before="sentinel")
    if policy.speed_mode == "off" or all(c.speed is None or c.sentinel for c in contest.pool):
        # Bands exist to give speed room. Without it they only repeat the order of cost.
        keys.remove("cost_band")
        keys.remove("speed")
    elif policy.speed_mode == "aggressive":
        _move(keys, "speed", before="cost_band")
    return tuple(keys)


def rows(contest: Contest, keys: Sequence[KeyName]) -> list[tuple[Any, ...]]:
    """Return one row per candidate: its value on each key, then itself. The least row wins."""
    return list(zip(*[_TABLE[key](contest) for key in keys], contest.pool, strict=True))


def _move(keys: list[KeyName], key: KeyName, *, before: KeyName) -> None:
    keys.remove(key)
    keys.insert(keys.index(before), key)
