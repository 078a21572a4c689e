"""A work item's budget, as a state machine: `open`, `warning`, `paused`.

The state is a function of what has been spent, so a pause outlives any restart and ends when the
cap is raised.

- A money cap stops only billed requests. The token cap stops all.
- Everyone pauses at the cap. Coder and planner pause earlier, short of the review reserve.
- A subagent spends from a slice. A spent slice is topped up from what nobody holds.
- A subagent pauses at its card's `budget:`, or when all that is left is held by others.
- Whoever is billed pauses when all that is left is promised to batches.
"""

from collections.abc import Iterator
from decimal import Decimal
from typing import Literal, NewType

import attrs

__all__ = [
    "NANO",
    "NOTHING",
    "TOKEN_BOUNDS",
    "Limits",
    "Money",
    "Position",
    "Ruling",
    "allowance",
    "ceiling",
    "headroom",
    "nano",
    "needs_slice",
    "next_slice",
    "rule",
    "token_slice",
]

State = Literal["open", "warning", "paused"]
Bound = Literal["money", "tokens", "money_reserve", "tokens_reserve", "card", "held", "batch"]

TOKEN_BOUNDS: tuple[Bound, ...] = ("tokens", "tokens_reserve")

#: An amount in billionths of a dollar, so that sums are exact.
Money = NewType("Money", int)
NANO = 10**9
NOTHING = Money(0)

# A slice is this part of what nobody holds, so some is always left for the next thread.
_SLICE_DIVISOR = 4


def nano(usd: Decimal | float) -> Money:
    """Convert dollars to `Money`."""
    return Money(round(Decimal(str(usd)) * NANO))


@attrs.frozen(kw_only=True)
class Limits:
    """A work item's caps. `None` is no cap."""

    money: Money | None = None
    tokens: int | None = None
    warn_at: float = 0.8
    review_reserve: float = 0.2


@attrs.frozen(kw_only=True)
class Position:
    """The work item's spend, and one thread's part in it."""

    billed: Money = NOTHING
    tokens: int = 0
    #: Whether the thread's next request would be billed.
    metered: bool = True
    #: Whether the thread is a coder or planner.
    author: bool = False
    #: Whether the thread is a subagent whose requests are billed, and so needs a slice.
    sliced: bool = False
    own: Money = NOTHING
    #: What the thread may be billed in all, `own` included.
    slice: Money = NOTHING
    #: The unspent part of other threads' slices.
    held: Money = NOTHING
    #: The estimates of outstanding batches, if the thread's requests are billed.
    promised: Money = NOTHING
    #: What `own` may reach, by the thread's card.
    card: Money | None = None


@attrs.frozen
class Ruling:
    """A thread's state. Unless it is `open`, `bound` is the limit that it is near or at."""

    state: State = "open"
    bound: Bound | None = None
    spent: int = 0
    limit: int = 0


def rule(limits: Limits, position: Position) -> Ruling:
    """Say whether a thread may send a request."""
    binding = list(_binding_limits(limits, position))
    for bound, spent, limit in binding:
        if spent >= limit:
            return Ruling("paused", bound, spent, limit)
    if limits.money is not None and position.metered:
        left = unheld(limits, position)
        if left + position.held <= 0:
            return Ruling("paused", "batch", position.billed, limits.money)
        if position.sliced and left <= 0:
            return Ruling("paused", "held", position.billed, limits.money)
    near = [
        Ruling("warning", bound, spent, limit)
        for bound, spent, limit in binding
        if spent >= _share(limit, limits.warn_at)
    ]
    return max(near, key=lambda ruling: ruling.spent / ruling.limit, default=Ruling())


def headroom(limits: Limits, position: Position) -> tuple[Money | None, int | None]:
    """Return the money, and the tokens, that a thread can spend short of any warning."""
    return _left(limits, position, limits.warn_at)


def allowance(limits: Limits, position: Position) -> tuple[Money | None, int | None]:
    """Return the money, and the tokens, that a thread can spend without another ruling."""
    money, tokens = _left(limits, attrs.evolve(position, metered=True), 1)
    if money is not None and limits.money is not None:
        own = position.slice - position.own if position.sliced else unheld(limits, position)
        money = Money(min(money, own))
    return money, tokens


def token_slice(limits: Limits, position: Position) -> int | None:
    """Size the share of the tokens left that a subagent is asked to keep within."""
    _, tokens = _left(limits, position, 1)
    return None if tokens is None else max(_slice_of(tokens), 0)


def ceiling(cap: int, limits: Limits, *, author: bool) -> int:
    """Return how much of a cap a thread may use."""
    return cap - _share(cap, limits.review_reserve) if author else cap


def unheld(limits: Limits, position: Position) -> Money:
    """Return the money that the thread could still be given."""
    top = ceiling(limits.money or 0, limits, author=position.author)
    return Money(top - position.billed - position.promised - position.held)


def needs_slice(limits: Limits, position: Position) -> bool:
    """Say whether a thread's slice is spent, or has become more than is left."""
    return not 0 < position.slice - position.own <= unheld(limits, position)


def next_slice(limits: Limits, position: Position) -> Money:
    """Size a thread's slice when it starts, or has spent the last one."""
    more = _slice_of(unheld(limits, position))
    if position.card is not None:
        more = min(more, position.card - position.own)
    return Money(position.own + max(more, 0))


def _left(limits: Limits, position: Position, share: float) -> tuple[Money | None, int | None]:
    money: list[Money] = []
    tokens: list[int] = []
    for bound, spent, limit in _binding_limits(limits, position):
        left = _share(limit, share) - spent
        if bound in TOKEN_BOUNDS:
            tokens.append(left)
        else:
            money.append(Money(left))
    return min(money, default=None), min(tokens, default=None)


def _binding_limits(limits: Limits, position: Position) -> Iterator[tuple[Bound, int, int]]:
    """The limits that bind a thread, widest first."""
    money = limits.money if position.metered else None
    if money is not None:
        yield "money", position.billed, money
    if limits.tokens is not None:
        yield "tokens", position.tokens, limits.tokens
    if position.author and money is not None:
        yield "money_reserve", position.billed, ceiling(money, limits, author=True)
    if position.author and limits.tokens is not None:
        yield "tokens_reserve", position.tokens, ceiling(limits.tokens, limits, author=True)
    if position.card is not None and position.metered:
        yield "card", position.own, position.card


def _slice_of(amount: int) -> int:
    """Divide, rounding up."""
    return (amount + _SLICE_DIVISOR - 1) // _SLICE_DIVISOR


def _share(amount: int, share: float) -> int:
    return round(amount * Decimal(str(share)))
