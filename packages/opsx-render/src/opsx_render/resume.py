"""What a model is told about a change besides its documents: notes, open work and the trail."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice, zip_longest
from typing import Protocol

import attrs

from opsx_render._voice import Voice
from opsx_render.prompts import prompt
from opsx_render.status import ChangeStatus, status_line

__all__ = ["LIMIT", "Note", "Step", "Tasks", "handover", "trail"]

LIMIT = 24_000
"""The most characters in a handover and its trail together."""

# Of the limit, this is for a handover's items. Titles, paths and the trail take the rest.
_ROOM = 18_500
# Findings come first, but leave this much to the tasks and the notes if they need it.
_TASKS_SHARE = 4_000
_NOTES_SHARE = 3_500
_LONGEST_WHEN_FULL = 1_000
_LONGEST_PATH = 250
_CUT = "[…]"

_LAST_STEPS = 4
_LONGEST_STEP = 260
_LONGEST_ATTENTION = 500
_ATTENTION_ROOM = 1_600

_ZONES = ("facts", "decisions", "verification", "open-issues")
_FINDINGS = "findings"
_TASKS = "tasks"


class Note(Protocol):
    """An entry of the scratchpad."""

    @property
    def id(self) -> str: ...
    @property
    def zone(self) -> str: ...
    @property
    def text(self) -> str: ...


@attrs.frozen(kw_only=True)
class Tasks:
    """A change's tasks. `open` has the open ones in order, and is read only as far as needed."""

    done: int = 0
    total: int = 0
    open: Iterable[str] = ()
    path: str = "tasks.md"
    #: Why the tasks could not be read.
    error: str = ""


@attrs.frozen
class Step:
    """How one agent's run ended."""

    agent: str
    outcome: str
    summary: str


@attrs.frozen
class _Item:
    """A bullet of a handover. `place` orders those of one section."""

    section: str
    place: int
    bullet: str


def handover(
    notes: Sequence[Note] | None,
    findings: Sequence[str],
    tasks: Tasks,
    scratchpad: str = "scratchpad.md",
) -> str:
    """List what is known and what is left, and say where to find whatever does not fit.

    Open findings and issues are kept first, then the next tasks, then the newest notes.
    `findings` are those that no note has. `notes` is None if the scratchpad cannot be read.
    """
    issues, others = _by_priority(notes or (), findings)
    # No bullet is shorter than three characters, so more than these could not fit.
    texts = islice(tasks.open, _ROOM // 3 + 1)
    next_tasks = [_Item(_TASKS, place, _bullet(text)) for place, text in enumerate(texts)]

    for_notes = min(_size(others), _NOTES_SHARE)
    for_tasks = min(_size(next_tasks), _TASKS_SHARE)
    shown = _fitting(issues, _ROOM - for_notes - for_tasks)
    shown += _fitting(next_tasks, _ROOM - for_notes - _size(shown))
    shown += _fitting(others, _ROOM - _size(shown))

    progress = tasks.error or prompt("progress", done=tasks.done, total=tasks.total)
    titles = {zone: prompt(f"zone_{zone}") for zone in _ZONES}
    titles[_FINDINGS] = prompt("open_findings")
    titles[_TASKS] = f"{progress} {prompt('open_tasks')}"
    shown.sort(key=lambda item: item.place)
    sections = {
        name: _section(title, [item.bullet for item in shown if item.section == name])
        for name, title in titles.items()
    }
    sections[_TASKS] = sections[_TASKS] or _cut(progress, 2 * _LONGEST_PATH)

    path = _cut(scratchpad, _LONGEST_PATH)
    rest = [prompt("notes_unreadable", path=path)] if notes is None else []
    rest += _left_out(shown, issues, others, tasks, path)
    left_out = _section(prompt("left_out"), [_bullet(line) for line in rest])
    return "\n\n".join(filter(None, [*sections.values(), left_out]))


def trail(
    status: ChangeStatus, dispatched: Sequence[str], steps: Sequence[Step], attention: Sequence[str]
) -> str:
    """Sum up a change's history, in a length that does not grow with it."""
    runs = ", ".join(f"{agent} {count}" for agent, count in Counter(dispatched).items())
    lines = [status_line(Voice(), status), prompt("runs", runs=runs or 0)]
    lines += [f"{s.agent}, {s.outcome}: {s.summary}" for s in steps[-_LAST_STEPS:]]
    history = [_cut(_bullet(line), _LONGEST_STEP) for line in lines]
    items = [_Item("", 0, _cut(_bullet(message), _LONGEST_ATTENTION)) for message in attention]
    waiting = [item.bullet for item in _fitting(items, _ATTENTION_ROOM)]
    if more := len(items) - len(waiting):
        waiting.append(_bullet(prompt("more_attention", count=more)))
    sections = _section(prompt("trail"), history), _section(prompt("attention"), waiting)
    return "\n\n".join(filter(None, sections))


def _by_priority(notes: Sequence[Note], findings: Sequence[str]) -> tuple[list[_Item], list[_Item]]:
    """Split off what is open. It goes by severity and then newest first, and the rest by age."""
    issues: dict[str, list[_Item]] = {"P0": [], "P1": [], "": []}
    zones: dict[str, list[_Item]] = {zone: [] for zone in _ZONES}
    for place, note in enumerate(notes):
        item = _Item(note.zone, place, _bullet(f"{note.id}: {note.text}"))
        if note.zone == "open-issues" and not note.text.startswith("P2"):
            issues.get(note.text[:2], issues[""]).append(item)
        else:
            zones[note.zone].append(item)
    for place, line in enumerate(findings):
        issues.get(line[:2], issues[""]).append(_Item(_FINDINGS, place, _bullet(line)))
    # Notes carry no time, so the zones take turns, each from its end.
    turns = zip_longest(*(reversed(items) for items in zones.values()))
    return (
        [item for items in issues.values() for item in reversed(items)],
        [item for turn in turns for item in turn if item],
    )


def _fitting(items: Sequence[_Item], room: int) -> list[_Item]:
    """Take items from the front. If not all fit, long ones are cut so that more do."""
    if _size(items) <= room:
        return list(items)
    taken = []
    for item in items:
        bullet = _cut(item.bullet, _LONGEST_WHEN_FULL)
        room -= len(bullet) + 1
        if room < 0:
            break
        taken.append(attrs.evolve(item, bullet=bullet))
    return taken


def _left_out(
    shown: Sequence[_Item],
    issues: Sequence[_Item],
    others: Sequence[_Item],
    tasks: Tasks,
    scratchpad: str,
) -> list[str]:
    kept = {(item.section, item.place) for item in shown}
    missing = Counter(it.section for it in issues if (it.section, it.place) not in kept)
    task_list = _cut(tasks.path, _LONGEST_PATH)
    lines = []
    if count := missing["open-issues"]:
        lines.append(prompt("more_issues", count=count, path=scratchpad))
    if count := missing[_FINDINGS]:
        lines.append(prompt("more_findings", count=count))
    if count := tasks.total - tasks.done - sum(item.section == _TASKS for item in shown):
        lines.append(prompt("more_tasks", count=count, path=task_list))
    if count := sum((item.section, item.place) not in kept for item in others):
        lines.append(prompt("more_notes", count=count, path=scratchpad))
    cut = [item for item in shown if item.bullet.endswith(_CUT)]
    if paths := {task_list if item.section == _TASKS else scratchpad for item in cut}:
        lines.append(prompt("more_text", mark=_CUT, path=", ".join(sorted(paths))))
    return lines


def _size(items: Iterable[_Item]) -> int:
    return sum(len(item.bullet) + 1 for item in items)


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - len(_CUT)] + _CUT


def _bullet(text: str) -> str:
    return "- " + text.replace("\n", "\n  ")


def _section(title: str, bullets: Sequence[str]) -> str:
    return "\n".join([title, *bullets]) if bullets else ""
