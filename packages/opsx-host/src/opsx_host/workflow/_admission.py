"""Decides whether an agent may start, or go on after a message has woken it."""

from opsx_host.ledger import WorkItem
from opsx_host.workflow._rounds import loops_of, stop_of
from opsx_host.workflow._terms import Terms
from opsx_host.workflow._thread_budget import Pause, check_request
from opsx_host.workflow._workspace import Workspace
from opsx_routing import loops


def dispatch_refusal(
    workspace: Workspace, agent: str, terms: Terms, session: WorkItem, *, metered: bool
) -> str | None:
    """Give the reason to refuse a dispatch: a stopped loop, or a budget that is used up."""
    if reason := loop_refusal(workspace, agent, terms):
        return reason
    item = workspace.item_named(terms.item)
    answer = check_request(workspace, item, session, agent, metered=metered)
    return workspace.voice.tell(answer.record()) if isinstance(answer, Pause) else None


def loop_refusal(workspace: Workspace, agent: str, terms: Terms) -> str | None:
    """A stopped loop refuses its own two agents, and every agent that can write to its change."""
    item = workspace.item_named(terms.item)
    writes_to_change = terms.writes and item.change is not None
    for name in loops.ROUNDS:
        if writes_to_change or name == loops.LOOP_OF.get(agent):
            stop = stop_of(workspace, item, loops_of(workspace, item)[name])
            if stop:
                return stop.message
    return None
