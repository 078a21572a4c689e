"""Rebuilds what an agent needs to know about a change from its files and events alone."""

from opsx_host.ledger import Dispatch, Report, Verdict
from opsx_host.openspec import Change
from opsx_host.workflow._bench import Bench
from opsx_host.workflow._reports import is_closure
from opsx_host.workflow._rounds import open_findings
from opsx_host.workflow._status import change_status
from opsx_render import resume
from opsx_render.prompts import finding_line
from opsx_routing import loops


def handover_text(bench: Bench, change: Change) -> str:
    """Word the live notes, the open findings and the open tasks."""
    entries = change.scratchpad.entries()
    live = [entry for entry in change.scratchpad.live() if not is_closure(entry)]
    verdicts = bench.store.history(bench.scope(bench.item(change.name)), Verdict)
    # The scratchpad normally has every finding already, and may have closed some.
    noted = {entry.text for entry in entries}
    findings = [
        finding_line(finding) for name in loops.ROUNDS for finding in open_findings(verdicts, name)
    ]
    return resume.handover(live, [line for line in findings if line not in noted], change.tasks())


def resume_text(bench: Bench, change: Change) -> str:
    """Word the handover, and the trail that led there."""
    scope = bench.scope(bench.item(change.name))
    events = bench.store.history(scope, Dispatch, Report, Verdict)
    steps = [
        resume.Step(e.agent, e.outcome if isinstance(e, Verdict) else e.status, e.summary)
        for e in events
        if isinstance(e, Report | Verdict)
    ]
    trail = resume.trail(
        change_status(bench, change.name),
        [event.agent for event in events if isinstance(event, Dispatch)],
        steps,
        [opened.message for opened in bench.store.attention(scope)],
    )
    return f"{handover_text(bench, change)}\n\n{trail}"
