"""Scores and list prices per model, condensed from a whole catalogue."""

import datetime
from collections.abc import Mapping

import attrs

from ._tiers import Cuts


@attrs.frozen(kw_only=True)
class Snapshot:
    """What a catalogue said on one day, by canonical key."""

    date: datetime.date
    source: str
    credit: str
    cuts: Cuts
    scores: Mapping[str, float] = attrs.field(repr=False)
    """The lowest `int` of any row of the model, or of a later revision in its generation."""
    prices: Mapping[str, float] = attrs.field(repr=False)
    """The median of the non-zero list prices, input plus output."""
