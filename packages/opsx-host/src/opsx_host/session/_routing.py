"""The opt-in signals that steer the next dispatch: difficulty, stalls and the continuity guard."""

from collections.abc import Mapping

from opsx_host.ledger import Dispatch, Routed, WorkItem
from opsx_host.picking import Evidence, Pick, Picker
from opsx_host.session._desk import Desk
from opsx_host.session._thread import Thread
from opsx_host.session.effects import Effects
from opsx_host.session.events import Prompt, ToolResult
from opsx_host.workflow import Terms, loops_of
from opsx_routing import CRITICS, Agent, StallWatch, classify, loops, may_switch
from opsx_routing.cards import request_of

_STALLED = "stalled"


def on_prompt(thread: Thread, event: Prompt) -> Effects:
    """Put the user's request in a band."""
    desk = thread.desk
    if not thread.parent and desk.settings.config.difficulty_routing.enabled:
        previous = desk.memory.band
        found = classify(request_of(event.text), previous=previous, plan_mode=event.plan_mode)
        # The guard judges at a dispatch, which may come only after "ok, go on".
        desk.difficulty = desk.difficulty if found.follow_up and desk.difficulty else found
        yield from desk.remember(band=found.band)


def on_result(thread: Thread, event: ToolResult) -> Effects:
    """Watch for a stall. A subagent's is kept in the ledger until that agent's next dispatch."""
    desk, settings = thread.desk, thread.desk.settings.config.stall_escalation
    if settings.enabled and (not thread.parent or (thread.ours and thread.ours not in CRITICS)):
        before = thread.stall or StallWatch(settings.window, settings.threshold)
        thread.stall = before.saw(event.tool, event.arguments, event.output, event.failed)
        if not thread.parent:
            desk.stalled = thread.stall.stalled
        if thread.stall.stalled and not before.stalled:
            _record(thread, thread.item, thread.name, _STALLED, "", thread.model or "")
    yield from ()


def pick_for(thread: Thread, picker: Picker, agent: Agent, terms: Terms) -> Pick | None:
    """Pick for one of the four agents, by its card and by what has failed on its change."""
    item = WorkItem(thread.desk.workspace.project_id, terms.item)
    evidence = Evidence(strikes(thread, item, agent), has_stalled(thread.desk, item, agent))
    return picker.agent(agent, terms.kind, evidence)


def strikes(thread: Thread, item: WorkItem, agent: Agent) -> int:
    """Count the rejections in a row in an agent's loop."""
    return loops_of(thread.desk.workspace, item)[loops.LOOP_OF[agent]].strikes


def has_stalled(desk: Desk, item: WorkItem, agent: str) -> bool:
    """Say whether an agent has stalled on a work item since it was last dispatched."""
    if not desk.settings.config.stall_escalation.enabled:
        return False
    events = desk.workspace.store.history(desk.workspace.scope(item), Dispatch, Routed)
    marks = [
        isinstance(event, Routed)
        for event in events
        if event.agent == agent and (not isinstance(event, Routed) or event.cause == _STALLED)
    ]
    return marks[-1:] == [True]


def guarded_picker(desk: Desk) -> Picker:
    """Return the picker for an automatic selection. The picker sees to stalls and lost models."""
    guard = desk.settings.config.continuity_guard
    held = {
        seat: model
        for seat, (model, band) in desk.incumbents.items()
        if guard.enabled
        and not may_switch(
            incumbent_band=band,
            difficulty=desk.difficulty,
            weight=guard.weight,
            stalled=False,
            incumbent_available=True,
        )
    }
    return desk.picker(held)


def seat(desk: Desk, picks: Mapping[str, Pick]) -> None:
    """Make picks the incumbents. An escalation is none: it ends with its evidence."""
    for name, pick in picks.items():
        if all(cause.startswith("band=") for cause in pick.causes):
            desk.incumbents[name] = (pick.model, desk.memory.band)


def record(thread: Thread, item: WorkItem, name: str, pick: Pick) -> None:
    """Put what routing did to a seat on record."""
    if pick.causes:
        _record(thread, item, name, ", ".join(pick.causes), pick.candidate.tier, pick.model)


def _record(thread: Thread, item: WorkItem, name: str, cause: str, tier: str, model: str) -> None:
    workspace = thread.desk.workspace
    event = Routed(
        at=workspace.clock(),
        item=item,
        thread=thread.id,
        agent=name,
        cause=cause,
        tier=tier,
        model=model,
    )
    workspace.store.append([event])
