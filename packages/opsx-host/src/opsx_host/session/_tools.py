"""Guards the four agents' writes, keeps their notes, and trims subagents' command output."""

import attrs

from opsx_host import workflow
from opsx_host.errors import Refusal
from opsx_host.session import _focus
from opsx_host.session._thread import Thread
from opsx_host.session.effects import Block, Effects, Reply
from opsx_host.session.events import Note, ToolCall, ToolResult
from opsx_render.prompts import prompt
from opsx_render.trim import trim_output
from opsx_routing import CRITICS


def on_call(thread: Thread, event: ToolCall) -> Effects:
    """Refuse a call that breaks the protocol, or note what to check once it has run."""
    project = thread.desk.bench.project
    verdicts: list[str | workflow.Snapshot | None] = [
        workflow.check_command(project, event.command)
    ]
    if thread.ours:
        verdicts += [workflow.check_write(project, thread.ours, path) for path in event.paths]
    if reasons := [verdict for verdict in verdicts if isinstance(verdict, str)]:
        yield Block(reasons[0])
    elif snapshots := [verdict for verdict in verdicts if isinstance(verdict, workflow.Snapshot)]:
        thread.snapshots[event.call] = snapshots
    if event.command and thread.desk.bench.change(thread.root.change):
        thread.archiving = event.call


def on_result(thread: Thread, event: ToolResult) -> Effects:
    """Undo a breach, leave a change that was archived, and trim long output."""
    desk = thread.desk
    snapshots = thread.snapshots.pop(event.call, ())
    if reasons := [reason for reason in map(workflow.undo_breach, snapshots) if reason]:
        yield Block(" ".join(reasons))
    if event.call == thread.archiving and not desk.bench.change(thread.root.change):
        yield from _focus.activate(thread, None)
    if desk.setup.config.output_filter and (trimmed := trim_output(event.text)):
        yield Reply(trimmed, prompt("trimmed", place="{}"))


def on_note(thread: Thread, event: Note) -> Effects:
    """Append to the scratchpad."""
    try:
        change = thread.desk.bench.change(event.change or thread.change)
        if thread.ours in CRITICS or not change:
            yield Block(prompt("guard_reviewer" if change else "note_no_change"))
            return
        entry = change.scratchpad.append(
            event.zone,
            thread.name,
            event.text,
            supersedes=event.supersedes,
            evidence=event.evidence,
        )
    except Refusal as refusal:
        yield Block(str(refusal))
        return
    yield Reply(prompt("noted", id=entry.id))
    # A write that was prepared before this note must not take it away.
    for other in thread.desk.process.threads.values():
        for snapshots in other.snapshots.values():
            snapshots[:] = [
                attrs.evolve(old, content=change.scratchpad.read().encode())
                if old.path == change.scratchpad.path.resolve()
                else old
                for old in snapshots
            ]
