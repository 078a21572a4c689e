"""What a store of events is asked, what it answers, and how it fails."""

from collections.abc import Iterable
from datetime import date
from typing import Literal, NamedTuple

import attrs

from opsx_host.errors import UserError
from opsx_host.ledger.records import Cap

Dimension = Literal[
    "project", "change", "model", "provider", "account", "agent", "thread", "day", "month"
]


class LedgerError(UserError):
    """The store cannot be used. The code names the cause."""


# A report builds one for each of tens of thousands of threads, which a tuple makes quick.
class Totals(NamedTuple):
    """Sums of cost events. `value` is at list price, and `billed` leaves out plans."""

    calls: int = 0
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    value: int = 0
    billed: int = 0
    lost: int = 0
    unpriced_calls: int = 0

    @property
    def tokens(self) -> int:
        """What a token cap counts."""
        return self.input + self.cache_write + self.output


def add(parts: Iterable[Totals]) -> Totals:
    """Sum totals."""
    return Totals(*map(sum, zip(*parts, strict=True)))


@attrs.frozen(kw_only=True)
class Balance:
    """A work item's spend, cap and slices, as one thread sees it."""

    spent: Totals = attrs.field(factory=Totals)
    #: The newest `Cap` event.
    cap: Cap | None = None
    #: What the thread has been billed on this item.
    own: int = 0
    #: What the thread may be billed in all, `own` included.
    slice: int = 0
    #: The unspent part of the slices of other threads whose processes are alive.
    held: int = 0


@attrs.frozen(kw_only=True)
class Scope:
    """Which events a query covers. `None` does not narrow. `item` is a work item's name."""

    project: str | None = None
    item: str | None = None
    since: date | None = None
    #: The last day, which is included.
    until: date | None = None
