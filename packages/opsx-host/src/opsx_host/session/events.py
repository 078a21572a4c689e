"""What the bridge tells the sidecar. `wire/_tags.py` gives each event's `type`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import attrs

from opsx_catalog import HostModel, UsageReport
from opsx_host.checks import Outcome
from opsx_host.openspec import Zone
from opsx_host.picking import UNCONSTRAINED, HostAgent
from opsx_host.workflow import Terms
from opsx_routing import Band
from opsx_routing.cache import Prefix
from opsx_select import Constraint


@attrs.frozen
class Memory:
    """What omp keeps for opsx in the session's file, to be had back on a resume or restart."""

    constraint: Constraint = UNCONSTRAINED
    change: str | None = None
    #: The name of that change's work item.
    item: str | None = None
    #: The title that opsx gave the session, to tell it from one that the user gave.
    title: str | None = None
    #: Whether the orchestrator's instructions are in the system prompt, came later, or not yet.
    instructed: Literal["system", "message", "no"] | None = None
    #: A hash of the state that the main session was last told.
    told: str = ""
    band: Band | None = None
    #: The model to which opsx last moved the main session in want of its plan.
    moved_to: str | None = None
    #: What `/opsx resume` put before the conversation. It stays as it was then.
    pack: str = ""
    #: In a session of `opsx run`: what to do when plans run out.
    unattended: Literal["pay", "wait"] | None = None


@attrs.frozen
class Open:
    """A session exists. `Facts` came before, and `Start` follows."""

    cwd: Path
    agent_dir: Path
    agent_db: Path
    parent: str | None = None
    agent: str | None = None
    card: str = ""
    #: What an earlier sidecar read from the card.
    terms: Terms | None = None
    tools: tuple[str, ...] | None = None
    memory: Memory | None = None


@attrs.frozen
class HostSetup:
    """The part of omp's own settings that opsx has to respect."""

    role_ids: tuple[str, ...] = ()
    roles: Mapping[str, str | None] = attrs.field(factory=dict)
    foreign_roles: frozenset[str] = frozenset()
    agent_pins: Mapping[str, object] = attrs.field(factory=dict)
    chain_keys: tuple[str, ...] = ()
    request_limits: tuple[str, ...] = ()
    model_chosen: bool = False
    effort_chosen: bool = False


@attrs.frozen
class Facts:
    """The host as it stands. `models` is `None` if the list has not changed."""

    models: tuple[HostModel, ...] | None = None
    usage: tuple[UsageReport, ...] = ()
    oauth: frozenset[str] = frozenset()
    same_keys: tuple[tuple[str, str], ...] = ()
    symbols: Mapping[str, str] = attrs.field(factory=dict)
    setup: HostSetup = HostSetup()
    version: str = ""
    #: Whether omp is still waiting for a usage endpoint, past the time that it is given.
    usage_late: bool = False


@attrs.frozen
class Start:
    """The session is about to work. `restart` means that only the sidecar is new."""

    reason: Literal["start", "new", "resume", "fork", "restart"] = "start"
    has_history: bool = False
    model: str | None = None
    #: The size of the conversation so far.
    tokens: int = 0


@attrs.frozen
class Launched:
    """omp's first main session has had its `Start`. Nobody waits for this."""

    skills: tuple[str, ...] | None = None


@attrs.frozen
class Prompt:
    """A run is about to begin. A subagent's text is left out, since `Open` had its card."""

    text: str = ""
    plan_mode: bool = False
    #: Whether messages have left the model's context, as by compaction or going back.
    forgot: bool = False


@attrs.frozen
class Request:
    """A request to `model` is about to leave. omp waits for the effects."""

    model: str | None


@attrs.frozen
class SideRequest:
    """omp is about to call `model` outside a turn: for the advisor, a title, a compaction."""

    model: str | None


@attrs.frozen(kw_only=True)
class Use:
    """One use of a model. `at` is when it began, and `usd` is omp's price for it."""

    id: str
    at: float
    provider: str
    model: str
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    long_lived: bool = False
    usd: float = 0
    account: str = "unknown"
    source: Literal["turn", "side", "advisor", "compaction"] = "turn"
    #: The work item under which a turn was allowed.
    item: str | None = None

    @property
    def reported(self) -> bool:
        """Whether the provider said what it used."""
        return any((self.input, self.output, self.cache_read, self.cache_write, self.usd))


@attrs.frozen
class Used:
    """Uses that have not been acknowledged yet. Some may have come before."""

    uses: tuple[Use, ...]


@attrs.frozen
class Prefixes:
    """Hashes of the session's last two turns, after a `Fetch`. `None` is one not understood."""

    before: Prefix | None
    after: Prefix | None


@attrs.frozen
class Assignment:
    """One task of a `task` call."""

    agent: str
    text: str


@attrs.frozen
class Delegation:
    """A `task` call is about to run."""

    tasks: tuple[Assignment, ...]
    context: str = ""
    #: The agents that omp knows, if a task is for one that is not ours.
    agents: tuple[HostAgent, ...] = ()


@attrs.frozen
class Preparation:
    """A `task` call will be next. omp waits for this without a time limit."""

    tasks: tuple[Assignment, ...]
    context: str = ""


@attrs.frozen
class ChecksRan:
    """The checks of a `RunChecks` have ended, or could not run."""

    outcome: Outcome | None
    error: str = ""


@attrs.frozen
class Compacted:
    """omp has summarised the session's earlier messages."""


@attrs.frozen
class ToolCall:
    """A call that writes `paths`, or runs a command that mentions OpenSpec or opsx, is next."""

    call: str
    paths: tuple[Path, ...] = ()
    command: str = ""


@attrs.frozen(kw_only=True)
class ToolResult:
    """A tool has run. `arguments` and `output` are hashes; `text` is a subagent's shell output."""

    call: str
    tool: str
    arguments: str = ""
    output: str = ""
    failed: bool = False
    text: str = ""
    #: For a `task` call, the subagents that ended by themselves, by session.
    ended: tuple[str, ...] = ()


@attrs.frozen
class Yielded:
    """A subagent has handed in its report, or the named sections of it, or given up."""

    call: str
    data: object = None
    sections: tuple[str, ...] = ()
    error: str | None = None


@attrs.frozen
class Note:
    """An agent has called `opsx_note`."""

    zone: Zone
    text: str
    supersedes: str | None = None
    evidence: str | None = None
    change: str | None = None


@attrs.frozen
class Response:
    """A model has answered, or failed to."""

    model: str
    error: str | None = None
    status: int | None = None
    #: omp's classification of the error, and the seconds after which the provider said to retry.
    flags: tuple[str, ...] = ()
    retry_after: float | None = None


@attrs.frozen
class Recheck:
    """A request to `model` has failed, and is held back from omp until the effects decide."""

    model: str


@attrs.frozen
class Lull:
    """omp is waiting for a model or the user, so there is time to draw. Nobody waits for this."""


@attrs.frozen
class Idle:
    """The session has stopped working, for now. `watched` says that there is a screen."""

    watched: bool = True


@attrs.frozen
class End:
    """The session is gone."""


@attrs.frozen
class Command:
    """A slash command. It comes again, `fetched`, after a `Fetch`, `RunChecks` or `StartAgent`."""

    name: str
    text: str
    model: str | None = None
    agents: tuple[HostAgent, ...] | None = ()
    fetched: bool = False
    #: Whether the user ended the checks or the agent, or else why they could not run.
    interrupted: bool = False
    error: str | None = None
    catalogue: tuple[HostModel, ...] | None = None
    skills: tuple[str, ...] | None = None


@attrs.frozen
class Complete:
    """The user is typing a slash command's arguments."""

    name: str
    text: str


@attrs.frozen
class Failed:
    """omp would not carry out an effect."""

    effect: str
    during: str
    error: str


Event = (
    Open
    | Facts
    | Start
    | Launched
    | Prompt
    | Request
    | SideRequest
    | Used
    | Prefixes
    | Response
    | Recheck
    | Preparation
    | ChecksRan
    | Compacted
    | Delegation
    | ToolCall
    | ToolResult
    | Yielded
    | Note
    | Lull
    | Idle
    | End
    | Command
    | Complete
    | Failed
)
