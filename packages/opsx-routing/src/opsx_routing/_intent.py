"""What a request asks for: the clues in its concepts, and what they add up to."""

from collections.abc import Mapping, Set
from itertools import repeat
from typing import NamedTuple

from opsx_routing._points import HARD, JUDGEMENT, MECHANICAL, OVERWHELMING, Scale
from opsx_routing._reading import Reading

_EDITS = frozenset({"change", "remove", "move", "make", "chore.rename", "build.reshape"})
_ORDERS = _EDITS | {"chore", "show", "run", "add", "build", "repair"}
_SUBJECTS = frozenset({"stack", "system", "domain", "hazard", "stake"})
#: A clue that stands for any of several concepts.
GROUPS: Mapping[str, frozenset[str]] = {
    "edit": _EDITS,
    "order": _ORDERS,
    "put": frozenset({"change", "add", "make", "instead"}),
    "literal": frozenset({"filename", "identifier", "quote", "value", "symbol"}),
    "subject": _SUBJECTS,
    "place": frozenset({"file", "filename", "command", "cosmetic"}),
    "detail": frozenset(
        {
            "quote",
            "value",
            "symbol",
            "identifier",
            "line",
            "setting",
            "workspace",
            "remark",
            "file",
            "filename",
            "command",
            "cosmetic",
        }
    ),
    "light": frozenset(
        {
            "chore",
            "show",
            "run",
            "change",
            "remove",
            "move",
            "command",
            "cosmetic",
            "lookup",
            "instead",
        }
    ),
    "behaviour": frozenset({"fault", "feature", "question", "condition.when", "build"}),
}
#: Clues that say more together than apart. Each pair is the clue `first+second`.
PAIRS: Mapping[str, frozenset[str]] = {
    "put": frozenset({"number", "literal"}),
    "all": frozenset({"technical", "construct"}),
    "setting": frozenset({"number", "value"}),
    "edit": frozenset({"product", "literal", "stake", "scope"}),
    "asking": frozenset({"choice", "advice", "merit", "lookup", "subject", "rivals", "workspace"}),
    "add": frozenset({"construct", "product", "test", "line", "file"}),
    "show": frozenset({"product"}),
    "remark": frozenset({"order"}),
    "run": frozenset({"test"}),
    "stake": frozenset({"technical", "proviso"}),
    "scope": frozenset({"stack"}),
    "strain": frozenset({"proviso", "inquiry", "fault"}),
    "choice": frozenset({"merit", "subject"}),
    "rivals": frozenset({"choice", "edit"}),
    "also": frozenset({"hazard"}),
    "need": frozenset({"asking", "choice", "quote", "value"}),
    "design": frozenset({"subject"}),
    "compare": frozenset({"subject", "technical"}),
}


class Intent(NamedTuple):
    """What a request asks for. Mechanical and hard together are a conflict."""

    mechanical: bool
    hard: bool
    judgement: bool


def intent(reading: Reading, planning: bool) -> Intent:
    """Weigh a request. In a mechanical one a hard subject only names the place."""
    found = clues(reading)
    hardness = _margin(HARD, found)
    elsewhere = "hazard" in reading.rest or "also+hazard" in found
    vetoed = planning or elsewhere or hardness >= OVERWHELMING
    if vetoed or _margin(MECHANICAL, found) < 0 or reading.asks_for_more():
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
        for second in PAIRS[first] & found:
            found.add(f"{first}+{second}")
    found.update(reading.rest)
    return found


def _margin(scale: Scale, found: Set[str]) -> int:
    return sum(map(scale.points.get, found, repeat(0))) - scale.needed
