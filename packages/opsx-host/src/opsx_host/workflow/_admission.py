"""Refuses an agent for the state of its loop, its budget, or the checks."""

from itertools import takewhile

from opsx_host.ledger import Accepted, Verdict, WorkItem
from opsx_host.workflow._checkout import Checkout
from opsx_host.workflow._checks import blocking, reject, result_for
from opsx_host.workflow._receipt import update_receipt
from opsx_host.workflow._rounds import loops_of, open_findings, stop_of
from opsx_host.workflow._terms import Terms
from opsx_host.workflow._thread_budget import Pause, check_request
from opsx_host.workflow._workspace import Workspace
from opsx_render import Notice
from opsx_routing import loops


def dispatch_refusal(
    workspace: Workspace, agent: str, terms: Terms, session: WorkItem, *, metered: bool
) -> str | None:
    """Give the reason to refuse a dispatch: the state of a loop, or a budget that is used up."""
    if reason := loop_refusal(workspace, agent, terms):
        return reason
    item = workspace.item_named(terms.item)
    answer = check_request(workspace, item, session, agent, metered=metered)
    return workspace.voice.tell(answer.record()) if isinstance(answer, Pause) else None


def loop_refusal(workspace: Workspace, agent: str, terms: Terms) -> str | None:
    """Give the reason why an agent may not work on its change at all.

    A stopped loop refuses its own two agents, and every agent that can write.
    """
    item = workspace.item_named(terms.item)
    writes_to_change = terms.writes and item.change is not None
    for name in loops.ROUNDS:
        if writes_to_change or name == loops.LOOP_OF.get(agent):
            stop = stop_of(workspace, item, loops_of(workspace, item)[name])
            if stop:
                return stop.message
    if agent == "coder" and (count := proposal_findings(workspace, item)):
        return workspace.voice.say("verify.proposal_open", item=item.change, count=count)
    if agent == "code-reviewer" and item.change and workspace.checks_unreadable:
        return workspace.voice.say("verify.checks_unreadable")
    return None


def review_refusal(checkout: Checkout, item: WorkItem, attempt: str) -> Notice | str | None:
    """Refuse a code review whose checks fail, and count that as a rejection."""
    if not (checkout.workspace.config.checks and checkout.workspace.change_of(item)):
        return None
    failures = blocking(checkout, item, result_for(checkout, item, attempt))
    if not failures:
        return None
    reason = reject(checkout, item, attempt, failures)
    update_receipt(checkout, item)
    return reason


def proposal_findings(workspace: Workspace, item: WorkItem) -> int:
    """Count the proposal's open P0 and P1 findings. Accepting the change waives those so far."""
    events = (
        workspace.store.history(workspace.scope(item), Verdict, Accepted) if item.change else []
    )
    since = list(takewhile(lambda event: not isinstance(event, Accepted), reversed(events)))
    return len(open_findings(since[::-1], "proposal"))
