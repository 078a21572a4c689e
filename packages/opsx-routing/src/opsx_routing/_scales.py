"""The two scales that routing moves along: model tiers and reasoning efforts."""

from collections.abc import Collection
from typing import Literal, get_args

Tier = Literal["tiny", "low", "mid", "high", "top"]
Effort = Literal["off", "minimal", "low", "medium", "high", "xhigh", "max"]

TIERS: tuple[Tier, ...] = get_args(Tier)
EFFORTS: tuple[Effort, ...] = get_args(Effort)


def shift(tier: Tier, steps: int) -> Tier:
    """Move a tier up or down, stopping at the ends of the scale."""
    return TIERS[min(max(TIERS.index(tier) + steps, 0), len(TIERS) - 1)]


def is_below(tier: Tier, other: Tier) -> bool:
    """Say whether `tier` is the weaker of the two."""
    return TIERS.index(tier) < TIERS.index(other)


def clamp_effort(effort: Effort, supported: Collection[str]) -> Effort | None:
    """Return the most that a model supports up to `effort`, else its least.

    A model that supports none gets `None`. Any other can be switched `off`.
    """
    offered = [level for level in EFFORTS if level in supported]
    if not offered:
        return None
    if effort == "off":
        return effort
    within = [level for level in offered if EFFORTS.index(level) <= EFFORTS.index(effort)]
    return within[-1] if within else offered[0]


def raise_effort(effort: Effort, supported: Collection[str]) -> Effort:
    """Return the next effort above the one at which a model would run, if it has one."""
    now = EFFORTS.index(clamp_effort(effort, supported) or effort)
    return next((level for level in EFFORTS[now + 1 :] if level in supported), effort)
