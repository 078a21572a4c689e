"""The two review loops, as one transition table.

- A round ends at a review, however many authors worked in it. Reviews that share a round are one
  verdict, which approves only if they all do.
- Only rejections in a row count. An approval resets the count, and so does the user.
- The rejection that uses up the last round stops the loop, and nobody works in a stopped loop.
"""

from collections.abc import Iterable, Mapping
from typing import Literal

import attrs

from opsx_routing._work import Agent

__all__ = [
    "AUTHOR",
    "BLOCKING",
    "CRITIC",
    "LOOP_OF",
    "ROUNDS",
    "Loop",
    "Name",
    "Outcome",
    "Signal",
    "outcome",
    "replay",
]

Name = Literal["proposal", "code"]
Phase = Literal["idle", "working", "revising", "approved", "stopped"]
Signal = Literal["work", "approve", "reject", "reset"]
Outcome = Literal["approve", "revise", "unreadable", "below_floor"]

ROUNDS: Mapping[Name, int] = {"proposal": 2, "code": 3}
LOOP_OF: Mapping[str, Name] = {
    "planner": "proposal",
    "proposal-reviewer": "proposal",
    "coder": "code",
    "code-reviewer": "code",
}
AUTHOR: Mapping[Name, Agent] = {"proposal": "planner", "code": "coder"}
CRITIC: Mapping[Name, Agent] = {"proposal": "proposal-reviewer", "code": "code-reviewer"}
#: The severities that reopen a loop.
BLOCKING = ("P0", "P1")

_NEXT: Mapping[Phase, Mapping[Signal, Phase]] = {
    "idle": {"work": "working", "approve": "approved", "reject": "revising", "reset": "idle"},
    "working": {"work": "working", "approve": "approved", "reject": "revising", "reset": "idle"},
    "revising": {"work": "working", "approve": "approved", "reject": "revising", "reset": "idle"},
    "approved": {"work": "working", "approve": "approved", "reject": "revising", "reset": "idle"},
    "stopped": {"work": "stopped", "approve": "approved", "reject": "stopped", "reset": "idle"},
}


@attrs.frozen
class Loop:
    """Where one loop of one work item stands. `strikes` are its rejections in a row."""

    name: Name
    phase: Phase = "idle"
    strikes: int = 0

    @property
    def rounds(self) -> int:
        """How many rounds the loop may take."""
        return ROUNDS[self.name]

    @property
    def round(self) -> int:
        """The round under way, or the last one of a stopped loop."""
        return min(self.strikes + 1, self.rounds)

    def after(self, signal: Signal) -> "Loop":
        """Take one step."""
        strikes = {"work": self.strikes, "reject": self.strikes + 1}.get(signal, 0)
        phase = "stopped" if strikes >= self.rounds else _NEXT[self.phase][signal]
        return Loop(self.name, phase, strikes)


def replay(name: Name, signals: Iterable[tuple[Signal, str]]) -> Loop:
    """Fold a loop's history. A verdict is paired with its round, anything else with ""."""
    steps: dict[object, Signal] = {}
    for place, (signal, round) in enumerate(signals):
        if steps.get(round) != "reject":
            steps[round or place] = signal
    loop = Loop(name)
    for signal in steps.values():
        loop = loop.after(signal)
    return loop


def outcome(verdict: str | None, severities: Iterable[str], *, below_floor: bool) -> Outcome:
    """Say what a review amounts to. `verdict` is `None` if the review was not completed."""
    if verdict == "revise" or any(severity in BLOCKING for severity in severities):
        return "revise"
    if verdict != "approve":
        return "unreadable"
    return "below_floor" if below_floor else "approve"
