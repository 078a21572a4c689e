"""A prompt's score, band and confidence.

A score starts in the middle of `standard` and each family of signals moves it. So a prompt with no
evidence is `standard`, and only evidence of mechanical work reaches `simple`.
"""

from bisect import bisect_right
from collections.abc import Mapping
from functools import lru_cache
from math import log10

from opsx_routing._difficulty import (
    BANDS,
    BOUNDARIES,
    CONFIDENCE_FLOOR,
    TYPICAL,
    Band,
    Difficulty,
    Family,
)
from opsx_routing._intent import intent
from opsx_routing._reading import read
from opsx_routing._vocabulary import of_kinds

_START = TYPICAL["standard"]
# Translations differ most in these, so together they fall short of any boundary.
_MINOR: tuple[tuple[Family, float, frozenset[str]], ...] = (
    ("technical", 0.01, frozenset({"technical"})),
    ("code", 0.01, frozenset({"code", "construct", "stack.language", "identifier", "filename"})),
    ("multi_step", 0.03, frozenset({"step"})),
    ("question", 0.02, frozenset({"question"})),
)
_MINOR_KINDS = frozenset[str]().union(*(kinds for _, _, kinds in _MINOR))


def judge(prompt: str, previous: Band | None, plan_mode: bool) -> Difficulty:
    """Judge a request. One that asks for nothing new keeps the previous band."""
    reading = read(prompt)
    if reading.bare:
        band = previous or "standard"
        return Difficulty(band, TYPICAL[band], 1.0, follow_up=True)
    found = reading.opening | reading.rest if reading.rest else reading.opening
    planning = plan_mode or "plan" in found
    mechanical, hard, judgement = intent(reading, planning)
    plain = _verdict(
        _MINOR_KINDS.intersection(found),
        mechanical,
        (len(found & of_kinds("hazard", "domain")) or 1) if hard else 0,
        (len(found & of_kinds("reasoning")) or 1) if judgement else 0,
        planning,
    )
    score, signals = plain.score, dict(plain.signals)
    # Length orders prompts within a band and stops short of the next.
    if reading.length > 100:
        room = (*BOUNDARIES, 1.0)[bisect_right(BOUNDARIES, score)] - 0.001 - score
        if (length := round(min(0.02 * log10(reading.length / 100), room), 3)) > 0:
            signals["length"] = length
            score = round(score + length, 3)
    if reading.foreign and not planning:
        return Difficulty("complex", score, 0.0, signals)
    return Difficulty(plain.band, score, plain.confidence, signals)


@lru_cache(maxsize=1024)
def _verdict(
    minor: frozenset[str], mechanical: bool, hard: int, argued: int, planning: bool
) -> Difficulty:
    """Turn findings into a score. `hard` and `argued` count the concepts behind each."""
    signals: dict[Family, float] = {
        family: weight for family, weight, kinds in _MINOR if kinds & minor
    }
    if argued:
        signals["reasoning"] = _weigh(argued, 0.38, 0.40)
    if hard:
        signals["technical"] = round(_weigh(hard, 0.16, 0.20) + signals.get("technical", 0), 2)
    if mechanical:
        signals["simple"] = -0.18
    if planning and (short := round(TYPICAL["complex"] - _START - sum(signals.values()), 3)) > 0:
        signals["plan_mode"] = short
    score, confidence = round(_START + sum(signals.values()), 3), _confidence(signals)
    band = BANDS[bisect_right(BOUNDARIES, score)] if confidence >= CONFIDENCE_FLOOR else "complex"
    return Difficulty(band, score, confidence, signals)


def _weigh(concepts: int, least: float, most: float) -> float:
    """Add a little for each concept after the first."""
    return min(round(least + 0.02 * (concepts - 1), 2), most)


def _confidence(signals: Mapping[Family, float]) -> float:
    """Strength of the evidence, from 0.5 with none to 1, times how far it points one way."""
    down = -signals.get("simple", 0)
    up = sum(signals.values()) + down
    strength = 0.5 + 2 * min(abs(up - down), 0.25)
    agreement = 1 - min(up, down) / max(up, down) if down else 1
    return round(strength * agreement, 2)
