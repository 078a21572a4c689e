"""Finds a thread's cache misses in its token counts, and names their cause from hashes.

A request should read from the cache all that the one before it sent. It is a miss if it reads less
than half of that. Caches drop entries at random, so only a run of misses is worth an alert.
"""

from collections.abc import Sequence
from typing import Literal, Protocol

import attrs

from opsx_routing.budget import Money

__all__ = ["Prefix", "Turn", "Watch", "cause", "saving"]

Cause = Literal["model", "tools", "system", "messages", "nothing", "unknown"]

MISSES_FOR_ALERT = 3

# From the vendors' caching guides, December 2026. No model needs more tokens than these.
_SHORTEST_PREFIX = 2048
_SHORTEST_BY_MODEL = {"opus-4-5": 4096, "opus-4-6": 4096, "haiku-4-5": 4096}
_TTL_SECONDS = 300
_LONG_TTL_SECONDS = 3600
# A write to the one-hour cache costs this many times the input price.
_LONG_WRITE = 2
_NO_LOSS = Money(0)


class Prices(Protocol):
    """US dollars per million tokens."""

    @property
    def input(self) -> float: ...
    @property
    def cache_read(self) -> float: ...
    @property
    def cache_write(self) -> float: ...


@attrs.frozen(kw_only=True)
class Turn:
    """One request's disjoint prompt counts. `long_lived` is a write to the one-hour cache."""

    model: str
    started: float
    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    long_lived: bool = False

    @property
    def prompt(self) -> int:
        """The length of the whole prompt."""
        return self.input + self.cache_read + self.cache_write


@attrs.frozen
class Watch:
    """One thread's run of misses."""

    last: Turn | None = None
    misses: int = 0
    #: What the last turn lost, and what the whole run has.
    lost: Money = _NO_LOSS
    lost_in_run: Money = _NO_LOSS

    @property
    def alert(self) -> bool:
        """Whether the last turn is the one that makes the run worth an alert."""
        return self.misses == MISSES_FOR_ALERT

    def saw(self, turn: Turn, prices: Prices | None, *, has_cache: bool | None = None) -> "Watch":
        """Take in the next turn. By default a model has a cache if it has a price for reads."""
        last = self.last
        if has_cache is None:
            has_cache = bool(prices and prices.cache_read > 0)
        if not (last and has_cache and _should_hit(last, turn)):
            return Watch(turn)
        kept = attrs.evolve(turn, long_lived=turn.long_lived or last.long_lived)
        if turn.cache_read * 2 >= last.prompt:
            return Watch(kept)
        lost = _loss(turn, last.prompt - turn.cache_read, prices) if prices else _NO_LOSS
        return Watch(kept, self.misses + 1, lost, Money(self.lost_in_run + lost))


@attrs.frozen
class Prefix:
    """Hashes of a request's sections. `model` covers its reasoning settings too."""

    model: str
    tools: str
    system: str
    messages: Sequence[str]
    #: The remaining fields, any of which a provider's cache may depend on.
    other: str = ""
    #: Whether the provider holds the model's answers, so that `messages` lacks them.
    chained: bool = False


def cause(before: Prefix | None, after: Prefix | None) -> Cause:
    """Name the first section that moved between two requests. `None` is one not understood.

    The cause is `nothing` only if all of the earlier request is known to have been sent again.
    """
    if not (before and after):
        return "unknown"
    answers_unseen = before.chained and not after.chained
    repeats = _is_subsequence if answers_unseen else _is_prefix
    moved: dict[Cause, bool] = {
        "model": before.model != after.model,
        "tools": before.tools != after.tools,
        "system": before.system != after.system,
        "messages": not repeats(before.messages, after.messages),
        "unknown": answers_unseen or before.other != after.other,
    }
    return next((section for section, has in moved.items() if has), "nothing")


def saving(read: int, written: int, prices: Prices) -> Money:
    """Price cache reads at the input rate, less what they cost and the extra cost of the writes."""
    extra = (prices.cache_write or prices.input) - prices.input
    return Money(round((read * (prices.input - prices.cache_read) - written * extra) * 1000))


def _is_prefix(part: Sequence[str], whole: Sequence[str]) -> bool:
    return list(part) == list(whole[: len(part)])


def _is_subsequence(part: Sequence[str], whole: Sequence[str]) -> bool:
    # Each search goes on from where the one before it ended.
    rest = iter(whole)
    return all(message in rest for message in part)


def _loss(turn: Turn, missed: int, prices: Prices) -> Money:
    write = prices.input * _LONG_WRITE if turn.long_lived else prices.cache_write
    written = min(missed, turn.cache_write)
    paid = written * (write or prices.input) + (missed - written) * prices.input
    return Money(max(round((paid - missed * prices.cache_read) * 1000), 0))


def _should_hit(last: Turn, turn: Turn) -> bool:
    name = turn.model.lower().replace(".", "-")
    minimums = (least for part, least in _SHORTEST_BY_MODEL.items() if part in name)
    return (
        turn.model == last.model
        # A prompt that shrank was compacted or rewound on purpose.
        and next(minimums, _SHORTEST_PREFIX) <= last.prompt <= turn.prompt
        and turn.started - last.started <= (_LONG_TTL_SECONDS if last.long_lived else _TTL_SECONDS)
    )
