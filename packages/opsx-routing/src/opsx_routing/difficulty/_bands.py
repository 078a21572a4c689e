"""The bands of difficulty, and the result of classifying a prompt."""

from collections.abc import Mapping
from typing import Literal, get_args

import attrs

Band = Literal["simple", "standard", "complex", "reasoning"]
Family = Literal[
    "reasoning", "code", "technical", "simple", "multi_step", "question", "length", "plan_mode"
]

BANDS: tuple[Band, ...] = get_args(Band)
BOUNDARIES = (0.15, 0.35, 0.60)
CONFIDENCE_FLOOR = 0.35
TYPICAL_SCORE: Mapping[Band, float] = {
    "simple": 0.07,
    "standard": 0.25,
    "complex": 0.45,
    "reasoning": 0.70,
}


@attrs.frozen
class Difficulty:
    """A band and its evidence. It holds none of the prompt's text, so it is safe to store."""

    band: Band
    score: float
    confidence: float
    #: What each family that fired added to the score.
    signals: Mapping[Family, float] = attrs.field(factory=dict, hash=False)
    #: Whether the prompt asked for nothing new, so that the band is the previous one.
    follow_up: bool = False


def band_offset(band: Band) -> int:
    """Return how many tiers a band moves a role's target."""
    return BANDS.index(band) - BANDS.index("standard")
