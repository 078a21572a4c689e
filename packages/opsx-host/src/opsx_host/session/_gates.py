"""Stops work that a budget or a review loop no longer allows.

A `task` call is refused, but a message can wake a finished agent and eval can start one. So the
gates also stand before each thread's own requests.
"""

import uuid
from collections.abc import Generator, Iterable

from opsx_host import workflow
from opsx_host.ledger import WorkItem
from opsx_host.session import _failover, _plans
from opsx_host.session._thread import Thread
from opsx_host.session.effects import Allow, Effect, Effects, Halt, Quiet, Tell
from opsx_host.session.events import Request, SideRequest, ToolResult
from opsx_host.workflow import Gate
from opsx_render import Notice
from opsx_render.prompts import prompt, tagged
from opsx_render.status import amount
from opsx_routing import loops
from opsx_routing.budget import NANO, TOKEN_BOUNDS, Ruling


def stop_refusal(thread: Thread, item: WorkItem, agent: str, *, writes: bool) -> str | None:
    """Give the reason why a stopped loop refuses an agent."""
    workspace, own = thread.desk.workspace, loops.LOOP_OF.get(agent)
    refusing = [name for name in loops.ROUNDS if name == own or (writes and item.change)]
    found = workflow.loops_of(workspace, item) if refusing else {}
    stops = (workflow.stop_of(workspace, item, found[name]) for name in refusing)
    return next((stop.message for stop in stops if stop), None)


def budget_refusal(thread: Thread, item: WorkItem, agent: str, *, metered: bool) -> str | None:
    """Give the reason why a budget refuses an agent that has yet to start."""
    for gate in _onlookers(thread, item, agent):
        if (ruling := gate.look(metered=metered)).state == "paused":
            return thread.desk.voice.tell(gate.pause(ruling))
    return None


def on_request(thread: Thread, event: Request) -> Effects:
    """Halt a request that may not leave. Tools that are running have finished by now."""
    beginning = thread.paused or not thread.running
    thread.turn, thread.paused = uuid.uuid4().hex, True
    if beginning and (reason := _run_refusal(thread)):
        yield Halt()
        yield from thread.desk.warn_once(reason, about=(thread.id, reason))
        return
    model = yield from _plans.settle_model(thread, event.model)
    if model is None:
        return
    metered, gates = thread.desk.billing(model) != "plan", thread.gates
    for gate in gates:
        if (ruling := gate.admit(metered=metered)).state == "paused":
            yield Halt()
            yield from _pause(thread, gate, ruling)
            return
    for gate in gates if beginning else ():
        gate.reopened()
    thread.paused = False
    yield _allow(thread, gates, metered)
    yield from _quiet(thread)
    yield from _failover.on_allowed(thread, model)


def on_side_request(thread: Thread, event: SideRequest) -> Effects:
    """Halt a call that omp would make on the side, if a turn on that model would be."""
    desk, model = thread.desk, event.model or ""
    if desk.settings.config.when_plans_run_out == "wait" and desk.is_spent(model):
        yield Halt()
        return
    metered = desk.billing(model) != "plan"
    gates = _onlookers(thread, thread.item, thread.name)
    for gate in gates:
        if (ruling := gate.look(metered=metered)).state == "paused":
            yield Halt()
            # Otherwise the thread's own next request is halted, and says why.
            if not thread.metered and ruling.bound not in TOKEN_BOUNDS:
                notice = Notice("workflow.side_call_paused", item=gate.item.name, model=event.model)
                yield from thread.desk.warn_once(notice, about=(gate.item, ruling.limit))
            return
    yield _allow(thread, gates, metered)


def on_failure(thread: Thread, event: Request | SideRequest) -> Effects:
    """Halt a billed request on which the gate could not rule."""
    if thread.desk.billing(event.model or "") != "plan":
        yield Halt()
        yield from thread.desk.warn_once(Notice("workflow.gate_failed"))


def on_result(thread: Thread, event: ToolResult) -> Effects:
    """Warn the agent and the user, once for each limit that comes near."""
    if event.tool != "yield" and (text := (yield from warning(thread))):
        yield Tell(tagged(text))


def warning(thread: Thread) -> Generator[Effect, None, str]:
    """Warn the user of a limit that has come near, and return the words for the agent."""
    ruling = thread.gate.glance(metered=thread.metered)
    near = (thread.item, ruling.bound, ruling.limit)
    if ruling.state != "warning" or near in thread.warned:
        return ""
    thread.warned.add(near)
    spent, limit = (amount(ruling.bound or "", figure) for figure in (ruling.spent, ruling.limit))
    notice = Notice(
        "workflow.nearly_spent", item=thread.item.name, agent=thread.name, spent=spent, limit=limit
    )
    yield from thread.desk.warn_once(notice, about=near)
    return prompt("warning", spent=spent, limit=limit)


def on_rest(thread: Thread, event: object) -> Effects:
    """Return the slice of a subagent that has stopped working."""
    if thread.parent:
        thread.gate.close()
    yield from ()


def _run_refusal(thread: Thread) -> Notice | str | None:
    if not thread.parent:
        return None
    if not thread.terms or thread.terms.refusal:
        reason = thread.terms.refusal if thread.terms else ""
        return Notice("workflow.card_refused", agent=thread.name, reason=reason)
    return stop_refusal(thread, thread.item, thread.name, writes=thread.terms.writes)


def _onlookers(thread: Thread, item: WorkItem, agent: str) -> list[Gate]:
    """Gates that take no slice: the work item's, and the session's if its change is not there."""
    workspace = thread.desk.workspace
    is_draft = item.change and not workspace.change(item.change)
    items = [item, thread.session_item] if is_draft else [item]
    return [Gate(workspace, each, "", agent, subagent=False) for each in items]


def _pause(thread: Thread, gate: Gate, ruling: Ruling) -> Effects:
    desk, notice = thread.desk, gate.pause(ruling)
    if not thread.parent:
        yield from desk.warn(notice)
        return
    root = thread.root
    binds_root = ruling.bound == "tokens" or (ruling.bound == "money" and root.metered)
    halts_root = binds_root and gate.item == root.item
    # omp asks a halted subagent again. A main session that halts next says so itself.
    if not (halts_root and root.running):
        yield from desk.warn_once(notice, about=(thread.round, ruling.bound, ruling.limit))
    if not halts_root:
        reason = desk.voice.tell(notice)
        thread.parent.news[gate.item, ruling.bound] = prompt("stopped", reason=reason)


def _allow(thread: Thread, gates: Iterable[Gate], metered: bool) -> Allow:
    left = [gate.left() for gate in gates]
    money = min((amount for amount, _ in left if amount is not None), default=None)
    tokens = min((count for _, count in left if count is not None), default=None)
    waits = thread.desk.settings.config.when_plans_run_out == "wait"
    return Allow(thread.item.name, None if money is None else money / NANO, tokens, metered, waits)


def _quiet(thread: Thread) -> Effects:
    """Spare omp the wait at each tool result when no handler could have anything to say."""
    if not (
        thread.news or thread.documents or thread.desk.settings.config.stall_escalation.enabled
    ):
        money, tokens = thread.gate.headroom()
        yield Quiet(None if money is None else money / NANO, tokens)
