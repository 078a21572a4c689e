"""The two review loops.

- A round ends at a review, however many authors worked in it. Reviews that share a round are one
  verdict, which approves only if they all do.
- Only rejections in a row count. An approval resets the count, and so does the user.
- The rejection that uses up the last round stops the loop, and nobody works in a stopped loop.
- A failure of the checks uses no round, but three in a row stop the loop too.
- `stale` is an approval whose content has changed since. The files say so, not a signal.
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
Phase = Literal["idle", "working", "revising", "approved", "stale", "stopped"]
Signal = Literal["work", "approve", "reject", "fail", "reset"]
Outcome = Literal["approve", "revise", "unreadable", "below_floor", "moved"]

ROUNDS: Mapping[Name, int] = {"proposal": 2, "code": 3}
LOOP_OF: Mapping[str, Name] = {
    "planner": "proposal",
    "proposal-reviewer": "proposal",
    "coder": "code",
    "code-reviewer": "code",
}
AUTHOR: Mapping[Name, Agent] = {"proposal": "planner", "code": "coder"}
CRITIC: Mapping[Name, Agent] = {"proposal": "proposal-reviewer", "code": "code-reviewer"}
_MOST_FAILURES = 3
#: The severities that reopen a loop.
BLOCKING = ("P0", "P1")


@attrs.frozen
class Loop:
    """Where one loop of one work item stands. `strikes` are its rejections in a row."""

    name: Name
    phase: Phase = "idle"
    strikes: int = 0
    #: Failures of the checks since the last review.
    failures: int = 0
    #: Rejections and failures since the last approval or reset.
    setbacks: int = attrs.field(default=0, eq=False)
    #: The same since the last approval, whatever the user has reset: the ladder's rung.
    climbed: int = attrs.field(default=0, eq=False)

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
        if signal == "approve":
            return Loop(self.name, "approved")
        if signal == "reset":
            return Loop(self.name, "idle", climbed=self.climbed)
        if signal == "work":
            return self if self.phase == "stopped" else attrs.evolve(self, phase="working")
        strikes, failures = self.strikes + 1, 0
        if signal == "fail":
            strikes, failures = self.strikes, self.failures + 1
        stops = self.phase == "stopped" or strikes >= self.rounds or failures >= _MOST_FAILURES
        phase: Phase = "stopped" if stops else "revising"
        return Loop(self.name, phase, strikes, failures, self.setbacks + 1, self.climbed + 1)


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


def outcome(
    verdict: str | None, severities: Iterable[str], *, below_floor: bool, moved: bool = False
) -> Outcome:
    """Say what a review amounts to. `verdict` is `None` if the review was not completed."""
    if verdict == "revise" or any(severity in BLOCKING for severity in severities):
        return "revise"
    if verdict != "approve":
        return "unreadable"
    if below_floor:
        return "below_floor"
    return "moved" if moved else "approve"
