"""The tier ladder and the scores at which it steps."""

from typing import Literal

import attrs

Tier = Literal["tiny", "low", "mid", "high", "top"]
TierSource = Literal["user", "sentinel", "score", "lineage", "curated", "default"]

TIERS: tuple[Tier, ...] = ("tiny", "low", "mid", "high", "top")
_HEIGHT = {tier: height for height, tier in enumerate(TIERS)}


@attrs.frozen
class Cuts:
    """The lowest score of each tier."""

    top: float
    high: float
    mid: float
    low: float

    def tier(self, score: float) -> Tier:
        """Return the tier that a score reaches."""
        if score >= self.top:
            return "top"
        if score >= self.high:
            return "high"
        if score >= self.mid:
            return "mid"
        return "low" if score >= self.low else "tiny"


def lower(one: Tier, other: Tier) -> Tier:
    """Return the lower of two tiers."""
    return one if _HEIGHT[one] <= _HEIGHT[other] else other
