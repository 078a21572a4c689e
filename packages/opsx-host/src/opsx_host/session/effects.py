"""What the sidecar asks of the bridge. An effect's `type` is its name in snake case."""

from collections.abc import Iterator, Mapping
from typing import Literal

import attrs

from opsx_host.session.events import Memory


@attrs.frozen
class Notify:
    """Show a text to the user. The TUI keeps only the last `info`."""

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
    """Get something slow or large, then repeat the command."""

    what: Literal["usage", "catalogue"]


@attrs.frozen
class Offer:
    """Completions, each the whole text of the arguments."""

    values: tuple[str, ...]


Effect = Notify | Log | ShowWidget | SetRoles | SetModel | Override | Remember | Fetch | Offer
Effects = Iterator[Effect]
