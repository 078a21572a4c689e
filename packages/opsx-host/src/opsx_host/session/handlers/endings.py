"""Hands the four agents' reports to the workflow, and passes on what comes of them."""

from opsx_host.session.effects import Notify
from opsx_host.session.events import ToolResult, Yielded
from opsx_host.session.state import AgentThread
from opsx_host.workflow import Writer
from opsx_routing import CRITICS


def on_yielded(thread: AgentThread, event: Yielded) -> None:
    """End a run with its report, or keep the sections of one that comes piece by piece."""
    if not (thread.ours and thread.run):
        return
    if event.sections:
        thread.run.add_sections(event.sections, event.data)
        return
    report = event.data if isinstance(event.data, dict) else {}
    if event.error is not None:
        report = report | {"status": "blocked", "summary": event.error}
    _end(thread, report, event.call)


def end_silent_reviews(thread: AgentThread, event: ToolResult) -> None:
    """Count each reviewer that ended without a report, and any agent that opsx itself sent."""
    for child in filter(None, map(thread.threads.get, event.ended)):
        silent = child.run and not (child.run.reported or child.paused or child.failed)
        if silent and (child.ours in CRITICS or thread.main.driven):
            _end(child, {}, event.call)


def _end(thread: AgentThread, report: object, call: str) -> None:
    main, run, model = thread.main, thread.run, thread.model or ""
    if not (run and thread.ours):
        return
    rated, floor = main.models.rated.get(model), main.picker().floor(thread.ours)
    writer = Writer(model, rated.tier if rated else None, floor)
    waiting = thread.parent.pending_tasks if thread.parent else ()
    mine = (run.agent, run.terms.item, run.terms.round)
    awaits_others = any((it.agent, it.terms.item, it.terms.round) == mine for it in waiting)
    thread.root.watches_writes = None
    main.note_trouble(None)
    with main.host.guard.writing_notes(main.workspace.change(thread.change)):
        ending = run.end(report, thread.turn or call, writer, awaits_others=awaits_others)
    for warning in ending.warnings:
        main.warn(warning)
    if ending.remark:
        main.emit(Notify(main.voice.tell(ending.remark)))
    if ending.news and thread.parent:
        thread.parent.news[run.agent, run.item] = ending.news
