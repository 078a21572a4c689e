"""What a request asks for: the band that its opening points to, and the rules that overrule it."""

from collections.abc import Set

from opsx_routing._reading import Reading
from opsx_routing._weights import leads

#: Orders that alter something.
EDITS = frozenset({"chore", "run", "remove", "change", "add", "move", "make", "repair"})
#: Signs that something small is wanted. Names and values are none: bug reports are full of them.
AIMS = EDITS - {"repair"} | {"show", "command", "cosmetic", "lookup", "instead", "asking"}
#: Signs that a slip would reach past the edit itself.
STAKES = frozenset({"stake", "hazard.continuity"})
# With these a hazard is left to the weights: it is only asked about, or may be a small tidy-up.
_MILD = frozenset({"question", "hazard.rework"})

# The further lead that `simple` needs for each reason to doubt it: odds of about 4 to 1.
_DOUBT = 140


def intent(reading: Reading, planning: bool) -> tuple[bool, bool, bool]:
    """Say whether a request is mechanical, whether it is hard, and whether it needs judgement.

    The first two together are a conflict. What follows the opening can only make it harder.
    """
    opening, rest = reading.opening, reading.rest
    for_simple, for_complex, for_reasoning = leads(opening, reading.words)
    hard_later = "hazard" in rest or ("domain" in rest and "domain" not in opening)
    hard = hard_later or for_complex > 0 or ("hazard" in opening and _MILD.isdisjoint(opening))
    argued_later = "reasoning" in rest and "reasoning" not in opening
    if argued_later or for_reasoning > max(for_simple, for_complex, 0):
        return False, hard, True
    # A hazard that may be a request of its own: "fix the typo and the deadlock".
    apart = "hazard" in rest or ("hazard" in opening and "also" in opening)
    if apart and "cosmetic" in opening:
        return not planning, True, False
    if planning or for_simple <= max(for_complex, 0):
        return False, hard, False
    if apart or not (STAKES.isdisjoint(opening) or EDITS.isdisjoint(opening)):
        return False, True, False
    if for_simple <= _doubt(opening) or "list" in rest or reading.asks_for_more():
        return False, hard, False
    return True, hard_later, False


def _doubt(opening: Set[str]) -> int:
    """A cheap model on hard work costs more than a strong one on easy work."""
    reports_a_fault = "fault" in opening and "cosmetic" not in opening
    return _DOUBT * (AIMS.isdisjoint(opening) + reports_a_fault)
