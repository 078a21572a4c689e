"""What a model is told about a change besides its documents: notes, open work and the trail."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Protocol

import attrs

from opsx_render._voice import Voice
from opsx_render.prompts import prompt
from opsx_render.status import ChangeStatus, status_line

_LAST_STEPS = 4
_LONGEST_STEP = 240


class Note(Protocol):
    """An entry of the scratchpad."""

    @property
    def id(self) -> str: ...
    @property
    def zone(self) -> str: ...
    @property
    def text(self) -> str: ...


class Task(Protocol):
    """A line of the task list."""

    @property
    def text(self) -> str: ...
    @property
    def done(self) -> bool: ...


@attrs.frozen
class Step:
    """How one agent's run ended."""

    agent: str
    outcome: str
    summary: str


def handover(notes: Sequence[Note], findings: Sequence[str], tasks: Sequence[Task]) -> str:
    """List what is known and what is left. Nothing here is ever cut short."""
    sections = [
        _section(prompt(f"zone_{zone}"), (f"{n.id}: {n.text}" for n in notes if n.zone == zone))
        for zone in ("facts", "decisions", "verification", "open-issues")
    ]
    left = [task.text for task in tasks if not task.done]
    progress = prompt("progress", done=len(tasks) - len(left), total=len(tasks))
    sections += [
        _section(prompt("open_findings"), findings),
        _section(f"{progress} {prompt('open_tasks')}", left) or progress,
    ]
    return "\n\n".join(filter(None, sections))


def trail(
    status: ChangeStatus, dispatched: Sequence[str], steps: Sequence[Step], attention: Sequence[str]
) -> str:
    """Sum up a change's history, in a length that does not grow with it."""
    runs = ", ".join(f"{agent} {count}" for agent, count in Counter(dispatched).items())
    lines = [status_line(Voice(), status), prompt("runs", runs=runs or 0)]
    lines += [f"{s.agent}, {s.outcome}: {s.summary[:_LONGEST_STEP]}" for s in steps[-_LAST_STEPS:]]
    sections = _section(prompt("trail"), lines), _section(prompt("attention"), attention)
    return "\n\n".join(filter(None, sections))


def _section(title: str, items: Iterable[str]) -> str:
    lines = ["- " + item.replace("\n", "\n  ") for item in items]
    return "\n".join([title, *lines]) if lines else ""
