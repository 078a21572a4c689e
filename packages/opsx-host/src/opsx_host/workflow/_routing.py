"""Keeps in the ledger what routing did, and the stalls that it has yet to answer."""

from opsx_host.ledger import Dispatch, Routed, WorkItem
from opsx_host.picking import Pick, Picker, Setbacks
from opsx_host.workflow._rounds import loops_of
from opsx_host.workflow._terms import Terms
from opsx_host.workflow._workspace import Workspace
from opsx_routing import Agent
from opsx_routing.loops import LOOP_OF

_STALLED = "stalled"


def pick_for(workspace: Workspace, picker: Picker, agent: Agent, terms: Terms) -> Pick | None:
    """Pick for one of the four agents, by its card and by what has failed on its change."""
    item = workspace.item_named(terms.item)
    loop, stalled = loops_of(workspace, item)[LOOP_OF[agent]], _has_stalled(workspace, item, agent)
    setbacks = Setbacks(loop.setbacks, stalled, loop.climbed - loop.setbacks)
    return picker.agent(agent, terms.kind, setbacks)


def record_routing(
    workspace: Workspace, item: WorkItem, thread: str, seat: str, pick: Pick
) -> None:
    """Record what moved a pick from where the table puts it, if anything did."""
    if pick.causes:
        cause = ", ".join(map(str, pick.causes))
        _record(workspace, item, thread, seat, cause, pick.candidate.tier, pick.model)


def record_stall(workspace: Workspace, item: WorkItem, thread: str, agent: str, model: str) -> None:
    """Record a stall, which raises that agent's next dispatch."""
    _record(workspace, item, thread, agent, _STALLED, "", model)


def _has_stalled(workspace: Workspace, item: WorkItem, agent: str) -> bool:
    if not workspace.config.stall_escalation.enabled:
        return False
    for event in reversed(workspace.store.history(workspace.scope(item), Dispatch, Routed)):
        if event.agent == agent and isinstance(event, Dispatch):
            return False
        if event.agent == agent and isinstance(event, Routed) and event.cause == _STALLED:
            return True
    return False


def _record(
    workspace: Workspace, item: WorkItem, thread: str, agent: str, cause: str, tier: str, model: str
) -> None:
    at = workspace.clock()
    workspace.store.append(
        [Routed(at=at, item=item, thread=thread, agent=agent, cause=cause, tier=tier, model=model)]
    )
