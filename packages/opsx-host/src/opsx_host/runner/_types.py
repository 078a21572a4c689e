"""What a run is asked to do, and how each of its changes can end."""

import threading
from typing import Literal, Protocol

import attrs

from opsx_host.paths import Paths
from opsx_host.picking import Settings
from opsx_render import Voice
from opsx_routing.budget import NOTHING, Money

Outcome = Literal["verified", "stopped", "blocked", "paused", "waiting", "skipped", "failed"]


class Listener(Protocol):
    """Hears of progress, from any thread. Texts are in the user's language."""

    def step(self, name: str, text: str) -> None:
        """A change has begun a step."""

    def warning(self, name: str, text: str) -> None:
        """There is something that the user should know, such as a move to a billed model."""

    def waiting(self, name: str, until: float) -> None:
        """A change has begun to wait for quota, which is expected back at that time."""


@attrs.frozen(kw_only=True)
class RunContext:
    """The user's checkout and settings, and the command's options."""

    paths: Paths
    settings: Settings
    listener: Listener
    #: The time past which nothing waits or starts.
    deadline: float
    request: str | None = None
    pay: bool = False
    batch: bool = False
    push: bool = False
    allow_unchecked: bool = False
    stop: threading.Event = attrs.field(factory=threading.Event)

    @property
    def voice(self) -> Voice:
        """The user's language."""
        return Voice(self.settings.language)


@attrs.frozen
class Ending:
    """How a change ended. `billed` covers all its work, that of earlier runs too."""

    name: str
    outcome: Outcome
    message: str
    branch: str | None = None
    commit: str | None = None
    billed: Money = NOTHING
    #: What the user would type next.
    next_command: str = ""
