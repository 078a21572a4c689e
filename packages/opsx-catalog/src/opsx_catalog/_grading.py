"""Gives a model a tier from its score, its lineage or a curated entry."""

import functools
import re
from collections.abc import Mapping
from typing import NamedTuple

from ._data import read_table
from ._names import Name, revision_of
from ._snapshot import Snapshot
from ._tiers import Tier, TierSource, lower

# Puts an older revision, or a row fixed at a reduced effort, behind the model that was measured.
_DISCOUNT = 0.9
_SMALL_MODEL = re.compile(r"-([1-3]?\d|40)b(?:-|$)")


class Curated(NamedTuple):
    """A model-labelled tier for the keys that match."""

    key: re.Pattern[str]
    tier: Tier
    like: str | None
    """The key of a comparable model, which lends its score and, if need be, its price."""


class Grade(NamedTuple):
    """A tier, where it came from, and the score behind it."""

    tier: Tier
    source: TierSource
    score: float | None


_TABLE = read_table("tiers")
_CAPS: Mapping[str, Tier] = _TABLE["caps"]
_CURATED = tuple(
    Curated(re.compile(entry["key"]), entry["tier"], entry.get("like"))
    for entry in _TABLE["curated"]
)
_ANY_CURATED = re.compile("|".join(entry.key.pattern for entry in _CURATED))


def curated(key: str) -> Curated | None:
    """Return the first curated entry for a key."""
    if _ANY_CURATED.fullmatch(key):
        return next(entry for entry in _CURATED if entry.key.fullmatch(key))
    return None


class Grader:
    """Grades models by a snapshot's scores, which it indexes by product line."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._lines: dict[str, dict[tuple[int, ...], float]] = {}
        for key, score in snapshot.scores.items():
            line, version = revision_of(key)
            if version:
                self._lines.setdefault(line, {})[version] = score
        # Many providers list the same model.
        self.grade = functools.cache(self._grade)

    def _grade(self, name: Name, own_score: float | None, *, custom: bool) -> Grade:
        """Take the first source that has an answer.

        An unknown vendor's score earns mid at most, as it is usually known on the higher scale
        only. A custom provider's own score is the user's word, and escapes that cap.
        """
        ceiling: Tier = "top" if name.vendor else "mid"
        if (score := self._snapshot.scores.get(name.key)) is not None:
            return self._scored(name, score, "score", ceiling)
        if own_score is not None:
            return self._scored(name, own_score, "score", "top" if custom else ceiling)

        ceiling = lower(ceiling, "high")
        revisions = self._lines.get(name.line, {})
        if revisions and (score := _same_generation(name.version, revisions)) is not None:
            return self._scored(name, score, "lineage", ceiling)
        if entry := curated(name.key):
            return Grade(entry.tier, "curated", self._snapshot.scores.get(entry.like or ""))
        if older := [version for version in revisions if version < name.version]:
            # A past generation is a floor: it may lift its successor, but never sink it.
            grade = self._scored(name, revisions[max(older)], "lineage", ceiling)
            if grade.tier != "tiny":
                return grade
        return Grade("low", "default", None)

    def _scored(self, name: Name, score: float, source: TierSource, ceiling: Tier) -> Grade:
        if name.reduced_effort:
            score = round(score * _DISCOUNT, 1)
        tier = lower(self._snapshot.cuts.tier(score), ceiling)
        for word in name.key.split("-"):
            if word in _CAPS:
                tier = lower(tier, _CAPS[word])
        if _SMALL_MODEL.search(name.key):
            tier = lower(tier, "mid")
        return Grade(tier, source, score)


def _same_generation(
    version: tuple[int, ...], revisions: Mapping[tuple[int, ...], float]
) -> float | None:
    siblings = [other for other in revisions if other[:1] == version[:1]]
    if older := [other for other in siblings if other <= version]:
        return revisions[max(older)]
    return round(revisions[min(siblings)] * _DISCOUNT, 1) if siblings else None
