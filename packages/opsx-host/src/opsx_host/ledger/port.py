"""The narrow interface that every store of events offers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol, TypeVar

import attrs

from opsx_host.errors import UserError
from opsx_host.ledger.records import Cap, Event, Opened, WorkItem

if TYPE_CHECKING:
    from opsx_host.ledger._quota import QuotaRecords

Dimension = Literal[
    "project", "change", "model", "provider", "account", "agent", "thread", "day", "month"
]

AnyEvent = TypeVar("AnyEvent", bound=Event)


class LedgerError(UserError):
    """The store cannot be used. The notice names the cause and the fix."""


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
    """A work item's account, as one thread sees it."""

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


class Store(Protocol):
    """Append-only events, and projections of them. Any method may raise `LedgerError`."""

    @property
    def quota(self) -> "QuotaRecords":
        """This machine's quota readings, and its calls between them."""

    def append(self, events: Iterable[Event]) -> int:
        """Store events durably, all or none. Return how many were new."""

    def history(self, scope: Scope, *kinds: type[AnyEvent]) -> list[AnyEvent]:
        """Return the events of these classes, oldest first. Costs are read through `totals`."""

    def attention(self, scope: Scope) -> list[Opened]:
        """Return the unresolved attention items, oldest first."""

    def balance(self, item: WorkItem, thread: str = "") -> Balance:
        """Read a work item's account."""

    def reserve(self, item: WorkItem, thread: str, size: Callable[[Balance], int]) -> Balance:
        """Set a thread's slice to `size(balance)`, atomically across processes."""

    def release(self, thread: str) -> None:
        """Return a thread's slices. Those of a process that dies return by themselves."""

    def totals(self, scope: Scope, by: Sequence[Dimension] = ()) -> dict[tuple[str, ...], Totals]:
        """Sum the cost events, grouped by some dimensions."""

    def first_day(self, project: str | None) -> date | None:
        """Find the first day with a cost in a project, or in any."""

    def export(self, scope: Scope) -> Iterator[Event]:
        """Stream every event: oldest first, or as recorded if any spend was moved."""

    def close(self) -> None:
        """Let go of the store, and of this process's slices."""
