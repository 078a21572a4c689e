"""Reads a change's situation, and makes the next step of `opsx run` or `/opsx run` from it."""

import re
from collections.abc import Sequence
from typing import Literal

import attrs

from opsx_host.ledger import (
    ChecksFailed,
    Event,
    Opened,
    Report,
    Requested,
    Resolved,
    Verdict,
    WorkItem,
)
from opsx_host.openspec import TaskGroup
from opsx_host.workflow._admission import proposal_findings
from opsx_host.workflow._attention import raise_attention, settle
from opsx_host.workflow._checkout import Checkout
from opsx_host.workflow._checks import ChecksState, blocking, checks_state, result_for
from opsx_host.workflow._rounds import stop_of
from opsx_host.workflow._verification import current_loops, last_approval
from opsx_host.workflow._workspace import Workspace
from opsx_render import Notice
from opsx_render.prompts import prompt
from opsx_render.secrets import mask
from opsx_routing import Agent
from opsx_routing.steps import Action, Situation, next_action

_MOST_TASKS = 100
_LONGEST_TASK = 500
_MECHANICAL = re.compile(r"[(（]\s*mechanical\s*[)）]", re.IGNORECASE)


@attrs.frozen
class Step:
    """What to do next. An agent's step has its card, and an ending its attention item."""

    action: Action
    description: Notice
    agent: Agent | None = None
    card: str = ""
    attention: Opened | None = None


@attrs.frozen
class Trouble:
    """Why a dispatch came to no report. `until` is when quota is expected back."""

    kind: Literal["paused", "waiting", "failed", "billed"]
    message: str
    until: float | None = None


def record_request(workspace: Workspace, name: str, request: str) -> None:
    """Keep what the user asked for, which its planner and proposal reviewer are then given."""
    if request_of(workspace, name) != mask(request):
        event = Requested(at=workspace.clock(), item=workspace.claim(name), text=mask(request))
        workspace.store.append([event])


def request_of(workspace: Workspace, name: str) -> str | None:
    """Return the request with which a run began a change, if one did."""
    events = workspace.store.history(workspace.scope(workspace.item(name)), Requested)
    return events[-1].text if events else None


def next_step(checkout: Checkout, name: str, attempt: str, *, uncommitted: bool = False) -> Step:
    """Decide what comes next for a change. `attempt` names the caller's last run of the checks."""
    workspace = checkout.workspace
    change, item = workspace.change(name), workspace.claim(name)
    groups = change.task_groups() if change else []
    action = next_action(_situation(checkout, item, groups, attempt, uncommitted=uncommitted))
    if action in ("stopped", "idle", "blocked"):
        opened = _attention(checkout, item, action)
        return Step(action, Notice("run.held", message=opened.message), attention=opened)
    settle(workspace, item, "review", lambda about: about == "idle")
    step, head = Step(action, Notice(f"run.step_{action}")), f"change: {name}\n"
    match action:
        case "plan":
            return attrs.evolve(step, agent="planner", card=head + prompt("run_plan"))
        case "review_proposal":
            return attrs.evolve(step, agent="proposal-reviewer", card=head + prompt("run_review"))
        case "code":
            return _coder_step(head, next(group for group in groups if group.open))
        case "fix":
            return attrs.evolve(step, agent="coder", card=head + prompt("run_fix"))
        case "review_code":
            return attrs.evolve(step, agent="code-reviewer", card=head + prompt("run_review"))
    return step


def _coder_step(head: str, group: TaskGroup) -> Step:
    mechanical = _MECHANICAL.search(group.heading) or all(map(_MECHANICAL.search, group.open))
    card = prompt(
        "run_code",
        kind="mechanical" if mechanical else "implementation",
        heading=group.heading[:_LONGEST_TASK],
        tasks="\n".join(f"[ ] {task[:_LONGEST_TASK]}" for task in group.open[:_MOST_TASKS]),
    )
    description = Notice("run.step_code", group=(group.heading or group.open[0])[:60])
    return Step("code", description, "coder", head + card)


def _situation(
    checkout: Checkout,
    item: WorkItem,
    groups: Sequence[TaskGroup],
    attempt: str,
    *,
    uncommitted: bool,
) -> Situation:
    workspace, loops = checkout.workspace, current_loops(checkout, item)
    scope, change = workspace.scope(item), workspace.change_of(item)
    events = workspace.store.history(
        scope, Report, Verdict, ChecksFailed, Requested, Opened, Resolved
    )
    code, open_tasks = loops["code"].phase, sum(len(group.open) for group in groups)
    if code == "approved" and not last_approval(workspace, item, "code").documents:
        code = "stale"
    requested = any(isinstance(event, Requested) for event in events)
    ever_approved = any(
        isinstance(event, Verdict) and (event.loop, event.outcome) == ("proposal", "approve")
        for event in events
    )
    idle_runs, runs_without_tick = _fruitless_runs(events)
    return Situation(
        planned=any(group.open or group.done for group in groups),
        proposal_due=(requested and not ever_approved) or proposal_findings(workspace, item) > 0,
        proposal_answered=_last_word(events, "planner", "proposal") == "author",
        proposal=loops["proposal"].phase,
        code=code,
        open_tasks=open_tasks,
        fix_due=code != "approved" and _last_word(events, "coder", "code") == "critic",
        checks=_checks(checkout, item, attempt) if change and not open_tasks else "none",
        uncommitted=uncommitted,
        blocked=any(opened.kind == "blocked" for opened in workspace.store.attention(scope)),
        idle_runs=idle_runs,
        runs_without_tick=runs_without_tick,
    )


def _checks(checkout: Checkout, item: WorkItem, attempt: str) -> ChecksState:
    """A tree that never holds still would be checked for ever, so this attempt's result counts."""
    state = checks_state(checkout, item)
    if state == "outdated" and (known := result_for(checkout, item, attempt)):
        return "failed" if blocking(checkout, item, known) else "passed"
    return state


def _last_word(events: Sequence[Event], author: Agent, loop: str) -> str | None:
    """Say who spoke last in a loop: its author with a report, or a critic who sent it back."""
    for event in reversed(events):
        match event:
            case Report(status="done") if event.agent == author:
                return "author"
            case Verdict(outcome="revise") if event.loop == loop:
                return "critic"
            case Verdict(outcome="approve", partial=False) if event.loop == loop:
                return None
            case ChecksFailed() if loop == "code":
                return "critic"
    return None


def _fruitless_runs(events: Sequence[Event]) -> tuple[int, int]:
    """Count the authors in a row that changed nothing, and the coders that ticked nothing."""
    idle = without_tick = 0
    stops = {event.id for event in events if isinstance(event, Opened) and event.about == "idle"}
    for event in events:
        match event:
            case Report(status="done", progress="none" | "edited" | "ticked"):
                idle = idle + 1 if event.progress == "none" else 0
                ticked = event.progress == "ticked" or event.agent != "coder"
                without_tick = 0 if ticked else without_tick + 1
            case Verdict(outcome="approve"):
                idle = without_tick = 0
            case Resolved() if event.opened in stops:
                idle = without_tick = 0
    return idle, without_tick


def _attention(checkout: Checkout, item: WorkItem, action: Action) -> Opened:
    workspace = checkout.workspace
    if action == "idle":
        return raise_attention(
            workspace, item, "review", "idle", lambda id: Notice("run.idle", item=item.name, id=id)
        )
    stops = [stop_of(workspace, item, loop) for loop in current_loops(checkout, item).values()]
    blocks = [it for it in workspace.store.attention(workspace.scope(item)) if it.kind == "blocked"]
    return next(filter(None, [*stops, *blocks]))
