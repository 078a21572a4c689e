"""Watches the opt-in signals that steer the next dispatch: difficulty and stalls."""

from opsx_host import workflow
from opsx_host.session.events import Prompt, ToolResult
from opsx_host.session.state import AgentThread, MainSession
from opsx_routing import StallWatch, classify
from opsx_routing.cards import request_of
from opsx_routing.loops import AUTHOR


def note_difficulty(main: MainSession, event: Prompt) -> None:
    """Put the user's request in a band."""
    if not main.config.difficulty_routing.enabled:
        return
    found = classify(request_of(event.text), previous=main.memory.band, plan_mode=event.plan_mode)
    # The guard judges at a dispatch, which may come only after "ok, go on".
    if not (found.follow_up and main.difficulty):
        main.difficulty = found
    main.remember(band=found.band)


def on_result(thread: AgentThread, event: ToolResult) -> None:
    """Watch the main session, the coder and the planner for a stall."""
    settings = thread.main.config.stall_escalation
    if not settings.enabled or (thread.parent and thread.name not in AUTHOR.values()):
        return
    before = thread.stall or StallWatch(settings.window, settings.threshold)
    thread.stall = before.saw(event.tool, event.arguments, event.output, event.failed)
    if not thread.parent:
        thread.main.stalled = thread.stall.stalled
    if thread.stall.stalled and not before.stalled:
        model = thread.model or ""
        workflow.record_stall(thread.workspace, thread.item, thread.id, thread.name, model)
