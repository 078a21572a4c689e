"""What the bridge tells the sidecar. An event's `type` is its name in snake case."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import attrs

from opsx_catalog import HostModel, UsageReport
from opsx_host.picking import UNCONSTRAINED, HostAgent
from opsx_select import Constraint


@attrs.frozen
class Memory:
    """What omp keeps for opsx in the session's file, to be had back on a resume or restart."""

    constraint: Constraint = UNCONSTRAINED


@attrs.frozen
class Open:
    """A session exists. `Facts` and `Start` follow."""

    cwd: Path
    agent_dir: Path
    agent_db: Path
    parent: str | None = None
    agent: str | None = None
    card: str = ""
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


@attrs.frozen
class Start:
    """The session is about to work. `restart` means that only the sidecar is new."""

    reason: Literal["start", "new", "resume", "fork", "restart"] = "start"
    has_history: bool = False
    model: str | None = None


@attrs.frozen
class Request:
    """A request to `model` is about to leave. omp waits for the effects."""

    model: str | None


@attrs.frozen
class Response:
    """A model has answered, or failed to."""

    model: str
    error: str | None = None
    status: int | None = None


@attrs.frozen
class Idle:
    """The session has stopped working, for now."""


@attrs.frozen
class End:
    """The session is gone."""


@attrs.frozen
class Command:
    """A slash command. It comes again, `fetched`, after a `Fetch` effect."""

    name: str
    text: str
    model: str | None = None
    agents: tuple[HostAgent, ...] | None = ()
    fetched: bool = False
    catalogue: tuple[HostModel, ...] | None = None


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


Event = Open | Facts | Start | Request | Response | Idle | End | Command | Complete | Failed
