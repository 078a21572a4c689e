"""Stops work that a budget or a review loop no longer allows.

A `task` call is refused, but a message can wake a finished agent and eval can start one. So the
gates also stand before each thread's own requests.
"""

import uuid
from collections.abc import Generator

from opsx_host import workflow
from opsx_host.ledger import WorkItem
from opsx_host.session._thread import Order, Thread
from opsx_host.session.effects import Effect, Effects, Halt, Quiet, Tell
from opsx_host.session.events import Request, ToolResult
from opsx_render import Notice
from opsx_render.prompts import prompt, tagged
from opsx_render.status import amount
from opsx_routing import loops
from opsx_routing.budget import NANO


def refusal(thread: Thread, order: Order) -> str | None:
    """Give the reason why a task may not start."""
    bench, item = thread.desk.bench, thread.item_of(order.card.change)
    if stop := _stop(thread, item, order.agent):
        return stop
    gate = workflow.Gate(bench, item, "", order.agent, subagent=False)
    ruling = gate.look()
    return thread.desk.voice.tell(gate.pause(ruling)) if ruling.state == "paused" else None


def on_request(thread: Thread, event: Request) -> Effects:
    """Halt a request that may not leave. Tools that are running have finished by now."""
    desk, beginning = thread.desk, thread.paused or not thread.running
    thread.turn, thread.paused = uuid.uuid4().hex, True
    if beginning and (stop := _stop(thread, thread.item, thread.name)):
        yield Halt()
        yield from desk.warn_once(stop, about=(thread.id, stop))
        return
    ruling = thread.gate.admit(metered=desk.billing(event.model or "") != "plan")
    if ruling.state != "paused":
        thread.paused = False
        if beginning:
            thread.gate.reopened()
        yield from _quiet(thread)
        return
    yield Halt()
    notice, at_cap = thread.gate.pause(ruling), ruling.bound in ("money", "tokens")
    if not thread.parent:
        yield from desk.warn(notice)
    elif not (at_cap and thread.root.running):
        # omp asks a halted subagent again. At the cap, the main session halts next and says so.
        yield from desk.warn_once(notice, about=(thread.round, ruling.bound, ruling.limit))
    if thread.parent and not at_cap:
        reason = desk.voice.tell(notice)
        thread.parent.news[thread.item, ruling.bound] = prompt("stopped", reason=reason)


def on_result(thread: Thread, event: ToolResult) -> Effects:
    """Warn the agent and the user, once for each limit that comes near."""
    if event.tool != "yield" and (text := (yield from warning(thread))):
        yield Tell(tagged(text))


def warning(thread: Thread) -> Generator[Effect, None, str]:
    """Warn the user of a limit that has come near, and return the words for the agent."""
    ruling = thread.gate.glance()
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


def _quiet(thread: Thread) -> Effects:
    """Spare omp the wait at each tool result when no handler could have anything to say."""
    if not (thread.news or thread.documents or thread.desk.setup.config.stall_escalation.enabled):
        money, tokens = thread.gate.headroom()
        yield Quiet(None if money is None else money / NANO, tokens)


def _stop(thread: Thread, item: WorkItem, agent: str) -> str | None:
    bench, name = thread.desk.bench, loops.LOOP_OF.get(agent)
    opened = name and workflow.stop_of(bench, item, workflow.loops_of(bench, item)[name])
    return opened.message if opened else None
