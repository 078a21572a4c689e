"""How hard a request looks, from its text alone.

A score starts in the middle of `standard` and each family of signals moves it. So a prompt with no
evidence is `standard`, and only evidence of mechanical work reaches `simple`.
"""

from bisect import bisect_right
from collections.abc import Mapping
from math import log10
from typing import Literal, get_args

import attrs

from opsx_routing._reading import Reading, read
from opsx_routing._vocabulary import Kind

Band = Literal["simple", "standard", "complex", "reasoning"]
Family = Literal[
    "reasoning", "code", "technical", "simple", "multi_step", "question", "length", "plan_mode"
]

BANDS: tuple[Band, ...] = get_args(Band)
BOUNDARIES = (0.15, 0.35, 0.60)
CONFIDENCE_FLOOR = 0.35

_START = 0.25
_TYPICAL: Mapping[Band, float] = {
    "simple": 0.07,
    "standard": _START,
    "complex": 0.45,
    "reasoning": 0.70,
}
_NEVER_MECHANICAL: tuple[Kind, ...] = ("reasoning", "design", "work", "fault", "question", "step")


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


def classify(prompt: str, *, previous: Band | None = None, plan_mode: bool = False) -> Difficulty:
    """Put a request in a band. Doubt and failure both give `complex`, never a cheaper band."""
    try:
        reading = read(prompt)
        if reading.bare:
            band = previous or "standard"
            return Difficulty(band, _TYPICAL[band], 1.0, follow_up=True)
        return _judge(reading, plan_mode or "plan" in reading.terms)
    except Exception:
        return Difficulty("complex", _TYPICAL["complex"], 0.0)


def _judge(reading: Reading, planning: bool) -> Difficulty:
    signals = _signals(reading, planning)
    score = round(_START + sum(signals.values()), 3)
    confidence = 0.0 if reading.foreign and not planning else _confidence(signals)
    level = bisect_right(BOUNDARIES, score)
    # Length orders prompts within a band and stops short of the next.
    room = (*BOUNDARIES, 1.0)[level] - 0.001 - score
    length = round(min(0.02 * log10(max(reading.length / 100, 1)), room), 3)
    if length > 0:
        signals["length"] = length
        score = round(score + length, 3)
    band = BANDS[level] if confidence >= CONFIDENCE_FLOOR else "complex"
    return Difficulty(band, score, confidence, signals)


def _signals(reading: Reading, planning: bool) -> dict[Family, float]:
    found = reading.terms.get
    mechanical = not planning and _is_mechanical(reading)
    # In one mechanical request, a hard subject only says where: "fix the typo in the auth guide".
    names_a_place = (
        mechanical
        and not found("also")
        and ("cosmetic" in reading.opening or {"mechanical", "object"} <= reading.opening)
    )
    hard = found("hazard", 0) + (0 if names_a_place else found("domain", 0))
    designs = "design" in reading.opening and bool(hard or found("system"))
    weights: dict[Family, float] = {
        "reasoning": _weigh(found("reasoning", 0) + designs, 0.38, 0.02, 0.40),
        "technical": _weigh(hard, 0.16, 0.02, 0.20)
        + _weigh(found("technical", 0), 0.01, 0.01, 0.03),
        "code": 0.01 if found("code") or found("construct") else 0,
        "multi_step": _weigh(found("step", 0), 0.02, 0.02, 0.06),
        "question": _weigh(found("question", 0), 0.02, 0.01, 0.03),
        "simple": -0.18 if mechanical else 0,
    }
    if planning:
        weights["plan_mode"] = max(_TYPICAL["complex"] - _START - sum(weights.values()), 0)
    return {family: round(weight, 3) for family, weight in weights.items() if weight}


def _weigh(count: int, first: float, further: float, most: float) -> float:
    return min(first + further * (count - 1), most) if count else 0


def _is_mechanical(reading: Reading) -> bool:
    """Say whether the first sentence orders mechanical work and nothing else asks for more."""
    terms, opening = reading.terms, reading.opening
    if any(kind in terms for kind in _NEVER_MECHANICAL):
        return False
    if "cosmetic" in opening:
        ordered = not opening.isdisjoint(("repair", "edit", "addition", "mechanical"))
        return ordered and not ("also" in terms and ("construct" in terms or "product" in terms))
    if "repair" in terms or "product" in terms:
        return False
    changes = "edit" in terms or "addition" in terms
    changes_code = changes and ("construct" in terms or "technical" in terms)
    if "mechanical" in opening:
        return not (changes_code and "also" in terms)
    if "document" in opening:
        return not changes_code and not opening.isdisjoint(("edit", "addition"))
    return not changes_code and {"edit", "object"} <= opening


def _confidence(signals: Mapping[Family, float]) -> float:
    """Strength of the evidence, from 0.5 with none to 1, times how far it points one way."""
    down = -signals.get("simple", 0)
    up = sum(signals.values()) + down
    strength = 0.5 + 2 * min(abs(up - down), 0.25)
    agreement = 1 - min(up, down) / max(up, down) if down else 1
    return round(strength * agreement, 2)
