"""Reads the review loops from the ledger."""

from collections.abc import Sequence
from itertools import dropwhile

from opsx_host.ledger import (
    ChecksFailed,
    Dispatch,
    Event,
    Finding,
    Moved,
    Opened,
    Resolved,
    Verdict,
    WorkItem,
)
from opsx_host.workflow._attention import raise_attention
from opsx_host.workflow._workspace import Workspace
from opsx_render import Notice
from opsx_routing import loops
from opsx_routing.loops import Loop

#: The events from which a loop is replayed.
LOOP_EVENTS = (Dispatch, Verdict, ChecksFailed, Opened, Resolved, Moved)


def loop_of(name: loops.Name, events: Sequence[Event]) -> Loop:
    """Fold one work item's events into one of its loops."""
    return loops.replay(name, _signals(name, events))


def without_moved(events: Sequence[Event]) -> list[Event]:
    """Leave out what a thread did on a work item before it proved to be another's."""
    moved = {(event.item, event.thread) for event in events if isinstance(event, Moved)}
    return [event for event in events if (event.item, event.thread) not in moved]


def loops_of(workspace: Workspace, item: WorkItem) -> dict[loops.Name, Loop]:
    """Return both loops of a work item."""
    events = without_moved(workspace.store.history(workspace.scope(item), *LOOP_EVENTS))
    return {name: loop_of(name, events) for name in loops.ROUNDS}


def stop_of(workspace: Workspace, item: WorkItem, loop: Loop) -> Opened | None:
    """Return the attention item of a loop that has stopped, opening it if need be."""
    if loop.phase != "stopped":
        return None
    critic = loops.CRITIC[loop.name]
    key = "verify.loop_stopped" if loop.failures else "workflow.loop_stopped"
    return raise_attention(
        workspace,
        item,
        "review",
        loop.name,
        lambda id: Notice(key, item=item.name, critic=critic, rounds=loop.rounds, id=id),
    )


def last_rejection(workspace: Workspace, item: WorkItem, name: loops.Name) -> loops.Outcome | None:
    """Return why a loop's newest round did not approve, if one of its reviews did not."""
    verdicts = [
        v for v in workspace.store.history(workspace.scope(item), Verdict) if v.loop == name
    ]
    outcomes = [v.outcome for v in reversed(verdicts) if v.round == verdicts[-1].round]
    return next((outcome for outcome in outcomes if outcome != "approve"), None)


def verdicts_since(workspace: Workspace, item: WorkItem, thread: str, agent: str) -> list[Verdict]:
    """List an agent's verdicts since one of its threads was dispatched."""
    events = workspace.store.history(workspace.scope(item), Dispatch, Verdict)
    since = dropwhile(lambda event: event.thread != thread, events)
    return [event for event in since if isinstance(event, Verdict) and event.agent == agent]


def open_findings(events: Sequence[Event], name: loops.Name) -> list[Finding]:
    """List what must be fixed: every P0 and P1 since the loop's last approved round."""
    verdicts = [event for event in events if isinstance(event, Verdict) and event.loop == name]
    rejected = {verdict.round for verdict in verdicts if verdict.outcome != "approve"}
    findings: dict[Finding, None] = {}
    for verdict in verdicts:
        if verdict.round not in rejected and not verdict.partial:
            findings.clear()
        findings |= {f: None for f in verdict.findings if f.severity in loops.BLOCKING}
    return list(findings)


def _signals(name: loops.Name, events: Sequence[Event]) -> list[tuple[loops.Signal, str]]:
    stops = set()
    signals: list[tuple[loops.Signal, str]] = []
    for event in events:
        match event:
            case Dispatch(agent=agent) if agent == loops.AUTHOR[name]:
                signals.append(("work", ""))
            case ChecksFailed() if name == "code":
                signals.append(("fail", ""))
            case Verdict(outcome="approve", partial=True):
                pass
            case Verdict(loop=loop) if loop == name:
                signals.append(("approve" if event.outcome == "approve" else "reject", event.round))
            case Opened(kind="review", about=about) if about == name:
                stops.add(event.id)
            # A stop that a late approval resolved is no reset by the user.
            case Resolved(opened=opened) if opened in stops:
                if loops.replay(name, signals).phase != "approved":
                    signals.append(("reset", ""))
    return signals
