"""Decides what a request asks for, by adding up the points of `vocabulary/points.toml`."""

from collections import defaultdict
from collections.abc import Set
from itertools import chain
from typing import NamedTuple

from ._features import Features
from ._words import read_toml

_TABLES = read_toml("points")
GROUPS = {name: frozenset(members.split()) for name, members in _TABLES["groups"].items()}
POINTS: dict[str, dict[str, int]] = _TABLES["points"]
_PAIRS = defaultdict(set)
for _clue in chain(*POINTS.values()):
    if "+" in _clue:
        _first, _second = _clue.split("+")
        _PAIRS[_first].add(_second)

# So far past the threshold of `hard` that no sign of mechanical work is believed.
_CERTAINLY_HARD = 9


class Intent(NamedTuple):
    """What a request asks for. Mechanical and hard together are a conflict."""

    mechanical: bool
    hard: bool
    judgement: bool


def intent_of(features: Features, planning: bool) -> Intent:
    """Make the three decisions. In a mechanical request a hard subject only names the place."""
    opening, rest = features.opening, features.rest
    clues = opening | {name for name, group in GROUPS.items() if not group.isdisjoint(opening)}
    clues |= {f"{one}+{other}" for one in clues & _PAIRS.keys() for other in _PAIRS[one] & clues}
    clues |= rest
    hardness = _margin("hard", clues)
    # A hazard that may be a request of its own: "fix the typo and the deadlock".
    separate_hazard = "hazard" in rest or {"also", "hazard"} <= opening
    ruled_out = planning or separate_hazard or hardness >= _CERTAINLY_HARD
    looks_mechanical = "small_aim" in clues and _margin("mechanical", clues) >= 0
    if looks_mechanical and not ruled_out and not features.asks_for_more():
        return Intent(mechanical=True, hard="domain" in rest - opening, judgement=False)
    judgement = _margin("judgement", clues) >= 0
    conflict = separate_hazard and "cosmetic" in clues and not (planning or judgement)
    return Intent(mechanical=conflict, hard=separate_hazard or hardness >= 0, judgement=judgement)


def _margin(decision: str, clues: Set[str]) -> int:
    points = POINTS[decision]
    threshold: int = _TABLES["thresholds"][decision]
    return sum([points[clue] for clue in clues if clue in points]) - threshold
