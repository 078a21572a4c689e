"""Rebuilds what an agent needs to know about a change from its files and events alone."""

from collections.abc import Sequence

from opsx_host.errors import UserError
from opsx_host.ledger import Dispatch, Finding, Report, Verdict
from opsx_host.openspec import Change, Note, live_entries, stored_text
from opsx_host.workflow._checkout import Checkout
from opsx_host.workflow._review_card import failure_text
from opsx_host.workflow._rounds import open_findings
from opsx_host.workflow._status import change_status
from opsx_host.workflow._verdicts import is_closure
from opsx_host.workflow._verification import current_loops
from opsx_host.workflow._workspace import Workspace
from opsx_render import resume
from opsx_render.prompts import finding_line, prompt
from opsx_routing import CRITICS, loops


def handover_text(workspace: Workspace, change: Change) -> str:
    """Word the live notes, the open findings and the open tasks, as far as they fit on a card."""
    verdicts = workspace.store.history(workspace.scope(workspace.item(change.name)), Verdict)
    notes, findings = _reconciled(change.scratchpad.entries(), verdicts)
    path = change.scratchpad.path.relative_to(change.root).as_posix()
    readable = None if change.scratchpad.is_unreadable else notes
    return resume.handover(readable, findings, _tasks(change), path)


def progress_text(workspace: Workspace, change: Change) -> str:
    """Word where the loops stand, with the handover: all that a compaction must not lose."""
    item = workspace.item(change.name)
    lines = [
        prompt("loop_state", loop=name, phase=loop.phase, round=loop.round, rounds=loop.rounds)
        for name, loop in current_loops(Checkout(workspace), item).items()
        if loop.phase != "idle"
    ]
    parts = ["\n".join(lines), handover_text(workspace, change), failure_text(workspace, item)]
    return "\n\n".join(filter(None, parts))


def resume_text(workspace: Workspace, change: Change) -> str:
    """Word the handover, and the trail that led there."""
    scope = workspace.scope(workspace.item(change.name))
    events = workspace.store.history(scope, Dispatch, Report, Verdict)
    steps = [
        resume.Step(e.agent, e.outcome if isinstance(e, Verdict) else e.status, e.summary)
        for e in events
        if isinstance(e, Report | Verdict)
    ]
    trail = resume.trail(
        change_status(Checkout(workspace), workspace.item(change.name)),
        [event.agent for event in events if isinstance(event, Dispatch)],
        steps,
        [opened.message for opened in workspace.store.attention(scope)],
    )
    return f"{handover_text(workspace, change)}\n\n{trail}"


def _reconciled(
    entries: Sequence[Note], verdicts: Sequence[Verdict]
) -> tuple[list[Note], list[str]]:
    """List the notes that hold, and the open findings that are not among them.

    The ledger says which findings an approval closed, since the scratchpad may have been too full
    or unwritable then. A finding that an agent or the user superseded stays closed.
    """
    still_open = [finding for name in loops.ROUNDS for finding in open_findings(verdicts, name)]
    blocking = {f for verdict in verdicts for f in verdict.findings if f.severity in loops.BLOCKING}
    wordings = {finding: _wordings(finding) for finding in blocking}
    closed = {text for texts in wordings.values() for text in texts}
    closed -= {text for finding in still_open for text in wordings[finding]}
    notes = [
        entry
        for entry in live_entries(entries)
        if not is_closure(entry) and not (entry.author in CRITICS and entry.text in closed)
    ]
    approved = {entry.supersedes for entry in entries if is_closure(entry)}
    noted = {entry.text for entry in entries if entry.id not in approved}
    return notes, [finding_line(f) for f in still_open if noted.isdisjoint(wordings[f])]


def _wordings(finding: Finding) -> tuple[str, str]:
    """Word a finding as its entry may: masked, or as it stands in an older scratchpad."""
    line = finding_line(finding)
    return stored_text(line), line


def _tasks(change: Change) -> resume.Tasks:
    try:
        progress, texts = change.progress(), change.open_tasks()
    except UserError as error:
        return resume.Tasks(error=str(error))
    return resume.Tasks(
        done=progress.done,
        total=progress.total,
        open=texts if progress.open else (),
        path=", ".join(path.relative_to(change.root).as_posix() for path in change.task_files()),
    )
