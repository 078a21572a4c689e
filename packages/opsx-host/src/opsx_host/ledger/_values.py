"""What a store of events is asked, what it answers, and how it fails."""

from collections.abc import Iterable
from datetime import date
from typing import Literal, NamedTuple

import attrs

from opsx_host.errors import UserError
from opsx_host.ledger.records import Cap, WorkItem
from opsx_routing.budget import NOTHING, Money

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
    value: Money = NOTHING
    billed: Money = NOTHING
    lost: Money = NOTHING
    unpriced_calls: int = 0

    @property
    def tokens(self) -> int:
        """What a token cap counts."""
        return self.input + self.cache_write + self.output


def add(parts: Iterable[Totals]) -> Totals:
    """Sum totals."""
    return Totals._make(map(sum, zip(Totals(), *parts, strict=True)))


@attrs.frozen(kw_only=True)
class Balance:
    """A work item's spend, cap and slices, as one thread sees it."""

    spent: Totals = attrs.field(factory=Totals)
    #: The newest `Cap` event.
    cap: Cap | None = None
    #: What the thread has been billed on this item.
    own: Money = NOTHING
    #: What the thread may be billed in all, `own` included.
    slice: Money = NOTHING
    #: The unspent part of the slices of other threads whose processes are alive.
    held: Money = NOTHING


@attrs.frozen(kw_only=True)
class Scope:
    """Which events a query covers. `None` does not narrow. `item` is a work item's name."""

    project: str | None = None
    item: str | None = None
    #: The names of several work items: at least one, and no more than a statement takes.
    items: tuple[str, ...] | None = None
    since: date | None = None
    #: The last day, which is included.
    until: date | None = None

    def narrowed_to(self, items: Iterable[WorkItem]) -> list["Scope"]:
        """Cover these work items on the same days, with one scope for each of their projects."""
        names: dict[str, list[str]] = {}
        for item in items:
            names.setdefault(item.project, []).append(item.name)
        return [
            Scope(project=project, items=tuple(some), since=self.since, until=self.until)
            for project, some in names.items()
        ]
