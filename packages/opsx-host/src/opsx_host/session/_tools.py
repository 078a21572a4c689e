"""Guards the four agents' writes, keeps their notes, and trims subagents' command output."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import attrs

from opsx_host import workflow
from opsx_host.errors import UserError
from opsx_host.openspec import Change, find_project
from opsx_host.session import _focus
from opsx_host.session._thread import Thread
from opsx_host.session.effects import Assign, Block, Effects, Reply
from opsx_host.session.events import Note, ToolCall, ToolResult
from opsx_render.prompts import prompt
from opsx_render.trim import trim_output
from opsx_routing import CRITICS


def on_call(thread: Thread, event: ToolCall) -> Effects:
    """Refuse a call that breaks the protocol, or note what to check once it has run."""
    project = find_project(thread.cwd or thread.desk.workspace.cwd)
    verdicts: list[str | workflow.Snapshot | None] = [
        workflow.check_command(project, event.command),
        *(workflow.check_config_write(path, thread.desk.paths.agent_dir) for path in event.paths),
    ]
    if thread.ours:
        verdicts += [workflow.check_write(project, thread.ours, path) for path in event.paths]
    if reasons := [verdict for verdict in verdicts if isinstance(verdict, str)]:
        yield Block(reasons[0])
    elif snapshots := [verdict for verdict in verdicts if isinstance(verdict, workflow.Snapshot)]:
        thread.snapshots[event.call] = snapshots
    if event.command and thread.desk.workspace.change(thread.root.change):
        thread.archiving = event.call
    if thread.ours == "planner" and not reasons:
        words = " ".join([event.command, *map(str, event.paths)])
        thread.creating[event.call] = (thread.desk.workspace.names(), words)


def on_creation(thread: Thread, event: ToolResult) -> Effects:
    """Put a planner on the change that its call has created, and make that the active one."""
    if event.call not in thread.creating or not thread.terms:
        return
    workspace, (before, words) = thread.desk.workspace, thread.creating.pop(event.call)
    # Another planner may have created one meanwhile. A `$` hides the name from all but the shell.
    named = set(re.findall(r"[\w.-]+", words))
    new = [
        name for name in workspace.names() if name not in before and (name in named or "$" in words)
    ]
    if not new:
        return
    name = thread.change if thread.change in new else new[0]
    if name != thread.change:
        thread.news["change"] = prompt("active_change", name=name)
    thread.gate.close()
    thread.terms = workflow.follow_creation(workspace, thread.terms, thread.id, name)
    yield Assign(thread.terms)
    yield from _focus.activate(thread, name)


def on_result(thread: Thread, event: ToolResult) -> Effects:
    """Undo a breach, leave a change that was archived, and trim long output."""
    desk = thread.desk
    snapshots = thread.snapshots.pop(event.call, ())
    # After a call that failed, what differs in a task list is someone else's edit.
    checked = [snapshot for snapshot in snapshots if snapshot.is_scratchpad or not event.failed]
    if reasons := [reason for snapshot in checked if (reason := _undo(thread, snapshot))]:
        yield Block(" ".join(reasons))
    if event.call == thread.archiving and not desk.workspace.change(thread.root.change):
        yield from _focus.activate(thread, None)
    if desk.settings.config.output_filter and (trimmed := trim_output(event.text)):
        yield Reply(trimmed, prompt("trimmed", place="{}"))


def on_note(thread: Thread, event: Note) -> Effects:
    """Append to the scratchpad."""
    try:
        change = thread.desk.workspace.change(event.change or thread.change)
        if thread.ours in CRITICS or not change:
            yield Block(prompt("guard_reviewer" if change else "note_no_change"))
            return
        with writing_notes(thread, change):
            entry = change.scratchpad.append(
                event.zone,
                thread.name,
                event.text,
                supersedes=event.supersedes,
                evidence=event.evidence,
            )
    except UserError as error:
        yield Block(str(error))
        return
    yield Reply(prompt("noted", id=entry.id))


@contextmanager
def writing_notes(thread: Thread, change: Change | None) -> Iterator[None]:
    """Guard old and new entries against a pending write, which may or may not have run yet."""
    racing = [
        (snapshots, place)
        for snapshots in _pending(thread)
        for place, old in enumerate(snapshots)
        if old.change == change and old.is_scratchpad
    ]
    with suppress(UserError):
        for snapshots, place in racing:
            workflow.undo_breach(snapshots[place])
    yield
    for snapshots, place in racing:
        old = snapshots[place]
        snapshots[place] = attrs.evolve(old, content=old.change.scratchpad.read().encode())


def _undo(thread: Thread, snapshot: workflow.Snapshot) -> str | None:
    reason = workflow.undo_breach(snapshot)
    if reason and not snapshot.is_scratchpad:
        # A snapshot that was taken during the breach would bring it back.
        for snapshots in _pending(thread):
            snapshots[:] = [snapshot if old.path == snapshot.path else old for old in snapshots]
    return reason


def _pending(thread: Thread) -> list[list[workflow.Snapshot]]:
    threads = thread.desk.process.threads.values()
    return [snapshots for other in threads for snapshots in other.snapshots.values()]
