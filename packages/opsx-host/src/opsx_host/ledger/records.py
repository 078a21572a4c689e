"""What the ledger holds. Times are seconds since the epoch.

An event's id is made by its sender, so one that arrives twice counts once. Stored field names are a
promise: add fields with defaults, and never rename one.
"""

import re
import uuid
from collections.abc import Callable
from typing import Literal, TypeVar

import attrs

from opsx_routing.budget import NOTHING, Money

AttentionKind = Literal["budget", "cache", "review", "blocked", "overage"]

_SESSION = "session:"
_PLACE_AND_USE = re.compile(r"^.*/|#[0-9]+$")


@attrs.frozen
class WorkItem:
    """What a budget covers: an OpenSpec change, or an omp session while no change is active."""

    project: str
    name: str

    @classmethod
    def of_session(cls, project: str, session: str) -> "WorkItem":
        """Name the work item of a session."""
        return cls(project, f"{_SESSION}{session}")

    @property
    def change(self) -> str | None:
        """The change's name, without its place or its number of uses, if this is a change."""
        return None if self.name.startswith(_SESSION) else _PLACE_AND_USE.sub("", self.name)


@attrs.frozen(kw_only=True)
class Event:
    """What every event has. `thread` is one agent run, and `agent` is `main` in a main session."""

    at: float
    item: WorkItem
    id: str = attrs.field(factory=lambda: uuid.uuid4().hex)
    thread: str = ""
    agent: str = ""


AnyEvent = TypeVar("AnyEvent", bound=Event)
#: Each class of event by the type that is stored with it, and the reverse.
CLASSES: dict[str, type[Event]] = {}
TYPES: dict[type[Event], str] = {}


def _stored_as(name: str) -> Callable[[type[AnyEvent]], type[AnyEvent]]:
    """Register a class of event. The class may be renamed, but `name` must never change."""

    def register(kind: type[AnyEvent]) -> type[AnyEvent]:
        CLASSES[name] = kind
        TYPES[kind] = name
        return kind

    return register


@_stored_as("cost")
@attrs.frozen(kw_only=True)
class Cost(Event):
    """One use of a model. The four token counts are disjoint.

    `value` is the list price, or `None` if the model has none. It is billed unless on a plan.
    """

    provider: str
    model: str
    billing: Literal["plan", "standard", "payg"]
    value: Money | None
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    kind: str = ""
    account: str = "unknown"
    source: Literal["turn", "side", "advisor", "compaction", "batch"] = "turn"
    #: The part of `value` that a cache hit would have saved, if the call should have had one.
    lost: Money = NOTHING
    #: Whose logins the call used, since those who share a ledger do not share their quota.
    machine: str = ""

    @property
    def billed(self) -> Money:
        """The money that leaves the user's pocket."""
        if self.billing == "plan" or self.value is None:
            return NOTHING
        return self.value

    @property
    def tokens(self) -> int:
        """What a token cap counts."""
        return self.input + self.cache_write + self.output


@_stored_as("unreported")
@attrs.frozen(kw_only=True)
class Unreported(Event):
    """A call ended before its provider reported any usage. Its `Cost` has no tokens or price."""

    provider: str
    model: str


@_stored_as("moved")
@attrs.frozen(kw_only=True)
class Moved(Event):
    """What `thread` has spent on this work item so far counts as spent on the item named `to`."""

    to: str


@_stored_as("owner")
@attrs.frozen(kw_only=True)
class Owner(Event):
    """The item's name, which is a plain change name, belongs to the change with this `identity`."""

    identity: str


@_stored_as("drafted")
@attrs.frozen(kw_only=True)
class Drafted(Event):
    """This session worked on the item named `name` before that change existed on disk."""

    name: str


@_stored_as("dispatch")
@attrs.frozen(kw_only=True)
class Dispatch(Event):
    """One of the four agents began work. `strikes` is its loop's count of rejections in a row."""

    kind: str
    model: str
    tier: str
    effort: str | None = None
    strikes: int = 0
    round: str = ""
    #: The working tree, the change's documents and its ticks, as the agent found them.
    ticks: int = 0
    tree: str = ""
    documents: str = ""


@_stored_as("routed")
@attrs.frozen(kw_only=True)
class Routed(Event):
    """Routing moved, or held, a seat's target. `cause` is such as `band=complex` or `stall+1`."""

    cause: str
    tier: str
    model: str


@attrs.frozen
class Finding:
    """One remark of a review."""

    severity: Literal["P0", "P1", "P2"]
    message: str
    file: str | None = None


@_stored_as("verdict")
@attrs.frozen(kw_only=True)
class Verdict(Event):
    """A review ended. Reviews that were dispatched together share a `round`."""

    loop: Literal["proposal", "code"]
    round: str
    outcome: Literal["approve", "revise", "unreadable", "below_floor", "moved"]
    model: str = ""
    summary: str = ""
    findings: tuple[Finding, ...] = ()
    #: Whether other reviewers of the round were still to report.
    partial: bool = False
    #: The working tree, and the change's documents, that were reviewed.
    tree: str = ""
    documents: str = ""


@_stored_as("section")
@attrs.frozen(kw_only=True)
class Section(Event):
    """A reviewer handed in findings ahead of its verdict."""

    findings: tuple[Finding, ...]


@_stored_as("covered")
@attrs.frozen(kw_only=True)
class Covered(Event):
    """The verdict with this id holds for these files: each a path, and git's hash or `None`."""

    verdict: str
    files: tuple[tuple[str, str | None], ...]


@_stored_as("accepted")
@attrs.frozen(kw_only=True)
class Accepted(Event):
    """The user let a change with this content be archived."""

    documents: str
    files: tuple[tuple[str, str | None], ...]


@_stored_as("based")
@attrs.frozen(kw_only=True)
class Based(Event):
    """The change's first coder found this tree. `checkout` names a folder on one machine."""

    checkout: str
    tree: str


@_stored_as("worked")
@attrs.frozen(kw_only=True)
class Worked(Event):
    """A coder wrote these files for the change."""

    checkout: str
    paths: tuple[str, ...]
    #: The tree that it left. Without one, it has only said that it will write them.
    tree: str = ""


@attrs.frozen
class CheckResult:
    """How one check ended. Only a failure has output."""

    run: str
    status: Literal["passed", "failed", "timed_out"]
    seconds: float = 0
    output: str = ""


@_stored_as("checked")
@attrs.frozen(kw_only=True)
class Checked(Event):
    """The checks ran on the content that `key` names, and wrote the files in `produced`."""

    checkout: str
    key: str
    round: str
    results: tuple[CheckResult, ...]
    baseline: bool = False
    produced: tuple[str, ...] = ()


@_stored_as("checks_failed")
@attrs.frozen(kw_only=True)
class ChecksFailed(Event):
    """Failing checks rejected the work, in the place of a review."""

    results: tuple[CheckResult, ...]


@_stored_as("report")
@attrs.frozen(kw_only=True)
class Report(Event):
    """A coder or planner finished. `estimate` is the planner's proposed cap."""

    status: Literal["done", "blocked"]
    summary: str = ""
    estimate: Money | None = None
    #: What it says that it ran.
    verification: str = ""
    #: What the files show that it did, where they can.
    progress: Literal["unknown", "none", "edited", "ticked"] = "unknown"


@_stored_as("requested")
@attrs.frozen(kw_only=True)
class Requested(Event):
    """The user asked `opsx run` for a new change."""

    text: str


@_stored_as("built")
@attrs.frozen(kw_only=True)
class Built(Event):
    """A run in this checkout verified the change at a commit, with documents of these digests."""

    checkout: str
    commit: str
    documents: tuple[str, ...]


@_stored_as("cap")
@attrs.frozen(kw_only=True)
class Cap(Event):
    """The user set a work item's limits. `None` follows `opsx.yml`; -1 switches a limit off."""

    money: Money | None = None
    tokens: int | None = None


@_stored_as("opened")
@attrs.frozen(kw_only=True)
class Opened(Event):
    """An attention item, such as a pause. `about` tells items of one kind apart."""

    kind: AttentionKind
    message: str
    about: str = ""
    #: The machine on which its change existed then, if it did.
    existed_on: str = ""


@_stored_as("resolved")
@attrs.frozen(kw_only=True)
class Resolved(Event):
    """The attention item with the id `opened` needs no more attention."""

    opened: str


@attrs.frozen(kw_only=True)
class WindowReading:
    """A quota window. `used` is a share, and `amount` is what an overage meter shows, in `unit`."""

    id: str
    label: str
    period: str
    kind: Literal["shared", "scoped", "info", "overage"]
    used: float | None
    resets_at: float | None = None
    duration: float | None = None
    amount: float | None = None
    unit: str = ""
    #: It is spent, and the provider charges for further use.
    billed: bool = False


@attrs.frozen
class BalanceReading:
    """Prepaid credit."""

    label: str
    amount: float
    unit: str


@_stored_as("reading")
@attrs.frozen(kw_only=True)
class Reading(Event):
    """A provider's quota when its report was fetched. `item` names a machine and the provider."""

    windows: tuple[WindowReading, ...] = ()
    balances: tuple[BalanceReading, ...] = ()
    accounts: int = 1

    @property
    def provider(self) -> str:
        """Whose quota it is."""
        return self.item.name

    def window(self, id: str) -> WindowReading | None:
        """Find a window by its id."""
        return next((window for window in self.windows if window.id == id), None)


@_stored_as("submitted")
@attrs.frozen(kw_only=True)
class Submitted(Event):
    """One work item's part of a batch. `jobs` pairs each request's id with the item's name.

    It is written twice under one `attempt`: with no `batch` before the provider is called, so that
    a lost answer leaves a trace, and again with the id that the provider gave.
    """

    provider: str
    batch: str
    model: str
    purpose: Literal["review", "prompts"]
    jobs: tuple[tuple[str, str], ...] = ()
    estimate: Money = NOTHING
    #: The estimate in what a token cap counts.
    tokens: int = 0
    attempt: str = ""
    #: A hash of the prompts, or of the documents under review.
    digest: str = ""
    #: List prices in dollars per million tokens: input, output, cache read, cache write.
    prices: tuple[str, ...] = ()
    account: str = "unknown"


@_stored_as("collected")
@attrs.frozen(kw_only=True)
class Collected(Event):
    """A batch's results are booked, or it was `dropped`: never created, or given up by the user."""

    batch: str
    attempt: str = ""
    succeeded: int = 0
    failed: int = 0
    billed: Money = NOTHING
    dropped: bool = False
