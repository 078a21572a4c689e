"""What a request asks for: the clues in its concepts, and what they add up to."""

from collections.abc import Mapping, Set
from itertools import repeat
from typing import NamedTuple

from opsx_routing._points import HARD, JUDGEMENT, MECHANICAL, OVERWHELMING, Scale
from opsx_routing._reading import Reading


def _any_of(names: str) -> frozenset[str]:
    return frozenset(names.split())


#: Clues that stand for any of several concepts, since translations trade one for another.
GROUPS: Mapping[str, frozenset[str]] = {
    "edit": _any_of("change remove move make chore.rename build.reshape"),
    "order": _any_of("change remove move make chore show run add build repair"),
    "put": _any_of("change add make move instead assignment"),
    "literal": _any_of("filename identifier quote value symbol assignment"),
    "detail": _any_of(
        "filename identifier quote value symbol file line setting workspace remark command cosmetic"
    ),
    "subject": _any_of("stack system domain stake"),
}
#: Clues that say more together than apart. Each pair is the clue `first+second`.
PAIRS: Mapping[str, frozenset[str]] = {
    "add": _any_of("construct product test line identifier"),
    "all": _any_of("technical construct"),
    "also": _any_of("hazard"),
    "asking": _any_of("choice advice merit lookup subject rivals system downside"),
    "build.reshape": _any_of("bulk"),
    "change": _any_of("setting"),
    "choice": _any_of("merit"),
    "chore": _any_of("technical"),
    "claim": _any_of("universal"),
    "compare": _any_of("advice subject"),
    "design": _any_of("subject"),
    "edit": _any_of("stake scope"),
    "elapsed": _any_of("deadline"),
    "gain": _any_of("metric resource"),
    "guard": _any_of("sensitive"),
    "leap": _any_of("stack"),
    "need": _any_of("asking choice quote value"),
    "put": _any_of("number"),
    "question": _any_of("fault"),
    "remark": _any_of("order"),
    "resource": _any_of("surge"),
    "rivals": _any_of("choice edit also"),
    "run": _any_of("test stake"),
    "scope": _any_of("stack"),
    "setting": _any_of("number"),
    "show": _any_of("product"),
    "stake": _any_of("technical proviso"),
    "stepwise": _any_of("thought"),
    "strain.several": _any_of("sharing proviso"),
    "upside": _any_of("downside"),
}
_FIRSTS = frozenset(PAIRS)
#: Signs that something small is wanted. Names and values are none: bug reports are full of them.
AIMS = _any_of(
    "chore show run remove change add move command cosmetic lookup instead assignment "
    "make setting workspace asking archive"
)


class Intent(NamedTuple):
    """What a request asks for. Mechanical and hard together are a conflict."""

    mechanical: bool
    hard: bool
    judgement: bool


def intent(reading: Reading, planning: bool) -> Intent:
    """Weigh a request. In a mechanical one a hard subject only names the place."""
    found = clues(reading)
    hardness = _margin(HARD, found)
    # A hazard that may be a request of its own: "fix the typo and the deadlock".
    apart = "hazard" in reading.rest or "also+hazard" in found
    possible = not (planning or apart or hardness >= OVERWHELMING or AIMS.isdisjoint(found))
    if possible and _margin(MECHANICAL, found) >= 0 and not reading.asks_for_more():
        return Intent(True, "domain" in reading.rest and "domain" not in reading.opening, False)
    judgement = _margin(JUDGEMENT, found) >= 0
    conflict = apart and "cosmetic" in found and not (planning or judgement)
    return Intent(conflict, apart or hardness >= 0, judgement)


def clues(reading: Reading) -> set[str]:
    """Return a reading's concepts, with the groups and pairs that its opening forms."""
    opening = reading.opening
    found = {name for name, group in GROUPS.items() if not group.isdisjoint(opening)}
    found.update(opening)
    for first in _FIRSTS & found:
        for second in PAIRS[first] & found:
            found.add(f"{first}+{second}")
    found.update(reading.rest)
    return found


def _margin(scale: Scale, found: Set[str]) -> int:
    return sum(map(scale.points.get, found, repeat(0))) - scale.needed
