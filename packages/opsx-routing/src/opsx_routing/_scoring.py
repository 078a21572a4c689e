"""A prompt's score, band and confidence.

A score starts in the middle of `standard` and each family of signals moves it. So a prompt with no
evidence is `standard`, and only evidence of mechanical work reaches `simple`.
"""

from bisect import bisect_right
from collections.abc import Mapping, Set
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
from opsx_routing._reading import Reading, read
from opsx_routing._vocabulary import of_kinds

_START = TYPICAL["standard"]
# Translations differ most in these, so together they fall short of any boundary.
_MINOR: tuple[tuple[Family, float, frozenset[str]], ...] = (
    ("technical", 0.01, frozenset({"technical"})),
    ("code", 0.01, frozenset({"code", "construct", "stack.language", "identifier", "filename"})),
    ("multi_step", 0.03, frozenset({"step"})),
    ("question", 0.02, frozenset({"question"})),
)


def judge(prompt: str, previous: Band | None, plan_mode: bool) -> Difficulty:
    """Judge a request. One that asks for nothing new keeps the previous band."""
    reading = read(prompt)
    if reading.bare:
        band = previous or "standard"
        return Difficulty(band, TYPICAL[band], 1.0, follow_up=True)
    return _judge_request(reading, plan_mode or "plan" in reading.found)


def _judge_request(reading: Reading, planning: bool) -> Difficulty:
    signals = _signals(reading, planning)
    score = round(_START + sum(signals.values()), 3)
    confidence = 0.0 if reading.foreign and not planning else _confidence(signals)
    level = bisect_right(BOUNDARIES, score)
    # Length orders prompts within a band and stops short of the next.
    if reading.length > 100:
        room = (*BOUNDARIES, 1.0)[level] - 0.001 - score
        if (length := round(min(0.02 * log10(reading.length / 100), room), 3)) > 0:
            signals["length"] = length
            score = round(score + length, 3)
    band = BANDS[level] if confidence >= CONFIDENCE_FLOOR else "complex"
    return Difficulty(band, score, confidence, signals)


def _signals(reading: Reading, planning: bool) -> dict[Family, float]:
    found, asked = reading.found, intent(reading, planning)
    signals: dict[Family, float] = {}
    for family, weight, kinds in _MINOR:
        if not kinds.isdisjoint(found):
            signals[family] = weight
    if asked.judgement:
        signals["reasoning"] = _weigh(found & of_kinds("reasoning"), 0.38, 0.40)
    if asked.hard:
        hard = _weigh(found & of_kinds("hazard", "domain"), 0.16, 0.20)
        signals["technical"] = round(hard + signals.get("technical", 0), 2)
    if asked.mechanical:
        signals["simple"] = -0.18
    if planning and (short := round(TYPICAL["complex"] - _START - sum(signals.values()), 3)) > 0:
        signals["plan_mode"] = short
    return signals


def _weigh(concepts: Set[str], least: float, most: float) -> float:
    """Add a little for each concept after the first."""
    count = len(concepts)
    return least if count <= 1 else min(round(least + 0.02 * (count - 1), 2), most)


def _confidence(signals: Mapping[Family, float]) -> float:
    """Strength of the evidence, from 0.5 with none to 1, times how far it points one way."""
    down = -signals.get("simple", 0)
    up = sum(signals.values()) + down
    strength = 0.5 + 2 * min(abs(up - down), 0.25)
    agreement = 1 - min(up, down) / max(up, down) if down else 1
    return round(strength * agreement, 2)
