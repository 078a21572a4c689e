"""Adds a prompt's weighted signals up to a score, a band and a confidence.

A score starts in the middle of `standard` and each family of signals moves it. So a prompt with no
evidence is `standard`, and only evidence of mechanical work reaches `simple`.
"""

from bisect import bisect_right
from collections.abc import Mapping, Set
from math import log10

from ._bands import BANDS, BOUNDARIES, CONFIDENCE_FLOOR, TYPICAL_SCORE, Band, Difficulty, Family
from ._features import Features, extract_features
from ._intent import intent_of
from ._vocabulary import of_kinds

_START = TYPICAL_SCORE["standard"]
# These are common in any prompt, so together they fall short of any boundary.
_MINOR: tuple[tuple[Family, float, Set[str]], ...] = (
    ("technical", 0.01, {"technical"}),
    ("code", 0.01, {"code", "construct", "stack.language", "identifier", "filename"}),
    ("multi_step", 0.03, {"step"}),
    ("question", 0.02, {"question"}),
)


def score_prompt(prompt: str, previous: Band | None, plan_mode: bool) -> Difficulty:
    """Score a request. One that asks for nothing new keeps the previous band."""
    features = extract_features(prompt)
    if features.follow_up:
        band = previous or "standard"
        return Difficulty(band, TYPICAL_SCORE[band], 1.0, follow_up=True)
    planning = plan_mode or "plan" in features.found
    signals = _signals(features, planning)
    score = round(_START + sum(signals.values()), 3)
    confidence = 0.0 if features.unknown_script and not planning else _confidence(signals)
    level = bisect_right(BOUNDARIES, score)
    if features.length > 100:
        # Length orders prompts within a band and stops short of the next.
        room = (*BOUNDARIES, 1.0)[level] - 0.001 - score
        for_length = round(min(0.02 * log10(features.length / 100), room), 3)
        if for_length > 0:
            signals["length"] = for_length
            score = round(score + for_length, 3)
    band = BANDS[level] if confidence >= CONFIDENCE_FLOOR else "complex"
    return Difficulty(band, score, confidence, signals)


def _signals(features: Features, planning: bool) -> dict[Family, float]:
    found, intent = features.found, intent_of(features, planning)
    signals = {family: weight for family, weight, kinds in _MINOR if kinds & found}
    if intent.judgement:
        signals["reasoning"] = _weight(found & of_kinds("reasoning"), 0.38, 0.40)
    if intent.hard:
        hard = _weight(found & of_kinds("hazard", "domain"), 0.16, 0.20)
        signals["technical"] = round(hard + signals.get("technical", 0), 2)
    if intent.mechanical:
        signals["simple"] = -0.18
    if planning:
        shortfall = round(TYPICAL_SCORE["complex"] - _START - sum(signals.values()), 3)
        if shortfall > 0:
            signals["plan_mode"] = shortfall
    return signals


def _weight(concepts: Set[str], least: float, most: float) -> float:
    """Add a little for each concept after the first."""
    further = max(len(concepts) - 1, 0)
    return min(round(least + 0.02 * further, 2), most)


def _confidence(signals: Mapping[Family, float]) -> float:
    """Strength of the evidence, from 0.5 with none to 1, times how far it points one way."""
    down = -signals.get("simple", 0)
    up = sum(signals.values()) + down
    strength = 0.5 + 2 * min(abs(up - down), 0.25)
    agreement = 1 - min(up, down) / max(up, down) if down else 1
    return round(strength * agreement, 2)
