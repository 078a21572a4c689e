"""The continuity guard: a model with a warm cache is kept until there is a reason to leave it."""

from opsx_routing.difficulty import Band, Difficulty, band_offset


def may_switch(
    *,
    incumbent_band: Band | None,
    difficulty: Difficulty | None,
    weight: float,
    stalled: bool,
    incumbent_available: bool,
) -> bool:
    """Say whether an automatic selection may replace a role's current model.

    It may when that model is gone, on a stall, or for a strictly harder band whose confidence is
    at least `weight`. An unknown incumbent band counts as `standard`.
    """
    if stalled or not incumbent_available:
        return True
    # A follow-up repeats an earlier band, which the guard has already judged.
    if difficulty is None or difficulty.follow_up:
        return False
    harder = band_offset(difficulty.band) > band_offset(incumbent_band or "standard")
    return harder and difficulty.confidence >= weight
