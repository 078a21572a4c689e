"""Asks the workflow about agents' writes and commands, keeps their notes, and trims output."""

from opsx_host import workflow
from opsx_host.errors import UserError
from opsx_host.openspec import find_project
from opsx_host.session.effects import Block, Reply
from opsx_host.session.events import Note, ToolCall, ToolResult
from opsx_host.session.state import AgentThread
from opsx_render.prompts import prompt
from opsx_render.trim import trim_output
from opsx_routing import CRITICS


def on_call(thread: AgentThread, event: ToolCall) -> None:
    """Refuse a call that breaks the protocol, or note what to check once it has run."""
    main, project = thread.main, find_project(thread.cwd)
    reason = (
        workflow.check_command(main.workspace, event.command)
        or workflow.check_config_writes(event.paths, main.paths.agent_dir)
        or main.host.guard.before_call((thread.id, event.call), project, thread.name, event.paths)
    )
    if reason:
        main.emit(Block(reason))
        return
    if thread.run:
        thread.run.note_writes(event.paths)
    if thread.watches_writes and thread.ours not in CRITICS:
        thread.trees_before[event.call] = (thread.item, workflow.Checkout(main.workspace).tree)
    if event.command and main.workspace.change(thread.root.change):
        thread.archiving = event.call
    if thread.ours == "planner":
        words = " ".join([event.command, *map(str, event.paths)])
        thread.creating[event.call] = (main.workspace.names(), words)


def on_result(thread: AgentThread, event: ToolResult) -> None:
    """Undo a write that broke the protocol, and trim long output."""
    main = thread.main
    if reason := main.host.guard.after_call((thread.id, event.call), failed=event.failed):
        main.emit(Block(reason))
    if before := thread.trees_before.pop(event.call, None):
        workflow.cover_writes(main.workspace, *before)
    if main.config.output_filter and (trimmed := trim_output(event.text)):
        main.emit(Reply(trimmed, prompt("trimmed", place="{}")))


def on_note(thread: AgentThread, event: Note) -> None:
    """Append to the scratchpad."""
    main = thread.main
    try:
        change = main.workspace.change(event.change or thread.change)
        if thread.ours in CRITICS or not change:
            main.emit(Block(prompt("guard_reviewer" if change else "note_no_change")))
            return
        with main.host.guard.writing_notes(change):
            note = change.scratchpad.append(
                event.zone,
                thread.name,
                event.text,
                supersedes=event.supersedes,
                evidence=event.evidence,
            )
        main.emit(Reply(prompt("noted", id=note.id)))
    except UserError as error:
        main.emit(Block(str(error)))
