"""What the sidecar knows about one thread: a main session, or a subagent."""

from collections.abc import Hashable, Mapping
from pathlib import Path

import attrs

from opsx_host.checks import Outcome
from opsx_host.ledger import WorkItem
from opsx_host.openspec import Change
from opsx_host.picking import Pick
from opsx_host.session.state._main_session import MainSession
from opsx_host.workflow import AgentRun, DueChecks, Gate, Terms, ThreadBudget, Workspace, our_agent
from opsx_routing import Agent, StallWatch
from opsx_routing.cache import Watch


@attrs.frozen
class PendingTask:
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
class AgentThread:
    """One conversation with a model."""

    id: str
    main: MainSession
    #: Every thread of this omp process, by id.
    threads: Mapping[str, "AgentThread"]
    #: Where it works, which for an isolated subagent is a copy of the project.
    cwd: Path
    parent: "AgentThread | None" = None
    name: str = "main"
    #: A subagent's work on its card.
    run: AgentRun | None = None
    pending_tasks: list[PendingTask] = attrs.field(factory=list)

    model: str | None = None
    #: What opsx put it on.
    pick: Pick | None = None
    #: Whether a main session has handed out work since it last looked for a plan to go back to.
    may_return: bool = False
    waiting_since: float | None = None

    #: Names the thread's newest request.
    turn: str = ""
    running: bool = False
    #: Whether its last request failed, and whether it was halted.
    failed: bool = False
    paused: bool = False

    #: Whether a subagent has had its pack and its budget.
    briefed: bool = False
    documents: Documents | None = None
    #: What to tell its model at the next chance, by subject.
    news: dict[Hashable, str] = attrs.field(factory=dict)
    #: The shell call that may be archiving the active change.
    archiving: str | None = None
    #: For a planner's pending calls: the changes that existed before each, and what it names.
    creating: dict[str, tuple[list[str], str]] = attrs.field(factory=dict)
    #: Whether its change is approved, if that is known, and the tree before each call since.
    watches_writes: bool | None = None
    trees_before: dict[str, tuple[WorkItem, str]] = attrs.field(factory=dict)
    #: The checks that the bridge is running for it, and what the last run gave.
    due_checks: DueChecks | None = None
    checks_outcome: Outcome | None = None
    cache: Watch = attrs.field(factory=Watch)
    stall: StallWatch | None = None
    _budget: ThreadBudget | None = None

    @property
    def workspace(self) -> Workspace:
        """The project's ledger and changes."""
        return self.main.workspace

    @property
    def ours(self) -> Agent | None:
        """Which of the four agents this is, if any."""
        return our_agent(self.name)

    @property
    def root(self) -> "AgentThread":
        """The main session's thread."""
        return self.parent.root if self.parent else self

    @property
    def seat(self) -> str:
        """Its name in a selection."""
        return self.name if self.parent else "@default"

    @property
    def metered(self) -> bool:
        """Whether its model is billed, as far as is known."""
        return self.main.models.billing(self.model or "") != "plan"

    @property
    def change(self) -> str | None:
        """The active change, or for a subagent the one that it works on."""
        return self.item.change

    @property
    def item(self) -> WorkItem:
        """What its spend counts against."""
        memory = self.main.memory
        if self.run:
            return self.run.item
        if not memory.change:
            return self.session_item
        if memory.item:
            return self.workspace.item_named(memory.item)
        return self.workspace.latest_item(memory.change)

    @property
    def session_item(self) -> WorkItem:
        """The work item of its main session."""
        return WorkItem.of_session(self.workspace.project_id, self.root.id)

    @property
    def budget(self) -> ThreadBudget:
        """Its budget on its present work item."""
        item = self.item
        if self._budget is None or self._budget.gate.item != item:
            card = self.run.terms.budget if self.run else None
            gate = Gate(self.workspace, item, self.name, self.id, self.parent is not None, card)
            self._budget = ThreadBudget(gate, self.session_item)
        return self._budget

    def is_on_its_pick(self, model: str | None) -> bool:
        """Say whether opsx, rather than the user, put the main session on a model."""
        picked = self.pick.model if self.pick else None
        return model is not None and model in (picked, self.main.memory.moved_to)

    def take_news(self) -> str:
        """Return what its model has yet to be told, and forget it."""
        news, self.news = self.news, {}
        return "\n".join(dict.fromkeys(news.values()))
