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

LOW_QUOTA = 0.1
UNKNOWN_QUOTA = 0.5
TOLERANCE = 1

_BILLING_ORDER = {billing: place for place, billing in enumerate(BILLING_CLASSES)}


@attrs.frozen
class RankingInput:
    """A pool, and everything that decides its order."""

    pool: Sequence[Candidate]
    target: int
    policy: Policy
    preference: Preference


def _billing(inputs: RankingInput) -> list[int]:
    return [_BILLING_ORDER[c.billing] for c in inputs.pool]


def _axes(inputs: RankingInput) -> list[int]:
    """Measure the distance from the target tier, plus one for low quota or a busy provider."""
    distance = [abs(level - inputs.target) for level in LEVELS.values()]
    busy = inputs.policy.at_ceiling
    axes = []
    for c in inputs.pool:
        axis = distance[c.level]
        low_quota = c.remaining is not None and c.remaining < LOW_QUOTA
        if low_quota or (busy and c.provider.casefold() in busy):
            axis += 1
        axes.append(axis)
    return axes


def _tolerance(inputs: RankingInput) -> list[bool]:
    """Mark those more than one step behind the closest of their billing class."""
    axes = _axes(inputs)
    classes = _billing(inputs) if inputs.policy.payg_last_resort else [0] * len(axes)
    pairs = list(zip(classes, axes, strict=True))
    closest = dict(sorted(set(pairs), reverse=True))
    return [axis > closest[billing] + TOLERANCE for billing, axis in pairs]


def _unless_tolerated(inputs: RankingInput, column: list[int]) -> list[int]:
    """Under `cost`, make the tiers within the tolerance count as equal."""
    if inputs.preference != "cost":
        return column
    return [value * beyond for value, beyond in zip(column, _tolerance(inputs), strict=True)]


_TABLE: dict[KeyName, Callable[[RankingInput], Sequence[Any]]] = {
    "billing": _billing,
    "tolerance": _tolerance,
    "tier_axis": lambda inputs: _unless_tolerated(inputs, _axes(inputs)),
    "rank": lambda inputs: _unless_tolerated(inputs, [-c.level for c in inputs.pool]),
    "sentinel": lambda inputs: [c.sentinel for c in inputs.pool],
    # The binary exponent is floor(log2(cost)) + 1, without rounding trouble at the edges.
    "cost_band": lambda inputs: [frexp(c.cost)[1] if c.cost >= 1.0 else 0 for c in inputs.pool],
    "speed": lambda inputs: [
        1.0 if c.speed is None or c.sentinel else -c.speed for c in inputs.pool
    ],
    "cost": lambda inputs: [c.cost for c in inputs.pool],
    "reputation": lambda inputs: [
        0.0 if c.score is None or c.sentinel else -c.score for c in inputs.pool
    ],
    "quota": lambda inputs: [
        -UNKNOWN_QUOTA if c.remaining is None else -c.remaining for c in inputs.pool
    ],
    # Within a provider the id decides: each row ends in its candidate, which orders by name.
    "name": lambda inputs: [c.provider for c in inputs.pool],
}

KEYS: tuple[KeyName, ...] = tuple(_TABLE)


def arrange(inputs: RankingInput) -> tuple[KeyName, ...]:
    """Return the keys that apply, in the order in which they decide."""
    policy, keys = inputs.policy, list(KEYS)
    if not policy.payg_last_resort:
        keys.remove("billing")
    if inputs.preference != "cost":
        keys.remove("tolerance")
    if inputs.preference == "quality":
        _move(keys, "reputation", before="sentinel")
    if policy.speed_mode == "off" or all(c.speed is None or c.sentinel for c in inputs.pool):
        # Bands exist to give speed room. Without it they only repeat the order of cost.
        keys.remove("cost_band")
        keys.remove("speed")
    elif policy.speed_mode == "aggressive":
        _move(keys, "speed", before="cost_band")
    return tuple(keys)


def rows(inputs: RankingInput, keys: Sequence[KeyName]) -> list[tuple[Any, ...]]:
    """Return one row per candidate: its value on each key, then itself. The least row wins."""
    return list(zip(*[_TABLE[key](inputs) for key in keys], inputs.pool, strict=True))


def _move(keys: list[KeyName], key: KeyName, *, before: KeyName) -> None:
    keys.remove(key)
    keys.insert(keys.index(before), key)
