"""What a request asks for: the clues in its concepts, and what they add up to."""

from collections.abc import Mapping, Set

import attrs

from opsx_routing._points import HARD, JUDGEMENT, MECHANICAL, OVERWHELMING, Scale
from opsx_routing._reading import Reading

# These count wherever they are. The rest are too common in a long text, so only the opening's do.
_ANYWHERE = frozenset(
    {"hazard", "domain", "reasoning", "fault", "feature.work", "question", "step", "list"}
)
_EDITS = frozenset({"change", "remove", "move", "make", "chore.rename", "build.reshape"})
_ORDERS = _EDITS | {"chore", "show", "run", "add", "build", "repair"}
_SUBJECTS = frozenset({"stack", "system", "domain", "hazard", "stake"})
#: A clue that stands for any of several concepts.
GROUPS: Mapping[str, frozenset[str]] = {
    "edit": _EDITS,
    "order": _ORDERS,
    "put": frozenset({"change", "add", "make", "instead"}),
    "literal": frozenset({"filename", "identifier", "quote", "value"}),
    "subject": _SUBJECTS,
}
#: Clues that say more together than apart. Each pair is the clue `first+second`.
PAIRS: Mapping[str, frozenset[str]] = {
    "put": frozenset({"number"}),
    "setting": frozenset({"number"}),
    "edit": frozenset({"literal", "stake", "scope"}),
    "asking": frozenset({"choice", "advice", "merit", "lookup", "subject"}),
    "add": frozenset({"construct", "product", "test", "line"}),
    "show": frozenset({"product"}),
    "run": frozenset({"test"}),
    "stake": frozenset({"technical", "proviso"}),
    "scope": frozenset({"stack"}),
    "choice": frozenset({"merit", "subject"}),
    "rivals": frozenset({"choice", "edit"}),
    "also": frozenset({"hazard"}),
    "need": frozenset({"asking", "choice"}),
    "design": frozenset({"subject"}),
    "compare": frozenset({"subject"}),
}


@attrs.frozen
class Intent:
    """What a request asks for. Mechanical and hard together are a conflict."""

    mechanical: bool
    hard: bool
    judgement: bool


def intent(reading: Reading, planning: bool) -> Intent:
    """Weigh a request. In a mechanical one a hard subject only names the place."""
    found = clues(reading)
    hardness = _margin(HARD, found)
    elsewhere = "hazard" in reading.rest or "also+hazard" in found
    if planning or elsewhere or hardness >= OVERWHELMING or _margin(MECHANICAL, found) < 0:
        judgement = _margin(JUDGEMENT, found) >= 0
        conflict = elsewhere and "cosmetic" in found and not (planning or judgement)
        return Intent(conflict, elsewhere or hardness >= 0, judgement)
    return Intent(True, "domain" in reading.rest and "domain" not in reading.opening, False)


def clues(reading: Reading) -> set[str]:
    """Return the concepts that count, with the groups and pairs that they form."""
    opening = reading.opening
    found = {name for name, group in GROUPS.items() if not group.isdisjoint(opening)}
    found.update(opening)
    for first in PAIRS.keys() & found:
        found.update([f"{first}+{second}" for second in PAIRS[first] & found])
    found.update(_ANYWHERE.intersection(reading.found))
    return found


def _margin(scale: Scale, found: Set[str]) -> int:
    points = scale.points
    return sum([points[clue] for clue in found if clue in points]) - scale.needed
