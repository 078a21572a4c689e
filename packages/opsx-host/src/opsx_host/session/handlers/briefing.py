"""What agents are told, laid out so that no prefix ever changes.

What follows the system prompt is fixed when a thread begins. Whatever moves comes as a message at
the end of the transcript, and only when it has moved.
"""

import hashlib
from collections.abc import Iterable, Iterator

from opsx_host import workflow
from opsx_host.openspec import Change
from opsx_host.picking import select_all
from opsx_host.session.effects import Instruct, Tell
from opsx_host.session.events import Compacted, Prompt, ToolResult
from opsx_host.session.handlers import active_change, endings, signals
from opsx_host.session.state import AgentThread, Documents
from opsx_render import Notice
from opsx_render.prompts import allowance_text, changes_text, prompt, tagged
from opsx_render.status import amount
from opsx_routing.cards import addressed_agent
from opsx_routing.loops import LOOP_OF


def on_prompt(thread: AgentThread, event: Prompt) -> None:
    """Brief a thread as a run begins."""
    if thread.parent:
        parts = _brief_subagent(thread)
    else:
        active_change.follow_prompt(thread, event.text)
        signals.note_difficulty(thread.main, event)
        parts = _brief_main(thread, event)
    _tell(thread, [*parts, thread.take_news(), _budget_warning(thread)])


def on_result(thread: AgentThread, event: ToolResult) -> None:
    """Take in what a tool call has changed, and tell the agent what is new."""
    active_change.follow_call(thread, event.call)
    endings.end_silent_reviews(thread, event)
    # A message to a main session that is at rest would set off a request.
    is_at_rest = not thread.parent and (thread.main.driven or thread.main.memory.unattended)
    if event.tool != "yield" and not is_at_rest:
        _tell(thread, [thread.take_news(), _budget_warning(thread), _edits(thread)])


def on_compacted(thread: AgentThread, event: Compacted) -> None:
    """Say again where the change stands, which a summary may have lost."""
    _tell(thread, _progress(thread))


def _progress(thread: AgentThread) -> list[str]:
    change = thread.workspace.change(thread.change)
    if not change or (thread.parent and not thread.ours):
        return []
    return [
        prompt("active_change", name=change.name),
        workflow.progress_text(thread.workspace, change),
    ]


def _tell(thread: AgentThread, parts: Iterable[str]) -> None:
    if text := "\n\n".join(filter(None, parts)):
        thread.main.emit(Tell(tagged(text)))


def _budget_warning(thread: AgentThread) -> str:
    """Warn the user of a limit that has come near, and return the words for the agent."""
    ruling = thread.budget.gate.new_warning(metered=thread.metered)
    if not ruling:
        return ""
    spent, limit = (amount(ruling.bound or "", figure) for figure in (ruling.spent, ruling.limit))
    notice = Notice(
        "workflow.nearly_spent", item=thread.item.name, agent=thread.name, spent=spent, limit=limit
    )
    thread.main.warn_once(notice, about=(thread.item, ruling.bound, ruling.limit))
    return prompt("warning", spent=spent, limit=limit)


def _edits(thread: AgentThread) -> str:
    """Say what has changed in the documents that an agent was given."""
    known = thread.documents
    if known is None or known.change.stamp() == known.stamp:
        return ""
    thread.documents = _documents(thread, known.change)
    return changes_text(known.texts, thread.documents.texts)


def _documents(thread: AgentThread, change: Change) -> Documents:
    return Documents(change, change.stamp(), thread.workspace.documents(change))


def _language(thread: AgentThread) -> str:
    return prompt("write_chinese") if thread.main.settings.language == "zh" else ""


def _findings_by_code(thread: AgentThread, change: Change) -> str:
    if thread.run and thread.name == "code-reviewer":
        checkout = workflow.Checkout(thread.workspace)
        return workflow.review_text(checkout, change, thread.item, thread.run.attempt)
    return workflow.failure_text(thread.workspace, thread.item) if thread.name == "coder" else ""


def _brief_subagent(thread: AgentThread) -> list[str]:
    if thread.briefed:
        return []
    workspace, parts = thread.workspace, []
    if thread.ours:
        change = workspace.change(thread.change)
        thread.main.emit(Instruct((workspace.pack(change),) if change else (), hoist=True))
        if change:
            parts.append(prompt("active_change", name=change.name))
            parts.append(workflow.handover_text(workspace, change))
            parts.append(_findings_by_code(thread, change))
            # The planner is the one who changes them.
            thread.documents = None if thread.ours == "planner" else _documents(thread, change)
        if thread.change and LOOP_OF[thread.ours] == "proposal":
            request = workflow.request_of(workspace, thread.change)
            parts.append(prompt("run_request", request=request) if request else "")
        parts.append(_language(thread))
    allowance = thread.budget.gate.allowance(metered=thread.metered)
    thread.briefed = True
    return [*parts, allowance_text(allowance, with_spend=True)]


def _brief_main(thread: AgentThread, event: Prompt) -> list[str]:
    main, memory, parts = thread.main, thread.main.memory, []
    instructed, in_project = memory.instructed, thread.workspace.project is not None
    if instructed is None:
        instructed = "system" if in_project else "no"
    elif in_project and (instructed == "no" or (instructed == "message" and event.forgot)):
        instructed = "message"
        parts.append(prompt("orchestrator"))
    protocol = prompt("orchestrator") if instructed == "system" else ""
    main.emit(Instruct(tuple(filter(None, [protocol, memory.pack]))))
    state = "\n".join(filter(None, _state(thread, in_project=in_project)))
    told = hashlib.sha256(state.encode()).hexdigest()[:16] if state else ""
    if told != memory.told or (state and event.forgot):
        parts.append(state or prompt("no_active_change"))
    if event.forgot:
        parts += _progress(thread)[1:]
    main.remember(instructed=instructed, told=told)
    if agent := addressed_agent(event.text):
        parts.append(prompt("delegate", agent=agent))
    return parts


def _state(thread: AgentThread, *, in_project: bool) -> Iterator[str]:
    main = thread.main
    if thread.change:
        yield prompt("active_change", name=thread.change)
    yield allowance_text(thread.budget.gate.allowance(metered=thread.metered), with_spend=False)
    if not in_project:
        return
    yield _language(thread)
    selection = main.applied
    if main.difficulty or main.stalled:
        selection = select_all(main.picker(guarded=True))
    if selection and any(selection.agents.values()):
        yield prompt("picks")
        for agent, pick in selection.agents.items():
            if pick:
                reason = ", ".join([pick.candidate.tier, *map(str, pick.causes)])
                yield prompt("pick", agent=agent, model=pick.model, reason=reason)
