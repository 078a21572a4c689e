"""Has the bridge run the user's checks when a dispatch waits for them, and takes in the results.

They run in a process of their own, with omp's environment, so the sidecar stays free to answer.
"""

from opsx_host import workflow
from opsx_host.ledger import WorkItem
from opsx_host.session.effects import RunChecks
from opsx_host.session.events import ChecksRan
from opsx_host.session.state import AgentThread
from opsx_host.workflow import Checkout, DueChecks
from opsx_render import Notice
from opsx_render.prompts import prompt


def start(thread: AgentThread, due: DueChecks) -> None:
    """Ask for a run. The bridge repeats its question when that is over."""
    main, key = thread.main, "verify.running_baseline" if due.baseline else "verify.running"
    thread.due_checks = due
    main.emit(RunChecks(due.job, main.voice.say(key, item=due.item.name, run="{}")))


def on_checks_ran(thread: AgentThread, event: ChecksRan) -> None:
    """Keep the results, and tell the user of a baseline that fails."""
    main, due = thread.main, thread.due_checks
    thread.due_checks, thread.checks_outcome = None, event.outcome
    if not event.outcome:
        main.warn(Notice("verify.not_run", error=event.error))
    elif due:
        checked = workflow.record_checks(Checkout(main.workspace), due, event.outcome)
        failed = [result.run for result in checked.results if result.status != "passed"]
        if due.baseline and failed:
            main.warn(Notice("verify.baseline_fails", item=due.item.name, checks=failed))


def rejection_text(thread: AgentThread, item: WorkItem, reason: Notice | str) -> str:
    """Tell the orchestrator that the checks failed, and what is next."""
    if isinstance(reason, str):
        return prompt("refused", reason=reason)
    return prompt("refused_checks", failures=workflow.failure_text(thread.workspace, item))
