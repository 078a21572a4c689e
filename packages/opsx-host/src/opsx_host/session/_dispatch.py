"""Binds a model and an effort to each of the four agents when it is dispatched.

omp's overrides go by agent name, so a `task` call can set only one model for all its coders. Each
subagent therefore takes its own pick when it starts, which also covers those that no call started.
"""

import uuid

import attrs

from opsx_host import workflow
from opsx_host.ledger import Dispatch, WorkItem
from opsx_host.openspec import is_change_name
from opsx_host.picking import Evidence, Pick, Picker, Selection, seat_of, select_all
from opsx_host.session import _autoselect, _focus, _gates, _routing
from opsx_host.session._thread import Order, Thread, our_agent
from opsx_host.session.effects import Block, Effects, Log, Override, SetModel
from opsx_host.session.events import Assignment, Delegation, Open, Response, Start
from opsx_render import Notice, decision_line
from opsx_render.prompts import prompt
from opsx_routing import AGENTS, CRITICS, Agent, loops
from opsx_routing.cards import Card, read_card


def on_delegation(thread: Thread, event: Delegation) -> Effects:
    """Refuse a `task` call, or prepare omp's roles and overrides for it."""
    desk, shared = thread.desk, _card(thread, event.context)
    orders = [_order(thread, task, shared) for task in event.tasks]
    for order in orders:
        if order.card.bad_budget:
            yield Block(prompt("refused_budget_line", text=order.card.bad_budget))
            return
        if _names_no_change(thread, order):
            known = ", ".join(desk.bench.names()) or "none"
            yield Block(prompt("refused_change_line", name=order.card.change, known=known))
            return
        if reason := _gates.refusal(thread, order):
            yield from desk.warn(reason)
            yield Block(prompt("refused", reason=reason))
            return
    picker = _routing.guarded_picker(desk)
    selection = select_all(picker)
    picks: dict[Agent, Pick | None] = {}
    for place, order in enumerate(orders):
        if agent := our_agent(order.agent):
            pick = _pick(thread, picker, agent, order.card)
            if not pick and picker.market.candidates:
                yield from _no_pick(thread, selection, agent)
                return
            orders[place] = attrs.evolve(order, pick=pick)
            picks.setdefault(agent, pick)
    thread.orders += orders
    if named := [order.card.change for order in orders if order.card.change]:
        yield from _focus.activate(thread, thread.change if thread.change in named else named[0])
    yield from _autoselect.reapply(thread, picker, selection)
    # An empty value cancels a pin that the user's omp config has left behind.
    models: dict[str, str] = {
        agent: _listed(picks.get(agent) or selection.agents[agent]) for agent in AGENTS
    }
    yield Override("task.agentModelOverrides", models)
    yield Override("task.agentPrewalk", dict.fromkeys(AGENTS, "off"))


def on_open(thread: Thread, event: Open) -> Effects:
    """Take up a subagent's card."""
    if parent := thread.parent:
        task = Assignment(thread.name, thread.card)
        order = _claim(parent, thread) or _order(parent, task, Card())
        thread.terms, thread.round, thread.pick = order.card, order.round, order.pick
    yield from ()


def on_start(thread: Thread, event: Start) -> Effects:
    """Put one of the four agents on its pick."""
    desk = thread.desk
    if thread.parent:
        thread.model = event.model
    if not (agent := thread.ours):
        return
    begun = event.reason == "restart" or event.has_history
    if begun and agent in CRITICS:
        _rejoin_round(thread)
    pick = thread.pick or _pick(thread, _routing.guarded_picker(desk), agent, thread.terms)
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
        at=desk.bench.clock(),
        item=thread.item,
        thread=thread.id,
        agent=agent,
        kind=thread.kind,
        model=pick.model,
        tier=pick.candidate.tier,
        effort=pick.effort,
        strikes=_strikes(thread, thread.item, agent),
    )
    workflow.record_dispatch(desk.bench, dispatch)


def on_response(thread: Thread, event: Response) -> Effects:
    """Warn when a model answers that is neither the pick nor one of its runners-up."""
    pick = thread.pick if thread.ours else None
    if pick and event.model not in {option.model for option in (pick, *pick.fallbacks)}:
        yield from thread.desk.warn_once(
            Notice("workflow.wrong_model", agent=thread.name, wanted=pick.model, model=event.model)
        )
    thread.model = event.model if pick else thread.model


def _rejoin_round(thread: Thread) -> None:
    """A new sidecar learns from the ledger who has reported, and in which round."""
    verdicts = workflow.verdicts_since(thread.desk.bench, thread.item, thread.id, thread.name)
    thread.reported = any(verdict.thread == thread.id for verdict in verdicts)
    thread.round = verdicts[0].round if verdicts else thread.round


def _card(thread: Thread, text: str) -> Card:
    return read_card(text, lambda name: is_change_name(name) or name in thread.desk.bench.names())


def _names_no_change(thread: Thread, order: Order) -> bool:
    """A misspelt name would bring a fresh cap and a fresh loop. Only the planner begins changes."""
    bench, name = thread.desk.bench, order.card.change
    if order.agent == "planner" or not our_agent(order.agent) or name in (None, thread.change):
        return False
    return bool(bench.names()) and not bench.change(name)


def _order(parent: Thread, task: Assignment, shared: Card) -> Order:
    card = _card(parent, task.text)
    card = attrs.evolve(card, change=card.change or shared.change, kind=card.kind or shared.kind)
    if card.budget is None and not card.bad_budget:
        card = attrs.evolve(card, budget=shared.budget, bad_budget=shared.bad_budget)
    # After a restart no request is known, and the reviewers that are at work share a round.
    round = parent.turn = parent.turn or uuid.uuid4().hex
    return Order(
        task.agent, task.text, attrs.evolve(card, change=card.change or parent.change), round
    )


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


def _pick(thread: Thread, picker: Picker, agent: Agent, card: Card) -> Pick | None:
    item = thread.item_of(card.change)
    stalled = _routing.has_stalled(thread.desk, item, agent)
    return picker.agent(agent, card.kind, Evidence(_strikes(thread, item, agent), stalled))


def _strikes(thread: Thread, item: WorkItem, agent: Agent) -> int:
    return workflow.loops_of(thread.desk.bench, item)[loops.LOOP_OF[agent]].strikes


def _no_pick(thread: Thread, selection: Selection, agent: Agent) -> Effects:
    notice = next(iter(selection.warnings), Notice("picking.no_pick", seats=(agent,)))
    yield from thread.desk.warn_once(notice)
    yield Block(prompt("refused", reason=thread.desk.voice.tell(notice)))


def _listed(pick: Pick | None) -> str:
    return ",".join(option.spec for option in (pick, *pick.fallbacks)) if pick else ""
