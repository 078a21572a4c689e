"""Asks the workflow about each `task` call, and binds a model to each of the four agents.

omp's overrides go by agent name, so a `task` call can set only one model for all its coders. Each
subagent therefore takes its own pick when it starts, which also covers those that no call started.
"""

import uuid
from collections.abc import Collection

from opsx_host import workflow
from opsx_host.picking import Pick, Picker, floor_notice, seat_of, select_all
from opsx_host.session.effects import Assign, Block, Log, Override, SetModel
from opsx_host.session.events import Assignment, Delegation, Open, Preparation, Response, Start
from opsx_host.session.handlers import checks
from opsx_host.session.handlers.active_change import activate
from opsx_host.session.handlers.selection import reapply, warn_of_sources
from opsx_host.session.state import AgentThread, PendingTask
from opsx_host.workflow import AgentRun, Checkout, Terms, Trouble, our_agent
from opsx_render import Notice, decision_line
from opsx_render.prompts import prompt
from opsx_routing import AGENTS, CRITICS, Agent


def on_preparation(thread: AgentThread, event: Preparation) -> None:
    """Have the checks run, if a task that will not be refused anyway waits for them."""
    workspace, checkout = thread.workspace, Checkout(thread.workspace)
    for task in event.tasks if workspace.config.checks else ():
        terms = _terms(thread, task, event.context, None)
        if terms.refusal or workflow.loop_refusal(workspace, task.agent, terms):
            return
        item = workspace.item_named(terms.item)
        if due := workflow.due_checks(checkout, item, task.agent, terms.round):
            checks.start(thread, due)
            return


def on_delegation(thread: AgentThread, event: Delegation) -> None:
    """Refuse a `task` call, or prepare omp's roles and overrides for it."""
    if any(task.agent == "coder" for task in event.tasks):
        thread.main.learn()
    main, picker = thread.main, thread.main.picker(guarded=True)
    selection = select_all(picker)
    warn_of_sources(main)
    tasks: list[PendingTask] = []
    for assignment in event.tasks:
        task = _admit(thread, picker, event, assignment)
        if isinstance(task, str):
            main.emit(Block(task))
            return
        tasks.append(task)
    thread.pending_tasks += tasks
    thread.may_return = True
    if any(our_agent(task.agent) for task in tasks):
        for warning in selection.warnings:
            main.warn_once(warning)
    _activate_named(thread, tasks)
    reapply(thread, picker, selection)
    first_picks = {task.agent: task.pick for task in reversed(tasks)}
    # An empty value cancels a pin that the user's omp config has left behind.
    models: dict[str, str] = {
        agent: _listed(first_picks.get(agent) or selection.agents[agent]) for agent in AGENTS
    }
    main.emit(Override("task.agentModelOverrides", models))
    main.emit(Override("task.agentPrewalk", dict.fromkeys(AGENTS, "off")))


def on_failure(thread: AgentThread, event: Delegation) -> None:
    """Refuse a call for the four agents that could not be checked."""
    if any(our_agent(task.agent) for task in event.tasks):
        thread.main.emit(Block(prompt("refused_error")))


def on_open(thread: AgentThread, event: Open) -> None:
    """Take up a subagent's card."""
    if not thread.parent:
        return
    terms = event.terms
    if not terms:
        if task := _take_task(thread.parent, event):
            terms, thread.pick = task.terms, task.pick
        else:
            terms = _terms(thread.parent, Assignment(thread.name, event.card), "", event.tools)
        thread.main.emit(Assign(terms))
    thread.run = AgentRun(thread.workspace, thread.id, thread.name, terms)


def on_start(thread: AgentThread, event: Start) -> None:
    """Put one of the four agents on its pick."""
    main, agent, run = thread.main, thread.ours, thread.run
    if thread.parent:
        thread.model = event.model
    if not agent or not run or run.terms.refusal:
        return
    if agent == "coder" and not thread.pick:
        main.learn()
    picker = main.picker(guarded=True)
    run.floor = picker.floor(agent)
    pick = thread.pick or workflow.pick_for(main.workspace, picker, agent, run.terms)
    if event.reason == "restart" or event.has_history:
        # A thread that has begun keeps its model.
        if agent in CRITICS:
            run.rejoin()
        if agent in CRITICS or (pick and pick.model == event.model):
            thread.pick = pick
    elif pick:
        thread.pick, thread.model = pick, pick.model
        main.emit(SetModel(pick.model, pick.effort))
        main.emit(Log(decision_line(agent, pick.spec, pick.reason)))
        main.note_picks({seat_of(agent, run.kind): pick})
        workflow.record_routing(main.workspace, run.item, thread.id, agent, pick)
        run.begin(pick.model, pick.candidate.tier, pick.effort)


def on_response(thread: AgentThread, event: Response) -> None:
    """Warn when a model answers that is neither the pick nor one of its runners-up."""
    pick = thread.pick
    if not (pick and thread.ours):
        return
    thread.model = event.model
    if not pick.offers(event.model):
        thread.main.warn_once(
            Notice("workflow.wrong_model", agent=thread.name, wanted=pick.model, model=event.model)
        )


def _admit(
    thread: AgentThread, picker: Picker, call: Delegation, task: Assignment
) -> PendingTask | str:
    """Return a task with its terms and pick, or the words with which it is refused."""
    main, agent = thread.main, our_agent(task.agent)
    tools = next((known.tools for known in call.agents if known.name == task.agent), None)
    terms = _terms(thread, task, call.context, tools)
    if terms.refusal:
        return terms.refusal
    pick = workflow.pick_for(main.workspace, picker, agent, terms) if agent else None
    # omp chooses the model of an agent that is not ours. Its own requests will show which.
    possible = [pick.candidate] if pick else picker.available.candidates.values()
    metered = all(candidate.billing != "plan" for candidate in possible)
    if reason := workflow.dispatch_refusal(
        main.workspace, task.agent, terms, thread.session_item, metered=metered
    ):
        main.warn(reason)
        of_loop = workflow.loop_refusal(main.workspace, task.agent, terms)
        main.note_trouble(Trouble("failed" if of_loop else "paused", reason))
        return prompt("refused", reason=reason)
    item, checkout = main.workspace.item_named(terms.item), Checkout(main.workspace)
    if agent == "code-reviewer" and (why := workflow.review_refusal(checkout, item, terms.round)):
        main.warn(why)
        return checks.rejection_text(thread, item, why)
    if agent and not pick and picker.available.candidates:
        causes = [*select_all(picker).warnings, Notice("picking.no_pick", seats=(agent,))]
        notice = floor_notice(picker, agent) or causes[0]
        main.warn_once(notice)
        until = _quota_return(picker, agent)
        main.note_trouble(Trouble("waiting" if until else "failed", main.voice.tell(notice), until))
        return prompt("refused", reason=main.voice.tell(notice))
    return PendingTask(task.agent, task.text, terms, pick)


def _quota_return(picker: Picker, agent: Agent) -> float | None:
    """Return when the first of an agent's models that are out of quota is back."""
    available = picker.available
    spent = [it.model for it in picker.awaited(agent) if available.is_out_of_quota(it.model)]
    return min(filter(None, map(available.back_at, spent)), default=None)


def _terms(
    parent: AgentThread, task: Assignment, context: str, tools: Collection[str] | None
) -> Terms:
    # After a restart no request is known, and the reviewers that are at work share a round.
    parent.turn = parent.turn or uuid.uuid4().hex
    return workflow.read_terms(
        parent.workspace,
        task.agent,
        task.text,
        context,
        active=parent.item,
        round=parent.turn,
        tools=tools,
    )


def _activate_named(thread: AgentThread, tasks: list[PendingTask]) -> None:
    """Activate a change that the cards name. A planner's new name waits until the change exists."""
    workspace = thread.workspace
    items = [workspace.item_named(task.terms.item) for task in tasks if task.terms.named]
    existing = [item for item in items if workspace.change(item.change)]
    if existing and thread.root.item not in existing:
        activate(thread.main, existing[0].change)


def _take_task(parent: AgentThread, opened: Open) -> PendingTask | None:
    """omp wraps a task's text, so the longest text that the card ends with is the one."""
    card = opened.card.strip()
    fitting = [
        task
        for task in reversed(parent.pending_tasks)
        if task.agent in (opened.agent, "") and card.endswith(task.text.strip())
    ]
    task = max(fitting, key=lambda task: len(task.text), default=None)
    if task:
        parent.pending_tasks.remove(task)
    return task


def _listed(pick: Pick | None) -> str:
    return ",".join(option.spec for option in pick.options) if pick else ""
