"""What the sidecar asks of the bridge. `wire/_tags.py` gives each effect's `type`."""

from collections.abc import Mapping
from typing import Literal

import attrs

from opsx_host.checks import Job
from opsx_host.session.events import Memory
from opsx_host.workflow import Terms


@attrs.frozen
class Notify:
    """Show a text to the user."""

    text: str
    level: Literal["info", "warning", "error"] = "info"


@attrs.frozen
class Log:
    """Add a line to the decision log."""

    text: str


@attrs.frozen
class ShowWidget:
    """Replace a widget. No lines remove it."""

    key: str
    lines: tuple[str, ...]


@attrs.frozen
class ShowStatus:
    """Replace an entry of the status line. No text removes it."""

    key: str
    text: str


@attrs.frozen
class SetTitle:
    """Name the session, unless the user has. `ours` is the name that opsx last gave it."""

    title: str
    ours: str | None


@attrs.frozen
class Instruct:
    """Say what follows the system prompt. With `hoist`, per-dispatch text leaves that prompt."""

    texts: tuple[str, ...]
    hoist: bool = False


@attrs.frozen
class Tell:
    """Give the session's model a message, which stays in its transcript."""

    text: str


@attrs.frozen
class Halt:
    """Do not send the request."""


@attrs.frozen
class Allow:
    """Send the request. Should the sidecar fail, the thread may still spend this much."""

    item: str
    usd: float | None
    tokens: int | None
    metered: bool
    #: Whether to ask, with a `Recheck`, before omp gets an error.
    holds_errors: bool = False
    #: Whether to announce every call that could write, because its change is approved.
    watches_writes: bool = False


@attrs.frozen
class RunChecks:
    """Run the checks, send `ChecksRan`, and ask again. `status` has `{}` for the command."""

    job: Job
    status: str


@attrs.frozen
class StartAgent:
    """Dispatch an agent as a `task` call would, and repeat the command when it has ended."""

    agent: str
    card: str


@attrs.frozen
class Wait:
    """Hold the request this long, then send fresh facts and ask again."""

    seconds: float


@attrs.frozen
class Retry:
    """Send the request that failed again."""


@attrs.frozen
class Booked:
    """The uses with these ids need not be sent again."""

    ids: tuple[str, ...]


@attrs.frozen
class Assign:
    """Store a subagent's terms in its own session."""

    terms: Terms


@attrs.frozen
class Quiet:
    """Until the next request, plain tool results are no news, unless the answer costs this much."""

    usd: float | None
    tokens: int | None


@attrs.frozen
class Block:
    """Refuse the tool call, or turn its result into this error."""

    reason: str


@attrs.frozen
class Reply:
    """Replace the tool's result. With `pointer`, keep the original and say where, at its `{}`."""

    text: str
    pointer: str | None = None


@attrs.frozen
class SetRoles:
    """Replace our runtime overrides of omp's roles. Other people's stay."""

    roles: Mapping[str, str]


@attrs.frozen
class SetModel:
    """Put this session on a model."""

    model: str
    effort: str | None


@attrs.frozen
class Override:
    """Replace our runtime entries in one of this session's map settings."""

    path: str
    entries: Mapping[str, object]


@attrs.frozen
class Remember:
    """Store state in the session's file."""

    state: Memory


@attrs.frozen
class Fetch:
    """Get something slow, large or new, then repeat the command. `prefixes` come as an event."""

    what: Literal["usage", "catalogue", "session", "prefixes"]


@attrs.frozen
class Offer:
    """Completions, each the whole text of the arguments."""

    values: tuple[str, ...]


Effect = (
    Notify
    | Log
    | ShowWidget
    | ShowStatus
    | SetTitle
    | Instruct
    | Tell
    | Halt
    | Allow
    | RunChecks
    | StartAgent
    | Wait
    | Retry
    | Booked
    | Assign
    | Quiet
    | Block
    | Reply
    | SetRoles
    | SetModel
    | Override
    | Remember
    | Fetch
    | Offer
)
