"""What the sidecar knows about one agent run."""

from collections.abc import Hashable
from pathlib import Path

import attrs

from opsx_host.ledger import WorkItem
from opsx_host.openspec import Change
from opsx_host.picking import Pick
from opsx_host.session._desk import Desk
from opsx_host.workflow import Gate, Snapshot
from opsx_routing import AGENTS, Agent, StallWatch, work_kind
from opsx_routing.budget import nano
from opsx_routing.cache import Watch
from opsx_routing.cards import Card


@attrs.frozen
class Order:
    """One task of a `task` call, from the call until its subagent starts."""

    agent: str
    text: str
    card: Card
    #: Reviews that were asked for in one answer are one round.
    round: str
    pick: Pick | None = None


@attrs.frozen
class Documents:
    """A change's documents as a thread knows them, by path."""

    change: Change
    stamp: Hashable
    texts: dict[str, str]


@attrs.define
class Thread:
    """A main session, or a subagent."""

    id: str
    desk: Desk
    parent: "Thread | None" = None
    agent: str | None = None
    card: str = ""
    #: Where it works, which for an isolated subagent is a copy of the project.
    cwd: Path | None = None
    model: str | None = None
    #: What opsx put it on.
    pick: Pick | None = None
    running: bool = False
    #: Whether its last request failed.
    failed: bool = False

    #: What a subagent's card says, and the round in which it was dispatched.
    terms: Card = attrs.field(factory=Card)
    round: str = ""
    #: Names the thread's newest request.
    turn: str = ""
    orders: list[Order] = attrs.field(factory=list)
    #: The sections of a report that is handed in piece by piece, and whether a whole one was.
    draft: dict[str, object] = attrs.field(factory=dict)
    reported: bool = False

    #: Whether a subagent has had its pack and its budget.
    briefed: bool = False
    documents: Documents | None = None
    #: What to tell its model at the next chance, by subject.
    news: dict[Hashable, str] = attrs.field(factory=dict)
    #: Files that pending calls will write, by call.
    snapshots: dict[str, list[Snapshot]] = attrs.field(factory=dict)
    #: The shell call that may be archiving the active change.
    archiving: str | None = None

    #: The limits about which the agent was warned, and whether its last request was halted.
    warned: set[Hashable] = attrs.field(factory=set)
    paused: bool = False
    cache: Watch = attrs.field(factory=Watch)
    stall: StallWatch | None = None
    _gate: Gate | None = None

    @property
    def name(self) -> str:
        """The agent's name, or `main`."""
        return self.agent or "main"

    @property
    def ours(self) -> Agent | None:
        """Which of the four agents this is, if any."""
        return our_agent(self.agent)

    @property
    def root(self) -> "Thread":
        """The main session."""
        return self.parent.root if self.parent else self

    @property
    def kind(self) -> str:
        """The kind of work. Other people's agents have none."""
        if self.ours:
            return work_kind(self.ours, self.terms.kind)
        return "" if self.parent else "planning"

    @property
    def metered(self) -> bool:
        """Whether its model is billed, as far as is known."""
        return self.desk.billing(self.model or "") != "plan"

    @property
    def change(self) -> str | None:
        """The active change, or for a subagent the one on which it was dispatched."""
        return self.terms.change if self.parent else self.desk.memory.change

    @property
    def item(self) -> WorkItem:
        """What its spend counts against."""
        return self.item_of(self.change)

    @property
    def gate(self) -> Gate:
        """Its budget gate on that item."""
        if self._gate is None or self._gate.item != self.item:
            card = None if self.terms.budget is None else nano(self.terms.budget)
            bench, subagent = self.desk.bench, self.parent is not None
            self._gate = Gate(bench, self.item, self.id, self.name, subagent, card)
        return self._gate

    def item_of(self, change: str | None) -> WorkItem:
        """Name a change's work item, or else the session's."""
        return WorkItem.of(self.desk.bench.project_id, change, self.root.id)

    def take_news(self) -> str:
        """Return what its model has yet to be told, and forget it."""
        news, self.news = self.news, {}
        return "\n".join(dict.fromkeys(news.values()))


def our_agent(name: str | None) -> Agent | None:
    """Return the name if it is one of the four agents'."""
    return next((agent for agent in AGENTS if agent == name), None)
