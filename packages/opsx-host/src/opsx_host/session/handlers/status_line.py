"""Keeps the status line and the quota widget current."""

from opsx_host import workflow
from opsx_host.session.effects import ShowStatus
from opsx_host.session.events import Idle
from opsx_host.session.handlers.selection import show_quota
from opsx_host.session.state import AgentThread
from opsx_render.status import status_line


def on_idle(thread: AgentThread, event: Idle) -> None:
    """Show what a run came to."""
    if event.watched:
        redraw(thread)
        if not thread.parent:
            show_quota(thread.main, thread.main.picker())


def redraw(thread: AgentThread, event: object = None) -> None:
    """Draw the line from the files and the ledger. A session that has done nothing has none."""
    main = thread.main
    status = workflow.change_status(workflow.Checkout(main.workspace), thread.root.item)
    busy = status.budget.change or status.budget.tokens or status.attention
    main.show(ShowStatus("opsx", status_line(main.voice, status) if busy else ""))
