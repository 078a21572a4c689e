"""What agents are told, laid out so that no prefix ever changes.

What follows the system prompt is fixed when a thread begins. Whatever moves comes as a message at
the end of the transcript, and only when it has moved.
"""

import hashlib
from collections.abc import Iterator

from opsx_host import workflow
from opsx_host.openspec import Change
from opsx_host.picking import select_all
from opsx_host.session import _gates, _routing
from opsx_host.session._thread import Documents, Thread
from opsx_host.session.effects import Effects, Instruct, Tell
from opsx_host.session.events import Prompt, ToolResult
from opsx_render.prompts import allowance_text, changes_text, prompt, tagged
from opsx_routing.cards import addressed_agent


def on_prompt(thread: Thread, event: Prompt) -> Effects:
    """Brief a thread as a run begins."""
    parts: list[str] = []
    if thread.parent:
        yield from _brief_subagent(thread, parts)
    else:
        yield from _brief_main(thread, event, parts)
    parts += [thread.take_news(), (yield from _gates.warning(thread))]
    if text := "\n\n".join(filter(None, parts)):
        yield Tell(tagged(text))


def on_result(thread: Thread, event: ToolResult) -> Effects:
    """Tell an agent what has changed in the documents that it was given."""
    known = thread.documents
    if known is None or event.tool == "yield" or known.change.stamp() == known.stamp:
        return
    thread.documents = _documents(thread, known.change)
    if text := changes_text(known.texts, thread.documents.texts):
        yield Tell(tagged(text))


def _documents(thread: Thread, change: Change) -> Documents:
    return Documents(change, change.stamp(), thread.desk.workspace.documents(change))


def _brief_subagent(thread: Thread, parts: list[str]) -> Effects:
    workspace = thread.desk.workspace
    if thread.ours and not thread.briefed:
        change = workspace.change(thread.change)
        yield Instruct((workspace.pack(change),) if change else (), hoist=True)
        if change:
            parts += [prompt("active_change", name=change.name)]
            parts += [workflow.handover_text(workspace, change)]
            # The planner is the one who changes them.
            thread.documents = None if thread.ours == "planner" else _documents(thread, change)
    if not thread.briefed:
        parts.append(allowance_text(thread.gate.allowance(metered=thread.metered), with_spend=True))
    thread.briefed = True


def _brief_main(thread: Thread, event: Prompt, parts: list[str]) -> Effects:
    desk, memory = thread.desk, thread.desk.memory
    instructed, in_project = memory.instructed, desk.workspace.project is not None
    if instructed is None:
        instructed = "system" if in_project else "no"
    elif in_project and (instructed == "no" or (instructed == "message" and event.forgot)):
        instructed = "message"
        parts.append(prompt("orchestrator"))
    standing = prompt("orchestrator") if instructed == "system" else ""
    yield Instruct(tuple(filter(None, [standing, memory.pack])))
    state = "\n".join(filter(None, _state(thread, with_picks=in_project)))
    told = hashlib.sha256(state.encode()).hexdigest()[:16] if state else ""
    if told != memory.told or (state and event.forgot):
        parts.append(state or prompt("no_active_change"))
    yield from desk.remember(instructed=instructed, told=told)
    if agent := addressed_agent(event.text):
        parts.append(prompt("delegate", agent=agent))


def _state(thread: Thread, *, with_picks: bool) -> Iterator[str]:
    desk = thread.desk
    if thread.change:
        yield prompt("active_change", name=thread.change)
    yield allowance_text(thread.gate.allowance(metered=thread.metered), with_spend=False)
    if not with_picks:
        return
    routed = desk.difficulty or desk.stalled
    selection = select_all(_routing.guarded_picker(desk)) if routed else desk.applied
    picks = {agent: pick for agent, pick in selection.agents.items() if pick} if selection else {}
    if picks:
        yield prompt("picks")
    for agent, pick in picks.items():
        reason = ", ".join([pick.candidate.tier, *pick.causes])
        yield prompt("pick", agent=agent, model=pick.model, reason=reason)
