"""Binds a model and an effort to each of the four agents when it is dispatched.

omp's overrides go by agent name, so a `task` call can set only one model for all its coders. Each
subagent therefore takes its own pick when it starts, which also covers those that no call started.
"""

import uuid
from collections.abc import Collection

from opsx_host import workflow
from opsx_host.ledger import Dispatch, WorkItem
from opsx_host.picking import Pick, Picker, Selection, floor_notice, seat_of, select_all
from opsx_host.session import _autoselect, _focus, _gates, _routing
from opsx_host.session._thread import Order, Thread, our_agent
from opsx_host.session.effects import Assign, Block, Effects, Log, Override, SetModel
from opsx_host.session.events import Assignment, Delegation, Open, Response, Start
from opsx_host.workflow import Terms
from opsx_render import Notice, decision_line
from opsx_render.prompts import prompt
from opsx_routing import AGENTS, CRITICS, Agent


def on_delegation(thread: Thread, event: Delegation) -> Effects:
    """Refuse a `task` call, or prepare omp's roles and overrides for it."""
    desk, tools = thread.desk, {agent.name: agent.tools for agent in event.agents}
    picker = _routing.guarded_picker(desk)
    selection = select_all(picker)
    orders: list[Order] = []
    picks: dict[Agent, Pick | None] = {}
    for task in event.tasks:
        terms = _terms(thread, task, event.context, tools.get(task.agent))
        if terms.refusal:
            yield Block(terms.refusal)
            return
        item, agent = WorkItem(desk.workspace.project_id, terms.item), our_agent(task.agent)
        pick = _routing.pick_for(thread, picker, agent, terms) if agent else None
        reason = _gates.stop_refusal(thread, item, task.agent, writes=terms.writes)
        metered = _is_metered(picker, pick)
        if reason := reason or _gates.budget_refusal(thread, item, task.agent, metered=metered):
            yield Block(prompt("refused", reason=reason))
            yield from desk.warn(reason)
            return
        if agent and not pick and picker.available.candidates:
            yield from _no_pick(thread, picker, selection, agent)
            return
        if agent:
            picks.setdefault(agent, pick)
        orders.append(Order(task.agent, task.text, terms, pick))
    thread.orders += orders
    thread.may_return = True
    for warning in selection.warnings if picks else ():
        yield from desk.warn_once(warning)
    yield from _follow(thread, orders)
    yield from _autoselect.reapply(thread, picker, selection)
    # An empty value cancels a pin that the user's omp config has left behind.
    models: dict[str, str] = {
        agent: _listed(picks.get(agent) or selection.agents[agent]) for agent in AGENTS
    }
    yield Override("task.agentModelOverrides", models)
    yield Override("task.agentPrewalk", dict.fromkeys(AGENTS, "off"))


def on_failure(thread: Thread, event: Delegation) -> Effects:
    """Refuse a call for the four agents that could not be checked."""
    if any(our_agent(task.agent) for task in event.tasks):
        yield Block(prompt("refused_error"))


def on_open(thread: Thread, event: Open) -> Effects:
    """Take up a subagent's card."""
    if not (parent := thread.parent):
        return
    terms = event.terms
    if not terms:
        order = _claim(parent, thread)
        task = Assignment(thread.name, thread.card)
        terms = order.terms if order else _terms(parent, task, "", event.tools)
        thread.pick = order.pick if order else None
        yield Assign(terms)
    thread.terms, thread.round = terms, terms.round


def on_start(thread: Thread, event: Start) -> Effects:
    """Put one of the four agents on its pick."""
    desk = thread.desk
    if thread.parent:
        thread.model = event.model
    agent, terms = thread.ours, thread.terms
    if not agent or not terms or terms.refusal:
        return
    begun = event.reason == "restart" or event.has_history
    if begun and agent in CRITICS:
        _rejoin_round(thread)
    picker = _routing.guarded_picker(desk)
    thread.floor = picker.floor(agent)
    pick = thread.pick or _routing.pick_for(thread, picker, agent, terms)
    if not pick:
        return
    if begun:
        # A thread that has begun keeps its model.
        ours = pick.model == event.model or agent in CRITICS
        thread.pick = pick if ours else None
        return
    thread.pick, thread.model = pick, pick.model
    yield SetModel(pick.model, pick.effort)
    yield Log(decision_line(agent, pick.spec, pick.reason))
    _routing.seat(desk, {seat_of(agent, thread.kind): pick})
    _routing.record(thread, thread.item, agent, pick)
    dispatch = Dispatch(
        id=f"dispatch:{thread.id}",
        at=desk.workspace.clock(),
        item=thread.item,
        thread=thread.id,
        agent=agent,
        kind=thread.kind,
        model=pick.model,
        tier=pick.candidate.tier,
        effort=pick.effort,
        strikes=_routing.strikes(thread, thread.item, agent),
    )
    workflow.record_dispatch(desk.workspace, dispatch)


def on_response(thread: Thread, event: Response) -> Effects:
    """Warn when a model answers that is neither the pick nor one of its runners-up."""
    pick = thread.pick if thread.ours else None
    if pick and not pick.offers(event.model):
        yield from thread.desk.warn_once(
            Notice("workflow.wrong_model", agent=thread.name, wanted=pick.model, model=event.model)
        )
    thread.model = event.model if pick else thread.model


def _rejoin_round(thread: Thread) -> None:
    """A new sidecar learns from the ledger who has reported, and in which round."""
    verdicts = workflow.verdicts_since(thread.desk.workspace, thread.item, thread.id, thread.name)
    thread.reported = any(verdict.thread == thread.id for verdict in verdicts)
    thread.round = verdicts[0].round if verdicts else thread.round


def _terms(parent: Thread, task: Assignment, context: str, tools: Collection[str] | None) -> Terms:
    # After a restart no request is known, and the reviewers that are at work share a round.
    parent.turn = parent.turn or uuid.uuid4().hex
    return workflow.read_terms(
        parent.desk.workspace,
        task.agent,
        task.text,
        context,
        active=parent.item,
        round=parent.turn,
        tools=tools,
    )


def _is_metered(picker: Picker, pick: Pick | None) -> bool:
    """omp chooses the model of an agent that is not ours. Its own gate will know which."""
    possible = [pick.candidate] if pick else picker.available.candidates.values()
    return all(candidate.billing != "plan" for candidate in possible)


def _follow(thread: Thread, orders: list[Order]) -> Effects:
    """Activate a change that the cards name. A planner's new name waits until the change exists."""
    workspace = thread.desk.workspace
    items = [
        WorkItem(workspace.project_id, order.terms.item) for order in orders if order.terms.named
    ]
    existing = [item for item in items if workspace.change(item.change)]
    if existing and thread.root.item not in existing:
        yield from _focus.activate(thread, existing[0].change)


def _claim(parent: Thread, thread: Thread) -> Order | None:
    """omp wraps a task's text, so the longest text that the card ends with is the one."""
    card = thread.card.strip()
    fitting = [
        order
        for order in reversed(parent.orders)
        if order.agent in (thread.agent, "") and card.endswith(order.text.strip())
    ]
    order = max(fitting, key=lambda order: len(order.text), default=None)
    if order:
        parent.orders.remove(order)
    return order


def _no_pick(thread: Thread, picker: Picker, selection: Selection, agent: Agent) -> Effects:
    notice = floor_notice(picker, agent) or next(
        iter(selection.warnings), Notice("picking.no_pick", seats=(agent,))
    )
    yield from thread.desk.warn_once(notice)
    yield Block(prompt("refused", reason=thread.desk.voice.tell(notice)))


def _listed(pick: Pick | None) -> str:
    return ",".join(option.spec for option in pick.options) if pick else ""
