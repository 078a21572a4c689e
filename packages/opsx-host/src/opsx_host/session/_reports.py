"""Takes in the four agents' reports, and tells the agent that sent them where the loop stands."""

from opsx_host import workflow
from opsx_host.session import _tools
from opsx_host.session._thread import Thread
from opsx_host.session.effects import Effects, Tell
from opsx_host.session.events import ToolResult, Yielded
from opsx_render.prompts import prompt, tagged
from opsx_routing import CRITICS, is_below, loops

_LISTS = ("findings", "actions", "files")


def on_yielded(thread: Thread, event: Yielded) -> Effects:
    """Book a whole report, or keep the sections of one that comes piece by piece."""
    if not thread.ours:
        return
    for section in event.sections:
        if section in _LISTS:
            earlier = thread.draft.get(section)
            more = event.data if isinstance(event.data, list) else [event.data]
            thread.draft[section] = [*(earlier if isinstance(earlier, list) else ()), *more]
        else:
            thread.draft[section] = event.data
    if event.sections:
        return
    report = thread.draft | (event.data if isinstance(event.data, dict) else {})
    if event.error is not None:
        report |= {"status": "blocked", "summary": event.error}
    yield from _book(thread, report, event.call)


def on_result(thread: Thread, event: ToolResult) -> Effects:
    """Count a reviewer that ended without a report, and pass on what the subagents left."""
    for session in event.ended:
        child = thread.desk.process.threads.get(session)
        if child and child.ours in CRITICS and not (child.reported or child.paused or child.failed):
            yield from _book(child, child.draft, event.call)
    if event.tool != "yield" and (news := thread.take_news()):
        yield Tell(tagged(news))


def _book(thread: Thread, report: object, call: str) -> Effects:
    workspace, agent, item = thread.desk.workspace, thread.name, thread.item
    id = f"report:{thread.id}:{thread.turn or call}"
    # A reviewer that is woken for another look opens a round of its own.
    round = id if thread.reported else thread.round
    thread.draft, thread.reported = {}, True
    if agent in CRITICS:
        notices = workflow.record_review(
            workspace,
            item,
            report,
            id=id,
            thread=thread.id,
            agent=agent,
            round=round,
            model=thread.model or "",
            below_floor=_below_floor(thread),
        )
    else:
        notices = workflow.record_report(
            workspace, item, report, id=id, thread=thread.id, agent=agent
        )
    with _tools.writing_notes(thread, workspace.change(item.change)):
        for notice in notices:
            yield from thread.desk.warn(notice)
    if thread.parent and agent in CRITICS:
        thread.parent.news[agent, item] = _standing(thread)


def _below_floor(thread: Thread) -> bool:
    """A lasting refusal, or the user, may have lowered the floor since the dispatch."""
    picker = thread.desk.picker()
    floors = [floor for floor in (thread.floor, thread.ours and picker.floor(thread.ours)) if floor]
    answered = picker.available.rated.get(thread.model or "")
    return bool(floors) and all(not answered or is_below(answered.tier, it) for it in floors)


def _standing(thread: Thread) -> str:
    workspace, item, name = thread.desk.workspace, thread.item, loops.LOOP_OF[thread.name]
    loop = workflow.loops_of(workspace, item)[name]
    if stop := workflow.stop_of(workspace, item, loop):
        return prompt("stopped", reason=stop.message)
    if loop.phase == "approved":
        return prompt("review_approved", critic=thread.name, item=item.name)
    outcome = workflow.last_rejection(workspace, item, name)
    return prompt(
        "review_rejected",
        critic=thread.name,
        item=item.name,
        outcome=prompt(f"review_{outcome}", author=loops.AUTHOR[name]),
        round=loop.round,
        rounds=loop.rounds,
    )
