"""Reachability, learnt from the errors of real requests and forgotten after a while.

An error counts against its model, unless it is about the account or the connection. Two failing
models of one provider count against the provider, which is how a spent plan without a usage
report shows itself.
"""

import re
from collections import Counter
from collections.abc import Mapping

import attrs


@attrs.frozen
class _Symptom:
    statuses: range | tuple[int, ...]
    words: str
    seconds: int
    whole_provider: bool = False
    #: Whether it says anything about the provider's other models.
    spreads: bool = True


# The first match wins. Anything else, such as a prompt that is too long, is the request's fault.
_SYMPTOMS = (
    _Symptom((404,), r"in your (region|country)|model.{0,80}not.found", 6 * 3600, spreads=False),
    _Symptom((429,), r"rate.?limit|usage.?limit|quota|too many requests", 5 * 60),
    _Symptom((401, 402), r"invalid.api.key|insufficient.(balance|credit)", 30 * 60, True),
    _Symptom((403,), r"forbidden", 30 * 60),
    _Symptom(range(500, 600), r"overloaded", 60),
    _Symptom((), r"connect|fetch failed|enotfound|timed? ?out|socket", 2 * 60, True),
)


@attrs.frozen
class Outages:
    """What is failing, and until when. Models are named `provider/id`."""

    _until: Mapping[str, tuple[float, bool]] = attrs.field(factory=dict, alias="until")

    def failed(self, model: str, status: int | None, message: str, now: float) -> "Outages":
        """Learn from an error."""
        for symptom in _SYMPTOMS:
            if status in symptom.statuses or re.search(symptom.words, message[:2000], re.I):
                name = _provider(model) if symptom.whole_provider else model
                return Outages({**self._until, name: (now + symptom.seconds, symptom.spreads)})
        return self

    def answered(self, model: str) -> "Outages":
        """Learn from a success."""
        cleared = (model, _provider(model))
        return Outages({name: end for name, end in self._until.items() if name not in cleared})

    def unreachable(self, now: float) -> frozenset[str]:
        """Return the providers and models to avoid at this time."""
        live = {name: spreads for name, (end, spreads) in self._until.items() if end > now}
        failing = Counter(_provider(name) for name, spreads in live.items() if spreads)
        return frozenset(live) | {provider for provider, count in failing.items() if count > 1}


def _provider(model: str) -> str:
    return model.partition("/")[0]
