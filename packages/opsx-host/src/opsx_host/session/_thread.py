"""What the sidecar knows about one agent run."""

from collections.abc import Hashable
from pathlib import Path

import attrs

from opsx_host.ledger import WorkItem
from opsx_host.openspec import Change
from opsx_host.picking import Pick
from opsx_host.session._desk import Desk
from opsx_host.workflow import Gate, Snapshot, Terms
from opsx_routing import AGENTS, Agent, StallWatch, Tier, work_kind
from opsx_routing.cache import Watch


@attrs.frozen
class Order:
    """One task of a `task` call, from the call until its subagent starts."""

    agent: str
    text: str
    terms: Terms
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
    #: Whether a main session has handed out work since it last looked for a plan to go back to.
    may_return: bool = False
    waiting_since: float | None = None
    #: For a reviewer: the floor when it was dispatched.
    floor: Tier | None = None
    running: bool = False
    #: Whether its last request failed.
    failed: bool = False

    #: What a subagent's card says, and the round in which it was dispatched.
    terms: Terms | None = None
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
    #: For a planner's pending calls: the changes that existed before each, and what it names.
    creating: dict[str, tuple[list[str], str]] = attrs.field(factory=dict)

    #: The limits about which the agent was warned, and whether its last request was halted.
    warned: set[Hashable] = attrs.field(factory=set)
    paused: bool = False
    cache: Watch = attrs.field(factory=Watch)
    stall: StallWatch | None = None
    _gate: Gate | None = None
    _session_gate: Gate | None = None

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
            return work_kind(self.ours, self.terms.kind if self.terms else None)
        return "" if self.parent else "planning"

    @property
    def metered(self) -> bool:
        """Whether its model is billed, as far as is known."""
        return self.desk.billing(self.model or "") != "plan"

    @property
    def change(self) -> str | None:
        """The active change, or for a subagent the one that it works on."""
        return self.item.change

    @property
    def item(self) -> WorkItem:
        """What its spend counts against."""
        workspace, memory = self.desk.workspace, self.desk.memory
        if self.parent:
            return (
                WorkItem(workspace.project_id, self.terms.item) if self.terms else self.parent.item
            )
        if not memory.change:
            return self.session_item
        if memory.item:
            return WorkItem(workspace.project_id, memory.item)
        return workspace.latest_item(memory.change)

    @property
    def session_item(self) -> WorkItem:
        """The work item of its main session."""
        return WorkItem.of_session(self.desk.workspace.project_id, self.root.id)

    @property
    def gate(self) -> Gate:
        """Its budget gate on its work item."""
        workspace, item = self.desk.workspace, self.item
        if self._gate is None or self._gate.item != item:
            card = self.terms.budget if self.terms else None
            self._gate = Gate(workspace, item, self.id, self.name, self.parent is not None, card)
            self._session_gate = None
            if item.change and not workspace.change(item.change):
                workspace.note_draft(self.session_item, item)
                self._session_gate = Gate(
                    workspace, self.session_item, "", self.name, subagent=False
                )
        return self._gate

    @property
    def gates(self) -> list[Gate]:
        """That gate, and the session's for as long as its change does not exist."""
        gate = self.gate
        if self._session_gate and self.desk.workspace.change(self.change):
            self._session_gate = None
        return [gate, self._session_gate] if self._session_gate else [gate]

    @property
    def seat(self) -> str:
        """Its name in a selection."""
        return self.name if self.parent else "@default"

    def is_on_its_pick(self, model: str | None) -> bool:
        """Say whether opsx, rather than the user, put the main session on a model."""
        return model is not None and model in (
            self.pick and self.pick.model,
            self.desk.memory.moved_to,
        )

    def take_news(self) -> str:
        """Return what its model has yet to be told, and forget it."""
        news, self.news = self.news, {}
        return "\n".join(dict.fromkeys(news.values()))


def our_agent(name: str | None) -> Agent | None:
    """Return the name if it is one of the four agents'."""
    return next((agent for agent in AGENTS if agent == name), None)
